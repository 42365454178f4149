/* What `make fuzz` drives. Each target takes any bytes, and aborts if they break a promise. */
#ifndef EVR_TESTS_TARGETS_H
#define EVR_TESTS_TARGETS_H

#include "base/escape.h"
#include "tests/fuzz/require.h"

typedef void (*seed_taker)(evr_bytes seed);

typedef struct target {
    const char *name;
    void (*run)(evr_bytes input);
    void (*make_seeds)(seed_taker take); /* may be NULL */
    const char *const *text_seeds;       /* ends with NULL; may be NULL too */
    bool is_in_lines;                    /* whole lines are worth moving about */
} target;

/* Ends with NULL. */
extern const target *const targets[];

void target_seeds(const target *chosen, seed_taker take);

/* For a target whose input is only choices. */
void take_random_seeds(seed_taker take, unsigned count, size_t size);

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

/* Up to the next `end`, which is skipped. */
evr_bytes take_until(evr_bytes *input, uint8_t end);

/* A copy with a terminator and no spare room, so that a read past its end shows. Free it. */
char *text_of(evr_bytes bytes);

bool are_same(evr_bytes a, evr_bytes b);

#endif
