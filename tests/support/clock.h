/* Keeping a replay's watch for hangs from firing just because the machine is busy. That watch runs
 * in a fork that the library makes, so the test stops the clock for all but its own thread. */
#ifndef EVR_TESTS_CLOCK_H
#define EVR_TESTS_CLOCK_H

#include <stdint.h>

/* The monotonic clock stands still for all threads but the caller, until it is released. */
void hold_clock_of_other_threads(void);
/* The same, but it runs on for all threads of this process. */
void hold_clock_of_other_processes(void);
void advance_held_clock(uint64_t step_ns);
void release_clock(void);

#endif
