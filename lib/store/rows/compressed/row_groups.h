/* The table _row_group, where a lean recording keeps its record tables, and a connection's cache of
 * it. Failures are left in the database. */
#ifndef EVR_STORE_ROWS_COMPRESSED_ROW_GROUPS_H
#define EVR_STORE_ROWS_COMPRESSED_ROW_GROUPS_H

#include "store/rows/compressed/row_group.h"

typedef struct evr_row_groups evr_row_groups;

/* `database` must stay where it is. */
evr_row_groups *evr_row_groups_create(evr_database *database);
void evr_row_groups_destroy(evr_row_groups *groups);

/* For a reader, when the writer has committed. */
void evr_row_groups_forget(evr_row_groups *groups);

/* These give a reader that is not valid if there is no such row. A row lasts until its table is
 * next used, and lacks the columns that follow from the others. */
evr_row_reader evr_row_groups_get(evr_row_groups *groups, evr_record_table table, uint64_t id);
evr_row_reader evr_row_groups_find_mark(evr_row_groups *groups, uint64_t kind, uint64_t after);

/* The group in which to put a row, or NULL. It may stay in memory until evr_row_groups_write. */
evr_row_group *evr_row_groups_make_room(evr_row_groups *groups, evr_record_table table,
                                        uint64_t id);
bool evr_row_groups_write(evr_row_groups *groups);

#endif
