#include "viewer/screen/grid.h"

#include <stdlib.h>

static const cell blank = {{L' '}, STYLE_PLAIN};

void grid_reset(grid *screen, int width, int height)
{
    const size_t count = width > 0 && height > 0 ? (size_t)width * (size_t)height : 0;
    const bool fits = count && EVR_ARRAY_RESERVE(&screen->cells, count);
    screen->width = fits ? width : 0;
    screen->height = fits ? height : 0;
    screen->cells.count = fits ? count : 0;
    screen->has_caret = false;
    for (size_t i = 0; i < screen->cells.count; i++)
        screen->cells.items[i] = blank;
}

void grid_resize(grid *screen, int width, int height)
{
    grid old = *screen;
    *screen = (grid){.ascii = old.ascii};
    grid_reset(screen, width, height);
    for (int y = 0; y < screen->height && y < old.height; y++)
        for (int x = 0; x < screen->width && x < old.width; x++) {
            const cell *const kept = grid_cell(&old, x, y);
            if (x + wcwidth(kept->characters[0]) <= screen->width)
                *grid_cell(screen, x, y) = *kept;
        }
    grid_free(&old);
}

void grid_free(grid *screen)
{
    free(screen->cells.items);
    evr_buffer_free(&screen->draft);
    *screen = (grid){0};
}

cell *grid_cell(const grid *screen, int x, int y)
{
    if (!rect_contains((rect){0, 0, screen->width, screen->height}, x, y))
        return NULL;
    return &screen->cells.items[y * screen->width + x];
}

static wchar_t ascii_symbol(wchar_t symbol)
{
    static const wchar_t symbols[] = L"▸▾▶›…·─│━▲▼←→↑↓µ×▁▂▃▄▅▆▇█▏░■";
    static const wchar_t nearest[] = L"+-*>~.-|=^v<>^vux__.:-=*#|.#";
    _Static_assert(sizeof symbols == sizeof nearest, "each symbol has one stand-in");
    const wchar_t *const found = wcschr(symbols, symbol);
    if (found)
        return nearest[found - symbols];
    const bool is_box_drawing = symbol >= 0x2500 && symbol < 0x2580;
    return is_box_drawing ? L'+' : L'?';
}

/* Overwriting half of a wide character must not leave the other half behind. */
static void erase_wide(grid *screen, int x, int y)
{
    cell *const here = grid_cell(screen, x, y), *const left = grid_cell(screen, x - 1, y);
    cell *const right = grid_cell(screen, x + 1, y);
    if (here && left && !here->characters[0])
        *left = (cell){{L' '}, left->style};
    if (right && !right->characters[0])
        *right = (cell){{L' '}, right->style};
}

void grid_put(grid *screen, int x, int y, wchar_t character, cell_style style)
{
    cell *const target = grid_cell(screen, x, y);
    if (!target)
        return;
    if (character > L'~' && screen->ascii)
        character = ascii_symbol(character);
    const bool wide = character > L'~' && wcwidth(character) == 2;
    const bool fits = !wide || x + 1 < screen->width;
    erase_wide(screen, x, y);
    if (wide && fits) {
        erase_wide(screen, x + 1, y);
        target[1] = (cell){{0}, style};
    }
    *target = (cell){{fits ? character : L' '}, style};
}

void grid_combine(grid *screen, int x, int y, wchar_t mark)
{
    cell *target = grid_cell(screen, x, y);
    if (target && !target->characters[0])
        target = grid_cell(screen, x - 1, y);
    if (!target || screen->ascii)
        return;
    const size_t used = wcsnlen(target->characters, CELL_CHARACTERS);
    if (used < CELL_CHARACTERS)
        target->characters[used] = mark;
}

void grid_fill(grid *screen, rect area, wchar_t symbol, cell_style style)
{
    for (int y = area.y; y < area.y + area.height; y++)
        for (int x = area.x; x < area.x + area.width; x++)
            grid_put(screen, x, y, symbol, style);
}

void grid_select(grid *screen, rect area)
{
    for (int y = area.y; y < area.y + area.height; y++)
        for (int x = area.x; x < area.x + area.width; x++) {
            cell *const target = grid_cell(screen, x, y);
            if (target)
                target->style =
                    (target->style & (STYLE_BOLD | STYLE_UNDERLINE | STYLE_SYMBOL)) | STYLE_REVERSE;
        }
}

void grid_text(const grid *screen, evr_buffer *out)
{
    for (int y = 0; y < screen->height; y++) {
        const cell *const row = grid_cell(screen, 0, y);
        int end = screen->width;
        while (end && row[end - 1].characters[0] == L' ' && !row[end - 1].characters[1])
            end--;
        for (int x = 0; x < end; x++)
            evr_buffer_printf(out, "%ls", row[x].characters);
        evr_buffer_add_text(out, "\n");
    }
}
