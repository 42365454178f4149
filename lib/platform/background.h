/* A thread of evr's inside the user's program, which the program does not notice. */
#ifndef EVR_PLATFORM_BACKGROUND_H
#define EVR_PLATFORM_BACKGROUND_H

#include <stdbool.h>

/* Runs `run` on a thread that blocks all signals, and that does not keep the process alive when the
 * program's last thread ends. `interrupt` makes `run` return. There is one at a time. */
bool evr_background_start(void (*run)(void), void (*interrupt)(void));

/* Waits for its end, if there is one. */
void evr_background_stop(void);

/* This process's threads besides that one, or 0 if it cannot be told. */
unsigned evr_program_thread_count(void);

/* Whether there is more than one, or may be. It is safe in a signal handler. */
bool evr_program_has_threads(void);

#endif
