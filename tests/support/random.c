#include "base/hash.h"
#include "tests/support/testing.h"

uint64_t random_next(uint64_t *state)
{
    *state += 1;
    return evr_hash_word(evr_hash_word(0, *state), 0);
}

uint32_t random_below(uint64_t *state, uint32_t limit)
{
    return (uint32_t)(random_next(state) % limit);
}
