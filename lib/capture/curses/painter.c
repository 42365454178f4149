#include "capture/curses/painter.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    COLOURS_BY_NUMBER = 256
};

static struct {
    bool has_looked, has_terminal, has_begun;
    struct winsize window;
    int rows, columns; /* of the screen that it shows */
    evr_buffer codes;
} painter;

static bool has_terminal(void)
{
    if (!painter.has_looked)
        painter.has_terminal = isatty(STDOUT_FILENO);
    painter.has_looked = true;
    return painter.has_terminal;
}

static void send_codes(void)
{
    for (size_t sent = 0; sent < painter.codes.size;) {
        const ssize_t size =
            write(STDOUT_FILENO, painter.codes.data + sent, painter.codes.size - sent);
        if (size < 0 && errno != EINTR)
            break;
        sent += size < 0 ? 0 : (size_t)size;
    }
    evr_buffer_clear(&painter.codes);
}

/* `base` is the code for black. */
static void add_colour(unsigned base, uint32_t colour)
{
    const uint32_t number = colour - 1;
    if (!colour)
        return;
    if (number < 8)
        evr_buffer_printf(&painter.codes, ";%u", base + number);
    else if (number < COLOURS_BY_NUMBER)
        evr_buffer_printf(&painter.codes, ";%u;5;%u", base + 8, number);
    else
        evr_buffer_printf(&painter.codes, ";%u;2;%u;%u;%u", base + 8, number >> 16 & 0xff,
                          number >> 8 & 0xff, number & 0xff);
}

static void add_look(evr_look look)
{
    static const char codes[] = "1234578";
    evr_buffer_add_text(&painter.codes, "\033[0");
    for (size_t i = 0; codes[i]; i++)
        if (look.attributes >> i & 1)
            evr_buffer_add(&painter.codes, (char[]){';', codes[i]}, 2);
    add_colour(30, look.colour);
    add_colour(40, look.background);
    evr_buffer_add_text(&painter.codes, "m");
}

void evr_paint_row(const evr_screen *screen, int row)
{
    /* A terminal may not know its size. */
    const struct winsize window = painter.window;
    if (!painter.has_begun || (window.ws_row && row >= window.ws_row))
        return;
    const evr_screen_cell *cells = evr_screen_row(screen, row);
    int end = window.ws_col && window.ws_col < screen->columns ? window.ws_col : screen->columns;
    while (end && evr_cells_are_equal(&cells[end - 1], &EVR_BLANK_CELL))
        end--;
    evr_buffer_printf(&painter.codes, "\033[%dH\033[0m", row + 1);
    evr_look look = {0};
    for (int column = 0; column < end; column++) {
        if (memcmp(&look, &cells[column].look, sizeof look) != 0)
            add_look(cells[column].look);
        look = cells[column].look;
        evr_cell_show(&painter.codes, &cells[column]);
    }
    /* In the last column, clearing would take the character that has just been put there. */
    evr_buffer_add_text(&painter.codes, end && end == window.ws_col ? "\033[0m" : "\033[0m\033[K");
}

static void paint_all(const evr_screen *screen)
{
    evr_buffer_clear(&painter.codes);
    /* The other screen, and no wrapping. */
    evr_buffer_add_text(&painter.codes,
                        painter.has_begun ? "\033[2J" : "\033[?1049h\033[?7l\033[2J");
    painter.has_begun = true;
    painter.rows = screen->rows;
    painter.columns = screen->columns;
    for (int row = 0; row < screen->rows; row++)
        evr_paint_row(screen, row);
}

void evr_paint_screen(const evr_screen *screen)
{
    if (!has_terminal())
        return;
    const struct winsize before = painter.window;
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &painter.window);
    if (!painter.has_begun || painter.rows != screen->rows || painter.columns != screen->columns ||
        memcmp(&before, &painter.window, sizeof before) != 0)
        paint_all(screen);
    evr_buffer_printf(&painter.codes, "\033[%d;%dH\033[?25%c", screen->cursor.row + 1,
                      screen->cursor.column + 1, screen->has_cursor ? 'h' : 'l');
    send_codes();
}

void evr_paint_end(void)
{
    if (!painter.has_begun)
        return;
    painter.has_begun = false;
    evr_buffer_add_text(&painter.codes, "\033[?7h\033[?25h\033[?1049l");
    send_codes();
}
