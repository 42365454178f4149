/* Growable bytes, text and arrays. */
#ifndef EVR_BASE_BUFFER_H
#define EVR_BASE_BUFFER_H

#include "base/error.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Borrowed bytes. */
typedef struct evr_bytes {
    const uint8_t *data;
    size_t size;
} evr_bytes;

/* Up to the first zero, if there is one. */
static inline evr_bytes evr_bytes_before_zero(const uint8_t *data, size_t size)
{
    const uint8_t *zero = size ? memchr(data, 0, size) : NULL;
    return (evr_bytes){data, zero ? (size_t)(zero - data) : size};
}

/* Zero is empty. Once memory runs out `failed` stays set and appends do nothing, so a caller
 * checks once, at the end. */
typedef struct evr_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
} evr_buffer;

void evr_buffer_free(evr_buffer *buffer);

static inline void evr_buffer_clear(evr_buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

/* Makes room for `size` more bytes and a terminator, or else sets `failed`. */
bool evr_buffer_grow(evr_buffer *buffer, size_t size);

/* Adds `size` unset bytes and returns them, or NULL. */
static inline uint8_t *evr_buffer_extend(evr_buffer *buffer, size_t size)
{
    if (buffer->failed ||
        (size >= buffer->capacity - buffer->size && !evr_buffer_grow(buffer, size)))
        return NULL;
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

static inline void evr_buffer_add(evr_buffer *buffer, const void *data, size_t size)
{
    uint8_t *room = evr_buffer_extend(buffer, size);
    if (room && size)
        memcpy(room, data, size);
}

void evr_buffer_add_text(evr_buffer *buffer, const char *text);
void evr_buffer_printf(evr_buffer *buffer, const char *format, ...) EVR_PRINTF(2, 3);
void evr_buffer_vprintf(evr_buffer *buffer, const char *format, va_list arguments) EVR_PRINTF(2, 0);

/* The contents with a terminator; never NULL, and valid until the next change. */
const char *evr_buffer_text(evr_buffer *buffer);

static inline evr_bytes evr_buffer_bytes(const evr_buffer *buffer)
{
    return (evr_bytes){buffer->data, buffer->size};
}

#define EVR_COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

/* The word for an enum's value, from a list in the enum's order. */
#define EVR_WORD_FOR(value, ...)                                                                   \
    evr_word_at((size_t)(value), (const char *const[]){__VA_ARGS__},                               \
                EVR_COUNT_OF(((const char *const[]){__VA_ARGS__})))

static inline const char *evr_word_at(size_t index, const char *const *words, size_t count)
{
    return index < count ? words[index] : "unknown";
}

/* A growable array; zero is empty, and free(array.items) ends it. */
#define EVR_ARRAY(type)                                                                            \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `wanted` items, and zeroes the new room. False when memory runs out. */
#define EVR_ARRAY_RESERVE(array, wanted)                                                           \
    ((wanted) <= (array)->capacity ||                                                              \
     evr_array_grow(&(array)->items, &(array)->capacity, (wanted), sizeof *(array)->items))

/* Adds an item and returns it, for the caller to fill in; NULL when memory runs out. */
#define EVR_ARRAY_PUSH(array)                                                                      \
    (EVR_ARRAY_RESERVE(array, (array)->count + 1) ? &(array)->items[(array)->count++] : NULL)

bool evr_array_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size);

#endif
