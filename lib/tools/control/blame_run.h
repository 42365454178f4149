/* One replay with a blame log. */
#ifndef EVR_CONTROL_BLAME_RUN_H
#define EVR_CONTROL_BLAME_RUN_H

#include "blame/log.h"
#include "tools/control/blame.h"
#include "tools/control/resumed.h"

/* Zero is empty. */
typedef struct evr_blame_run {
    evr_launch *launch;   /* it has finished */
    evr_resumed *resumed; /* in place of that */
    evr_blame_log *log;
    uint32_t capacity; /* the program could change the log's own */
    uint64_t first_frame;
    uint64_t frame; /* that it came to */
    bool has_verdict;
} evr_blame_run;

/* Replaces the contents of `run`. It watches from `first_frame` on, or if `pinned` is not NULL from
 * the start, where that run last had the field. */
bool evr_blame_run_make(evr_blame_run *run, const evr_blame_options *options, uint64_t frames,
                        uint64_t first_frame, const evr_blame_run *pinned, evr_error *error);

/* The same from a checkpoint. It is EVR_ERROR_STATE if it is cancelled, and any other failure is
 * the checkpoint's. */
bool evr_blame_run_resume(evr_blame_run *run, const evr_blame_options *options, uint64_t frames,
                          uint64_t first_frame, const evr_checkpoint *from, evr_error *error);
/* Only replays, up to the options' frame. The run may have no log. */
bool evr_blame_run_replay(evr_blame_run *run, const evr_blame_options *options, uint64_t frames,
                          evr_error *error);

void evr_blame_run_free(evr_blame_run *run);

/* Adds its writes to `blame`. False when memory runs out. */
bool evr_blame_run_collect(const evr_blame_run *run, evr_blame *blame);

#endif
