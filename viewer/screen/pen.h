/* A pen is a position in one area of a grid, which moves on as text is written with it. It takes
 * any bytes: they are escaped, measured in columns, and clipped or wrapped at the edge of the area.
 * A pen owns nothing, and may be copied. */
#ifndef EVR_VIEWER_PEN_H
#define EVR_VIEWER_PEN_H

#include "viewer/screen/grid.h"

typedef struct pen {
    grid *screen;
    rect area;
    int x, y;   /* `y` may be outside the area, which is how text is scrolled */
    int margin; /* where a wrapped line goes on */
    bool wraps;
    bool after_space;
    evr_buffer *transcript; /* if set, text goes here as it is, and nothing is drawn */
} pen;

/* A pen that clips starts on a line of the area. One that wraps skips the text before `first_line`.
 */
pen pen_in(grid *screen, rect area, int line);
pen pen_wrapping(grid *screen, rect area, int first_line);

/* A pen that draws nothing. Its `x` is the width of what has been written with it. */
static inline pen pen_measuring(grid *screen)
{
    return pen_in(screen, (rect){0, 0, INT16_MAX, 0}, 0);
}

void pen_bytes(pen *writer, cell_style style, const char *text, size_t size);
void pen_text(pen *writer, cell_style style, const char *text);
void pen_printf(pen *writer, cell_style style, const char *format, ...) EVR_PRINTF(3, 4);
void pen_symbols(pen *writer, cell_style style, wchar_t symbol, int count);

/* For a name, which often differs from its neighbours only near its end. If it does not fit, it
 * loses its middle. pen_name_showing also keeps the byte at `telling` in sight. */
void pen_name(pen *writer, cell_style style, const char *name);
void pen_name_showing(pen *writer, cell_style style, const char *name, size_t telling);

/* A bar as long as `share` of `width`, which is never quite empty unless `share` is 0. */
void pen_bar(pen *writer, cell_style style, double share, int width);

/* Writes what a function such as evr_say_duration adds to a buffer: from the pen on, or so that it
 * ends at the end of the next `width` columns. */
#define PEN_SAY(writer, style, say, ...)                                                           \
    (say(pen_draft(writer), __VA_ARGS__), pen_write_draft(writer, style, 0))
#define PEN_SAY_RIGHT(writer, style, width, say, ...)                                              \
    (say(pen_draft(writer), __VA_ARGS__), pen_write_draft(writer, style, width))

/* The two halves of that. The draft is a scratch buffer that all pens of a grid share. */
evr_buffer *pen_draft(const pen *writer);
void pen_write_draft(pen *writer, cell_style style, int width);

/* Gives a pen for the next `width` columns, and moves past them. */
pen pen_column(pen *writer, int width);

/* Moves right to a column of the area, and at least one space. Wrapped lines then go on there. */
void pen_tab(pen *writer, int column);
void pen_newline(pen *writer);

/* Wraps now, if that is what it takes to keep the next columns together. */
void pen_make_room(pen *writer, int width);

static inline int pen_room(const pen *writer)
{
    return writer->area.x + writer->area.width - writer->x;
}

int pen_measure(const grid *screen, cell_style style, const char *text, size_t size);

/* -1 for a character that must not reach a terminal. */
int pen_character_width(wchar_t character);

#endif
