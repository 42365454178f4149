/* The one row of _run, and that of _run_extra. */
#ifndef EVR_STORE_ROWS_RUN_ROW_H
#define EVR_STORE_ROWS_RUN_ROW_H

#include "store/rows.h"
#include "store/rows/database.h"

/* Zero is empty. `run.setup` points into the buffers. */
typedef struct evr_run_row {
    evr_run run;
    uint64_t ring_token; /* the ring that belongs to this file has the same */
    bool closed;
    uint64_t frame_sum; /* in format 1, the checksum of the last frame so far */
    evr_buffer command, directory, build_id, open, resume;
    evr_buffer stack; /* see stream/stack.h */
} evr_run_row;

void evr_run_row_free(evr_run_row *row);
void evr_run_row_set_setup(evr_run_row *row, const evr_setup *setup);

bool evr_run_row_read(evr_database *database, evr_run_row *row);
bool evr_run_row_write(evr_database *database, const evr_run_row *row);

#endif
