/* The events that wait for delivery. The text has no ids, since one added event would renumber all
 * that follow. Instead the writer and the reader both keep a queue for each bus and type. A line
 * names the bus and the type, and gives as "skip" how many events were added to that queue between
 * the oldest that still waits and the one that it means. That is nearly always 0.
 *
 * A post waits first in a queue of its sender's, until its bus receives it.
 *
 * The ids here are not a recording's, but they suit the builder as an `event_id`. */
#ifndef EVR_FORMATS_TEXT_WAITING_H
#define EVR_FORMATS_TEXT_WAITING_H

#include "base/buffer.h"
#include "base/map.h"
#include "store/streams.h"

typedef struct text_queue {
    uint64_t oldest; /* the id of the first that still waits */
    uint64_t next;   /* the id to give next */
    uint64_t key;    /* in `queue_numbers`; once it is empty, the number of another such queue */
} text_queue;

/* Zero is empty. */
typedef struct text_waiting {
    evr_map queue_numbers; /* by owner and type, from 1 */
    EVR_ARRAY(text_queue) queues;
    uint64_t unused;   /* the number of an empty queue, or 0 */
    evr_map event_ids; /* by id over 64, a bit for each that waits */
} text_waiting;

void text_waiting_free(text_waiting *waiting);

/* A queue's owner is a bus, or this for its posts from one sender. */
static inline uint64_t text_inbox(evr_name_id bus, evr_sender_kind kind, evr_name_id sender,
                                  uint64_t key)
{
    return evr_hash_word(evr_hash_word(evr_hash_word(0, (uint64_t)bus << 32 | sender), kind), key);
}

/* Returns the new event's id, or 0 when memory runs out. */
uint64_t text_waiting_add(text_waiting *waiting, uint64_t owner, const char *type);

/* 0 when no such event waits. */
uint64_t text_waiting_find(const text_waiting *waiting, uint64_t owner, const char *type,
                           uint64_t skip);

/* Returns the `skip` that would have found it. */
uint64_t text_waiting_remove(text_waiting *waiting, uint64_t event_id);

#endif
