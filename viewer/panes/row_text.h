/* What a row says. */
#ifndef EVR_VIEWER_ROW_TEXT_H
#define EVR_VIEWER_ROW_TEXT_H

#include "viewer/flow/page.h"
#include "viewer/screen/pen.h"

/* The line itself, with its payload. */
void row_say(evr_recording *recording, pen *writer, const row *shown);

/* A word or two on how it came or ended, such as "input" or "consumed"; often nothing. */
void row_say_remark(evr_recording *recording, pen *writer, const row *shown);

/* A short name, such as a type's or a handler's. */
void row_say_name(evr_recording *recording, pen *writer, cell_style style, const row *shown);

/* For a bar that stands for it. */
cell_style row_colour(const row *shown);

/* "#12 Hit damage=3" */
void event_say(pen *writer, const evr_stored_event *event);

#endif
