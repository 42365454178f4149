/* A fast 64-bit hash. Recordings store its results, so it must never change. */
#ifndef EVR_BASE_HASH_H
#define EVR_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* One-to-one in each argument, so a change to a single word always changes the result. */
static inline uint64_t evr_hash_word(uint64_t hash, uint64_t word)
{
    uint64_t mixed = (hash ^ word) * 0x9e3779b97f4a7c15u;
    mixed ^= mixed >> 32;
    mixed *= 0xd6e8feb86659fd93u;
    return (mixed ^ (mixed >> 29)) + 0x2545f4914f6cdd1du;
}

static inline uint64_t evr_hash_bytes(uint64_t seed, const void *data, size_t size)
{
    /* A small seed would cancel a small change in the first word. */
    uint64_t hash = seed * 0xd6e8feb86659fd93u;
    const uint8_t *at = data;
    size_t left = size;
    for (uint64_t word; left >= sizeof word; at += sizeof word, left -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = evr_hash_word(hash, word);
    }
    uint64_t last = (uint64_t)size << 56;
    for (size_t i = 0; i < left; i++)
        last |= (uint64_t)at[i] << (8 * i);
    return evr_hash_word(hash, last);
}

static inline uint64_t evr_hash_text(const char *text)
{
    return evr_hash_bytes(0, text, strlen(text));
}

#endif
