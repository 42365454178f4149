#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool evr_array_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted > SIZE_MAX / 4 / item_size)
        return false;
    size_t grown = *capacity < 4 ? 8 : *capacity * 2;
    if (grown < wanted)
        grown = wanted;
    uint8_t *items;
    memcpy(&items, items_pointer, sizeof items);
    items = realloc(items, grown * item_size);
    if (!items)
        return false;
    memset(items + *capacity * item_size, 0, (grown - *capacity) * item_size);
    memcpy(items_pointer, &items, sizeof items);
    *capacity = grown;
    return true;
}

void evr_buffer_free(evr_buffer *buffer)
{
    free(buffer->data);
    *buffer = (evr_buffer){0};
}

bool evr_buffer_grow(evr_buffer *buffer, size_t size)
{
    buffer->failed = size > SIZE_MAX / 4 ||
                     !evr_array_grow(&buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
    return !buffer->failed;
}

void evr_buffer_add_text(evr_buffer *buffer, const char *text)
{
    evr_buffer_add(buffer, text, strlen(text));
}

void evr_buffer_vprintf(evr_buffer *buffer, const char *format, va_list arguments)
{
    char brief[256];
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(brief, sizeof brief, format, arguments);
    if (length < 0) {
        buffer->failed = true;
    } else if ((size_t)length < sizeof brief) {
        evr_buffer_add(buffer, brief, (size_t)length);
    } else {
        uint8_t *room = evr_buffer_extend(buffer, (size_t)length);
        if (room)
            vsnprintf((char *)room, (size_t)length + 1, format, again);
    }
    va_end(again);
}

void evr_buffer_printf(evr_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    evr_buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

const char *evr_buffer_text(evr_buffer *buffer)
{
    if (!buffer->data)
        return "";
    buffer->data[buffer->size] = 0;
    return (const char *)buffer->data;
}
