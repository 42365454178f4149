/* Layouts and payloads for the suites that test describing. */
#ifndef EVR_TESTS_TYPES_PAYLOADS_H
#define EVR_TESTS_TYPES_PAYLOADS_H

#include "tests/support/testing.h"
#include "tests/types/specimens.h"
#include "types/wire.h"

static inline evr_layout *layout_of(const evr_type *type)
{
    evr_error error;
    evr_layout *layout = evr_layout_create(type, &error);
    if (!layout)
        fail_msg("%s", error.message);
    return layout;
}

static inline evr_bytes encode(evr_buffer *wire, const evr_layout *layout, const void *native)
{
    const size_t size = evr_wire_size(layout, native);
    evr_buffer_clear(wire);
    evr_wire_encode(layout, native, evr_buffer_extend(wire, size), size);
    return evr_buffer_bytes(wire);
}

static inline void fill_randomly(uint64_t *seed, void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)random_next(seed);
}

static inline void fill_with_letters(uint64_t *seed, char *text, uint32_t capacity)
{
    const uint32_t length = random_below(seed, capacity);
    for (uint32_t i = 0; i < length; i++)
        text[i] = (char)('a' + random_below(seed, 26));
    text[length] = '\0';
}

typedef struct random_stored {
    Stored value;
    char texts[3][12];
    uint8_t bytes[20];
} random_stored;

/* The seed decides every field. Padding and whatever follows a terminator are `garbage`. */
static inline const Stored *make_stored(random_stored *room, uint64_t seed, int garbage)
{
    memset(room, garbage, sizeof *room);
    Stored *value = &room->value;
#define RANDOM(member) fill_randomly(&seed, &value->member, sizeof value->member)
    RANDOM(grid), RANDOM(letter), RANDOM(i64), RANDOM(u64), RANDOM(u8), RANDOM(u16), RANDOM(f64);
    RANDOM(i32), RANDOM(path), RANDOM(u32), RANDOM(raw), RANDOM(kinds[1]);
#undef RANDOM
    value->kinds[0] = HEALING;
    for (size_t i = 0; i < 3; i++) {
        value->flags[i] = random_below(&seed, 2);
        fill_with_letters(&seed, room->texts[i], sizeof room->texts[i]);
    }
    for (size_t i = 0; i < 2; i++) {
        fill_with_letters(&seed, value->words[i], sizeof value->words[i]);
        value->lines[i] = random_below(&seed, 3) ? room->texts[i] : NULL;
    }
    value->text = random_below(&seed, 3) ? room->texts[2] : NULL;
    value->blob = (evr_blob){room->bytes, random_below(&seed, sizeof room->bytes)};
    fill_randomly(&seed, room->bytes, value->blob.size);
    return value;
}

#endif
