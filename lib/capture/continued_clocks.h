/* Clocks that go on from their recorded times once a replay has been taken over. This serves marked
 * and captured clocks alike, on any thread, and does nothing in another session. */
#ifndef EVR_CAPTURE_CONTINUED_CLOCKS_H
#define EVR_CAPTURE_CONTINUED_CLOCKS_H

#include "evr/types.h"

#include <time.h>

void evr_clocks_begin(bool is_wanted, bool captures);

/* A replay has given the program this result, in the form of types/number.h. */
void evr_clocks_follow(const char *name, evr_kind kind, uint64_t bits);

/* It has skipped a captured sleep until that time. */
void evr_clocks_follow_deadline(clockid_t clock, struct timespec deadline);

/* `time_ns` is the recording's time at the take-over. */
void evr_clocks_go_live(int64_t time_ns);

/* What the program is to get in place of a live result. */
uint64_t evr_clocks_continue(const char *name, evr_kind kind, uint64_t bits);

/* For a captured call: the system's time for a deadline that the program has worked out. */
struct timespec evr_clocks_real_deadline(struct timespec deadline);

/* The name of the read of one of clock_gettime's clocks; NULL if it may be several clocks. */
const char *evr_name_of_clock(clockid_t clock);

#endif
