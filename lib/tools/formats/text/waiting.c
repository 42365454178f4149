#include "tools/formats/text/waiting.h"

#include "base/hash.h"

#include <stdlib.h>

/* A ticket is its lane's number, from 1, above a count of the events in that lane. */
enum {
    COUNT_BITS = 40
};

static uint64_t lane_key(uint32_t bus, const char *type)
{
    return evr_hash_bytes(bus, type, strlen(type));
}

void text_waiting_free(text_waiting *waiting)
{
    evr_map_free(&waiting->lane_numbers);
    evr_map_free(&waiting->tickets);
    free(waiting->lanes.items);
}

uint64_t text_waiting_add(text_waiting *waiting, uint32_t bus, const char *type)
{
    const uint64_t key = lane_key(bus, type);
    uint64_t number = evr_map_get(&waiting->lane_numbers, key);
    if (!number) {
        text_lane *lane = EVR_ARRAY_PUSH(&waiting->lanes);
        number = waiting->lanes.count;
        if (!lane || !evr_map_put(&waiting->lane_numbers, key, number))
            return 0;
        *lane = (text_lane){number << COUNT_BITS, number << COUNT_BITS};
    }
    const uint64_t ticket = waiting->lanes.items[number - 1].next++;
    return evr_map_put(&waiting->tickets, ticket, true) ? ticket : 0;
}

uint64_t text_waiting_find(const text_waiting *waiting, uint32_t bus, const char *type,
                           uint64_t skip)
{
    const uint64_t number = evr_map_get(&waiting->lane_numbers, lane_key(bus, type));
    if (!number)
        return 0;
    const text_lane *lane = &waiting->lanes.items[number - 1];
    const bool waits =
        skip < lane->next - lane->oldest && evr_map_get(&waiting->tickets, lane->oldest + skip);
    return waits ? lane->oldest + skip : 0;
}

uint64_t text_waiting_remove(text_waiting *waiting, uint64_t ticket)
{
    text_lane *lane = &waiting->lanes.items[(ticket >> COUNT_BITS) - 1];
    const uint64_t skip = ticket - lane->oldest;
    evr_map_remove(&waiting->tickets, ticket);
    while (lane->oldest < lane->next && !evr_map_get(&waiting->tickets, lane->oldest))
        lane->oldest++;
    return skip;
}
