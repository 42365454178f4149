/* libvterm's state layer interprets the output. It keeps the cursor, the pen, the modes and the
 * scrolling region, and calls back to change our grid.
 *
 * It cannot be given the output as it comes. Version 0.1.4 overruns its memory on a sequence with
 * too many parameters, on a control character spelt in UTF-8, and on a character that is split
 * between two writes, and it loops for ever on a "repeat" with nothing to repeat. So the bytes are
 * first gathered into whole characters and whole escape sequences. Of the control sequences it gets
 * only those that draw. Of a character it gets only a placeholder of the same width, which also
 * makes its cursor agree with the widths that the rest of the viewer uses. */
#include "viewer/replay/console.h"

#include "base/assertion.h"
#include "base/escape.h"
#include "stream/screen.h"
#include "viewer/screen/pen.h"

#include <limits.h>
#include <string.h>
#include <vterm.h>
#include <zstd.h>

enum {
    ESCAPE = 0x1b,
    PARAMETERS_MAX = 16, /* libvterm has room for no more */
    DIGITS_MAX = 9       /* so that its sums fit an int */
};

/* The narrow one comes back as a horizontal line while the line-drawing set is selected. */
#define NARROW_PLACEHOLDER "q"
#define WIDE_PLACEHOLDER "\u3000"

static int scrollback_rows(const console *output)
{
    return output->scrolled < CONSOLE_SCROLLBACK ? (int)output->scrolled : CONSOLE_SCROLLBACK;
}

static VTermValue pen_attribute(const console *output, VTermAttr attribute)
{
    VTermValue value = {0};
    vterm_state_get_penattr(vterm_obtain_state(output->emulator), attribute, &value);
    return value;
}

/* From 1 to 7 for red to white, bright or not. 0 for black, the default, and any other colour. */
static int pen_colour(const console *output, VTermAttr attribute)
{
    const VTermColor colour = pen_attribute(output, attribute).color;
    return colour.type == VTERM_COLOR_INDEXED && colour.indexed.idx < 16 ? colour.indexed.idx % 8
                                                                         : 0;
}

static cell_style pen_style(const console *output)
{
    cell_style style = STYLE_PLAIN;
    if (pen_attribute(output, VTERM_ATTR_BOLD).boolean)
        style |= STYLE_BOLD;
    if (pen_attribute(output, VTERM_ATTR_UNDERLINE).number)
        style |= STYLE_UNDERLINE;
    /* CONSOLE_TERM's code for standout is other terminals' code for italics. */
    if (pen_attribute(output, VTERM_ATTR_REVERSE).boolean ||
        pen_attribute(output, VTERM_ATTR_ITALIC).boolean)
        style |= STYLE_REVERSE;
    return style_in_colours(style, pen_colour(output, VTERM_ATTR_FOREGROUND),
                            pen_colour(output, VTERM_ATTR_BACKGROUND));
}

static int on_glyph(VTermGlyphInfo *placeholder, VTermPos at, void *context)
{
    console *const output = context;
    wchar_t character = output->printing;
    if (!character)
        return true;
    if (placeholder->chars[0] == L'─')
        character = (wchar_t)evr_line_drawing_character((uint32_t)character);
    grid_put(&output->screen, at.col, at.row, character, pen_style(output));
    output->printed_x = at.col;
    output->printed_y = at.row;
    return true;
}

static int on_erase(VTermRect area, int selective, void *context)
{
    (void)selective;
    console *const output = context;
    const int width = area.end_col - area.start_col, height = area.end_row - area.start_row;
    grid_fill(&output->screen, (rect){area.start_col, area.start_row, width, height}, L' ',
              STYLE_PLAIN);
    return true;
}

/* What moves is whole rows or a part of one row, so its cells are next to each other. */
static int on_move(VTermRect to, VTermRect from, void *context)
{
    const grid *const screen = &((console *)context)->screen;
    cell *const target = grid_cell(screen, to.start_col, to.start_row);
    const cell *const first = grid_cell(screen, from.start_col, from.start_row);
    const cell *const last = grid_cell(screen, from.end_col - 1, from.end_row - 1);
    EVR_ASSERT(target && first && last >= first &&
               grid_cell(screen, to.end_col - 1, to.end_row - 1));
    memmove(target, first, sizeof(cell) * (size_t)(last - first + 1));
    return true;
}

/* Keeps a row that a new line pushes off the top, though not one that a sequence deletes. Returning
 * false has libvterm do the scrolling, through on_move and on_erase. */
static int on_scroll(VTermRect area, int upward, int leftward, void *context)
{
    (void)leftward;
    console *const output = context;
    cell *const kept =
        grid_cell(&output->scrollback, 0, (int)(output->scrolled % CONSOLE_SCROLLBACK));
    if (kept && upward == 1 && !area.start_row && !output->full_screen &&
        !output->in_control_sequence) {
        memcpy(kept, output->screen.cells.items, sizeof(cell) * (size_t)output->screen.width);
        output->scrolled++;
    }
    return false;
}

/* libvterm does not survive a failed allocation, so it is served from the console's own memory. It
 * allocates only as it starts, since it never sees a combining mark or a change of size. */
static void *allocate(size_t size, void *context)
{
    console *const output = context;
    max_align_t *const block = output->arena + output->arena_used;
    output->arena_used += size / sizeof *block + 1;
    EVR_ASSERT(output->arena_used <= EVR_COUNT_OF(output->arena));
    return block;
}

void console_reset(console *output, int width, int height)
{
    static VTermAllocatorFunctions allocator = {.malloc = allocate};
    static const VTermStateCallbacks callbacks = {
        .putglyph = on_glyph, .erase = on_erase, .moverect = on_move, .scrollrect = on_scroll};
    *output = (console){.screen = output->screen, .scrollback = output->scrollback};
    grid_reset(&output->screen, width, height);
    grid_reset(&output->scrollback, width, CONSOLE_SCROLLBACK);
    output->emulator = vterm_new_with_allocator(height, width, &allocator, output);
    vterm_set_utf8(output->emulator, true);
    VTermState *const state = vterm_obtain_state(output->emulator);
    vterm_state_set_callbacks(state, &callbacks, output);
    vterm_state_reset(state, true);
}

void console_free(console *output)
{
    grid_free(&output->screen);
    grid_free(&output->scrollback);
}

/* Each of the three parts is a zstd frame. */
static void save_part(evr_buffer *saved, const void *data, size_t size)
{
    const size_t bound = ZSTD_compressBound(size);
    uint8_t *const room = evr_buffer_extend(saved, bound);
    const size_t used = room ? ZSTD_compress(room, bound, data, size, 1) : 0;
    saved->failed |= ZSTD_isError(used);
    saved->size -= saved->failed ? 0 : bound - used;
}

static size_t scrollback_bytes(const console *output)
{
    return sizeof(cell) * (size_t)output->scrollback.width * (size_t)scrollback_rows(output);
}

void console_save(const console *output, evr_buffer *saved)
{
    evr_buffer roomy = {0};
    save_part(&roomy, output, sizeof *output);
    save_part(&roomy, output->screen.cells.items, sizeof(cell) * output->screen.cells.count);
    save_part(&roomy, output->scrollback.cells.items, scrollback_bytes(output));
    evr_buffer_free(saved);
    saved->failed = roomy.failed;
    evr_buffer_add(saved, roomy.data, roomy.size);
    evr_buffer_free(&roomy);
}

static bool restore_part(evr_bytes *saved, void *into, size_t size)
{
    const size_t used = ZSTD_findFrameCompressedSize(saved->data, saved->size);
    if (ZSTD_isError(used) || ZSTD_decompress(into, size, saved->data, used) != size)
        return false;
    *saved = (evr_bytes){saved->data + used, saved->size - used};
    return true;
}

void console_restore(console *output, const evr_buffer *saved)
{
    evr_bytes rest = evr_buffer_bytes(saved);
    grid screen = output->screen, scrollback = output->scrollback;
    const bool has_state = !saved->failed && restore_part(&rest, output, sizeof *output);
    if (has_state &&
        (output->screen.width != screen.width || output->screen.height != screen.height)) {
        grid_reset(&screen, output->screen.width, output->screen.height);
        grid_reset(&scrollback, output->screen.width, CONSOLE_SCROLLBACK);
    }
    output->screen = screen;
    output->scrollback = scrollback;
    if (!has_state || !restore_part(&rest, screen.cells.items, sizeof(cell) * screen.cells.count) ||
        !restore_part(&rest, scrollback.cells.items, scrollback_bytes(output)))
        console_reset(output, screen.width, screen.height);
}

static void emulate(console *output, const char *text)
{
    vterm_input_write(output->emulator, text, strlen(text));
}

static void print(console *output, wchar_t character)
{
    const int width = pen_character_width(character);
    if (!width) {
        grid_combine(&output->screen, output->printed_x, output->printed_y, character);
        return;
    }
    output->printing = width < 0 ? L'?' : character;
    emulate(output, width == 2 ? WIDE_PLACEHOLDER : NARROW_PLACEHOLDER);
    output->printing = 0;
}

/* There is no second screen. What was printed before goes to the scrollback, and what a full-screen
 * program drew last stays in view after it ends, above whatever follows. */
static void set_full_screen(console *output, bool wanted)
{
    const int used = console_rows(output) - scrollback_rows(output);
    output->full_screen = false;
    emulate(output, "\x1b[r\x1b[9999H");
    if (wanted) {
        for (int row = 0; row < used; row++)
            emulate(output, "\n");
    } else {
        /* A placeholder for nothing, in the last cell, makes the next character start a line. */
        emulate(output, "\x1b[9999G" NARROW_PLACEHOLDER);
    }
    output->full_screen = wanted;
}

/* Whether what follows "ESC [" has parameters that libvterm can hold, and moves, erases or styles.
 */
static bool is_safe(const char *sequence)
{
    for (int count = 0; count < PARAMETERS_MAX; count++, sequence++) {
        const size_t digits = strspn(sequence, "0123456789");
        sequence += digits;
        if (digits > DIGITS_MAX || !*sequence)
            return false;
        if (*sequence != ';' && *sequence != ':')
            return strchr("@ABCDEFGHJKLMPSTXZdfghlmr", *sequence);
    }
    return false;
}

static void run_control_sequence(console *output, char final)
{
    const char *const parameters = output->pending + strlen("\x1b[");
    if (*parameters == '?' && (final == 'h' || final == 'l')) {
        const long mode = strtol(parameters + 1, NULL, 10);
        if (mode == 47 || mode == 1047 || mode == 1049)
            set_full_screen(output, final == 'h');
    } else if (is_safe(parameters)) {
        output->in_control_sequence = true;
        emulate(output, output->pending);
        output->in_control_sequence = false;
    }
}

/* Each of these two looks at the pending bytes after one was added, and returns whether it has
 * finished with them. */
static bool take_escape(console *output, uint8_t last)
{
    if (output->pending[1] == '[') {
        if (output->pending_size == 2 || last < '@')
            return false;
        run_control_sequence(output, (char)last);
    } else if (last < '0') {
        return false;
    } else if (strchr("]P_^Xk", last)) {
        output->in_string = true;
    } else if (last <= '~' && last != '[' && output->pending_size <= strlen("\x1b(0")) {
        emulate(output, output->pending);
    }
    return true;
}

static bool take_character(console *output)
{
    const evr_bytes bytes = {(const uint8_t *)output->pending, output->pending_size};
    uint32_t character = 0;
    if (evr_utf8_decode(bytes, &character))
        print(output, (wchar_t)character);
    else if (bytes.data[0] < 0xc2 || bytes.data[0] > 0xf4 || bytes.size == 4)
        print(output, L'?');
    else
        return false;
    return true;
}

static void take_byte(console *output, uint8_t byte)
{
    const bool continues_character = (byte & 0xc0) == 0x80;
    if (output->pending_size && output->pending[0] != ESCAPE && !continues_character) {
        output->pending_size = 0;
        print(output, L'?');
    }
    if (byte == ESCAPE) {
        output->in_string = false;
        output->pending_size = 0;
    } else if (output->in_string) {
        /* Any control ends it, so that an unterminated one hides a line at most. */
        output->in_string = byte >= ' ';
        return;
    } else if (byte < ' ') {
        emulate(output, (char[]){(char)byte, '\0'});
        return;
    }
    /* A sequence that is too long loses its last byte, and is then ignored. */
    if (output->pending_size + 1 < sizeof output->pending)
        output->pending[output->pending_size++] = (char)byte;
    output->pending[output->pending_size] = '\0';
    if (output->pending[0] == ESCAPE ? take_escape(output, byte) : take_character(output))
        output->pending_size = 0;
}

void console_write(console *output, evr_bytes bytes)
{
    for (size_t i = 0; i < bytes.size && output->screen.width; i++)
        take_byte(output, bytes.data[i]);
}

int console_rows(const console *output)
{
    const cell *const cells = output->screen.cells.items;
    int used = (int)output->screen.cells.count;
    while (used && cells[used - 1].characters[0] == L' ' &&
           !(cells[used - 1].style & STYLE_REVERSE))
        used--;
    return scrollback_rows(output) + (used ? (used - 1) / output->screen.width + 1 : 0);
}

int console_resting_row(const console *output, int height)
{
    return output->full_screen ? scrollback_rows(output)
                               : clamp_int(console_rows(output) - height, 0, INT_MAX);
}

static const cell *find_row(const console *output, int row)
{
    const int kept = scrollback_rows(output);
    if (row >= kept)
        return grid_cell(&output->screen, 0, row - kept);
    const uint64_t number = output->scrolled - (uint64_t)(kept - row);
    return grid_cell(&output->scrollback, 0, (int)(number % CONSOLE_SCROLLBACK));
}

void console_draw(const console *output, int first_row, int first_column, grid *screen, rect area)
{
    const int width = clamp_int(output->screen.width - first_column, 0, area.width);
    for (int y = 0; y < area.height; y++) {
        const cell *const row = find_row(output, first_row + y);
        for (int x = 0; row && x < width; x++) {
            const wchar_t *characters = row[first_column + x].characters;
            if (!*characters || x + pen_character_width(*characters) > area.width)
                continue;
            grid_put(screen, area.x + x, area.y + y, *characters, row[first_column + x].style);
            while (*++characters)
                grid_combine(screen, area.x + x, area.y + y, *characters);
        }
    }
}
