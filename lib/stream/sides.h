/* Side streams: what threads other than the logic thread do, and what jobs do.
 *
 * A thread's stream is known by the thread's name, or else by that of its first bus. One thread
 * holds it at a time, and a later thread of that name goes on with it. A job's stream is known by
 * its name and key, and lasts for one run of its scope.
 *
 * A swap that would do nothing is *idle*. Outside the logic's stream it is only counted. Each other
 * swap is a *turn*. A side stream has frames of its own, which end just before each turn and where
 * the stream does. What is compared of a turn is that frame's end, and not the swap. */
#ifndef EVR_STREAM_SIDES_H
#define EVR_STREAM_SIDES_H

#include "stream/record.h"

/* Says roughly who posted an event: some bits of the name of its stream, above some of a job's key.
 * A thread with no stream has 0 for the name, and any bits of its own for the key. */
typedef uint32_t evr_sender;

#define EVR_SENDER_KEY_BITS 16
#define EVR_LOGIC_SENDER ((evr_sender)1 << EVR_SENDER_KEY_BITS)

static inline evr_sender evr_sender_key(uint64_t key)
{
    return (evr_sender)(evr_hash_word(key, 0) >> (64 - EVR_SENDER_KEY_BITS));
}

static inline evr_sender evr_sender_of(const evr_name *name, uint64_t key)
{
    const evr_sender named = (evr_sender)(name->hash % (UINT16_MAX - 1) + 2);
    return named << EVR_SENDER_KEY_BITS | evr_sender_key(key);
}

static inline uint32_t evr_sender_name(evr_sender sender)
{
    return sender >> EVR_SENDER_KEY_BITS;
}

/* For a THREAD, JOB or TURN from a file. */
static inline evr_frame_totals evr_side_totals(const evr_record *mark)
{
    evr_open_frame frame = {0};
    const bool has_digests = mark->data.size == sizeof frame;
    if (has_digests)
        memcpy(&frame, mark->data.data, sizeof frame);
    const uint64_t idle_swaps = mark->kind == EVR_RECORD_JOB ? 0 : mark->number;
    return (evr_frame_totals){.digests = frame.digests,
                              .events = frame.events,
                              .swaps = idle_swaps < UINT32_MAX ? (uint32_t)idle_swaps : UINT32_MAX,
                              .has_digests = has_digests};
}

#endif
