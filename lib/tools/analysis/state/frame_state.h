/* The state at the end of a frame: the latest value of each check and read, however old it is, and
 * what that was before the frame.
 *
 * Recent values are found at once. Older ones need an index, which is built a slice at a time.
 * Failures are left in evr_recording_error. */
#ifndef EVR_ANALYSIS_STATE_FRAME_STATE_H
#define EVR_ANALYSIS_STATE_FRAME_STATE_H

#include "base/map.h"
#include "tools/analysis/monitor.h"
#include "tools/analysis/state/samples.h"

typedef struct evr_held_value {
    uint64_t mark; /* 0 if there is none, and then `value` is zero too */
    uint64_t frame;
    evr_part value;
    evr_buffer wire;
} evr_held_value;

typedef struct evr_state_entry {
    evr_state_key key;
    bool is_read;
    evr_held_value now;
    evr_held_value before; /* only if `now` is from the frame itself */

    uint64_t found;
    uint64_t latest, latest_cost;
    EVR_ARRAY(uint64_t) pauses; /* the marks after which there was no other for a long time */
} evr_state_entry;

/* Start with {.marks.recording = recording}. */
typedef struct evr_frame_state {
    EVR_ARRAY(evr_state_entry) entries; /* checks and then reads, in order of first use */
    uint64_t frame;
    bool is_whole;   /* otherwise the index has not come this far, and old values are missing */
    uint64_t needed; /* how many marks it must cover for that */
    uint64_t indexed;

    evr_mark_reader marks;
    evr_samples samples;
    evr_map by_key; /* to an index plus 1 */
    uint64_t indexed_cost;
    bool is_sorted;
} evr_frame_state;

void evr_frame_state_free(evr_frame_state *state);

/* It takes the same time anywhere in a recording of any length. */
void evr_frame_state_seek(evr_frame_state *state, uint64_t frame);

/* Indexes a few thousand more marks, unless the state is whole, and seeks again once it can be.
 * The entries may move. */
void evr_frame_state_advance(evr_frame_state *state);

/* Does that until it is whole. False if it was cancelled or has failed. */
bool evr_frame_state_complete(evr_frame_state *state, evr_monitor monitor);

/* NULL if there is none. */
const evr_state_entry *evr_frame_state_find(const evr_frame_state *state, evr_state_key key);

/* What to compare an entry's value with, to see what the frame has changed. */
const evr_part *evr_frame_state_before(const evr_frame_state *state, const evr_state_entry *entry);

#endif
