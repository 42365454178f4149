#include "store/rows.h"

#include <signal.h>
#include <string.h>

#define WORD_FOR(value, ...)                                                                       \
    word_at((size_t)(value), (const char *const[]){__VA_ARGS__},                                   \
            EVR_COUNT_OF(((const char *const[]){__VA_ARGS__})))

static const char *word_at(size_t index, const char *const *words, size_t count)
{
    return index < count ? words[index] : "unknown";
}

const char *evr_event_kind_name(evr_event_kind kind)
{
    return WORD_FOR(kind, "input", "immediate", "queued", "timer");
}

const char *evr_event_outcome_name(evr_event_outcome outcome)
{
    return WORD_FOR(outcome, "pending", "running", "delivered", "unheard", "consumed", "stopped",
                    "aborted", "cancelled", "untraced");
}

const char *evr_call_outcome_name(evr_call_outcome outcome)
{
    return WORD_FOR(outcome, "running", "returned", "consumed", "stopped", "aborted");
}

const char *evr_call_phase_name(evr_call_phase phase)
{
    return WORD_FOR(phase, "direct", "capture", "target", "bubble");
}

const char *evr_read_kind_name(evr_read_kind kind)
{
    return WORD_FOR(kind, "value", "blob", "poll", "clock", "budget");
}

const char *evr_removal_name(evr_removal removal)
{
    return WORD_FOR(removal, "call", "once", "owner", "source");
}

const char *evr_source_change_name(evr_source_change change)
{
    return WORD_FOR(change, "created", "moved", "destroyed");
}

const char *evr_cut_reason(evr_cut cut)
{
    return WORD_FOR(cut, "it is complete", "it reached its size limit", "the disk was nearly full",
                    "a write failed", "the writer stalled",
                    "the recorder ran out of memory, or a payload did not fit its ring",
                    "it was copied or moved without its side files (-ring and -wal)",
                    "its ring was damaged");
}

bool evr_ending_is_interruption(evr_ending ending)
{
    return ending.kind == EVR_END_SIGNAL &&
           (ending.code == SIGINT || ending.code == SIGTERM || ending.code == SIGKILL ||
            ending.code == SIGHUP || ending.code == SIGQUIT);
}

static void describe_signal(evr_ending ending, evr_buffer *out)
{
    const char *name = sigabbrev_np(ending.code);
    evr_buffer_add_text(out,
                        evr_ending_is_interruption(ending) ? "was killed by " : "crashed with ");
    if (name)
        evr_buffer_printf(out, "SIG%s", name);
    else
        evr_buffer_printf(out, "signal %d", ending.code);
}

void evr_ending_describe(evr_ending ending, evr_buffer *out)
{
    switch (ending.kind) {
    case EVR_END_EXIT:
        evr_buffer_printf(out, "exited with status %d", ending.code);
        break;
    case EVR_END_STOP:
        evr_buffer_add_text(out, "stopped being recorded");
        break;
    case EVR_END_SIGNAL:
        describe_signal(ending, out);
        break;
    case EVR_END_DEATH:
        evr_buffer_add_text(out, "died without exiting (a crash, a kill, _exit or exec)");
        break;
    case EVR_END_NONE:
        evr_buffer_add_text(out, "has no recorded ending");
        break;
    }
}
