/* The ways to get somewhere, built on navigation/cursor.h. A function that ends in _act is false
 * for an action that is not its own. Any other false comes with an error message on the screen. */
#ifndef EVR_VIEWER_NAVIGATION_NAVIGATION_H
#define EVR_VIEWER_NAVIGATION_NAVIGATION_H

#include "viewer/model.h"

/* Frames, events, slow frames, going back, and following a live recording. */
bool jumps_act(viewer *model, action wanted);

/* To a frame, "120", or an event, "#45". */
bool jump_to_typed(viewer *model, const char *text, bool is_event);

/* To the last row that had begun at a time: "8.5", "250ms", "2m 05s", "1:30", or "+1s" from the
 * cursor. */
bool jump_to_time(viewer *model, const char *text);

/* To this frame or, if the filter hides it, to the next one that it leaves, or else the last. */
void jump_near_frame(viewer *model, uint64_t frame);

bool causes_act(viewer *model, action wanted);

/* The WITH_ flags of input/actions.h that depend on the row at the cursor. */
unsigned cursor_context(viewer *model);

/* The first effect after `after` of a delivery, or of a call alone; 0 if there is none. */
uint64_t next_effect(viewer *model, const row *of, uint64_t after);

/* Looks for the model's `search` in the open view's list, or in the flow if `say_item` is NULL.
 * See navigation/pattern.h. */
void search_next(viewer *model, item_writer *say_item, bool backward);

/* Underlines the matches in rows that have been drawn. */
void search_highlight(const viewer *model, grid *screen, rect area);

/* Empty text clears the filter. A failure leaves the old one. */
bool filtering_set(viewer *model, const char *text);

/* Hiding the sort of row that the cursor is on, and showing the latest again. */
bool hiding_act(viewer *model, action wanted);
void hiding_clear(viewer *model);
/* "Tick", "check state" */
void hiding_say(evr_buffer *out, evr_recording *recording, row_sort sort);

/* Asks for the cursor's row to be copied; `say_item` is as for a search. */
void copy_row(viewer *model, item_writer *say_item);

/* What Tab does in the open prompt. */
void complete_prompt(viewer *model, prompt *line, bool backward);

/* Prepares the editor's command and asks for it to be run, or says why it cannot. */
void editor_open(viewer *model);
/* The same for "file:line", in place of the cursor's site. */
void editor_open_site(viewer *model, const char *site);

#endif
