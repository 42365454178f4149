/* Noting the program's outside calls that nothing records. Every session does this. */
#ifndef EVR_CAPTURE_NOTING_H
#define EVR_CAPTURE_NOTING_H

#include "stream/unrecorded.h"

typedef struct evr_noting_options {
    evr_unrecorded_table *table; /* empty */
    uint32_t session;
    /* Without capture, the logic thread's calls are noted. With it, those that it does not cover
     * are: other threads', and those of functions that have no wrapper. */
    bool is_capturing;
    evr_disturbance disturbance;
} evr_noting_options;

/* On the logic thread, after capture has started, if it is to. */
void evr_noting_start(const evr_noting_options *options);

/* From any thread. */
void evr_noting_stop(void);

/* For a child that has come to inherit the session. */
void evr_noting_resume(evr_unrecorded_table *table);

#endif
