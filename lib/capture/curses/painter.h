/* Showing a replay's screens, if its stdout is a terminal. The recorded kind of terminal may be
 * another, and its description is untrusted, so this uses only the codes that all have in common.
 */
#ifndef EVR_CAPTURE_CURSES_PAINTER_H
#define EVR_CAPTURE_CURSES_PAINTER_H

#include "stream/screen.h"

/* For each row that has changed, and then for the screen. */
void evr_paint_row(const evr_screen *screen, int row);
void evr_paint_screen(const evr_screen *screen);

/* Gives the terminal back, until the next screen. */
void evr_paint_end(void);

#endif
