#include "tools/formats/text/waiting.h"

#include "base/assertion.h"
#include "base/hash.h"

#include <stdlib.h>

/* The high bits of an id are its queue's number, from 1. The low bits count that queue's events. */
enum {
    COUNT_BITS = 40
};

static uint64_t queue_key(uint64_t owner, const char *type)
{
    return evr_hash_bytes(owner, type, strlen(type));
}

static uint64_t word_of(const text_waiting *waiting, uint64_t event_id)
{
    return evr_map_get(&waiting->event_ids, event_id / 64);
}

static uint64_t bit_of(uint64_t event_id)
{
    return UINT64_C(1) << event_id % 64;
}

static bool is_waiting(const text_waiting *waiting, uint64_t event_id)
{
    return word_of(waiting, event_id) & bit_of(event_id);
}

void text_waiting_free(text_waiting *waiting)
{
    evr_map_free(&waiting->queue_numbers);
    evr_map_free(&waiting->event_ids);
    free(waiting->queues.items);
}

/* Each job has a queue, so an empty one is used again. Its ids go on from where they were. */
static uint64_t create_queue(text_waiting *waiting, uint64_t key)
{
    uint64_t number = waiting->unused;
    if (number) {
        waiting->unused = waiting->queues.items[number - 1].key;
    } else {
        text_queue *queue = EVR_ARRAY_PUSH(&waiting->queues);
        if (!queue)
            return 0;
        number = waiting->queues.count;
        queue->oldest = queue->next = number << COUNT_BITS;
    }
    waiting->queues.items[number - 1].key = key;
    return evr_map_put(&waiting->queue_numbers, key, number) ? number : 0;
}

uint64_t text_waiting_add(text_waiting *waiting, uint64_t owner, const char *type)
{
    const uint64_t key = queue_key(owner, type);
    uint64_t number = evr_map_get(&waiting->queue_numbers, key);
    if (!number && !(number = create_queue(waiting, key)))
        return 0;
    const uint64_t event_id = waiting->queues.items[number - 1].next++;
    const uint64_t word = word_of(waiting, event_id) | bit_of(event_id);
    return evr_map_put(&waiting->event_ids, event_id / 64, word) ? event_id : 0;
}

uint64_t text_waiting_find(const text_waiting *waiting, uint64_t owner, const char *type,
                           uint64_t skip)
{
    const uint64_t number = evr_map_get(&waiting->queue_numbers, queue_key(owner, type));
    if (!number)
        return 0;
    const text_queue *queue = &waiting->queues.items[number - 1];
    const bool waits =
        skip < queue->next - queue->oldest && is_waiting(waiting, queue->oldest + skip);
    return waits ? queue->oldest + skip : 0;
}

uint64_t text_waiting_remove(text_waiting *waiting, uint64_t event_id)
{
    text_queue *queue = &waiting->queues.items[(event_id >> COUNT_BITS) - 1];
    EVR_ASSERT(is_waiting(waiting, event_id));
    const uint64_t skip = event_id - queue->oldest;
    evr_map_slot *word = evr_map_probe(&waiting->event_ids, event_id / 64);
    if (word->value == bit_of(event_id))
        evr_map_remove(&waiting->event_ids, event_id / 64);
    else
        word->value &= ~bit_of(event_id);
    while (queue->oldest < queue->next && !is_waiting(waiting, queue->oldest))
        queue->oldest++;
    if (queue->oldest == queue->next) {
        evr_map_remove(&waiting->queue_numbers, queue->key);
        queue->key = waiting->unused;
        waiting->unused = event_id >> COUNT_BITS;
    }
    return skip;
}
