/* The screen of a replayed program. Its output is interpreted here, as the terminal that
 * CONSOLE_TERM names would, and only the resulting cells go any further. */
#ifndef EVR_VIEWER_CONSOLE_H
#define EVR_VIEWER_CONSOLE_H

#include "viewer/screen/grid.h"

#define CONSOLE_TERM "screen"

enum {
    CONSOLE_SCROLLBACK = 1000,
    CONSOLE_PARAMETERS = 16
};

typedef enum console_state {
    CONSOLE_TEXT,
    CONSOLE_ESCAPE,
    CONSOLE_CHARSET,
    CONSOLE_SEQUENCE,
    CONSOLE_STRING
} console_state;

/* Zero has no screen yet. */
typedef struct console {
    grid screen;
    grid scrollback; /* a ring of the rows that left the top */
    uint64_t scrolled;
    bool full_screen; /* the program has asked for the alternate screen, and not left it */

    int x, y, saved_x, saved_y;
    int region_top, region_end;
    cell_style style;
    int foreground, background; /* ANSI numbers, or -1 */
    bool line_drawing[2];
    int charset, designated;

    console_state state;
    int parameters[CONSOLE_PARAMETERS];
    int parameter_count;
    bool is_private;
    uint32_t character; /* being decoded */
    int missing_bytes;
} console;

void console_reset(console *output, int width, int height);
void console_free(console *output);
void console_write(console *output, evr_bytes bytes);

/* The rows worth showing: the scrollback, and then the screen down to its last use. */
int console_rows(const console *output);

/* The first row of a window that follows the output: its end, or the top of a full screen. */
int console_resting_row(const console *output, int height);
void console_draw(const console *output, int first_row, int first_column, grid *screen, rect area);

#endif
