/* The fast path to the rows of a file that nobody writes: straight from SQLite's pages. It takes
 * only the usual case, and never fails. Whatever it does not give, the caller asks of SQLite, which
 * then decides whether the file is damaged. */
#ifndef EVR_STORE_ROWS_READ_PAGES_H
#define EVR_STORE_ROWS_READ_PAGES_H

#include "store/rows/database.h"

typedef struct evr_pages evr_pages;

/* For a table whose first column is its INTEGER PRIMARY KEY. NULL if it cannot be read in this way,
 * and the other functions accept that. It must not be used after the database is closed. */
evr_pages *evr_pages_open(evr_database *database, const char *table);
void evr_pages_close(evr_pages *pages);

/* Not valid if it has not got the row. A row lasts until the next call. */
evr_row_reader evr_pages_row(evr_pages *pages, uint64_t id);

/* Where in the file the row is that evr_pages_row has just given. */
uint64_t evr_pages_place(const evr_pages *pages);

/* Reads a small row again without the rest of its page. Any bytes may be at that place, so the
 * caller must test the row. */
evr_row_reader evr_pages_row_at(evr_pages *pages, uint64_t id, uint64_t place);

/* Once every id from `first` to `last` has been asked for: true if any scan or search of SQLite's
 * would meet those rows, in order, and no others. */
bool evr_pages_hold_only(evr_pages *pages, uint64_t first, uint64_t last);

#endif
