/* Telling an inserted record from a removed one, and both from a changed one.
 *
 * At a divergence there is only one live record to go by. So the verdict is given at once, but the
 * program runs on to the end of that handler or frame, and its next few records at that depth are
 * set beside the recorded ones. If they fit best when shifted, the verdict is exchanged for one
 * that blames the record which came or went.
 *
 * A captured program shows its state before the frame's end checks that. So if it is output that
 * differs, the frame's later checks of structs are paired too, since one of them may be the cause.
 */
#ifndef EVR_REPLAY_ALIGNMENT_H
#define EVR_REPLAY_ALIGNMENT_H

#include "replay/replay_internal.h"

/* The verdicts to exchange for, which the caller fills in and completes. */
typedef struct evr_explanations {
    evr_finding inserted, removed;
} evr_explanations;

/* Before the verdict on `live` is given. NULL if the program has to stop at once. */
evr_explanations *evr_alignment_begin(evr_replay *replay, evr_record *live);

/* Each compared record after that goes to both of these. The first gives the recorded check of a
 * struct to compare it with, or NULL. */
const evr_record *evr_alignment_pair_state(evr_replay *replay, const evr_record *live);
void evr_alignment_follow(evr_replay *replay, evr_record *live);

/* Lets the verdict stand as it is by now, and tells the session. */
void evr_alignment_end(evr_replay *replay);

/* The same with another verdict, whose report is written. */
void evr_alignment_end_with(evr_replay *replay, const evr_finding *verdict);

/* For a program that is ending by itself. Does nothing unless it is being aligned. */
void evr_alignment_close(evr_replay *replay);

#endif
