/* The screens that a curses program shows, as checks. These do nothing unless the call is captured.
 */
#ifndef EVR_CAPTURE_CURSES_SCREENS_H
#define EVR_CAPTURE_CURSES_SCREENS_H

#include "capture/curses/library.h"

/* Refreshes the window if wgetch would, and checks the screen. */
void evr_curses_show(const evr_call *call, WINDOW *window);

/* After a call in which the library may have found that the terminal has another size. */
void evr_curses_follow_size(const evr_call *call);

/* The library has a new screen, or capture has begun. */
void evr_curses_screens_begin(void);

/* For a call that is not captured, and in which the library may refresh. */
void evr_curses_miss_refresh(void);

/* For a painted screen, which keys that were typed during a replay may have marred. */
void evr_curses_paint_again(void);

/* How many screens have been checked. */
uint64_t evr_curses_screen_count(void);

#endif
