/* A query's rows, copied out so that no statement stays open while a person reads them. */
#ifndef EVR_VIEWER_RESULTS_H
#define EVR_VIEWER_RESULTS_H

#include "tools/analysis/query.h"

enum {
    RESULT_ROWS_MAX = 10000
};

typedef enum column_meaning {
    COLUMN_PLAIN,
    COLUMN_EVENT,
    COLUMN_SWAP,
    COLUMN_FRAME,
    COLUMN_HANDLER
} column_meaning;

typedef struct result_column {
    column_meaning meaning;
    bool has_text; /* as opposed to numbers alone */
    int width;     /* for the view to fill in */
} result_column;

/* Zero is empty. */
typedef struct results {
    EVR_ARRAY(result_column) columns;
    size_t row_count;
    bool cut_short;
    size_t first_column; /* shown */
    evr_buffer text;     /* the query, the columns' names, and each cell, all ending in NUL */
    EVR_ARRAY(uint32_t) starts;
} results;

/* The caller frees `found` either way. */
bool results_fetch(results *found, evr_recording *recording, const char *sql, evr_monitor monitor,
                   evr_error *error);
void results_free(results *found);

/* Line 0 has the names, and the rows follow. */
const char *results_cell(const results *found, size_t line, size_t column);

/* The first cell in a line that has this meaning and is not NULL, or NULL. */
const char *results_find(const results *found, size_t line, column_meaning meaning);

#endif
