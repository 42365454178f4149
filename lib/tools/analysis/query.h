/* Read-only SQL over a recording's public views, on a connection of its own.
 *
 * The views are this version's own definitions, never the ones in the file, so a file cannot supply
 * SQL. A query cannot write, attach or load anything. One that reads events, swaps, frames or
 * marks first verifies the whole recording, unless an earlier query has. */
#ifndef EVR_ANALYSIS_QUERY_H
#define EVR_ANALYSIS_QUERY_H

#include "store/recording.h"
#include "tools/analysis/monitor.h"

typedef struct evr_query evr_query;

typedef enum evr_cell_kind {
    EVR_CELL_NULL,
    EVR_CELL_INTEGER,
    EVR_CELL_REAL,
    EVR_CELL_TEXT,
    EVR_CELL_BLOB
} evr_cell_kind;

typedef struct evr_result_cell {
    evr_cell_kind kind;
    int64_t integer;
    double real;
    evr_bytes bytes; /* text or a blob, not escaped; valid until the next row */
} evr_result_cell;

/* Takes one statement. NULL on failure, with a message that is safe to print. The monitor's `done`
 * counts rows. An open query holds back a live recording's checkpoints until its last row is read,
 * so close it before waiting for a person. */
evr_query *evr_query_open(evr_recording *recording, const char *sql, evr_monitor monitor,
                          evr_error *error);
void evr_query_close(evr_query *query);

size_t evr_query_columns(const evr_query *query);
const char *evr_query_column_name(const evr_query *query, size_t column);

/* Moves to the next row. False after the last, when cancelled, or on an error. */
bool evr_query_next(evr_query *query);
evr_result_cell evr_query_cell(const evr_query *query, size_t column);

/* NULL while all is well. Being cancelled is an error too, with the status EVR_ERROR_STATE. */
const evr_error *evr_query_error(const evr_query *query);

/* As a table shows it, safe for a terminal: NULL, 12, 0.5, text, x'00ff'. */
void evr_say_cell(evr_buffer *out, evr_result_cell cell);

#endif
