/* Recording and replaying a function inside the test's own process. */
#ifndef EVR_TESTS_REPLAY_TRIAL_H
#define EVR_TESTS_REPLAY_TRIAL_H

#include "evr.h"
#include "store/rows.h"
#include "tests/support/testing.h"

typedef void (*program)(void *context);

/* These return the new recording's path. */
const char *record(program run, void *context);
const char *record_with(program run, void *context, evr_record_options options);

/* Runs it in a child, which is killed where it calls `die` or returns. Its recording says that it
 * ended as `seen`; with EVR_END_NONE, that nobody saw how. */
const char *record_death(program run, void *context, bool lean, evr_ending seen);
_Noreturn void die(void);

evr_verdict replay(const char *path, program run, void *context);
evr_verdict replay_with(const char *path, program run, void *context, evr_replay_options options);
evr_verdict replay_loosely(const char *path, program run, void *context);

/* Different at every call, as the outside is. */
uint64_t outside(void);

/* Also checks the report for each of the texts that follow. */
#define assert_verdict(verdict, result, ...)                                                       \
    check_verdict(verdict, result, (const char *const[]){__VA_ARGS__, NULL}, __FILE__, __LINE__)
#define assert_matched(verdict) assert_verdict(verdict, EVR_MATCHED, "matched")
void check_verdict(evr_verdict verdict, evr_result result, const char *const *parts,
                   const char *file, int line);

#endif
