/* Turning the ring's entries back into records, for a builder. */
#ifndef EVR_STORE_RING_DECODE_H
#define EVR_STORE_RING_DECODE_H

#include "store/builder.h"
#include "store/ring/entry.h"

typedef struct evr_decoder {
    const evr_ring_settings *settings;
    evr_builder *builder;
    evr_record record;
} evr_decoder;

/* Gives the builder what the entry holds. A definition that it has already is passed over. False if
 * the entry is not valid. */
bool evr_decode_entry(evr_decoder *into, evr_ring_entry *from, uint32_t thread);

/* Only sets the decoder's record, all of it, from an entry that holds one. */
bool evr_decode_record(evr_decoder *into, evr_ring_entry from, uint32_t thread);

#endif
