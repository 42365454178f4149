/* `evr sql`: a query's rows, printed as they come. */
#include "tools/reports/reports.h"

#include "base/escape.h"
#include "tools/formats/csv.h"
#include "tools/formats/table.h"

enum {
    MEASURED_BYTES = 1 << 20 /* a table is measured and printed in parts of about this size */
};

static evr_result_cell heading_of(const evr_query *query, size_t index)
{
    return (evr_result_cell){.kind = EVR_CELL_TEXT,
                             .bytes = evr_text_bytes(evr_query_column_name(query, index))};
}

void evr_report_query_table(evr_page *page, evr_query *query)
{
    evr_table table = {.is_unindented = true, .has_header = true};
    for (size_t i = 0; i < evr_query_columns(query); i++) {
        evr_say_cell(&table.cells, heading_of(query, i));
        evr_buffer_add_text(&table.cells, "\t");
    }
    evr_table_end_row(&table, "");
    size_t rows = 1; /* not yet printed */
    while (evr_page_is_writable(page) && evr_query_next(query)) {
        for (size_t i = 0; i < evr_query_columns(query); i++) {
            const evr_result_cell cell = evr_query_cell(query, i);
            if (cell.kind == EVR_CELL_TEXT || cell.kind == EVR_CELL_BLOB)
                evr_table_align_left(&table, i);
            evr_say_cell(&table.cells, cell);
            evr_buffer_add_text(&table.cells, "\t");
        }
        evr_table_end_row(&table, "");
        /* The size leaves out each row's newline, so that it counts cells alone. */
        if (table.cells.size - ++rows >= MEASURED_BYTES || table.cells.failed) {
            evr_table_flush(&table, page);
            rows = 0;
        }
    }
    evr_table_finish(&table, page);
}

static void print_csv_row(evr_query *query, evr_page *page,
                          evr_result_cell (*cell_at)(const evr_query *, size_t))
{
    for (size_t i = 0; i < evr_query_columns(query); i++) {
        const evr_result_cell cell = cell_at(query, i);
        evr_buffer_add_text(&page->line, i ? "," : "");
        if (cell.kind == EVR_CELL_TEXT)
            evr_csv_add_text(&page->line, cell.bytes);
        else if (cell.kind != EVR_CELL_NULL)
            evr_say_cell(&page->line, cell);
    }
    /* Readers skip an empty line, which would lose a row that is one NULL. */
    evr_buffer_add_text(&page->line, page->line.size ? "" : "\"\"");
    evr_page_end_line(page);
}

void evr_report_query_csv(evr_page *page, evr_query *query)
{
    print_csv_row(query, page, heading_of);
    while (evr_page_is_writable(page) && evr_query_next(query))
        print_csv_row(query, page, evr_query_cell);
}

static void write_cell(evr_json *json, evr_result_cell cell)
{
    switch (cell.kind) {
    case EVR_CELL_NULL:
        evr_json_null(json, NULL);
        return;
    case EVR_CELL_INTEGER:
        evr_json_int(json, NULL, cell.integer);
        return;
    case EVR_CELL_REAL:
        evr_json_double(json, NULL, cell.real);
        return;
    case EVR_CELL_TEXT:
        evr_json_text(json, NULL, cell.bytes);
        return;
    case EVR_CELL_BLOB:
        evr_json_object(json, NULL);
        evr_json_hex(json, "hex", cell.bytes);
        evr_json_end(json);
        return;
    }
}

void evr_report_query_json(evr_page *page, evr_query *query)
{
    evr_json json = evr_page_json(page);
    evr_json_object(&json, NULL);
    evr_json_array(&json, "columns");
    for (size_t i = 0; i < evr_query_columns(query); i++)
        evr_json_string(&json, NULL, evr_query_column_name(query, i));
    evr_json_end(&json);
    evr_json_array(&json, "rows");
    while (evr_page_is_writable(page) && evr_query_next(query)) {
        evr_page_prepare(page);
        evr_json_array(&json, NULL);
        for (size_t i = 0; i < evr_query_columns(query); i++)
            write_cell(&json, evr_query_cell(query, i));
        evr_json_end(&json);
    }
    evr_page_prepare(page);
    evr_json_end(&json);
    evr_json_bool(&json, "complete", !evr_query_error(query));
    evr_json_end(&json);
}
