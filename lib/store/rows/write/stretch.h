/* What the flight recorder (store/flight/flight.h) needs of a builder besides adding records. */
#ifndef EVR_STORE_ROWS_WRITE_STRETCH_H
#define EVR_STORE_ROWS_WRITE_STRETCH_H

#include "store/builder.h"
#include "store/rows/database.h"

/* The builder fails if this does. */
evr_database *evr_builder_database(evr_builder *builder);
const evr_run *evr_builder_run(const evr_builder *builder);

/* Says that the records from here on are only a lean recording's. */
void evr_builder_become_lean(evr_builder *builder);

/* Says that nothing is known of a waiting event's delivery, which is over. A repeating timer's
 * stays, as the cause of later firings. */
void evr_builder_pass_over(evr_builder *builder, uint64_t event_id);

/* Deletes all records and names, but keeps the types. The next record is in that frame. */
bool evr_builder_drop_history(evr_builder *builder, uint64_t frame, int64_t frame_time_ns);

/* Sets the time of the thread with that number, even back, for a record that is carried over. */
void evr_builder_set_time(evr_builder *builder, uint32_t number, int64_t time_ns);

/* After those records: the last stretch begins here. */
void evr_builder_begin_stretch(evr_builder *builder, int64_t time_ns);

#endif
