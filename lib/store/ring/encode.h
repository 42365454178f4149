/* A record as an entry in the ring. drain.c reads these back. */
#ifndef EVR_STORE_RING_ENCODE_H
#define EVR_STORE_RING_ENCODE_H

#include "store/ring/ring.h"

typedef struct evr_ring_encoding {
    evr_ring_form form;
    uint32_t small;
    size_t fields_size; /* the record's data follows these bytes */
} evr_ring_encoding;

/* For any record that a file stores. */
evr_ring_encoding evr_ring_encoding_of(const evr_record *record);

/* Writes the fields. The record has its ids, `type` is its type's id, and `ticks` is its time. */
void evr_ring_encode(const evr_record *record, evr_ring_form form, evr_type_id type, uint64_t ticks,
                     void *fields);

#endif
