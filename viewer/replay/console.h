/* The screen of a replayed program. Its output is interpreted here, as the terminal that
 * CONSOLE_TERM names would, and only the resulting cells go any further. */
#ifndef EVR_VIEWER_CONSOLE_H
#define EVR_VIEWER_CONSOLE_H

#include "viewer/screen/grid.h"

#define CONSOLE_TERM "screen"

enum {
    CONSOLE_SCROLLBACK = 1000,
    CONSOLE_SEQUENCE_BYTES = 128,
    CONSOLE_ARENA_BYTES = 32 << 10
};

/* Zero has no screen yet. Once it has one it must not be moved, since the emulator points into it.
 */
typedef struct console {
    grid screen;
    grid scrollback; /* a ring of the rows that left the top */
    uint64_t scrolled;
    bool full_screen; /* the program has asked for the alternate screen, and not left it */

    char pending[CONSOLE_SEQUENCE_BYTES]; /* the start of a character or an escape sequence */
    size_t pending_size;
    bool in_string; /* such as a window's title, which is skipped */

    bool in_control_sequence; /* the emulator is carrying one out */
    wchar_t printing;         /* the character that the emulator is placing, or 0 */
    int printed_x, printed_y; /* where the last one went, for its combining marks */
    struct VTerm *emulator;
    size_t arena_used;
    max_align_t arena[CONSOLE_ARENA_BYTES / sizeof(max_align_t)]; /* all the emulator's memory */
} console;

/* When memory runs out the console has no screen, and ignores what is written. */
void console_reset(console *output, int width, int height);
void console_free(console *output);
void console_write(console *output, evr_bytes bytes);

/* All of its state, compressed, in place of what `saved` held. That can be restored only to the
 * same console. If memory ran out it has `failed`, and gives a blank screen. */
void console_save(const console *output, evr_buffer *saved);
void console_restore(console *output, const evr_buffer *saved);

/* The rows worth showing: the scrollback, and then the screen down to its last use. */
int console_rows(const console *output);

/* The first row of a window that follows the output: its end, or the top of a full screen. */
int console_resting_row(const console *output, int height);
void console_draw(const console *output, int first_row, int first_column, grid *screen, rect area);

#endif
