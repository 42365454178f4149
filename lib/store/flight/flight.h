/* The flight recorder, which stands between the ring and the builder under --keep-last.
 *
 * The program writes a full trace. Its entries are not made into rows at once, but compressed as
 * they are into the *log*, a queue of chunks in the recording (log.c). A chunk that has grown too
 * old *ages*: the builder gets only what a lean recording would have of it, with digests that are
 * taken here (digests.c), and the chunk is deleted. Meanwhile the recorder keeps whatever those
 * records have begun and not ended (ongoing.c). When the run is over the log is *unpacked*: the
 * builder gets first what is ongoing, and then every record that is left. So no row is ever taken
 * back, and the result is an ordinary recording, with an evr_stretch that says where its detail
 * begins.
 *
 * At the size limit, chunks age early for as long as the lean part takes under half of it. After
 * that the lean part is dropped, and aging only follows what is ongoing.
 *
 * All of this is part of each commit, so any process can go on from there. Failures are the
 * builder's. */
#ifndef EVR_STORE_FLIGHT_FLIGHT_H
#define EVR_STORE_FLIGHT_FLIGHT_H

#include "store/builder.h"
#include "store/ring/entry.h"

typedef struct evr_flight evr_flight;

/* Borrows a builder that has just been resumed. NULL on failure. */
evr_flight *evr_flight_resume(evr_builder *builder);
void evr_flight_destroy(evr_flight *flight);

/* False if what is ongoing needs more than that by itself. */
bool evr_flight_limit_size(evr_flight *flight, uint64_t max_bytes);

/* Whether the ring will soon have no more ids for names or for waiting events. No other recording
 * lasts that long. */
bool evr_flight_lacks_ids(const evr_flight *flight, const evr_ring_position *position);

/* It adds to `rounds` now and then while it is busy, so that a program that waits sees progress. */
void evr_flight_count_rounds(evr_flight *flight, _Atomic uint64_t *rounds);

/* As evr_decode_entry. */
bool evr_flight_take(evr_flight *flight, const evr_ring_settings *settings,
                     const evr_ring_entry *entry, uint32_t thread);

/* Whether the entry has a name or a type that has not been taken. */
bool evr_flight_lacks_definition(evr_flight *flight, const evr_ring_entry *entry);

/* As evr_builder_commit. */
bool evr_flight_commit(evr_flight *flight, const evr_ring_position *position);

/* It commits as it goes. Afterwards entries go straight to the builder, and the file has no log,
 * so no other process can go on from a later commit. A second call does nothing. */
bool evr_flight_unpack(evr_flight *flight, const evr_ring_position *position);

/* Before unpacking a log that cannot be read: leaves out all of it. */
void evr_flight_give_up_log(evr_flight *flight);

/* After unpacking: adds the run's LAST, or a THREAD that it cut off. */
void evr_flight_add_last(evr_flight *flight, evr_record *record);

/* The evr_run_flag bits that a lean recorder would have set. */
uint32_t evr_flight_run_flags(const evr_flight *flight);

#endif
