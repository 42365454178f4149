#include "platform/bulk_hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t evr_bulk_hash(const void *data, size_t size)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2"))
        return XXH3_64bits(data, size);
    /* The first processors with AVX-512 slow their clocks for it, and those lack this extension. */
    if (__builtin_cpu_supports("avx512vbmi2"))
        return evr_bulk_hash_widest(data, size);
#endif
    return evr_bulk_hash_wide(data, size);
}
