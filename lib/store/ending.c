#include "store/ending.h"

#include <signal.h>
#include <string.h>

bool evr_ending_is_interruption(evr_ending ending)
{
    return ending.kind == EVR_END_SIGNAL &&
           (ending.code == SIGINT || ending.code == SIGTERM || ending.code == SIGKILL ||
            ending.code == SIGHUP || ending.code == SIGQUIT);
}

bool evr_ending_is_crash(evr_ending ending)
{
    return ending.kind == EVR_END_DEATH ||
           (ending.kind == EVR_END_SIGNAL && !evr_ending_is_interruption(ending));
}

bool evr_ending_is_from_outside(evr_ending ending)
{
    const uint32_t outside =
        EVR_ENDED_ON_OTHER_THREAD | EVR_ENDED_IN_READ | EVR_ENDED_IN_SIGNAL_HANDLER;
    return evr_ending_is_interruption(ending) || ending.kind == EVR_END_SAVED ||
           (ending.kind == EVR_END_EXIT && ending.flags & outside);
}

bool evr_ending_is_hang(evr_ending ending)
{
    /* The logic thread may well wait for a thread that then exits; a watchdog would fail. */
    const bool ended_well = ending.kind == EVR_END_EXIT && !ending.code &&
                            !(ending.flags & EVR_ENDED_IN_SIGNAL_HANDLER);
    return evr_ending_is_from_outside(ending) && !ended_well &&
           (ending.flags & (EVR_ENDED_STALLED | EVR_ENDED_IN_READ)) == EVR_ENDED_STALLED;
}

bool evr_ending_is_crash_elsewhere(evr_ending ending)
{
    return evr_ending_is_crash(ending) && !(ending.flags & EVR_ENDED_ON_LOGIC_THREAD) &&
           ending.flags & (EVR_ENDED_ON_OTHER_THREAD | EVR_ENDED_WITH_THREADS);
}

evr_ending evr_ending_merge(evr_ending own, evr_ending seen)
{
    const uint32_t thread = EVR_ENDED_ON_LOGIC_THREAD | EVR_ENDED_ON_OTHER_THREAD;
    const bool is_unknown = own.kind == EVR_END_NONE || own.kind == EVR_END_DEATH;
    /* ncurses, for one, turns Ctrl-C into _exit(1). */
    const bool is_response = evr_ending_is_interruption(seen) && own.kind == EVR_END_EXIT &&
                             own.code && own.flags & EVR_ENDED_IN_SIGNAL_HANDLER;
    if (seen.kind != EVR_END_NONE && (is_unknown || is_response)) {
        own.kind = seen.kind;
        own.code = seen.code;
        own.flags = (own.flags & ~thread) | (seen.flags & thread);
    }
    own.flags |= seen.flags & ~thread;
    if (seen.wrapper_status && own.kind == EVR_END_EXIT && (int32_t)seen.wrapper_status != own.code)
        own.wrapper_status = seen.wrapper_status;
    return own;
}

static void describe_signal(evr_ending ending, evr_buffer *out)
{
    const char *name = sigabbrev_np(ending.code);
    if (evr_ending_is_hang(ending))
        evr_buffer_add_text(out, "hung, and ");
    evr_buffer_add_text(out,
                        evr_ending_is_interruption(ending) ? "was killed by " : "crashed with ");
    if (name)
        evr_buffer_printf(out, "SIG%s", name);
    else
        evr_buffer_printf(out, "signal %d", ending.code);
}

static const char *place_of(evr_ending ending)
{
    if (ending.kind == EVR_END_EXIT && ending.flags & EVR_ENDED_IN_SIGNAL_HANDLER)
        return " in a signal handler";
    if (ending.flags & EVR_ENDED_ON_OTHER_THREAD)
        return " on another thread";
    return ending.flags & EVR_ENDED_IN_READ ? " inside a read" : "";
}

void evr_ending_describe(evr_ending ending, evr_buffer *out)
{
    switch (ending.kind) {
    case EVR_END_EXIT:
        evr_buffer_printf(out, "%sexited with status %d",
                          evr_ending_is_hang(ending) ? "hung, and " : "", ending.code);
        break;
    case EVR_END_STOP:
        evr_buffer_add_text(out, "stopped being recorded");
        return;
    case EVR_END_SIGNAL:
        describe_signal(ending, out);
        break;
    case EVR_END_DEATH:
        evr_buffer_add_text(out, "died without exiting (a crash, a kill or exec)");
        break;
    case EVR_END_SAVED:
        evr_buffer_printf(out, "%s when this copy was saved",
                          evr_ending_is_hang(ending) ? "had hung" : "was still running");
        return;
    case EVR_END_NONE:
        evr_buffer_add_text(out, "has no recorded ending");
        return;
    }
    evr_buffer_add_text(out, place_of(ending));
}
