/* Frames for a program that marks none. */
#ifndef EVR_CAPTURE_FRAMES_H
#define EVR_CAPTURE_FRAMES_H

#include "capture/call.h"

/* What may end a frame, weakest first. */
typedef enum evr_frame_cause {
    EVR_FRAME_BY_WAITING,   /* a sleep, or a wait for input */
    EVR_FRAME_BY_POLLING,   /* the event queue has been emptied */
    EVR_FRAME_BY_PRESENTING /* a screen has been shown */
} evr_frame_cause;

void evr_frames_begin(void);

/* Ends a frame if the call is captured, unless the program ends its own, or a stronger
 * cause has. The program's frame timers do not count these. */
void evr_call_end_frame(const evr_call *call, evr_frame_cause cause);

/* For a rerun that waits for an input which is in a later frame. */
void evr_call_end_frame_anyway(const evr_call *call);

/* A number that changes whenever a frame ends, whoever ends it. */
uint64_t evr_frames_ended(void);

/* For a screen that is checked without ending the frame. */
void evr_frame_add_screen(void);
bool evr_frame_has_screen(void);

/* Whether a wait would end a frame now. */
bool evr_waiting_ends_frames(void);

#endif
