/* Putting into words how the program differs from its recording. Each call gives the verdict. */
#ifndef EVR_REPLAY_DIVERGENCE_H
#define EVR_REPLAY_DIVERGENCE_H

#include "replay/replay_internal.h"

/* `how` is what the comparator made of `record` and the expected one, and `plan` the plan that it
 * used, if any. */
void evr_diverge(evr_replay *replay, evr_record *record, evr_agreement how, const evr_plan *plan);

/* Takes each compared record while the program runs on past a divergence: see alignment.h. */
void evr_diverge_run_on(evr_replay *replay, evr_record *record);

/* The program cannot be given the recorded input or read that is called `subject`. In a rerun,
 * which compares nothing, that makes the run unverifiable. */
void evr_diverge_in_supply(evr_replay *replay, uint64_t event, const char *subject,
                           const char *format, ...) EVR_PRINTF(4, 5);

/* The bus does not have the recorded input's type, or the plan for it has a change. */
void evr_diverge_in_input_type(evr_replay *replay, const evr_record *input, const evr_name *bus);
void evr_diverge_in_input_fields(evr_replay *replay, const evr_record *input, const evr_plan *plan);

/* A live post that stands where a recorded one should, with other values. */
typedef struct evr_unlike_post {
    const evr_plan *plan;
    evr_bytes wire;
    const char *site;
} evr_unlike_post;

/* The post for a RECEIVE has not come. `other` may be NULL. */
void evr_diverge_in_post(evr_replay *replay, const evr_record *receipt,
                         const evr_unlike_post *other);

#endif
