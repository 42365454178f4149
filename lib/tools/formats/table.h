/* A small table of figures, aligned to the right. A row's last cell is free text, such as a name,
 * which is not padded: so its length and its characters' widths never disturb the rest. */
#ifndef EVR_FORMATS_TABLE_H
#define EVR_FORMATS_TABLE_H

#include "base/buffer.h"

/* Zero is empty. In `cells` a tab ends a figure and a newline ends a row, so what is added must
 * have been escaped. */
typedef struct evr_columns {
    evr_buffer cells;
} evr_columns;

void evr_columns_count(evr_columns *columns, uint64_t count);
void evr_columns_duration(evr_columns *columns, uint64_t duration_ns);

/* Escapes the row's last cell, and ends the row. */
void evr_columns_end_row(evr_columns *columns, const char *text);

/* Appends the aligned rows to `out`, and frees the table. */
void evr_columns_finish(evr_columns *columns, evr_buffer *out);

#endif
