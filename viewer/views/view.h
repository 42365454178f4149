/* The views. Each fills the screen between the title bar and the footer, and is the first to be
 * offered an action. Only viewer.c, dispatch.c and draw.c call into them. */
#ifndef EVR_VIEWER_VIEWS_VIEW_H
#define EVR_VIEWER_VIEWS_VIEW_H

#include "viewer/model.h"

typedef struct view {
    const char *title;
    void (*draw)(viewer *model, grid *screen, rect area);
    bool (*act)(viewer *model, action wanted); /* false leaves it to the rest of the viewer */
    void (*enter)(viewer *model);              /* brings its data up to date; may be NULL */
    item_writer *say_item;                     /* NULL unless the view is a list */
} view;

extern const view flow_view, timeline_view, stats_view, lint_view, sql_view, state_view,
    output_view, diff_view, help_view, lines_view;
extern const view *const views[VIEWS];

/* Runs a query and opens its results. False, with an error message, leaves the old ones. */
bool sql_view_run(viewer *model, const char *sql);

/* After a live recording has grown, while the statistics are open. */
void stats_view_catch_up(viewer *model, int64_t now_ns);

/* Moves the cursor to the next or previous finding, from any view. */
void lint_view_step(viewer *model, bool backward);

#endif
