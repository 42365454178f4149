/* Decimal numbers of a known width, eight digits at a time. Both directions touch up to
 * EVR_DIGITS_SLACK bytes after the number, which the caller must own. */
#ifndef EVR_STORE_ROWS_DIGITS_H
#define EVR_STORE_ROWS_DIGITS_H

#include <stdint.h>
#include <string.h>

enum {
    EVR_DIGITS_SLACK = 8
};

#define EVR_EIGHT_ZEROES UINT64_C(0x3030303030303030)

/* 0 takes none. */
static inline uint32_t evr_digits_needed(uint64_t value)
{
    static const uint64_t powers[] = {
        1,
        10,
        100,
        1000,
        10000,
        100000,
        1000000,
        10000000,
        100000000,
        1000000000,
        10000000000,
        100000000000,
        1000000000000,
        10000000000000,
        100000000000000,
        1000000000000000,
        10000000000000000,
        100000000000000000,
        1000000000000000000,
        10000000000000000000u,
    };
    /* 1233 / 4096 is just under the digits in a bit. */
    const uint32_t estimate = (64u - (uint32_t)__builtin_clzll(value | 1)) * 1233 >> 12;
    return estimate + (value >= powers[estimate]);
}

/* Returns the number's end. Each step halves the digits in every part of the word at once. */
static inline uint8_t *evr_digits_put(uint8_t *at, uint32_t width, uint64_t value)
{
    if (width > 8) {
        for (uint32_t i = width; i--; value /= 10)
            at[i] = (uint8_t)('0' + value % 10);
    } else if (width) {
        const uint64_t fours = (uint32_t)value / 10000 | (uint64_t)((uint32_t)value % 10000) << 32;
        const uint64_t hundreds = (fours * 10486 >> 20) & 0x7f0000007f;
        const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
        const uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
        const uint64_t text =
            ((tens | (twos - tens * 10) << 8) | EVR_EIGHT_ZEROES) >> (64 - 8 * width);
        memcpy(at, &text, sizeof text);
    }
    return at + width;
}

/* Sets bits in `faults` if they are not all digits. The result then means nothing, but still has no
 * more than `width` digits. */
static inline uint64_t evr_digits_get(const uint8_t *at, uint32_t width, uint64_t *faults)
{
    uint64_t value = 0;
    if (width > 8) {
        for (uint32_t i = 0; i < width; i++) {
            const uint8_t digit = at[i] ^ '0';
            *faults |= digit > 9;
            value = value * 10 + (digit > 9 ? 0 : digit);
        }
    } else if (width) {
        memcpy(&value, at, sizeof value);
        value = (value ^ EVR_EIGHT_ZEROES) << (64 - 8 * width);
        const uint64_t above_nine = ((value + 0x0606060606060606) | value) & 0xf0f0f0f0f0f0f0f0;
        *faults |= above_nine;
        value = above_nine ? 0 : (value * 2561 >> 8) & 0x00ff00ff00ff00ff;
        value = (value * 6553601 >> 16) & 0x0000ffff0000ffff;
        value = value * 42949672960001 >> 32;
    }
    return value;
}

#endif
