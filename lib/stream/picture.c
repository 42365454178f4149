#include "stream/picture.h"

enum {
    SAMPLES_ACROSS = 4, /* of the pixels that become one */
    SIDE_BITS = 16
};

typedef struct span {
    uint32_t first, end, step;
} span;

static span span_of(uint32_t at, uint32_t reduced, uint32_t whole)
{
    const uint32_t first = (uint32_t)((uint64_t)at * whole / reduced);
    const uint32_t end = (uint32_t)((uint64_t)(at + 1) * whole / reduced);
    return (span){first, end, (end - first + SAMPLES_ACROSS - 1) / SAMPLES_ACROSS};
}

static void average(uint8_t out[3], const uint8_t *pixels, size_t pitch, span across, span down)
{
    uint32_t red = 0, green = 0, blue = 0, count = 0;
    for (uint32_t y = down.first; y < down.end; y += down.step) {
        for (uint32_t x = across.first, pixel; x < across.end; x += across.step, count++) {
            memcpy(&pixel, pixels + y * pitch + x * sizeof pixel, sizeof pixel);
            red += pixel >> 16 & 0xff;
            green += pixel >> 8 & 0xff;
            blue += pixel & 0xff;
        }
    }
    count += !count;
    out[0] = (uint8_t)(red / count);
    out[1] = (uint8_t)(green / count);
    out[2] = (uint8_t)(blue / count);
}

void evr_picture_reduce(evr_picture *picture, const void *pixels, size_t pitch, uint32_t width,
                        uint32_t height)
{
    uint64_t new_width = width, new_height = height;
    if (new_width > picture->width) {
        new_height = (new_height * picture->width + new_width - 1) / new_width;
        new_width = picture->width;
    }
    if (new_height > picture->height) {
        new_width = (new_width * picture->height + new_height - 1) / new_height;
        new_height = picture->height;
    }
    picture->width = (uint32_t)new_width;
    picture->height = (uint32_t)new_height;
    uint8_t *out = picture->pixels;
    for (uint32_t y = 0; y < picture->height; y++) {
        const span down = span_of(y, picture->height, height);
        for (uint32_t x = 0; x < picture->width; x++, out += 3)
            average(out, pixels, pitch, span_of(x, picture->width, width), down);
    }
}

evr_record evr_thumbnail_of(const evr_picture *picture)
{
    return (evr_record){.kind = EVR_RECORD_THUMBNAIL,
                        .number = picture->width << SIDE_BITS | picture->height,
                        .data = {picture->pixels, (size_t)picture->width * picture->height * 3}};
}

bool evr_picture_of(const evr_record *thumbnail, evr_picture *picture)
{
    const uint64_t width = thumbnail->number >> SIDE_BITS;
    const uint64_t height = thumbnail->number & ((1u << SIDE_BITS) - 1);
    *picture = (evr_picture){(uint32_t)width, (uint32_t)height,
                             (uint8_t *)(uintptr_t)thumbnail->data.data};
    return width && width <= EVR_THUMBNAIL_WIDTH && height && height <= EVR_THUMBNAIL_HEIGHT &&
           width * height * 3 == thumbnail->data.size;
}
