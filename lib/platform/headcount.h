/* Counting a process and the forks that it makes from now on, until each exits or runs exec. */
#ifndef EVR_PLATFORM_HEADCOUNT_H
#define EVR_PLATFORM_HEADCOUNT_H

#include <stdbool.h>

/* One process's part in a count, which its forks inherit. */
typedef struct evr_headcount {
    int id; /* positive, and the same in every process; 0 if there is no count */
    const void *mapping;
} evr_headcount;

/* False if the system refuses. */
bool evr_headcount_start(evr_headcount *self);

/* Takes this process out of the count. `id` stays. */
void evr_headcount_leave(evr_headcount *self);

/* Any process may ask. */
unsigned evr_headcount_read(int id);

#endif
