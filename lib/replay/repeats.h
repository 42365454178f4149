/* Keeps a list short. Most events and calls differ from an earlier one of their chunk only in id,
 * time and payload, so they are listed as *repeats* of that one (replay/stream.h). */
#ifndef EVR_REPLAY_REPEATS_H
#define EVR_REPLAY_REPEATS_H

#include "replay/stream.h"

enum {
    EVR_REPEAT_SLOTS = 256
};

/* Where a list has all the CALLs of a delivery and then its END, with nothing between them. */
typedef struct evr_listed_calls {
    uint64_t route;
    const evr_type_info *type;
    size_t at;
} evr_listed_calls;

/* What can be repeated in one list. Zero is empty. */
typedef struct evr_repeats {
    size_t events[EVR_REPEAT_SLOTS]; /* offsets, each plus one */
    evr_listed_calls calls[EVR_REPEAT_SLOTS];
    size_t run_at, run_end; /* of the latest run of repeats */
} evr_repeats;

/* As evr_list_add, for a DELIVER, or an EVENT that is no input. */
void evr_repeats_add_event(evr_repeats *repeats, evr_buffer *list, const evr_record *record);

/* Lists the CALLs and END of a delivery that has nothing else in it. If that is false, the caller
 * must add them next, with evr_list_add. */
bool evr_repeats_add_calls(evr_repeats *repeats, evr_buffer *list, const evr_stored_event *event);

#endif
