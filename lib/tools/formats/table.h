/* Rows of cells, printed in aligned columns.
 *
 * A row is any number of padded cells, and then some free text, such as a name. The free text is
 * neither measured nor padded, so its length never disturbs the columns. */
#ifndef EVR_FORMATS_TABLE_H
#define EVR_FORMATS_TABLE_H

#include "tools/formats/page.h"

typedef struct evr_table_column {
    size_t width; /* on a terminal, by the locale's LC_CTYPE */
    bool aligns_left;
} evr_table_column;

/* Zero is an empty table of figures: indented, and aligned to the right. */
typedef struct evr_table {
    /* The rows not yet printed. A tab ends a padded cell and a newline ends a row, so what is added
     * must have been escaped. */
    evr_buffer cells;
    EVR_ARRAY(evr_table_column) columns;
    bool is_unindented;
    bool has_header; /* the next row to be printed stands out, and has a rule under it */
} evr_table;

/* Prints the heading, and returns a table whose first row names the columns. */
evr_table evr_table_begin(evr_page *page, const char *heading, const char *first_row);

/* Each adds a padded cell. */
void evr_table_count(evr_table *table, uint64_t count);
void evr_table_duration(evr_table *table, uint64_t duration_ns);

/* Escapes the row's free text, and ends the row. */
void evr_table_end_row(evr_table *table, const char *text);

void evr_table_align_left(evr_table *table, size_t column);

/* Prints the rows so far. Rows that are added later may widen a column, but never narrow it. */
void evr_table_flush(evr_table *table, evr_page *page);

/* Prints the remaining rows, and frees the table. */
void evr_table_finish(evr_table *table, evr_page *page);

#endif
