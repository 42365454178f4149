/* Delta debugging: clears as many flags as it can while something still fails. */
#ifndef EVR_CLI_REDUCE_H
#define EVR_CLI_REDUCE_H

#include <stdbool.h>
#include <stddef.h>

typedef enum evr_attempt {
    EVR_STILL_FAILS,
    EVR_NO_LONGER_FAILS,
    EVR_GIVE_UP
} evr_attempt;

typedef struct evr_reduction {
    bool **flags; /* the list is changed, to hold only those that are still set */
    size_t count;
    size_t piece; /* how many flags the next sweep tries to clear at a time; 0 when it is over */
    /* Try every piece. Otherwise a long row of pieces that are all needed is only sampled. */
    bool thorough;
    /* Judges the flags as they are. With EVR_STILL_FAILS it may clear more of them. */
    evr_attempt (*attempt)(void *context);
    void *context;
} evr_reduction;

/* Tries each piece in turn, and then halves the size of the pieces. Whether it cleared any. After a
 * thorough sweep of single flags that cleared none, no single flag can go. */
bool evr_reduce(evr_reduction *reduction);

#endif
