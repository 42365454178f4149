/* Integers in seven-bit groups, least significant first. */
#ifndef EVR_BASE_VARINT_H
#define EVR_BASE_VARINT_H

#include "base/buffer.h"

enum {
    EVR_VARINT_MAX = 10
};

/* Reads untrusted bytes. Past their end it returns zeroes and `failed` stays set. */
typedef struct evr_scanner {
    evr_bytes rest;
    bool failed;
} evr_scanner;

/* Maps 0, -1, 1, -2... to 0, 1, 2, 3..., so that small negative numbers stay short. */
static inline uint64_t evr_zigzag(int64_t value)
{
    return ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t evr_unzigzag(uint64_t value)
{
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

static inline uint8_t *evr_varint_put(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline void evr_varint_add(evr_buffer *buffer, uint64_t value)
{
    uint8_t bytes[EVR_VARINT_MAX];
    evr_buffer_add(buffer, bytes, (size_t)(evr_varint_put(bytes, value) - bytes));
}

/* A length, then the bytes. */
static inline void evr_varint_add_bytes(evr_buffer *buffer, const void *data, size_t size)
{
    evr_varint_add(buffer, size);
    evr_buffer_add(buffer, data, size);
}

static inline uint64_t evr_scan_varint(evr_scanner *scanner)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && scanner->rest.size; shift += 7) {
        const uint8_t byte = *scanner->rest.data++;
        scanner->rest.size--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    *scanner = (evr_scanner){.failed = true};
    return 0;
}

/* A varint that must not exceed `limit`. */
static inline uint32_t evr_scan_small(evr_scanner *scanner, uint32_t limit)
{
    const uint64_t value = evr_scan_varint(scanner);
    if (value <= limit)
        return (uint32_t)value;
    *scanner = (evr_scanner){.failed = true};
    return 0;
}

static inline evr_bytes evr_scan_bytes(evr_scanner *scanner)
{
    const uint64_t size = evr_scan_varint(scanner);
    if (size > scanner->rest.size)
        *scanner = (evr_scanner){.failed = true};
    if (scanner->failed)
        return (evr_bytes){0};
    const evr_bytes bytes = {scanner->rest.data, size};
    scanner->rest = (evr_bytes){bytes.data + size, scanner->rest.size - size};
    return bytes;
}

#endif
