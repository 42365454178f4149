/* The screen as cells. Everything is drawn here first, so it can be read back without a terminal.
 * A cell only ever holds printable characters, and drawing outside the grid does nothing. */
#ifndef EVR_VIEWER_GRID_H
#define EVR_VIEWER_GRID_H

#include "base/buffer.h"
#include "viewer/screen/rect.h"
#include "viewer/screen/style.h"

#include <wchar.h>

enum {
    CELL_CHARACTERS = 4
};

/* A character and its combining marks. The right half of a wide character has none. */
typedef struct cell {
    wchar_t characters[CELL_CHARACTERS + 1];
    cell_style style;
} cell;

/* Zero is empty. */
typedef struct grid {
    int width, height;
    bool ascii;
    bool has_caret;
    int caret_x, caret_y;
    EVR_ARRAY(cell) cells;
    evr_buffer draft; /* for pens */
} grid;

/* Blanks every cell. When memory runs out the grid has none. */
void grid_reset(grid *screen, int width, int height);
/* Keeps the cells that still fit. */
void grid_resize(grid *screen, int width, int height);
void grid_free(grid *screen);

/* NULL outside the grid. */
cell *grid_cell(const grid *screen, int x, int y);

/* Puts a printable character that is one or two columns wide. */
void grid_put(grid *screen, int x, int y, wchar_t character, cell_style style);

/* Adds a combining mark to the character that covers a cell. */
void grid_combine(grid *screen, int x, int y, wchar_t mark);

void grid_fill(grid *screen, rect area, wchar_t symbol, cell_style style);

/* Turns an area into one bar of reverse video. */
void grid_select(grid *screen, rect area);

/* One line of UTF-8 for each row, without trailing spaces. */
void grid_text(const grid *screen, evr_buffer *out);

#endif
