/* What a lean recording keeps of a frame's events and calls on the logic thread. The recorder and
 * the replayer feed these from the same hooks, starting each frame from zero. Names go in as
 * evr_hash_text gives them, or 0 for none.
 *
 * `events` holds what a loose replay compares. `calls` adds the swaps, the calls, and where among
 * them each event was published. */
#ifndef EVR_RECORD_DIGEST_H
#define EVR_RECORD_DIGEST_H

#include "base/hash.h"
#include "bus/seam.h"
#include "store/rows.h"
#include "types/wire.h"

enum {
    EVR_DIGEST_PUBLISH = 1,
    EVR_DIGEST_DELIVER,
    EVR_DIGEST_CALL,
    EVR_DIGEST_DONE,
    EVR_DIGEST_SWAP,
    EVR_DIGEST_SWAP_END
};

#define EVR_DIGEST_MARK_SHIFT 16

/* One-to-one in each argument. The words are hashes already, so one multiplication is enough. */
static inline uint64_t evr_digest_fold(uint64_t digest, uint64_t word)
{
    const uint64_t product = (digest ^ word) * 0x9e3779b97f4a7c15u;
    return product << 29 | product >> 35;
}

/* Sources come and go without limit, so their hashes are not remembered. */
static inline uint64_t evr_source_hash(const evr_seen_source *source)
{
    return source ? evr_hash_text(source->name) : 0;
}

/* For every event but an input, which is stored whole. Returns its payload's mark. */
static inline uint64_t evr_digest_published(evr_digests *digests, const evr_seen_event *event,
                                            uint64_t bus, uint64_t type, uint64_t source)
{
    const uint64_t payload = evr_wire_digest(event->type->layout, event->payload);
    digests->events =
        evr_digest_fold(digests->events, payload + type + 3 * bus + 5 * source + event->kind);
    digests->calls = evr_digest_fold(digests->calls, EVR_DIGEST_PUBLISH);
    return payload >> EVR_DIGEST_MARK_SHIFT;
}

/* A payload's digest, cut to fit in a note. */
static inline uint64_t evr_digest_mark(const evr_seen_event *event)
{
    return event->kind == EVR_EVENT_INPUT
               ? 0
               : evr_wire_digest(event->type->layout, event->payload) >> EVR_DIGEST_MARK_SHIFT;
}

/* The payload goes in again because cancelling decides which of the waiting events this is. */
static inline void evr_digest_delivering(evr_digests *digests, uint64_t type, uint64_t mark)
{
    digests->calls = evr_digest_fold(digests->calls, type + mark + EVR_DIGEST_DELIVER);
}

static inline void evr_digest_calling(evr_digests *digests, uint64_t handler, uint64_t node,
                                      evr_call_phase phase, evr_call_outcome previous)
{
    const uint64_t how = EVR_DIGEST_CALL | (uint64_t)phase << 8 | (uint64_t)previous << 16;
    digests->calls = evr_digest_fold(digests->calls, handler + 3 * node + how);
}

static inline void evr_digest_delivered(evr_digests *digests, evr_call_outcome last)
{
    digests->calls = evr_digest_fold(digests->calls, EVR_DIGEST_DONE | (uint64_t)last << 8);
}

static inline void evr_digest_swap_began(evr_digests *digests, uint64_t bus)
{
    digests->calls = evr_digest_fold(digests->calls, bus + EVR_DIGEST_SWAP);
}

static inline void evr_digest_swap_ended(evr_digests *digests)
{
    digests->calls = evr_digest_fold(digests->calls, EVR_DIGEST_SWAP_END);
}

#endif
