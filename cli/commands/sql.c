#include "base/escape.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/progress.h"
#include "cli/report/page.h"
#include "tools/analysis/query.h"
#include "tools/formats/csv.h"
#include "tools/formats/json.h"

#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

enum {
    CSV,
    JSON
};

enum {
    MEASURED_BYTES = 1 << 20, /* a table's widths come from this much of it; the rest streams */
    PADDED_WIDTH_MAX = 60
};

static const evr_option options[] = {
    [CSV] = {.name = "csv", .help = "print the result as CSV"}, [JSON] = EVR_JSON_OPTION, {0}};

typedef struct column {
    size_t width;
    bool has_text; /* so it is aligned to the left */
} column;

typedef struct table {
    evr_query *query;
    evr_page *page;
    size_t column_count;
    column *columns;
    evr_buffer cells; /* not yet printed; each ends in NUL */
} table;

static size_t width_of(const char *text)
{
    size_t width = 0;
    evr_bytes rest = evr_text_bytes(text);
    uint32_t code_point;
    for (size_t size; (size = evr_utf8_decode(rest, &code_point));) {
        const int columns = wcwidth((wchar_t)code_point);
        width += columns < 0 ? 1 : (size_t)columns;
        rest = (evr_bytes){rest.data + size, rest.size - size};
    }
    return width;
}

static void add_cell(table *t, size_t index, evr_result_cell cell)
{
    const size_t start = t->cells.size;
    evr_say_cell(&t->cells, cell);
    evr_buffer_add(&t->cells, "", 1);
    const size_t width = t->cells.failed ? 0 : width_of((const char *)t->cells.data + start);
    if (width > t->columns[index].width)
        t->columns[index].width = width < PADDED_WIDTH_MAX ? width : PADDED_WIDTH_MAX;
}

static void add_row(table *t)
{
    for (size_t i = 0; i < t->column_count; i++) {
        const evr_result_cell cell = evr_query_cell(t->query, i);
        t->columns[i].has_text |= cell.kind >= EVR_CELL_TEXT;
        add_cell(t, i, cell);
    }
}

/* Returns where the next row starts. */
static size_t print_row(table *t, size_t at)
{
    for (size_t i = 0; i < t->column_count; i++) {
        const char *cell = (const char *)t->cells.data + at;
        const size_t width = width_of(cell), room = t->columns[i].width;
        const int padding = width < room ? (int)(room - width) : 0;
        const bool is_left = t->columns[i].has_text;
        evr_buffer_printf(&t->page->line, "%*s", (i ? 2 : 0) + (is_left ? 0 : padding), "");
        evr_buffer_add_text(&t->page->line, cell);
        if (is_left && i + 1 < t->column_count)
            evr_buffer_printf(&t->page->line, "%*s", padding, "");
        at += strlen(cell) + 1;
    }
    evr_page_end_line(t->page);
    return at;
}

static void print_rule(table *t)
{
    evr_page_emphasise(t->page, EVR_EMPHASIS_FAINT);
    for (size_t i = 0; i < t->column_count; i++) {
        evr_buffer_add_text(&t->page->line, i ? "  " : "");
        for (size_t dash = 0; dash < t->columns[i].width; dash++)
            evr_buffer_add_text(&t->page->line, "-");
    }
    evr_page_end_line(t->page);
}

static bool can_print(const evr_page *page)
{
    return !ferror(stdout) && !page->out_of_memory;
}

static void print_batch(table *t, bool is_first)
{
    t->page->out_of_memory |= t->cells.failed;
    size_t at = 0;
    if (is_first && can_print(t->page)) {
        evr_page_emphasise(t->page, EVR_EMPHASIS_STRONG);
        at = print_row(t, at);
        print_rule(t);
    }
    while (at < t->cells.size && can_print(t->page))
        at = print_row(t, at);
    evr_buffer_clear(&t->cells);
}

static evr_result_cell heading_of(const evr_query *query, size_t index)
{
    return (evr_result_cell){.kind = EVR_CELL_TEXT,
                             .bytes = evr_text_bytes(evr_query_column_name(query, index))};
}

static void print_table(evr_query *query, evr_page *page)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    const size_t count = evr_query_columns(query);
    table t = {query, page, count, calloc(count, sizeof(column)), {0}};
    page->out_of_memory = !t.columns;
    for (size_t i = 0; t.columns && i < count; i++)
        add_cell(&t, i, heading_of(query, i));
    for (bool is_first = true, has_more = t.columns; has_more && can_print(page);
         is_first = false) {
        while (t.cells.size < MEASURED_BYTES && !t.cells.failed &&
               (has_more = evr_query_next(query)))
            add_row(&t);
        print_batch(&t, is_first);
    }
    evr_buffer_free(&t.cells);
    free(t.columns);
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

static void print_csv(evr_query *query, evr_page *page)
{
    print_csv_row(query, page, heading_of);
    while (can_print(page) && evr_query_next(query))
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

static void write_json(evr_query *query)
{
    evr_json json = EVR_JSON_REPORT(stdout);
    evr_json_object(&json, NULL);
    evr_json_array(&json, "columns");
    for (size_t i = 0; i < evr_query_columns(query); i++)
        evr_json_string(&json, NULL, evr_query_column_name(query, i));
    evr_json_end(&json);
    evr_json_array(&json, "rows");
    while (!ferror(stdout) && evr_query_next(query)) {
        evr_progress_clear();
        evr_json_array(&json, NULL);
        for (size_t i = 0; i < evr_query_columns(query); i++)
            write_cell(&json, evr_query_cell(query, i));
        evr_json_end(&json);
    }
    evr_progress_clear();
    evr_json_end(&json);
    evr_json_bool(&json, "complete", !evr_query_error(query));
    evr_json_end(&json);
}

static bool show_progress(void *unused, uint64_t rows, uint64_t unknown_total)
{
    (void)unused, (void)unknown_total;
    evr_progress_show("querying: %" PRIu64 " rows so far", rows);
    return true;
}

/* JSON leaves its line open between rows, and a progress line would wipe it out. */
static evr_monitor monitor_for(const evr_invocation *call, const evr_page *page)
{
    return (evr_monitor){call->options[JSON].given && page->is_terminal ? NULL : show_progress,
                         NULL};
}

static int answer(const evr_invocation *call, evr_recording *recording, evr_page *page)
{
    evr_error error;
    evr_query *query =
        evr_query_open(recording, call->operands[1], monitor_for(call, page), &error);
    if (!query)
        return evr_input_trouble(recording, &error);
    if (call->options[JSON].given)
        write_json(query);
    else if (call->options[CSV].given)
        print_csv(query, page);
    else
        print_table(query, page);
    const evr_error *failure = evr_query_error(query);
    const int status = failure ? evr_input_trouble(recording, failure) : EVR_EXIT_OK;
    evr_query_close(query);
    return status;
}

static int run(const evr_invocation *call)
{
    if (call->options[CSV].given && call->options[JSON].given)
        return evr_usage_error(call->command, "choose --csv or --json, not both");
    evr_recording *recording = evr_input_open(call->operands[0]);
    if (!recording)
        return EVR_EXIT_TROUBLE;
    evr_page page = evr_page_open();
    const int status = answer(call, recording, &page);
    return evr_input_close(recording, evr_page_close(&page, status));
}

static const evr_example examples[] = {
    {"evr sql run.evr 'SELECT type, count(*) FROM events GROUP BY type'", "Count each type."},
    {"evr sql run.evr 'SELECT * FROM event_Hit' --csv", "Get one type's payloads as CSV."},
    {"evr sql run.evr 'PRAGMA table_info(calls)'", "List a view's columns."},
    {0}};

const evr_command evr_sql_command = {
    .name = "sql",
    .summary = "query a recording in SQL",
    .usage = "FILE QUERY [--csv | --json]",
    .description = "Runs one read-only SQLite statement. The views are events, calls, swaps, "
                   "frames, subscriptions, checks, reads, failures, types, fields and run, and for "
                   "each type event_TYPE, which has a column for each payload field.\n"
                   "The same views work in any SQLite client. This command also recovers a crashed "
                   "recording first, and never runs SQL that it finds in the file.",
    .exits = {[EVR_EXIT_OK] = "the query ran",
              [EVR_EXIT_TROUBLE] = "the recording cannot be read, or the query is wrong"},
    .options = options,
    .examples = examples,
    .min_operands = 2,
    .max_operands = 2,
    .run = run};
