/* One of the ring's entries, as it is read back. Its bytes are untrusted. */
#ifndef EVR_STORE_RING_ENTRY_H
#define EVR_STORE_RING_ENTRY_H

#include "store/ring/ring.h"

#include <string.h>

enum {
    EVR_RING_PREFETCH_BYTES = 1024
};

typedef struct evr_ring_entry {
    evr_ring_form form;
    uint32_t small;
    evr_ring_prefix prefix; /* zero outside the shared lane */
    size_t padded_size;
    evr_bytes rest;
} evr_ring_entry;

static inline bool evr_entry_take(evr_ring_entry *from, void *into, size_t size)
{
    if (from->rest.size < size)
        return false;
    memcpy(into, from->rest.data, size);
    from->rest = (evr_bytes){from->rest.data + size, from->rest.size - size};
    return true;
}

/* False if it is damaged, or goes past `head`. */
static inline bool evr_entry_parse(const evr_ring *ring, size_t lane, uint64_t position,
                                   uint64_t head, evr_ring_entry *parsed)
{
    const uint8_t *start =
        ring->lanes[lane] + (position & (evr_ring_lane_bytes(&ring->settings, lane) - 1));
    uint64_t first;
    __builtin_prefetch(start + EVR_RING_PREFETCH_BYTES);
    memcpy(&first, start, sizeof first);
    const size_t size = (uint32_t)first >> 9;
    if (size < sizeof first || evr_ring_padded(size) > head - position ||
        evr_ring_first_word_of(start, position, (uint32_t)first) != first)
        return false;
    *parsed = (evr_ring_entry){.form = (evr_ring_form)(first & 31),
                               .small = first >> 5 & 15,
                               .padded_size = evr_ring_padded(size),
                               .rest = {start + sizeof first, size - sizeof first}};
    return lane != EVR_LANE_SHARED ||
           evr_entry_take(parsed, &parsed->prefix, sizeof parsed->prefix);
}

/* The word at that offset in its struct, or 0 if it is too short to have one. */
static inline uint64_t evr_entry_word(const evr_ring_entry *entry, size_t offset)
{
    uint64_t word = 0;
    if (entry->rest.size >= offset + sizeof word)
        memcpy(&word, entry->rest.data + offset, sizeof word);
    return word;
}

static inline bool evr_entry_is_definition(const evr_ring_entry *entry)
{
    return entry->form == EVR_RING_NAME || entry->form == EVR_RING_TYPE;
}

#endif
