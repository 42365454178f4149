#include "store/rows.h"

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
                        "its ring was damaged",
                        "this command could not keep up with the running program");
}
