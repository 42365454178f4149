/* What several replays of one recording say about why a program does not repeat itself. */
#ifndef EVR_CLI_DIAGNOSIS_H
#define EVR_CLI_DIAGNOSIS_H

#include "replay/channel.h"

/* The first and last of the planned replays, and any after them, are steady: they have the same
 * addresses and heap.
 */
static inline bool evr_trial_is_disturbed(size_t index, size_t planned)
{
    return index && index + 1 < planned;
}

typedef struct evr_diagnosis {
    const char *name; /* one word */
    const char *explanation;
    const char *fix; /* or NULL */
    evr_result result;
    bool rests_on_agreement; /* of the steady replays, which may be luck if they are few */
    size_t earliest;         /* the replay that went wrong soonest */
} evr_diagnosis;

evr_diagnosis evr_diagnose(const evr_finding *findings, size_t count, size_t planned);

#endif
