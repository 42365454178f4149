/* What the State view keeps, and what the rest of the viewer may ask of it. */
#ifndef EVR_VIEWER_VIEWS_STATE_H
#define EVR_VIEWER_VIEWS_STATE_H

#include "tools/analysis/state/frame_state.h"
#include "viewer/flow/plot_set.h"
#include "viewer/flow/row_cache.h"
#include "viewer/panes/inspector.h"
#include "viewer/viewer.h"

/* The same view shows the payload of the cursor's row in place of the state. */
typedef struct inspection {
    bool is_open;
    bool stays_open; /* when the view is next entered */
    unsigned view_before;
    row_key shown;
    evr_buffer bytes;
    inspector tree;
} inspection;

typedef struct state_model {
    evr_frame_state values;
    uint64_t version; /* the row cache's when they were read, plus 1; 0 for never */
    inspector tree;
    plot_set plots;
    inspection payload;
    evr_buffer name;
} state_model;

void state_view_init(state_model *state, evr_recording *recording);
void state_view_free(state_model *state);

/* Opens the payload of the cursor's row. */
void state_view_inspect(viewer *model);

/* A slice of its background work, as viewer_update, and whether any is left. */
bool state_view_update(viewer *model);
bool state_view_is_busy(const viewer *model);

/* The full name of the selected field, such as "state.ball.dy", and the frame that is shown. The
 * name is not escaped, and lasts until the next call. NULL unless the view is open on a check. */
const char *state_view_selected_field(viewer *model, uint64_t *frame);

/* views/payload.c: builds the rows of the open payload, if they are not up to date. */
void payload_refresh(viewer *model, list *items);

#endif
