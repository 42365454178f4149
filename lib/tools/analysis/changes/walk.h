/* What the walk along the logic's frames and that along the side streams' turns share. */
#ifndef EVR_ANALYSIS_CHANGES_WALK_H
#define EVR_ANALYSIS_CHANGES_WALK_H

#include "tools/analysis/changes/tally.h"

/* One run in the present frame. */
typedef struct evr_frame_order {
    EVR_ARRAY(uint32_t) order; /* the tally of each record of this frame */
    uint64_t shared;           /* its records in this frame of subjects that the other run has */
} evr_frame_order;

typedef struct evr_changes_walk {
    evr_recording *const *recordings;
    const evr_changes_options *options;
    evr_selection selection;
    evr_comparator comparator;
    uint32_t kinds; /* that are read */
    evr_tally_context context;
    EVR_ARRAY(evr_tally) tallies;
    evr_map places;               /* in `tallies` */
    EVR_ARRAY(uint32_t) in_frame; /* the tallies that this frame has added to */
    evr_frame_order runs[2];
    size_t held_bytes;
    bool is_split; /* this frame has been settled in parts */
    bool compares_digests;
} evr_changes_walk;

void evr_changes_walk_free(evr_changes_walk *w);

bool evr_changes_takes(const evr_changes_walk *w, const evr_record *record);

/* For a record that it takes, of the context's stream. */
void evr_changes_add(evr_changes_walk *w, size_t run, const evr_record *record);

/* As evr_tally_settle, for all that has been added. */
void evr_changes_settle(evr_changes_walk *w, bool frame_has_ended);

void evr_changes_compare_digests(evr_changes_walk *w, const evr_frame_totals totals[2]);

/* NULL if neither run has that subject in the same stream as `beside`. */
const evr_tally *evr_changes_tally_named(const evr_changes_walk *w, const evr_tally *beside,
                                         evr_change_noun noun);

/* Whether the run was stopped in that frame, or before it. */
bool evr_run_is_cut_in(const evr_run *run, uint64_t frame);

/* In sides.c. False if it was cancelled, or a recording has an error. */
bool evr_changes_compare_sides(evr_changes_walk *w);

#endif
