/* What `make fuzz` drives. Each target takes any bytes, and aborts if they break a promise. */
#ifndef EVR_TESTS_TARGETS_H
#define EVR_TESTS_TARGETS_H

#include "base/buffer.h"

typedef void (*seed_taker)(evr_bytes seed);

typedef struct target {
    const char *name;
    void (*run)(evr_bytes input);
    void (*make_seeds)(seed_taker take);
} target;

extern const target ring_target, rows_target, values_target, text_target, filter_target;

/* Ends with NULL. */
extern const target *const targets[];

/* The first byte, or 0 when there is none. */
static inline uint8_t take_byte(evr_bytes *input)
{
    if (!input->size)
        return 0;
    input->size--;
    return *input->data++;
}

/* Up to as many bytes as the first two say. */
evr_bytes take_piece(evr_bytes *input);
void add_piece(evr_buffer *seed, evr_bytes piece);

/* Runs a few of the readers, since all of them would slow the search too much. */
void read_with_some(uint8_t choice, const char *path);

#endif
