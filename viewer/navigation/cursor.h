/* The cursor that the flow and the timeline share, and the way back to where it has been. */
#ifndef EVR_VIEWER_CURSOR_H
#define EVR_VIEWER_CURSOR_H

#include "viewer/model.h"

/* Chooses the first place: the end of a live recording, or where a crashed one stopped. */
void cursor_open(viewer *model);
void cursor_after_refresh(viewer *model, row_key before);

/* A row that cannot be read is taken for its frame's. */
row cursor_row(viewer *model);
row_key cursor_key(viewer *model);

/* These stop following a live recording. A jump unfolds what hides the row. */
void cursor_move(viewer *model, place to);
void cursor_jump(viewer *model, place to);

/* Goes to the end, and stays there as a live recording grows. */
void cursor_follow(viewer *model);

/* Notes where `back` is to return to, and turns to a view that shows the cursor. */
void cursor_push_history(viewer *model);
void cursor_back(viewer *model);

/* An event's delivery, or where it was posted if it has none. */
bool key_of_event(viewer *model, uint64_t id, row_key *found);
bool key_of_call(viewer *model, uint64_t id, uint32_t call, row_key *found);

/* Jumps there, clearing a filter that hides it. The second form departs first. */
bool cursor_seek(viewer *model, row_key wanted);
bool cursor_visit(viewer *model, row_key wanted);
bool cursor_visit_event(viewer *model, uint64_t id);
/* The event's slowest call of a handler, or else the event. */
bool cursor_visit_handler(viewer *model, uint64_t id, const char *handler);
bool cursor_visit_frame(viewer *model, uint64_t frame);

#endif
