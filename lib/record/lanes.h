/* Writing entries to a lane of the ring, and the recorder's lock. */
#ifndef EVR_RECORD_LANES_H
#define EVR_RECORD_LANES_H

#include "record/recorder_internal.h"

enum {
    EVR_LANE_PREFETCH_BYTES = 1024
};

/* Returns the session that is being recorded, which stays so until the unlock; or else
 * EVR_NO_SESSION. The thread that holds the lock may take it again. Both keep errno. */
uint32_t evr_recorder_lock(void);
void evr_recorder_unlock(void);
void evr_recorder_reset_lock(void);

/* False, and no lock, if the track's session has ended. */
bool evr_track_lock(evr_track *track);

/* Stops recording from the program's side. */
void evr_recorder_give_up(evr_truncation truncation);
/* The same for want of memory, from a thread that does not hold the lock. */
void evr_track_give_up(evr_track *track);
/* Tells the user, once, if the recording has stopped; fills `error` if so. */
bool evr_recorder_report_truncation(evr_error *error);

evr_lane evr_lane_of(const evr_ring *ring, uint32_t index);

bool evr_lane_make_room(evr_track *track, evr_lane *lane, size_t size);

static inline size_t evr_lane_prefix(const evr_lane *lane)
{
    return sizeof(uint64_t) + (lane->index == EVR_LANE_SHARED ? sizeof(evr_ring_prefix) : 0);
}

static inline uint64_t evr_lane_next_id(const evr_lane *lane)
{
    return evr_ring_entry_id(lane->index, lane->head);
}

/* Room for an entry's struct and data, or NULL once recording has stopped. */
EVR_ALWAYS_INLINE void *evr_lane_reserve(evr_track *track, evr_lane *lane, size_t body_size)
{
    const size_t size = evr_ring_padded(evr_lane_prefix(lane) + body_size);
    if (EVR_UNLIKELY(lane->head + size > lane->limit) && !evr_lane_make_room(track, lane, size))
        return NULL;
    uint8_t *entry = lane->bytes + (lane->head & lane->mask);
    __builtin_prefetch(entry + EVR_LANE_PREFETCH_BYTES, 1);
    if (body_size % sizeof(uint64_t))
        memset(entry + size - sizeof(uint64_t), 0, sizeof(uint64_t));
    return entry + evr_lane_prefix(lane);
}

/* Returns the entry's id. */
EVR_ALWAYS_INLINE uint64_t evr_lane_commit(const evr_track *track, evr_lane *lane,
                                           evr_ring_form form, uint32_t small, size_t body_size)
{
    const uint64_t head = lane->head, id = evr_lane_next_id(lane);
    const size_t size = evr_lane_prefix(lane) + body_size;
    uint8_t *entry = lane->bytes + (head & lane->mask);
    uint64_t sum = head;
    if (EVR_UNLIKELY(lane->index == EVR_LANE_SHARED)) {
        const evr_ring_prefix prefix = {track->thread, *evr_the_recorder.main.own.shared_head};
        memcpy(entry + sizeof(uint64_t), &prefix, sizeof prefix);
        sum = evr_ring_sum_words(sum, entry + sizeof(uint64_t), sizeof prefix);
    }
    sum = evr_ring_sum_words(sum, entry + evr_lane_prefix(lane), body_size);
    const uint64_t first = evr_ring_first_word(sum, evr_ring_describe(form, small, size));
    memcpy(entry, &first, sizeof first);
    EVR_ASSERT(head + evr_ring_padded(size) <= lane->limit);
    lane->head = head + evr_ring_padded(size);
    atomic_store_explicit(lane->shared_head, head + evr_ring_padded(size), memory_order_release);
    return id;
}

/* Returns the entry's id, or 0 once recording has stopped. */
static inline uint64_t evr_lane_write(evr_track *track, evr_lane *lane, evr_ring_form form,
                                      uint32_t small, const void *fields, size_t fields_size,
                                      evr_bytes data)
{
    uint8_t *body = evr_lane_reserve(track, lane, fields_size + data.size);
    if (!body)
        return 0;
    memcpy(body, fields, fields_size);
    if (data.size)
        memcpy(body + fields_size, data.data, data.size);
    return evr_lane_commit(track, lane, form, small, fields_size + data.size);
}

static inline uint64_t evr_track_write_word(evr_track *track, evr_ring_form form, uint64_t word)
{
    return evr_lane_write(track, track->lane, form, 0, &word, sizeof word, (evr_bytes){0});
}

/* No later record may be written, however small, because one before it is missing. */
static inline void evr_track_stop(evr_track *track)
{
    track->fast_limit = track->lane->limit = 0;
}

#endif
