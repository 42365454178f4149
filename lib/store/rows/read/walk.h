/* Finds rows by id, whether they are plain or compressed. A row that is not found
 * gives a reader that is not valid. One that is found lasts until the table is next read. */
#ifndef EVR_STORE_ROWS_READ_WALK_H
#define EVR_STORE_ROWS_READ_WALK_H

#include "store/recording.h"
#include "store/rows/database.h"
#include "store/rows/record_table.h"

/* It rests on the row with this id. Walks of one table share a statement, so stop one before
 * another moves. */
typedef struct evr_walk {
    sqlite3_stmt *row;
    uint64_t id;
} evr_walk;

/* Rows are mostly wanted in order, and stepping to the next costs a third of seeking it. `table` is
 * of either kind, but not _step, which has no ids. */
evr_row_reader evr_walk_to(evr_recording *recording, evr_walk *walk, unsigned table, uint64_t id);

/* The same with the recording's own walk of that table. Release the row when it has been read. */
evr_row_reader evr_row_find(evr_recording *recording, unsigned table, uint64_t id);
void evr_row_release(evr_recording *recording, unsigned table);

/* The next mark after `walk->id` of a kind, among those that the run counts. */
evr_row_reader evr_walk_to_kind(evr_recording *recording, evr_walk *walk, evr_record_kind kind);

/* An open statement would keep a live recording's log from being reused. */
void evr_walk_stop(evr_walk *walk);

#endif
