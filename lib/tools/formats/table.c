#include "tools/formats/table.h"

#include "base/assertion.h"
#include "tools/analysis/wording/wording.h"

#include <stdlib.h>
#include <wchar.h>

enum {
    COLUMN_GAP = 2,
    PADDED_WIDTH_MAX = 60 /* a wider cell pushes the rest of its own row to the right */
};

evr_table evr_table_begin(evr_page *page, const char *heading, const char *first_row)
{
    evr_table table = {0};
    evr_page_heading(page, heading);
    evr_buffer_printf(&table.cells, "%s\n", first_row);
    return table;
}

void evr_table_count(evr_table *table, uint64_t count)
{
    evr_say_count(&table->cells, count);
    evr_buffer_add_text(&table->cells, "\t");
}

void evr_table_duration(evr_table *table, uint64_t duration_ns)
{
    evr_say_duration(&table->cells, (int64_t)duration_ns);
    evr_buffer_add_text(&table->cells, "\t");
}

void evr_table_end_row(evr_table *table, const char *text)
{
    evr_escape_text(&table->cells, text);
    evr_buffer_add_text(&table->cells, "\n");
}

/* Adds the column if it is new. NULL when memory runs out. */
static evr_table_column *column_at(evr_table *table, size_t index)
{
    if (!EVR_ARRAY_RESERVE(&table->columns, index + 1)) {
        table->cells.failed = true;
        return NULL;
    }
    if (index >= table->columns.count)
        table->columns.count = index + 1;
    return &table->columns.items[index];
}

void evr_table_align_left(evr_table *table, size_t column)
{
    evr_table_column *found = column_at(table, column);
    if (found)
        found->aligns_left = true;
}

static size_t width_of(const char *cell, size_t size)
{
    size_t width = 0;
    evr_bytes rest = {(const uint8_t *)cell, size};
    uint32_t code_point;
    for (size_t length; (length = evr_utf8_decode(rest, &code_point));) {
        const int columns = wcwidth((wchar_t)code_point);
        width += columns < 0 ? 1 : (size_t)columns;
        rest = (evr_bytes){rest.data + length, rest.size - length};
    }
    return width;
}

static void measure(evr_table *table)
{
    size_t index = 0;
    for (const char *cell = evr_buffer_text(&table->cells); *cell && !table->cells.failed;) {
        const size_t size = strcspn(cell, "\t\n");
        EVR_ASSERT(cell[size]); /* the last row has been ended */
        evr_table_column *column = cell[size] == '\t' ? column_at(table, index) : NULL;
        const size_t width = column ? width_of(cell, size) : 0;
        if (column && width > column->width)
            column->width = width < PADDED_WIDTH_MAX ? width : PADDED_WIDTH_MAX;
        index = column ? index + 1 : 0;
        cell += size + 1;
    }
}

static void repeat(evr_buffer *line, char character, size_t count)
{
    uint8_t *room = evr_buffer_extend(line, count);
    if (room)
        memset(room, character, count);
}

static void add_gap(const evr_table *table, size_t index, evr_buffer *line)
{
    if (index || !table->is_unindented)
        repeat(line, ' ', COLUMN_GAP);
}

/* Returns where the next row starts. */
static const char *print_row(const evr_table *table, const char *cell, evr_page *page)
{
    size_t size, index = 0;
    for (; cell[size = strcspn(cell, "\t\n")] == '\t'; cell += size + 1, index++) {
        const evr_table_column *column = &table->columns.items[index];
        const size_t width = width_of(cell, size);
        const size_t padding = width < column->width ? column->width - width : 0;
        add_gap(table, index, &page->line);
        if (!column->aligns_left)
            repeat(&page->line, ' ', padding);
        evr_buffer_add(&page->line, cell, size);
        if (column->aligns_left && cell[size + 1] != '\n')
            repeat(&page->line, ' ', padding);
    }
    if (size)
        add_gap(table, index, &page->line);
    evr_buffer_add(&page->line, cell, size);
    evr_page_end_line(page);
    return cell + size + 1;
}

static void print_rule(const evr_table *table, evr_page *page)
{
    evr_page_emphasise(page, EVR_EMPHASIS_FAINT);
    for (size_t i = 0; i < table->columns.count; i++) {
        add_gap(table, i, &page->line);
        repeat(&page->line, '-', table->columns.items[i].width);
    }
    evr_page_end_line(page);
}

void evr_table_flush(evr_table *table, evr_page *page)
{
    measure(table);
    page->out_of_memory |= table->cells.failed;
    for (const char *row = evr_buffer_text(&table->cells); *row && evr_page_is_writable(page);) {
        evr_page_emphasise(page, table->has_header ? EVR_EMPHASIS_STRONG : EVR_EMPHASIS_NONE);
        row = print_row(table, row, page);
        if (table->has_header)
            print_rule(table, page);
        table->has_header = false;
    }
    evr_buffer_clear(&table->cells);
}

void evr_table_finish(evr_table *table, evr_page *page)
{
    evr_table_flush(table, page);
    evr_buffer_free(&table->cells);
    free(table->columns.items);
}
