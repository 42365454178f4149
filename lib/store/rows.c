#include "store/rows.h"

#include <signal.h>
#include <string.h>

const char *evr_event_outcome_name(evr_event_outcome outcome)
{
    return EVR_WORD_FOR(outcome, "pending", "running", "delivered", "unheard", "consumed",
                        "stopped", "aborted", "cancelled", "untraced");
}

const char *evr_truncation_reason(evr_truncation truncation)
{
    return EVR_WORD_FOR(truncation, "it is complete", "it reached its size limit",
                        "the disk was nearly full", "a write failed", "the writer stalled",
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
