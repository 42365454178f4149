/* XXH3, for a processor with wide vectors. */
#ifndef EVR_CAPTURE_SDL_WIDE_HASH_H
#define EVR_CAPTURE_SDL_WIDE_HASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool evr_sdl_has_wide_hash(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2");
#else
    return true;
#endif
}

uint64_t evr_sdl_wide_hash(const void *data, size_t size);

#endif
