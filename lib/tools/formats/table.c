#include "tools/formats/table.h"

#include "tools/analysis/wording/wording.h"

#include <string.h>

enum {
    COLUMNS_MAX = 8
};

void evr_columns_count(evr_columns *columns, uint64_t count)
{
    evr_say_count(&columns->cells, count);
    evr_buffer_add_text(&columns->cells, "\t");
}

void evr_columns_duration(evr_columns *columns, uint64_t duration_ns)
{
    evr_say_duration(&columns->cells, (int64_t)duration_ns);
    evr_buffer_add_text(&columns->cells, "\t");
}

void evr_columns_end_row(evr_columns *columns, const char *text)
{
    evr_escape_text(&columns->cells, text);
    evr_buffer_add_text(&columns->cells, "\n");
}

static void measure(const char *cell, int widths[COLUMNS_MAX])
{
    for (size_t column = 0; *cell; cell++) {
        const int length = (int)strcspn(cell, "\t\n");
        cell += length;
        if (*cell == '\t' && length > widths[column])
            widths[column] = length;
        column = *cell == '\t' ? (column + 1) % COLUMNS_MAX : 0;
    }
}

static void align(const char *cell, const int widths[COLUMNS_MAX], evr_buffer *out)
{
    for (size_t column = 0; *cell; cell++) {
        const int length = (int)strcspn(cell, "\t\n");
        if (cell[length] == '\t')
            evr_buffer_printf(out, "  %*.*s", widths[column], length, cell);
        else
            evr_buffer_printf(out, "%s%.*s\n", length ? "  " : "", length, cell);
        cell += length;
        column = *cell == '\t' ? (column + 1) % COLUMNS_MAX : 0;
    }
}

void evr_columns_finish(evr_columns *columns, evr_buffer *out)
{
    const char *cells = evr_buffer_text(&columns->cells);
    int widths[COLUMNS_MAX] = {0};
    if (columns->cells.failed) {
        out->failed = true;
    } else {
        measure(cells, widths);
        align(cells, widths, out);
    }
    evr_buffer_free(&columns->cells);
}
