/* The cursor that the flow and the timeline share, and the history of where it has been. */
#ifndef EVR_VIEWER_CURSOR_H
#define EVR_VIEWER_CURSOR_H

#include "viewer/model.h"

/* Chooses the first place: the end of a live recording, or where a crashed one stopped. */
void cursor_init(viewer *model);

/* After a live recording has grown: follows its end, or finds the row that the cursor was on. */
void cursor_after_refresh(viewer *model, row_key before);

/* If the cursor's row cannot be read, these give that of its frame. */
row cursor_row(viewer *model);
row_key cursor_key(viewer *model);

/* These stop following a live recording. A jump also unfolds what hides the row. */
void cursor_move(viewer *model, place to);
void cursor_jump(viewer *model, place to);

/* Goes to the end, and stays there as a live recording grows. */
void cursor_follow(viewer *model);

/* Opens the flow, unless the timeline or the state is open, which follow the cursor too. */
void cursor_show(viewer *model);

/* Saves the cursor and the view for cursor_back, and then does cursor_show. */
void cursor_push_history(viewer *model);
void cursor_back(viewer *model);

/* The row of an event's delivery, or where it was posted if it has none. False for no such event.
 */
bool key_of_event(viewer *model, uint64_t id, row_key *found);
/* The row of one of its calls, or the event's own if it has no such call. */
bool key_of_call(viewer *model, uint64_t id, uint32_t call, row_key *found);

/* Jumps to a row, clearing a filter that hides it. False if only its frame was found. */
bool cursor_seek(viewer *model, row_key wanted);

/* These push the history first. An id or frame that does not exist gives an error message. */
bool cursor_go_to(viewer *model, row_key wanted);
bool cursor_go_to_event(viewer *model, uint64_t id);
bool cursor_go_to_frame(viewer *model, uint64_t frame);
/* To the event's slowest call of a handler, or else to the event. */
bool cursor_go_to_handler(viewer *model, uint64_t id, const char *handler);

#endif
