#include "viewer/replay/console.h"

#include "viewer/screen/pen.h"

#include <limits.h>
#include <string.h>

static void reset_modes(console *output)
{
    output->x = output->y = output->saved_x = output->saved_y = 0;
    output->region_top = 0;
    output->region_end = output->screen.height;
    output->style = STYLE_PLAIN;
    output->foreground = output->background = -1;
    output->line_drawing[0] = output->line_drawing[1] = false;
    output->charset = 0;
}

void console_reset(console *output, int width, int height)
{
    *output = (console){.screen = output->screen, .scrollback = output->scrollback};
    grid_reset(&output->screen, width, height);
    grid_reset(&output->scrollback, width, CONSOLE_SCROLLBACK);
    reset_modes(output);
}

void console_free(console *output)
{
    grid_free(&output->screen);
    grid_free(&output->scrollback);
}

static int scrollback_rows(const console *output)
{
    return output->scrolled < CONSOLE_SCROLLBACK ? (int)output->scrolled : CONSOLE_SCROLLBACK;
}

static void erase(console *output, int x, int y, int width, int height)
{
    const rect area = {x, y, clamp_int(width, 0, output->screen.width - x), height};
    grid_fill(&output->screen, area, L' ', STYLE_PLAIN);
}

/* Moves the rows from `top` to the region's end: up when `count` is positive. */
static void scroll_rows(console *output, int top, int count)
{
    const int width = output->screen.width, height = output->region_end - top;
    if (top < output->region_top || height <= 0)
        return;
    const int distance = clamp_int(count < 0 ? -count : count, 0, height);
    cell *const upper = grid_cell(&output->screen, 0, top);
    cell *const lower = upper + (ptrdiff_t)distance * width;
    const size_t size = sizeof(cell) * (size_t)(height - distance) * (size_t)width;
    memmove(count > 0 ? upper : lower, count > 0 ? lower : upper, size);
    erase(output, 0, count > 0 ? output->region_end - distance : top, width, distance);
}

/* Moves the rest of the cursor's row: left when `count` is positive. */
static void shift_cells(console *output, int count)
{
    cell *const here = grid_cell(&output->screen, output->x, output->y);
    if (!here)
        return;
    const int width = output->screen.width - output->x;
    const int distance = clamp_int(count < 0 ? -count : count, 0, width);
    const size_t size = sizeof(cell) * (size_t)(width - distance);
    memmove(count > 0 ? here : here + distance, count > 0 ? here + distance : here, size);
    erase(output, count > 0 ? output->screen.width - distance : output->x, output->y, distance, 1);
}

static void move_to(console *output, int x, int y)
{
    output->x = clamp_int(x, 0, output->screen.width - 1);
    output->y = clamp_int(y, 0, output->screen.height - 1);
}

static void line_feed(console *output)
{
    if (output->y + 1 != output->region_end) {
        move_to(output, output->x, output->y + 1);
        return;
    }
    cell *const kept =
        grid_cell(&output->scrollback, 0, (int)(output->scrolled % CONSOLE_SCROLLBACK));
    if (kept && !output->region_top && !output->full_screen) {
        memcpy(kept, output->screen.cells.items, sizeof(cell) * (size_t)output->screen.width);
        output->scrolled++;
    }
    scroll_rows(output, output->region_top, 1);
}

/* Black and white become the user's own colours, so that either can be read on any background. */
static cell_style current_style(const console *output)
{
    const bool painted = output->background > 0;
    const int colour = painted ? output->background : output->foreground;
    const cell_style style = output->style ^ (painted ? STYLE_REVERSE : 0);
    return colour > 0 && colour < 7 ? style | (cell_style)(STYLE_GREY + colour) : style;
}

static void print(console *output, wchar_t character)
{
    static const wchar_t line_drawing[] = L"◆▒␉␌␍␊°±░␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";
    if (output->line_drawing[output->charset] && character >= L'`' && character <= L'~')
        character = line_drawing[character - L'`'];
    else if (output->line_drawing[output->charset] && character == L'0')
        character = L'█';
    int width = pen_character_width(character);
    if (!width) {
        grid_combine(&output->screen, output->x - 1, output->y, character);
        return;
    }
    if (width < 0) {
        character = L'?';
        width = 1;
    }
    if (output->x + width > output->screen.width) {
        output->x = 0;
        line_feed(output);
    }
    grid_put(&output->screen, output->x, output->y, character, current_style(output));
    output->x += width;
}

/* Returns how many further parameters it used. */
static int set_rendition(console *output, const int *codes, int remaining)
{
    static const cell_style attributes[] = {[1] = STYLE_BOLD,
                                            [2] = STYLE_BOLD,
                                            [3] = STYLE_REVERSE,
                                            [4] = STYLE_UNDERLINE,
                                            [7] = STYLE_REVERSE};
    const int code = codes[0], digit = code % 10, group = code / 10;
    int *const colour = group == 3 || group == 9 ? &output->foreground : &output->background;
    if (!code) {
        output->style = STYLE_PLAIN;
        output->foreground = output->background = -1;
    } else if (group == 0 && digit < 8 && digit != 2) {
        output->style |= attributes[digit];
    } else if (group == 2 && digit < 8) {
        output->style &= ~attributes[digit];
    } else if (code == 38 || code == 48) {
        const bool indexed = remaining > 1 && codes[1] == 5;
        *colour = indexed && codes[2] < 16 ? codes[2] % 8 : -1;
        return indexed ? 2 : 4;
    } else if (group == 3 || group == 4 || group == 9 || group == 10) {
        *colour = digit < 8 ? digit : -1;
    }
    return 0;
}

static void erase_line(console *output, int mode)
{
    const int from = mode ? 0 : output->x;
    erase(output, from, output->y, mode == 1 ? output->x + 1 : output->screen.width, 1);
}

static void erase_display(console *output, int mode)
{
    erase_line(output, mode);
    if (mode != 0)
        erase(output, 0, 0, output->screen.width, output->y);
    if (mode != 1)
        erase(output, 0, output->y + 1, output->screen.width,
              output->screen.height - output->y - 1);
}

/* What a full-screen program drew last stays in view after it ends, above whatever follows. */
static void set_full_screen(console *output, bool wanted)
{
    const int used = console_rows(output) - scrollback_rows(output);
    output->full_screen = false;
    output->region_top = 0;
    output->region_end = output->screen.height;
    move_to(output, 0, output->screen.height - 1);
    for (int row = 0; wanted && row < used; row++)
        line_feed(output);
    if (!wanted)
        output->x = output->screen.width;
    output->full_screen = wanted;
}

static void run_sequence(console *output, uint8_t final)
{
    const int first = output->parameters[0], second = output->parameters[1];
    const int count = first ? first : 1, x = output->x, y = output->y;
    if (output->is_private) {
        if ((final == 'h' || final == 'l') && (first == 47 || first == 1047 || first == 1049))
            set_full_screen(output, final == 'h');
        return;
    }
    switch (final) {
    case 'A':
    case 'B':
        move_to(output, x, final == 'A' ? y - count : y + count);
        break;
    case 'C':
    case 'D':
        move_to(output, final == 'D' ? x - count : x + count, y);
        break;
    case 'G':
        move_to(output, count - 1, y);
        break;
    case 'd':
        move_to(output, x, count - 1);
        break;
    case 'H':
    case 'f':
        move_to(output, second - 1, first - 1);
        break;
    case 'J':
        erase_display(output, first);
        break;
    case 'K':
        erase_line(output, first);
        break;
    case 'X':
        erase(output, x, y, count, 1);
        break;
    case 'L':
    case 'M':
        scroll_rows(output, y, final == 'M' ? count : -count);
        break;
    case 'S':
    case 'T':
        scroll_rows(output, output->region_top, final == 'S' ? count : -count);
        break;
    case 'P':
    case '@':
        shift_cells(output, final == 'P' ? count : -count);
        break;
    case 'm':
        for (int i = 0; i <= output->parameter_count; i++)
            i += set_rendition(output, &output->parameters[i], output->parameter_count - i);
        break;
    case 'r':
        output->region_top = clamp_int(count - 1, 0, output->screen.height - 1);
        output->region_end = clamp_int(second ? second : output->screen.height,
                                       output->region_top + 1, output->screen.height);
        move_to(output, 0, 0);
        break;
    default:
        break;
    }
}

static void read_sequence(console *output, uint8_t byte)
{
    int *const parameter = &output->parameters[output->parameter_count];
    if (byte >= '0' && byte <= '9') {
        *parameter = clamp_int(*parameter * 10 + byte - '0', 0, 9999);
    } else if (byte == ';' || byte == ':') {
        output->parameter_count += output->parameter_count + 1 < CONSOLE_PARAMETERS;
    } else if (byte < '@') {
        output->is_private = true;
    } else {
        output->state = CONSOLE_TEXT;
        run_sequence(output, byte);
    }
}

static void read_escape(console *output, uint8_t byte)
{
    output->state = CONSOLE_TEXT;
    if (byte == '[') {
        output->state = CONSOLE_SEQUENCE;
        memset(output->parameters, 0, sizeof output->parameters);
        output->parameter_count = 0;
        output->is_private = false;
    } else if (byte == '(' || byte == ')') {
        output->state = CONSOLE_CHARSET;
        output->designated = byte == ')';
    } else if (strchr("]P_^Xk", byte)) {
        output->state = CONSOLE_STRING;
    } else if (byte == '7') {
        output->saved_x = output->x;
        output->saved_y = output->y;
    } else if (byte == '8') {
        move_to(output, output->saved_x, output->saved_y);
    } else if (byte == 'M' && output->y == output->region_top) {
        scroll_rows(output, output->y, -1);
    } else if (byte == 'M') {
        move_to(output, output->x, output->y - 1);
    } else if (byte == 'D' || byte == 'E') {
        output->x = byte == 'E' ? 0 : output->x;
        line_feed(output);
    } else if (byte == 'c') {
        reset_modes(output);
        erase_display(output, 2);
    }
}

static void read_control(console *output, uint8_t byte)
{
    if (byte == '\x1b')
        output->state = CONSOLE_ESCAPE;
    else if (output->state == CONSOLE_STRING)
        output->state = CONSOLE_TEXT; /* so that an unterminated one hides a line at most */
    else if (byte == '\n' || byte == '\v' || byte == '\f')
        line_feed(output);
    else if (byte == '\r')
        output->x = 0;
    else if (byte == '\b')
        move_to(output, output->x - 1, output->y);
    else if (byte == '\t')
        move_to(output, output->x / 8 * 8 + 8, output->y);
    else if (byte == '\x0e' || byte == '\x0f')
        output->charset = byte == '\x0e';
}

/* A character may arrive in pieces. */
static void read_text(console *output, uint8_t byte)
{
    if (output->missing_bytes) {
        output->character = output->character << 6 | (byte & 0x3fu);
        if (!--output->missing_bytes)
            print(output, (wchar_t)output->character);
    } else if (byte >= 0xc2 && byte <= 0xf4) {
        output->missing_bytes = 1 + (byte >= 0xe0) + (byte >= 0xf0);
        output->character = byte & (0x3fu >> output->missing_bytes);
    } else {
        print(output, byte < 0x7f ? byte : L'?');
    }
}

void console_write(console *output, evr_bytes bytes)
{
    for (size_t i = 0; i < bytes.size && output->screen.width; i++) {
        const uint8_t byte = bytes.data[i];
        if (output->missing_bytes && (byte & 0xc0) != 0x80) {
            output->missing_bytes = 0;
            print(output, L'?');
        }
        if (byte < ' ') {
            read_control(output, byte);
        } else if (output->state == CONSOLE_TEXT) {
            read_text(output, byte);
        } else if (output->state == CONSOLE_ESCAPE) {
            read_escape(output, byte);
        } else if (output->state == CONSOLE_SEQUENCE) {
            read_sequence(output, byte);
        } else if (output->state == CONSOLE_CHARSET) {
            output->line_drawing[output->designated] = byte == '0';
            output->state = CONSOLE_TEXT;
        }
    }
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
