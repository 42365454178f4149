/* The events that wait for delivery. The text has no ids, since one added event would renumber all
 * that follow. It names a waiting event by its bus and type (its lane), and by how many later than
 * the lane's oldest it was published, which is nearly always 0. */
#ifndef EVR_FORMATS_TEXT_WAITING_H
#define EVR_FORMATS_TEXT_WAITING_H

#include "base/buffer.h"
#include "base/map.h"

typedef struct text_lane {
    uint64_t oldest;
    uint64_t next;
} text_lane;

/* Zero is empty. */
typedef struct text_waiting {
    evr_map lane_numbers;
    EVR_ARRAY(text_lane) lanes;
    evr_map tickets;
} text_waiting;

void text_waiting_free(text_waiting *waiting);

/* Returns the new event's ticket, or 0 when memory runs out. */
uint64_t text_waiting_add(text_waiting *waiting, uint32_t bus, const char *type);

/* 0 when no such event waits. */
uint64_t text_waiting_find(const text_waiting *waiting, uint32_t bus, const char *type,
                           uint64_t skip);

/* Returns the `skip` that would have found it. */
uint64_t text_waiting_remove(text_waiting *waiting, uint64_t ticket);

#endif
