/* One run of a program for accept or shrink, and saving the recording that it made. */
#ifndef EVR_CLI_FEED_H
#define EVR_CLI_FEED_H

#include "tools/control/launch.h"
#include "tools/files/output.h"

/* Zero is empty. It is large, so keep few. */
typedef struct evr_trial {
    evr_finding finding;
    uint64_t duration_ns;
    const char *recording; /* a temporary file, or NULL if none was made */
    evr_buffer place;      /* the last evr call and the handler around it, in words */
    evr_buffer output;     /* the program's last lines, escaped and indented */
} evr_trial;

/* Replaces the contents of `trial`. The run is recorded next to `beside`, unless that is NULL.
 * Whatever goes wrong, an interruption included, is an unverifiable finding. */
void evr_trial_run(evr_trial *trial, evr_launch_options options, const char *beside);
void evr_trial_free(evr_trial *trial);

/* Makes the trial's recording say that the run was stopped. A replay then passes if the program
 * goes on or exits with 0, and no longer expects the failing status that it did exit with. */
bool evr_trial_forget_status(evr_trial *trial, const char *beside, evr_error *error);

/* Starts `output` with the trial's recording, as text if `path` ends in .jsonl, for the caller to
 * commit or discard. False, having told the user, on failure. */
bool evr_trial_stage(const evr_trial *trial, const char *path, bool force, evr_output *output);

/* Replays exactly what has been staged. */
void evr_trial_replay_staged(evr_trial *trial, evr_launch_options options,
                             const evr_output *output);

#endif
