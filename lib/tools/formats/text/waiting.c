#include "tools/formats/text/waiting.h"

#include "base/assertion.h"
#include "base/hash.h"

#include <stdlib.h>

/* The high bits of an id are its queue's number, from 1. The low bits count that queue's events. */
enum {
    COUNT_BITS = 40
};

static uint64_t queue_key(uint32_t bus, const char *type)
{
    return evr_hash_bytes(bus, type, strlen(type));
}

void text_waiting_free(text_waiting *waiting)
{
    evr_map_free(&waiting->queue_numbers);
    evr_map_free(&waiting->event_ids);
    free(waiting->queues.items);
}

uint64_t text_waiting_add(text_waiting *waiting, uint32_t bus, const char *type)
{
    const uint64_t key = queue_key(bus, type);
    uint64_t number = evr_map_get(&waiting->queue_numbers, key);
    if (!number) {
        text_queue *queue = EVR_ARRAY_PUSH(&waiting->queues);
        number = waiting->queues.count;
        if (!queue || !evr_map_put(&waiting->queue_numbers, key, number))
            return 0;
        *queue = (text_queue){number << COUNT_BITS, number << COUNT_BITS};
    }
    const uint64_t event_id = waiting->queues.items[number - 1].next++;
    return evr_map_put(&waiting->event_ids, event_id, true) ? event_id : 0;
}

uint64_t text_waiting_find(const text_waiting *waiting, uint32_t bus, const char *type,
                           uint64_t skip)
{
    const uint64_t number = evr_map_get(&waiting->queue_numbers, queue_key(bus, type));
    if (!number)
        return 0;
    const text_queue *queue = &waiting->queues.items[number - 1];
    const bool waits = skip < queue->next - queue->oldest &&
                       evr_map_get(&waiting->event_ids, queue->oldest + skip);
    return waits ? queue->oldest + skip : 0;
}

uint64_t text_waiting_remove(text_waiting *waiting, uint64_t event_id)
{
    text_queue *queue = &waiting->queues.items[(event_id >> COUNT_BITS) - 1];
    EVR_ASSERT(evr_map_get(&waiting->event_ids, event_id));
    const uint64_t skip = event_id - queue->oldest;
    evr_map_remove(&waiting->event_ids, event_id);
    while (queue->oldest < queue->next && !evr_map_get(&waiting->event_ids, queue->oldest))
        queue->oldest++;
    return skip;
}
