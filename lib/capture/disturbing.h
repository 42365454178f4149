/* Changing what a replay's unrecorded clocks, random sources and process ids give, so that `evr
 * verify` can see whether anything depends on them. */
#ifndef EVR_CAPTURE_DISTURBING_H
#define EVR_CAPTURE_DISTURBING_H

#include "base/compiler.h"
#include "evr/types.h"
#include "stream/unrecorded.h"

extern EVR_HIDDEN evr_disturbance evr_current_disturbance;

/* Once in a process, before the rest. */
void evr_disturbing_start(evr_disturbance disturbance);

/* What stands in for that function in a thread that is disturbed, or NULL. */
evr_function evr_substitute_for(const char *symbol);

static inline bool evr_disturbs(bool is_logic)
{
    const evr_disturbance_kind kind = evr_current_disturbance.kind;
    return kind == EVR_DATE_SHIFTED || (kind == EVR_SOURCES_HELD && is_logic);
}

/* Prepares for a call of `function`, and returns it. `call` may be NULL. `subject` is the argument
 * that the call's subject came from. */
evr_function evr_disturb(evr_function function, const evr_unrecorded_call *call, bool is_logic,
                         uintptr_t *subject);

#endif
