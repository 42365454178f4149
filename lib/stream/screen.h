/* A screen of text, and the value of the check that holds one. That value is lines which change the
 * screen before it, with rows and columns counted from 0:
 *
 *     24x80                      a blank screen of this size, so the value needs none before it
 *     3,10 Lives: {b1/4}***      text from this row and column on
 *     cursor 3,20                or "cursor off"
 *
 * Braces set the look of the rest of the line: the letters of EVR_ATTRIBUTE_LETTERS, a colour, and
 * a background after "/". "{{" is a brace, and "{+}" joins the next character to the last. Two runs
 * whose values have all been equal have shown the same screens. */
#ifndef EVR_STREAM_SCREEN_H
#define EVR_STREAM_SCREEN_H

#include "stream/record.h"

#define EVR_ATTRIBUTE_LETTERS "bdiukrhw"

enum {
    EVR_BOLD = 1,
    EVR_DIM = 2,
    EVR_ITALIC = 4,
    EVR_UNDERLINED = 8,
    EVR_BLINKING = 16,
    EVR_REVERSED = 32,
    EVR_HIDDEN_TEXT = 64,
    EVR_WIDE = 128, /* a character covers two cells, and the second has none */

    EVR_CELL_CHARACTERS = 5,
    EVR_SCREEN_CELLS_MAX = 1 << 18
};

/* A colour is the terminal's number plus 1, and 0 is its default. */
typedef struct evr_look {
    uint32_t attributes, colour, background;
} evr_look;

typedef struct evr_screen_cell {
    uint32_t characters[EVR_CELL_CHARACTERS];
    evr_look look;
} evr_screen_cell;

#define EVR_BLANK_CELL ((evr_screen_cell){.characters = {' '}})

typedef struct evr_screen_place {
    int row, column;
} evr_screen_place;

/* Zero is none. */
typedef struct evr_screen {
    int rows, columns;
    evr_screen_cell *cells;
    bool has_cursor;
    evr_screen_place cursor;
    evr_screen_place last_change; /* that evr_screen_apply made */
} evr_screen;

void evr_screen_free(evr_screen *screen);

/* These leave no screen, and return false, if it is too large or memory runs out. */
bool evr_screen_blank(evr_screen *screen, int rows, int columns);
bool evr_screen_copy(evr_screen *copy, const evr_screen *screen);

static inline evr_screen_cell *evr_screen_row(const evr_screen *screen, int index)
{
    return screen->cells + (size_t)index * (size_t)screen->columns;
}

static inline bool evr_cells_are_equal(const evr_screen_cell *a, const evr_screen_cell *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* Adds the lines that turn a row into `cells`. A NULL `before` is a blank one. */
void evr_screen_write_row(evr_buffer *out, int row, const evr_screen_cell *before,
                          const evr_screen_cell *cells, int columns);
void evr_screen_write_cursor(evr_buffer *out, const evr_screen *screen);
void evr_screen_write_whole(evr_buffer *out, const evr_screen *screen);

/* The value is untrusted. What makes no sense in it, or lies off the screen, is left out. */
void evr_screen_apply(evr_screen *screen, evr_bytes value);

/* For a record with its `names` and `data`. The value's `data` is NULL if it is no screen's check.
 */
evr_bytes evr_screen_value(const evr_record *record);

/* Adds a cell's characters in UTF-8 that is safe on a terminal. */
void evr_cell_show(evr_buffer *out, const evr_screen_cell *cell);

/* What a letter stands for in a terminal's set for drawing lines. */
uint32_t evr_line_drawing_character(uint32_t letter);

#endif
