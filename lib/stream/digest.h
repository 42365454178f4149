/* What a lean recording keeps of a frame's events and calls. The recorder and
 * the replayer both fold their records in here, starting each frame from zero. Recordings store the
 * results, so none of this may change.
 *
 * `events` holds what a loose replay compares: events, and from format 2 on, cancels and timers'
 * delays. `calls` adds the swaps, the calls, and where among them each event was published. Inputs
 * and posted events are left out, since they are stored whole. So are a side stream's swaps. */
#ifndef EVR_STREAM_DIGEST_H
#define EVR_STREAM_DIGEST_H

#include "base/compiler.h"
#include "stream/record.h"
#include "types/wire.h"

#include <stdatomic.h>

/* A delivery takes only the high bits of its payload's digest, so that they fit in a slot. */
#define EVR_DIGEST_SHIFT 16

static inline bool evr_digest_covers(const evr_record *record)
{
    if (record->kind == EVR_RECORD_EVENT)
        return !evr_event_comes_by_inbox(record->event_kind);
    return record->span != EVR_SPAN_NONE && record->span != EVR_SPAN_ZONE;
}

static inline bool evr_digest_covers_mark(const evr_record *record)
{
    return record->kind == EVR_RECORD_DELAY ||
           (record->kind == EVR_RECORD_CANCEL && !record->posting.with_bus);
}

/* For an EVENT or a DELIVER from a hook. */
static inline uint64_t evr_digest_payload(const evr_record *record)
{
    if (EVR_UNLIKELY(evr_event_comes_by_inbox(record->event_kind)))
        return 0;
    return evr_wire_digest(record->type->layout, record->native);
}

/* One-to-one in each argument. The words are hashes already, so one multiplication is enough. */
static inline uint64_t evr_digest_fold(uint64_t digest, uint64_t word)
{
    const uint64_t product = (digest ^ word) * 0x9e3779b97f4a7c15u;
    return product << 29 | product >> 35;
}

/* Adds a record that digests cover. `payload` is evr_digest_payload for an EVENT, and for a DELIVER
 * too, because cancelling decides which of the waiting events that is. The small numbers tell the
 * records apart. */
EVR_ALWAYS_INLINE void evr_digest_add(evr_digests *digests, const evr_record *record,
                                      uint64_t payload)
{
    uint64_t word;
    if (record->kind == EVR_RECORD_EVENT) {
        digests->events = evr_digest_fold(
            digests->events, payload + record->type->name_hash + 3 * record->names.bus->hash +
                                 5 * evr_name_hash(record->names.source) + record->event_kind);
        /* A run that is killed here has only the first digest, and a replay allows for that. */
        atomic_signal_fence(memory_order_release);
        word = 1;
    } else if (record->kind == EVR_RECORD_DELIVER) {
        word = 2 + record->type->name_hash + (payload >> EVR_DIGEST_SHIFT);
    } else if (record->kind == EVR_RECORD_CALL) {
        word = 3 + record->names.name->hash + 3 * evr_name_hash(record->names.source) +
               ((uint64_t)record->phase << 8) + ((uint64_t)record->outcome << 16);
    } else if (record->span == EVR_SPAN_DELIVERY) {
        word = 4 + ((uint64_t)record->outcome << 8);
    } else if (record->kind == EVR_RECORD_SWAP) {
        word = 5 + record->names.bus->hash;
    } else {
        word = 6;
    }
    digests->calls = evr_digest_fold(digests->calls, word);
}

/* A bus's CANCEL has its event's payload, if it has its type. */
static inline uint64_t evr_digest_mark_payload(const evr_record *mark)
{
    const bool has_payload = mark->kind == EVR_RECORD_CANCEL && mark->type && mark->native;
    return has_payload ? evr_wire_digest(mark->type->layout, mark->native) : 0;
}

/* For a hook's record that evr_digest_covers_mark accepts. */
static inline void evr_digest_add_mark(evr_digests *digests, const evr_record *mark,
                                       uint64_t payload)
{
    uint64_t word = evr_hash_word(mark->names.bus->hash, (uint64_t)mark->kind << 8 | mark->variant);
    const bool is_delay = mark->kind == EVR_RECORD_DELAY;
    word = evr_hash_word(word, is_delay ? mark->number : mark->posting.ticket_age);
    if (!is_delay && mark->type)
        word += mark->type->name_hash + payload;
    digests->events = evr_digest_fold(digests->events, word);
}

#endif
