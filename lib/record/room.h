/* How much more a recording may take, by its size limit and by the disk. It is for the writer's
 * process, whose working directory is the recording's folder. */
#ifndef EVR_RECORD_ROOM_H
#define EVR_RECORD_ROOM_H

#include "record/writer.h"
#include "store/ring/sink.h"

typedef struct evr_room {
    uint64_t commit_bytes;       /* how much of the ring the next commit may take */
    uint64_t disk_reserve_bytes; /* left for others */
} evr_room;

void evr_room_start(evr_room *room);

/* After each commit. Says why recording must stop, if it must. */
evr_truncation evr_room_measure(evr_room *room, const evr_writer *writer, const evr_sink *sink,
                                const evr_ring_position *position);

/* How much more of the ring the next commit may take. */
uint64_t evr_room_left(const evr_room *room, uint64_t uncommitted_bytes);

/* What a write that has failed for good has run out of, if anything. */
evr_truncation evr_room_truncation_for(const evr_writer *writer, evr_status failure);

#endif
