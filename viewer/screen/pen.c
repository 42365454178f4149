#include "viewer/screen/pen.h"

#include "base/escape.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    ELIDED_WIDTH_MIN = 12 /* in less room, a name's start says more than both its ends */
};

/* One character of text, or the escape that stands for it. */
typedef struct glyph {
    size_t size;
    int width;
    wchar_t character; /* 0 if it is escaped */
    char escape[16];
} glyph;

int pen_character_width(wchar_t character)
{
    return character > 0 && !evr_needs_escape((uint32_t)character) ? wcwidth(character) : -1;
}

static glyph read_glyph(const grid *screen, cell_style style, const char *text, size_t size)
{
    if (*text >= ' ' && *text <= '~')
        return (glyph){.size = 1, .width = 1, .character = (wchar_t)(uint8_t)*text};
    uint32_t code = 0;
    glyph read = {.size = evr_utf8_decode((evr_bytes){(const uint8_t *)text, size}, &code)};
    if (read.size > 1 && screen->ascii)
        read.width = style & STYLE_SYMBOL ? 1 : -1;
    else
        read.width = read.size > 1 ? pen_character_width((wchar_t)code) : -1;
    if (read.width >= 0) {
        read.character = (wchar_t)code;
    } else if (read.size > 1) {
        read.width = snprintf(read.escape, sizeof read.escape, "\\u{%x}", code);
    } else {
        evr_buffer spelling = {0};
        evr_escape(&spelling, (evr_bytes){(const uint8_t *)text, read.size = 1});
        read.width = snprintf(read.escape, sizeof read.escape, "%s", evr_buffer_text(&spelling));
        evr_buffer_free(&spelling);
    }
    return read;
}

int pen_measure(const grid *screen, cell_style style, const char *text, size_t size)
{
    int width = 0;
    for (size_t at = 0; at < size && width < INT16_MAX;) {
        const glyph read = read_glyph(screen, style, text + at, size - at);
        width += read.width;
        at += read.size;
    }
    return width;
}

pen pen_in(grid *screen, rect area, int line)
{
    return (pen){.screen = screen, .area = area, .x = area.x, .y = area.y + line, .margin = area.x};
}

pen pen_wrapping(grid *screen, rect area, int first_line)
{
    pen writer = pen_in(screen, area, -first_line);
    writer.wraps = true;
    return writer;
}

static void wrap(pen *writer)
{
    writer->x = writer->margin;
    writer->y++;
}

/* The line's last column says that there was more. */
static void clip(pen *writer, cell_style style)
{
    const int end = writer->area.x + writer->area.width;
    if (writer->x <= end && rect_contains(writer->area, end - 1, writer->y))
        grid_put(writer->screen, end - 1, writer->y, L'…', style & ~(cell_style)STYLE_BOLD);
    writer->x = end + 1;
}

static void put(pen *writer, cell_style style, wchar_t character, int width)
{
    if (width > pen_room(writer) && writer->wraps)
        wrap(writer);
    if (width > pen_room(writer)) {
        clip(writer, style);
        return;
    }
    if (!width && rect_contains(writer->area, writer->x - 1, writer->y))
        grid_combine(writer->screen, writer->x - 1, writer->y, character);
    else if (width && rect_contains(writer->area, writer->x, writer->y))
        grid_put(writer->screen, writer->x, writer->y, character, style);
    writer->x += width;
}

void pen_make_room(pen *writer, int width)
{
    if (width > pen_room(writer) && width <= pen_room(writer) + writer->x - writer->margin)
        wrap(writer);
}

static void keep_word_whole(pen *writer, cell_style style, const char *word, size_t size)
{
    const char *const end = memchr(word, ' ', size);
    pen_make_room(writer,
                  pen_measure(writer->screen, style, word, end ? (size_t)(end - word) : size));
}

void pen_bytes(pen *writer, cell_style style, const char *text, size_t size)
{
    if (writer->transcript) {
        evr_buffer_add(writer->transcript, text, size);
        return;
    }
    for (size_t at = 0; at < size && (writer->wraps || pen_room(writer) >= 0);) {
        const glyph read = read_glyph(writer->screen, style, text + at, size - at);
        if (writer->wraps && writer->after_space)
            keep_word_whole(writer, style, text + at, size - at);
        at += read.size;
        writer->after_space = read.character == L' ';
        if (writer->wraps && writer->after_space && pen_room(writer) < 1)
            continue;
        if (read.character)
            put(writer, style, read.character, read.width);
        for (const char *spelling = read.escape; *spelling; spelling++)
            put(writer, style, (wchar_t)(uint8_t)*spelling, 1);
    }
}

void pen_text(pen *writer, cell_style style, const char *text)
{
    pen_bytes(writer, style, text, strlen(text));
}

/* How many bytes make up the first `width` columns, or fewer if a character straddles them. */
static size_t bytes_within(const grid *screen, const char *text, size_t size, int width)
{
    size_t at = 0;
    for (glyph read; at < size; at += read.size) {
        read = read_glyph(screen, STYLE_PLAIN, text + at, size - at);
        if ((width -= read.width) < 0)
            break;
    }
    return at;
}

void pen_name_showing(pen *writer, cell_style style, const char *name, size_t telling)
{
    const grid *const screen = writer->screen;
    const size_t size = strlen(name);
    const int room = pen_room(writer);
    const int width =
        writer->wraps || writer->transcript ? 0 : pen_measure(screen, style, name, size);
    if (width <= room || room < ELIDED_WIDTH_MIN) {
        pen_bytes(writer, style, name, size);
        return;
    }
    const int head_width = room / 4, tail_width = room - head_width - 1;
    int skipped = width - tail_width;
    if (telling < size)
        skipped = clamp_int(pen_measure(screen, style, name, telling) - tail_width / 3, 0, skipped);
    size_t tail = 0;
    if (skipped > head_width) {
        pen_bytes(writer, style, name, bytes_within(screen, name, size, head_width));
        pen_symbols(writer, style, L'…', 1);
        tail = bytes_within(screen, name, size, skipped);
    }
    pen_bytes(writer, style, name + tail, size - tail);
}

void pen_name(pen *writer, cell_style style, const char *name)
{
    pen_name_showing(writer, style, name, SIZE_MAX);
}

void pen_printf(pen *writer, cell_style style, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pen_text(writer, style, text);
}

void pen_symbols(pen *writer, cell_style style, wchar_t symbol, int count)
{
    for (; count > 0 && !writer->transcript; count--)
        put(writer, style, symbol, 1);
}

void pen_bar(pen *writer, cell_style style, double share, int width)
{
    static const wchar_t eighths[] = L"▏▎▍▌▋▊▉";
    if (!(share > 0) || width < 1)
        return;
    const int length = clamp_int((int)((share < 1 ? share : 1) * width * 8 + 0.5), 1, width * 8);
    pen_symbols(writer, style, L'█', length / 8);
    if (length % 8)
        pen_symbols(writer, style, writer->screen->ascii ? L'|' : eighths[length % 8 - 1], 1);
}

evr_buffer *pen_draft(const pen *writer)
{
    evr_buffer_clear(&writer->screen->draft);
    return &writer->screen->draft;
}

void pen_write_draft(pen *writer, cell_style style, int width)
{
    const char *const text = evr_buffer_text(&writer->screen->draft);
    const size_t size = strlen(text);
    if (!width) {
        pen_bytes(writer, style, text, size);
        return;
    }
    pen column = pen_column(writer, width);
    column.x += clamp_int(width - pen_measure(writer->screen, style, text, size), 0, width);
    pen_bytes(&column, style, text, size);
}

pen pen_column(pen *writer, int width)
{
    pen column = *writer;
    column.wraps = false;
    column.area.x = writer->x;
    column.area.width = clamp_int(width, 0, pen_room(writer));
    writer->x += column.area.width;
    if (writer->transcript)
        evr_buffer_add_text(writer->transcript, " ");
    return column;
}

void pen_tab(pen *writer, int column)
{
    const int wanted = writer->area.x + column;
    writer->x = writer->x < wanted ? wanted : writer->x + (column > 0);
    writer->margin = column < writer->area.width / 2 ? wanted : writer->area.x;
}

void pen_newline(pen *writer)
{
    writer->margin = writer->area.x;
    wrap(writer);
}
