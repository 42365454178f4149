/* How a cell looks: a colour, perhaps a background, and attributes, or-ed together. */
#ifndef EVR_VIEWER_STYLE_H
#define EVR_VIEWER_STYLE_H

#include <stdint.h>

typedef uint32_t cell_style;

enum {
    STYLE_PLAIN,
    STYLE_GREY, /* the colours are in ANSI order from here, with grey for black */
    STYLE_RED,
    STYLE_GREEN,
    STYLE_YELLOW,
    STYLE_BLUE,
    STYLE_MAGENTA,
    STYLE_CYAN,
    STYLE_FIRST_HUE, /* these tell handlers apart, and mean nothing else */
    STYLE_HUES = 8,
    STYLE_COLOURS = STYLE_FIRST_HUE + STYLE_HUES,
    STYLE_COLOUR_MASK = 0xf,

    STYLE_BOLD = 0x10,
    STYLE_REVERSE = 0x20,
    STYLE_UNDERLINE = 0x40,
    /* The text is drawing, not data: without Unicode it is approximated rather than escaped. */
    STYLE_SYMBOL = 0x80,
    /* The cell is two pixels of a picture. Its character is for a terminal with few colours. */
    STYLE_PIXELS = 0x100,
    STYLE_TOP_SHIFT = 16,
    STYLE_BOTTOM_SHIFT = 24,

    STYLE_FAINT = STYLE_GREY,
    STYLE_RULE = STYLE_GREY | STYLE_SYMBOL,
    STYLE_HEADING = STYLE_BOLD,
    STYLE_KEY = STYLE_BLUE | STYLE_BOLD,
    STYLE_TYPE = STYLE_BLUE | STYLE_BOLD,
    STYLE_INPUT = STYLE_MAGENTA | STYLE_BOLD,
    STYLE_HANDLER = STYLE_GREEN,
    STYLE_NAME = STYLE_CYAN,
    STYLE_ZONE = STYLE_CYAN,
    STYLE_WARNING = STYLE_YELLOW | STYLE_BOLD,
    STYLE_ERROR = STYLE_RED | STYLE_BOLD
};

/* For another program's text. Its colours are from 1 to 7 for red to white, or else 0. A background
 * is shown as reverse video. Black and white become the user's own colours, so that both can be
 * read.
 */
static inline cell_style style_in_colours(cell_style attributes, int colour, int background)
{
    const cell_style style = background ? attributes ^ STYLE_REVERSE : attributes;
    colour = background ? background : colour;
    return colour > 0 && colour < 7 ? style | (cell_style)(STYLE_GREY + colour) : style;
}

/* Each is one of a terminal's 256 colours. */
static inline cell_style style_of_pixels(uint8_t top, uint8_t bottom)
{
    return STYLE_PIXELS | (cell_style)top << STYLE_TOP_SHIFT |
           (cell_style)bottom << STYLE_BOTTOM_SHIFT;
}

#endif
