/* What the lines of a listing say. These need the model's `pair`. */
#ifndef EVR_VIEWER_PANES_DIFFERENCES_H
#define EVR_VIEWER_PANES_DIFFERENCES_H

#include "viewer/model.h"
#include "viewer/views/diff.h"

enum {
    DIFFERENCE_SIGN_COLUMNS = 2
};

/* Both runs' records on one line. It is an item_writer. */
void difference_say(viewer *model, pen *writer, size_t index);

/* The fields, sites and causes of the line at the cursor. */
void difference_draw_details(viewer *model, grid *screen, rect area);

/* The verdict on the two runs, and what it leaves out. */
void differences_say_verdict(viewer *model, pen *writer);

/* Splits what is left of a line into a pen for each run, with a rule between. */
void split_for_runs(pen *writer, pen halves[2]);

static inline row row_of_listed(const evr_listed_record *listed)
{
    return (row){.kind = listed->kind == EVR_RECORD_RECEIVE ? EVR_RECORD_DELIVER : listed->kind,
                 .id = listed->id,
                 .call = listed->kind == EVR_RECORD_CALL ? (uint32_t)listed->number : 0};
}

#endif
