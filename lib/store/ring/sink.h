/* Where a ring's records go: straight to the builder of an unfinished recording, or under
 * --keep-last through the flight recorder. Failures are the builder's. */
#ifndef EVR_STORE_RING_SINK_H
#define EVR_STORE_RING_SINK_H

#include "store/flight/flight.h"

typedef struct evr_sink {
    evr_builder *builder;
    evr_flight *flight;      /* or NULL */
    bool lacks_last_digests; /* those in a lean ring's header do not go with its records */
} evr_sink;

/* These are as the builder's own calls (store/resume.h). The last two leave the sink zero. */
bool evr_sink_resume(evr_sink *sink, const char *path, evr_ring_position *position,
                     evr_error *error);
bool evr_sink_commit(const evr_sink *sink, const evr_ring_position *position);
bool evr_sink_finish(evr_sink *sink, evr_ending ending, evr_truncation truncation,
                     evr_error *error);
void evr_sink_abandon(evr_sink *sink);

/* Brings the builder up to the latest record, as it must be before the finish. */
bool evr_sink_unpack(const evr_sink *sink, const evr_ring_position *position);

/* After that: adds a record that the ring's header stands for. */
void evr_sink_add(const evr_sink *sink, evr_record *record);

/* As evr_file_seal, but it first unpacks as much of any log as can be read. */
bool evr_sink_close_file(const char *path, evr_ending ending, evr_truncation truncation,
                         evr_error *error);

#endif
