/* The panes that the flow and the timeline are made of; panes/flame.h has one more. Each draws from
 * the model, and adds hotspots for the mouse. */
#ifndef EVR_VIEWER_PANES_PANES_H
#define EVR_VIEWER_PANES_PANES_H

#include "viewer/model.h"

/* The visible rows of the flow's tree. It scrolls to the cursor if need be. */
void rows_draw(viewer *model, grid *screen, rect area);

/* All that is known about the row at the cursor. */
void detail_draw(viewer *model, grid *screen, rect area);

/* Every frame's time as a bar chart, with the cursor's frame marked under it. It takes `height`
 * rows and one for the mark from the top of the area, if the area can spare them. */
void strip_draw(viewer *model, grid *screen, rect *area, int height);

/* The pinned fields of the state and the selected one, over the whole run. */
void plots_draw(viewer *model, grid *screen, rect area);

/* What is hidden and the filter in force, if any, on rows taken from the top of the area. */
void filter_line_draw(viewer *model, grid *screen, rect *area);

/* The screen that a captured program showed at the cursor, in a pane cut from the area. `rest` is
 * the room that this leaves for a second pane, if any. False, with nothing drawn, if there is none.
 */
bool shown_draw(viewer *model, grid *screen, rect *area, rect *rest);

/* The end of the replayed program's output, under a heading. */
void program_pane_draw(viewer *model, grid *screen, rect area);

/* The replay's verdict. At a divergence, what was expected stands beside what happened. */
void verdict_draw(viewer *model, grid *screen, rect area);

/* Only " matched", " diverged" and so on, and then `after` in the same style. */
void verdict_say(pen *writer, const evr_finding *finding, const char *after);

#endif
