/* How two screens differ, for a person. All the text is safe on a terminal. */
#ifndef EVR_STREAM_SCREEN_SIDES_H
#define EVR_STREAM_SCREEN_SIDES_H

#include "stream/screen.h"

enum {
    EVR_SIDES_TEXT = 6000 /* the most bytes that evr_screens_side_by_side adds, with a terminator */
};

/* Adds lines with the part of both screens around their differences, under the two titles. Rows
 * that differ are marked. It adds nothing if the screens are the same. */
void evr_screens_side_by_side(evr_buffer *out, const evr_screen screens[2], const char *first_title,
                              const char *second_title);

/* Says where they first differ, and what each has there. False if they are the same. */
bool evr_screens_first_difference(const evr_screen screens[2], evr_buffer *where,
                                  evr_buffer values[2]);

#endif
