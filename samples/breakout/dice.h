/* Random numbers that follow from a seed, and are the same on every machine. */
#ifndef BREAKOUT_DICE_H
#define BREAKOUT_DICE_H

#include <stdint.h>
#include <sys/random.h>

static inline uint32_t fresh_seed(void)
{
    uint32_t seed;
    return getrandom(&seed, sizeof seed, 0) == sizeof seed ? seed : 1;
}

/* From 0 to sides - 1. */
static inline int roll(uint32_t *dice, int sides)
{
    *dice = *dice * 1664525u + 1013904223u;
    return (int)((*dice >> 16) % (uint32_t)sides);
}

#endif
