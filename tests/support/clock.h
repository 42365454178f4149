/* Keeping a replay's watch for hangs from firing just because the machine is busy. That watch runs
 * on a thread of the library's, so the test stops the clock for every thread but its own. */
#ifndef EVR_TESTS_CLOCK_H
#define EVR_TESTS_CLOCK_H

/* The monotonic clock stands still for all threads but the caller, until it is released. */
void hold_clock_of_other_threads(void);
void release_clock(void);

#endif
