/* Going back, and skipping ahead, by way of checkpoints. */
#ifndef EVR_VIEWER_REPLAY_REWIND_H
#define EVR_VIEWER_REPLAY_REWIND_H

#include "tools/control/resumed.h"
#include "viewer/replay/console.h"

/* Zero is empty. */
typedef struct rewinder {
    evr_checkpoints kept;
    console *output;
    evr_resumed *shown;         /* NULL while the launched run is the one that is shown */
    evr_resumed *filler;        /* it takes checkpoints behind the cursor, unseen */
    evr_buffer launched_screen; /* while that run is not shown */
    evr_buffer filler_screen;
    bool has_retried; /* since the latest order to go somewhere */

    /* These outlast a launch. */
    unsigned failures;
    evr_error failure; /* the latest */
} rewinder;

/* Whether the next launch is to take checkpoints. After a few failures it is not. */
bool rewind_is_trusted(const rewinder *self);

/* For a new launch, which was given `limits` unless that is NULL. `output` is its screen. End it
 * before the launch is destroyed. */
void rewind_begin(rewinder *self, evr_launch *launch, const evr_checkpoint_limits *limits,
                  console *output);
void rewind_end(rewinder *self);

/* Of the run that is shown. */
evr_channel *rewind_channel(const rewinder *self);

/* For a place that the shown run has passed: shows one that is on its way there. If it is false
 * the program must run again. Either way, `reason` may be set to why no checkpoint is nearer. */
bool rewind_go_back(rewinder *self, evr_destination goal, evr_error *reason);

/* For a place that is still to come: the same, if there is a shorter way than running on. */
bool rewind_skip_ahead(rewinder *self, evr_destination goal);

typedef enum rewind_news {
    REWIND_SHOWS_LAUNCHED, /* for the caller to poll */
    REWIND_WAITS,          /* a resumed run has not begun */
    REWIND_SHOWS_RESUMED,
    REWIND_FAILED /* the program must run again, to `goal`, and `failure` says why */
} rewind_news;

/* Takes the checkpoints that are offered and the resumed runs' output, and watches those runs.
 * `had_output` is set if the screen has changed. */
rewind_news rewind_update(rewinder *self, bool *had_output, evr_destination *goal);

/* For a launched run that has ended: whether taking a checkpoint did that. If so, as REWIND_FAILED.
 */
bool rewind_ended_launch(rewinder *self, evr_destination *goal);

/* The shown run has paused, so there is time to prepare for the steps back that may follow. */
void rewind_prepare(rewinder *self);

#endif
