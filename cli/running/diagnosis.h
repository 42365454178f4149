/* What several replays of one recording say about why a program does not repeat itself. */
#ifndef EVR_CLI_DIAGNOSIS_H
#define EVR_CLI_DIAGNOSIS_H

#include "replay/channel.h"

/* The first and last of a series are steady: the same addresses and heap. The rest are disturbed.
 */
static inline bool evr_trial_is_disturbed(size_t index, size_t count)
{
    return index && index + 1 < count;
}

typedef struct evr_diagnosis {
    const char *name; /* one word */
    const char *explanation;
    const char *fix; /* or NULL */
    evr_result result;
    size_t earliest; /* the replay that went wrong soonest */
} evr_diagnosis;

evr_diagnosis evr_diagnose(const evr_finding *findings, size_t count);

#endif
