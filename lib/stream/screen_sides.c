#include "stream/screen_sides.h"

enum {
    COLUMNS_MIN = 34, /* two of these fit in a report's 80 */
    COLUMNS_MAX = 80,
    ROWS_MAX = 32,
    CONTEXT_COLUMNS = 20
};

/* Rows or columns, with both ends. It is empty while `first` is above `last`. */
typedef struct range {
    int first, last;
} range;

typedef struct survey {
    int rows, columns;
    range used_rows, used_columns;
    range differing_rows, differing_columns;
    evr_screen_place first_difference;
} survey;

static int least(int a, int b)
{
    return a < b ? a : b;
}

static int most(int a, int b)
{
    return a > b ? a : b;
}

static void include(range *self, int at)
{
    *self = (range){least(self->first, at), most(self->last, at)};
}

static const evr_screen_cell *cell_at(const evr_screen *screen, int row, int column)
{
    static const evr_screen_cell blank = {.characters = {' '}};
    return row < screen->rows && column < screen->columns ? evr_screen_row(screen, row) + column
                                                          : &blank;
}

static bool differs_at(const evr_screen screens[2], int row, int column)
{
    return !evr_cells_are_equal(cell_at(screens, row, column), cell_at(screens + 1, row, column));
}

static survey take_survey(const evr_screen screens[2])
{
    const range none = {INT32_MAX, -1};
    survey found = {most(screens[0].rows, screens[1].rows),
                    most(screens[0].columns, screens[1].columns),
                    none,
                    none,
                    none,
                    none,
                    {0}};
    for (int row = 0; row < found.rows; row++) {
        /* One screen may be very wide, and the other very tall. */
        const int columns = most(row < screens[0].rows ? screens[0].columns : 0,
                                 row < screens[1].rows ? screens[1].columns : 0);
        for (int column = 0; column < columns; column++) {
            const bool differs = differs_at(screens, row, column);
            if (differs && found.differing_rows.last < 0)
                found.first_difference = (evr_screen_place){row, column};
            if (differs) {
                include(&found.differing_rows, row);
                include(&found.differing_columns, column);
            }
            if (differs || cell_at(screens, row, column)->characters[0] != ' ') {
                include(&found.used_rows, row);
                include(&found.used_columns, column);
            }
        }
    }
    return found;
}

/* At most `size` of `used`, around `wanted` if that fits, and otherwise around `needed`. */
static range choose(range used, range wanted, int needed, int size)
{
    const int middle =
        wanted.last - wanted.first < size ? (wanted.first + wanted.last + 1) / 2 : needed;
    const int first = most(used.first, least(middle - size / 2, used.last + 1 - size));
    return (range){first, least(used.last, first + size - 1)};
}

/* Many games draw with coloured spaces, which plain text would not show. */
static bool is_block(const evr_screen *screen, const evr_screen_cell *cell)
{
    const evr_look look = cell->look, ground = cell_at(screen, 0, 0)->look;
    const bool is_filled = look.attributes & EVR_REVERSED || look.background > 1;
    return cell->characters[0] == ' ' && is_filled &&
           (look.background != ground.background ||
            (look.attributes ^ ground.attributes) & EVR_REVERSED);
}

static void show_cells(evr_buffer *out, const evr_screen *screen, int row, range columns)
{
    for (int column = columns.first; column <= columns.last; column++) {
        const evr_screen_cell *cell = cell_at(screen, row, column);
        /* Half of a wide character. */
        if (cell->characters[0] ? cell->look.attributes & EVR_WIDE && column == columns.last
                                : column == columns.first)
            evr_buffer_add_text(out, " ");
        else if (is_block(screen, cell))
            evr_buffer_add_text(out, "▒");
        else
            evr_cell_show(out, cell);
    }
}

static void trim(evr_buffer *out, size_t start)
{
    while (out->size > start && out->data[out->size - 1] == ' ')
        out->size--;
}

static void show_rows(evr_buffer *out, const evr_screen screens[2], range rows, range columns)
{
    const int all_columns = most(screens[0].columns, screens[1].columns);
    for (int row = rows.first; row <= rows.last; row++) {
        int column = 0;
        while (column < all_columns && !differs_at(screens, row, column))
            column++;
        evr_buffer_printf(out, "%c%3d | ", column < all_columns ? '>' : ' ', row);
        show_cells(out, &screens[0], row, columns);
        evr_buffer_add_text(out, " | ");
        show_cells(out, &screens[1], row, columns);
        trim(out, 0);
        evr_buffer_add_text(out, "\n");
    }
}

void evr_screens_side_by_side(evr_buffer *out, const evr_screen screens[2], const char *first_title,
                              const char *second_title)
{
    const survey found = take_survey(screens);
    if (found.differing_rows.last < 0)
        return;
    const int span = found.differing_columns.last - found.differing_columns.first + 1;
    range columns =
        choose(found.used_columns, found.differing_columns, found.first_difference.column,
               span <= COLUMNS_MIN ? COLUMNS_MIN : COLUMNS_MAX);
    columns.last = most(columns.last, columns.first + (int)strlen(first_title) - 1);
    const size_t start = out->size;
    int size = ROWS_MAX;
    do {
        out->size = start;
        evr_buffer_printf(out, "     | %-*s | %s", columns.last - columns.first + 1, first_title,
                          second_title);
        if (columns.first > found.used_columns.first || columns.last < found.used_columns.last)
            evr_buffer_printf(out, ", columns %d to %d", columns.first, columns.last);
        evr_buffer_add_text(out, "\n");
        show_rows(out, screens,
                  choose(found.used_rows, found.differing_rows, found.first_difference.row, size),
                  columns);
        size = size * 3 / 4;
    } while (size && out->size - start >= EVR_SIDES_TEXT);
}

static void say_colour(evr_buffer *out, const char *before, uint32_t colour)
{
    static const char *const names[] = {"black", "red",     "green", "yellow",
                                        "blue",  "magenta", "cyan",  "white"};
    if (colour > EVR_COUNT_OF(names))
        evr_buffer_printf(out, "%scolour %u", before, colour - 1);
    else if (colour)
        evr_buffer_printf(out, "%s%s", before, names[colour - 1]);
}

static void say_look(evr_buffer *out, evr_look look)
{
    static const char *const words[] = {"bold",     "dim",      "italic", "underlined",
                                        "blinking", "reversed", "hidden", "wide"};
    const size_t start = out->size;
    for (size_t i = 0; i < EVR_COUNT_OF(words); i++)
        if (look.attributes >> i & 1)
            evr_buffer_printf(out, ", %s", words[i]);
    say_colour(out, ", ", look.colour);
    say_colour(out, ", on ", look.background);
    if (out->size == start)
        evr_buffer_add_text(out, ", plain");
}

static void say_cells(evr_buffer *out, const evr_screen *screen, const evr_screen *other,
                      const survey *found)
{
    const evr_screen_place at = found->first_difference;
    range columns = {most(0, at.column - CONTEXT_COLUMNS),
                     least(found->columns - 1, at.column + CONTEXT_COLUMNS)};
    while (columns.first < at.column &&
           cell_at(screen, at.row, columns.first)->characters[0] == ' ')
        columns.first++;
    evr_buffer_add_text(out, "\"");
    const size_t start = out->size;
    show_cells(out, screen, at.row, columns);
    trim(out, start + (size_t)(at.column - columns.first) + 1);
    evr_buffer_add_text(out, "\"");
    const evr_look look = cell_at(screen, at.row, at.column)->look;
    if (memcmp(&look, &cell_at(other, at.row, at.column)->look, sizeof look) != 0)
        say_look(out, look);
}

bool evr_screens_first_difference(const evr_screen screens[2], evr_buffer *where,
                                  evr_buffer values[2])
{
    const survey found = take_survey(screens);
    if (found.differing_rows.last >= 0) {
        evr_buffer_printf(where, "row %d, column %d", found.first_difference.row,
                          found.first_difference.column);
        for (int i = 0; i < 2; i++)
            say_cells(&values[i], &screens[i], &screens[!i], &found);
    } else if (screens[0].rows != screens[1].rows || screens[0].columns != screens[1].columns) {
        evr_buffer_add_text(where, "size");
        for (int i = 0; i < 2; i++)
            evr_buffer_printf(&values[i], "%d rows of %d", screens[i].rows, screens[i].columns);
    } else if (screens[0].has_cursor != screens[1].has_cursor ||
               memcmp(&screens[0].cursor, &screens[1].cursor, sizeof screens->cursor) != 0) {
        evr_buffer_add_text(where, "cursor");
        for (int i = 0; i < 2; i++)
            if (screens[i].has_cursor)
                evr_buffer_printf(&values[i], "row %d, column %d", screens[i].cursor.row,
                                  screens[i].cursor.column);
            else
                evr_buffer_add_text(&values[i], "off");
    } else {
        return false;
    }
    return true;
}
