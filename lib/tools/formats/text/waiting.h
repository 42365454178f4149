/* The events that wait for delivery. The text has no ids, since one added event would renumber all
 * that follow. Instead the writer and the reader both keep a queue for each bus and type. A line
 * names the bus and the type, and gives as "skip" how many events were added to that queue between
 * the oldest that still waits and the one that it means. That is nearly always 0.
 *
 * The ids here are not a recording's, but they suit the builder as an `event_id`. */
#ifndef EVR_FORMATS_TEXT_WAITING_H
#define EVR_FORMATS_TEXT_WAITING_H

#include "base/buffer.h"
#include "base/map.h"

typedef struct text_queue {
    uint64_t oldest; /* the id of the first that still waits */
    uint64_t next;   /* the id to give next */
} text_queue;

/* Zero is empty. */
typedef struct text_waiting {
    evr_map queue_numbers; /* by bus and type, from 1 */
    EVR_ARRAY(text_queue) queues;
    evr_map event_ids; /* the set of those that wait */
} text_waiting;

void text_waiting_free(text_waiting *waiting);

/* Returns the new event's id, or 0 when memory runs out. */
uint64_t text_waiting_add(text_waiting *waiting, uint32_t bus, const char *type);

/* 0 when no such event waits. */
uint64_t text_waiting_find(const text_waiting *waiting, uint32_t bus, const char *type,
                           uint64_t skip);

/* Returns the `skip` that would have found it. */
uint64_t text_waiting_remove(text_waiting *waiting, uint64_t event_id);

#endif
