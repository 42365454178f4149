/* Finding what keeps a program from repeating itself, from several replays of one recording. */
#ifndef EVR_TESTING_VERIFY_H
#define EVR_TESTING_VERIFY_H

#include "tools/testing/culprits.h"

enum {
    EVR_VERIFY_RUNS_MIN = 3,
    EVR_VERIFY_RUNS_MAX = 1000
};

typedef struct evr_diagnosis {
    const char *name; /* one word */
    const char *explanation;
    const char *fix; /* or NULL */
    evr_result result;
} evr_diagnosis;

typedef struct evr_verification {
    evr_finding *findings; /* one for each replay that was made */
    size_t count, planned;
    size_t earliest; /* the replay that went wrong soonest */
    const evr_diagnosis *diagnosis;
    bool addresses_fixed;         /* the system lets steady replays have the same addresses */
    bool heap_reordered;          /* no disturbed replay has kept its own malloc */
    evr_standard_streams streams; /* a terminal, if the program turned out to need one */
    bool date_matters;            /* a disturbed replay failed only because its date was shifted */
    /* The unrecorded calls that a failure was traced to, and the replays' other ones. */
    evr_unrecorded_list causes, unrecorded;
} evr_verification;

/* False if memory runs out. */
bool evr_verification_init(evr_verification *self, size_t planned);
void evr_verification_free(evr_verification *self);

/* Makes the planned replays and perhaps a few more. It stops at the first that gives no verdict. */
void evr_verification_run(evr_verification *self, const evr_test_case *test);

/* Instead of that, when the test case could not be opened. */
void evr_verification_refuse(evr_verification *self, const char *reason);

/* The diagnosis's fix, or the one for a captured run, which has no reads to wrap. It may be NULL.
 */
const char *evr_verification_fix(const evr_verification *self);

/* The first and last of the planned replays, and any after them, are steady: they have the same
 * heap and, if `addresses_fixed`, the same addresses. The others are disturbed. */
static inline bool evr_replay_is_disturbed(const evr_verification *self, size_t index)
{
    return index && index + 1 < self->planned;
}

#endif
