/* Everything that reads a program's own struct: encoding, digests and copies. */
#include "types/compare.h"
#include "types/layout_internal.h"
#include "types/wire.h"

/* A string without its terminator, or a blob. A blob with no data is empty. A huge size is clamped
 * to one that still exceeds every limit, but cannot overflow a sum. */
static evr_bytes variable_at(evr_kind kind, const uint8_t *member)
{
    evr_blob blob = {0};
    if (kind == EVR_KIND_BLOB) {
        memcpy(&blob, member, sizeof blob);
    } else {
        memcpy(&blob.data, member, sizeof blob.data);
        blob.size = blob.data ? strlen(blob.data) : 0;
    }
    if (!blob.data)
        return (evr_bytes){0};
    return (evr_bytes){blob.data, blob.size < INT32_MAX ? blob.size : INT32_MAX};
}

static uint32_t length_on_wire(evr_kind kind, evr_bytes bytes)
{
    return kind == EVR_KIND_STRING && !bytes.data ? EVR_WIRE_NULL : (uint32_t)bytes.size;
}

size_t evr_wire_variable_size(const evr_layout *layout, const void *native)
{
    const evr_leaf_list *variable = &evr_layout_private_of(layout)->variable;
    size_t size = 0;
    for (size_t i = 0; i < variable->count; i++) {
        const evr_leaf *leaf = variable->items[i];
        if (leaf->wire_size)
            size += variable_at(leaf->kind, (const uint8_t *)native + leaf->native_offset).size;
    }
    return size;
}

/* Most groups are a few bytes, for which a call to memcpy costs more than the copy. */
static inline void copy_bytes(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size > 16) {
        memcpy(to, from, size);
    } else if (size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

void evr_wire_encode_general(const evr_layout *layout, const void *native, uint8_t *wire,
                             size_t size)
{
    const evr_leaf_groups *groups = &evr_layout_private_of(layout)->encoding;
    EVR_ASSERT(layout->native_size && size >= layout->fixed_size);
    size_t at = 0, tail = layout->fixed_size;
    for (size_t i = 0; i < groups->count; i++) {
        const evr_leaf_group group = groups->items[i];
        const uint8_t *member = (const uint8_t *)native + group.native_offset;
        if (group.kind == EVR_KIND_U8) {
            copy_bytes(wire + at, member, group.size);
        } else if (group.kind == EVR_KIND_CHARS) {
            strncpy((char *)wire + at, (const char *)member, group.size);
        } else {
            /* A racing thread may have changed the length since it was measured. */
            evr_bytes bytes = variable_at(group.kind, member);
            bytes.size = bytes.size < size - tail ? bytes.size : size - tail;
            const uint32_t length = length_on_wire(group.kind, bytes);
            memcpy(wire + at, &length, sizeof length);
            copy_bytes(wire + tail, bytes.data, bytes.size);
            tail += bytes.size;
        }
        at += group.size;
    }
    EVR_ASSERT(at == layout->fixed_size);
    if (tail < size)
        memset(wire + tail, 0, size - tail);
}

/* Packs the leaves' bytes into 64-bit words with no gaps, so that a digest does not depend on where
 * a compiler puts padding. */
typedef struct hasher {
    uint64_t sum;
    uint64_t words;
    uint64_t pending;
    uint64_t total;
} hasher;

/* The low `size` bytes of `bits`, 1 to 8; the rest are zero. */
static inline void hash_bits(hasher *state, uint64_t bits, unsigned size)
{
    const unsigned held = state->total % 8;
    state->total += size;
    state->pending |= bits << (8 * held);
    if (held + size >= 8) {
        state->sum += evr_wire_digest_word(state->words++, state->pending);
        state->pending = held ? bits >> (64 - 8 * held) : 0;
    }
}

static inline uint64_t load_bits(const uint8_t *at, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, at, size);
    return bits;
}

static inline void hash_bytes(hasher *state, const uint8_t *at, size_t size)
{
    for (; size >= 8; at += 8, size -= 8)
        hash_bits(state, load_bits(at, 8), 8);
    for (; size >= 4; at += 4, size -= 4)
        hash_bits(state, load_bits(at, 4), 4);
    for (; size; at++, size--)
        hash_bits(state, *at, 1);
}

static inline void hash_group(hasher *state, evr_leaf_group group, const uint8_t *member)
{
    if (group.kind == EVR_KIND_U8) {
        hash_bytes(state, member, group.size);
    } else if (group.kind == EVR_KIND_F32) {
        for (size_t at = 0; at < group.size; at += 4)
            hash_bits(state, evr_bits_canonical(EVR_KIND_F32, load_bits(member + at, 4)), 4);
    } else if (group.kind == EVR_KIND_F64) {
        for (size_t at = 0; at < group.size; at += 8)
            hash_bits(state, evr_bits_canonical(EVR_KIND_F64, load_bits(member + at, 8)), 8);
    } else if (group.kind == EVR_KIND_BOOL) {
        for (size_t at = 0; at < group.size; at++)
            hash_bits(state, member[at] != 0, 1);
    } else {
        const evr_bytes bytes = group.kind == EVR_KIND_CHARS
                                    ? (evr_bytes){member, strnlen((const char *)member, group.size)}
                                    : variable_at(group.kind, member);
        hash_bits(state, length_on_wire(group.kind, bytes), 4);
        hash_bytes(state, bytes.data, bytes.size);
    }
}

static uint64_t digest_of(const hasher *state)
{
    return state->sum + state->total +
           (state->total % 8 ? evr_wire_digest_word(state->words, state->pending) : 0);
}

uint64_t evr_wire_digest_general(const evr_layout *layout, const void *native)
{
    const evr_leaf_groups *groups = &evr_layout_private_of(layout)->digesting;
    const uint8_t *start = native;
    hasher state = {0};
    for (size_t i = 0; i < groups->count; i++)
        hash_group(&state, groups->items[i], start + groups->items[i].native_offset);
    return digest_of(&state);
}

/* A value that the recorded kind could not hold adds more bytes, and so gives another digest. */
static void hash_narrowed(hasher *state, const evr_pair *pair, const uint8_t *member)
{
    const evr_kind recorded = pair->recorded->kind, live = pair->live->kind;
    for (size_t i = 0; i < evr_leaf_elements(pair->recorded); i++) {
        const uint64_t bits = evr_bits_load(live, member + i * evr_kind_size(live));
        const bool rounds = evr_kind_is_float(live) && live != recorded;
        uint8_t narrow[sizeof bits];
        evr_bits_store(
            recorded,
            rounds ? evr_bits_from_double(recorded, evr_bits_to_double(live, bits)) : bits, narrow);
        const evr_kind kind = evr_kind_is_integer(recorded) ? EVR_KIND_U8 : recorded;
        hash_group(state, (evr_leaf_group){kind, 0, evr_kind_size(recorded)}, narrow);
        if (evr_kind_is_integer(live) &&
            evr_bits_to_exact(recorded, evr_bits_load(recorded, narrow)) !=
                evr_bits_to_exact(live, bits))
            hash_bits(state, bits, sizeof bits);
    }
}

uint64_t evr_plan_digest(const evr_plan *plan, const void *native)
{
    EVR_ASSERT(plan->can_digest);
    hasher state = {0};
    for (uint32_t i = 0; i < plan->recorded->leaf_count; i++) {
        const evr_pair *pair = plan->of_recorded[i];
        if (!evr_leaf_is_compared(pair->recorded) || pair->recorded->tolerance > 0)
            continue;
        const evr_leaf *leaf = pair->live;
        const uint8_t *member = (const uint8_t *)native + leaf->native_offset;
        if (evr_kind_is_number(leaf->kind))
            hash_narrowed(&state, pair, member);
        else
            hash_group(&state, (evr_leaf_group){leaf->kind, 0, leaf->wire_size}, member);
    }
    return digest_of(&state);
}

size_t evr_native_variable_size(const evr_layout *layout, const void *native)
{
    const evr_leaf_list *variable = &evr_layout_private_of(layout)->variable;
    size_t size = 0;
    for (size_t i = 0; i < variable->count; i++) {
        const evr_leaf *leaf = variable->items[i];
        size += variable_at(leaf->kind, (const uint8_t *)native + leaf->native_offset).size;
        size += leaf->kind == EVR_KIND_BLOB ? EVR_PLACE_SLACK : 1;
    }
    return size;
}

uint8_t *evr_native_place(evr_kind kind, void *member, evr_bytes bytes, uint8_t *room)
{
    if (kind == EVR_KIND_BLOB)
        room += (0 - (uintptr_t)room) % EVR_PLACE_SLACK;
    const evr_blob placed = {bytes.data ? room : NULL, bytes.size};
    memcpy(member, &placed, kind == EVR_KIND_BLOB ? sizeof placed : sizeof placed.data);
    if (!bytes.data)
        return room;
    memcpy(room, bytes.data, bytes.size);
    room += bytes.size;
    if (kind == EVR_KIND_STRING)
        *room++ = 0;
    return room;
}

void evr_native_copy_variable(const evr_layout *layout, void *copy, size_t size)
{
    const evr_leaf_list *variable = &evr_layout_private_of(layout)->variable;
    uint8_t *room = (uint8_t *)copy + layout->native_size;
    const uint8_t *end = (uint8_t *)copy + size;
    for (size_t i = 0; i < variable->count; i++) {
        const evr_leaf *leaf = variable->items[i];
        uint8_t *member = (uint8_t *)copy + leaf->native_offset;
        const evr_bytes bytes = variable_at(leaf->kind, member);
        /* Only a racing thread can have made it too long. */
        if (bytes.size + (leaf->kind == EVR_KIND_BLOB ? EVR_PLACE_SLACK : 1) <=
            (size_t)(end - room))
            room = evr_native_place(leaf->kind, member, bytes, room);
        else
            evr_native_place(leaf->kind, member, (evr_bytes){0}, room);
    }
}
