/* The digest of a payload. A plain struct is hashed where it lies, and an indirect type through its
 * wire form. Both give the same for the same values, so a type may change from one to the other. */
#include "types/compare.h"
#include "types/elements.h"
#include "types/layout_internal.h"

enum {
    WIRE_ON_STACK = 1024
};

/* Packs the leaves' bytes into 64-bit words with no gaps, so that a digest does not depend on where
 * a compiler puts padding. */
typedef struct hasher {
    uint64_t sum; /* of the whole words' hashes */
    uint64_t words;
    uint64_t pending;
    unsigned held; /* how many bits that has */
} hasher;

/* Adds the pending word, which `bits` fill, and keeps the rest of them. */
EVR_ALWAYS_INLINE void hash_word(hasher *state, uint64_t bits)
{
    state->sum += evr_wire_digest_word(state->words++, state->pending | bits << state->held);
    state->pending = bits >> 1 >> (63 - state->held);
    /* Otherwise gcc prepares for long loops, which costs a short string more than its hashing. */
    __asm__("" : "+r"(state->words));
}

/* The low `size` bytes of `bits`, 1 to 8; the rest are zero. */
EVR_ALWAYS_INLINE void hash_bits(hasher *state, uint64_t bits, unsigned size)
{
    if (size == 8 || state->held + 8 * size >= 64)
        hash_word(state, bits);
    else
        state->pending |= bits << state->held;
    state->held = (state->held + 8 * size) % 64;
}

static inline uint64_t load_bits(const uint8_t *at, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, at, size);
    return bits;
}

/* 1 to 7 bytes, by loads that overlap. */
static inline uint64_t load_few(const uint8_t *at, size_t size)
{
    if (size >= 4)
        return load_bits(at, 4) | load_bits(at + size - 4, 4) << (size - 4) * 8;
    return at[0] | (uint64_t)at[size / 2] << size / 2 * 8 |
           (uint64_t)at[size - 1] << (size - 1) * 8;
}

EVR_ALWAYS_INLINE void hash_bytes(hasher *state, const uint8_t *at, size_t size)
{
    const size_t whole = size / 8 * 8;
    for (size_t done = 0; done != whole; done += 8)
        hash_word(state, load_bits(at + done, 8));
    if (size != whole)
        hash_bits(state, load_few(at + whole, size % 8), size % 8);
}

EVR_ALWAYS_INLINE void hash_text(hasher *state, evr_kind kind, evr_bytes bytes)
{
    hash_bits(state, evr_length_on_wire(kind, bytes), 4);
    hash_bytes(state, bytes.data, bytes.size);
}

EVR_ALWAYS_INLINE void hash_numbers(hasher *state, evr_leaf_group group, const uint8_t *member)
{
    if (group.kind == EVR_KIND_U8) {
        hash_bytes(state, member, group.size);
    } else if (group.kind == EVR_KIND_F32) {
        for (size_t at = 0; at < group.size; at += 4)
            hash_bits(state, evr_bits_canonical(EVR_KIND_F32, load_bits(member + at, 4)), 4);
    } else if (group.kind == EVR_KIND_F64) {
        for (size_t at = 0; at < group.size; at += 8)
            hash_bits(state, evr_bits_canonical(EVR_KIND_F64, load_bits(member + at, 8)), 8);
    } else {
        EVR_ASSERT(group.kind == EVR_KIND_BOOL);
        for (size_t at = 0; at < group.size; at++)
            hash_bits(state, member[at] != 0, 1);
    }
}

EVR_ALWAYS_INLINE void hash_group(hasher *state, evr_leaf_group group, const uint8_t *member)
{
    if (evr_kind_is_number(group.kind)) {
        hash_numbers(state, group, member);
    } else {
        const evr_bytes bytes = group.kind == EVR_KIND_CHARS
                                    ? evr_bytes_before_zero(member, group.size)
                                    : evr_native_bytes(group.kind, member);
        hash_text(state, group.kind, bytes);
    }
}

static inline uint64_t digest_of(const hasher *state)
{
    return state->sum + state->words * 8 + state->held / 8 +
           (state->held ? evr_wire_digest_word(state->words, state->pending) : 0);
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
        hash_numbers(state, (evr_leaf_group){kind, 0, evr_kind_size(recorded)}, narrow);
        if (evr_kind_is_integer(live) &&
            evr_bits_to_exact(recorded, evr_bits_load(recorded, narrow)) !=
                evr_bits_to_exact(live, bits))
            hash_bits(state, bits, sizeof bits);
    }
}

static bool is_digested(const evr_leaf *leaf)
{
    return evr_leaf_is_compared(leaf) && leaf->tolerance == 0;
}

/* `plan` is NULL, or says which recorded type to hash it as. */
static void hash_wire(hasher *state, const evr_layout *layout, const evr_plan *plan, evr_bytes wire)
{
    const evr_layout *recorded = plan ? plan->recorded : layout;
    for (uint32_t i = 0; i < recorded->leaf_count; i++) {
        if (!is_digested(&recorded->leaves[i]))
            continue;
        const evr_pair *pair = plan ? plan->of_recorded[i] : NULL;
        const evr_leaf *leaf = pair ? pair->live : &layout->leaves[i];
        const evr_kind kind = evr_kind_is_integer(leaf->kind) ? EVR_KIND_U8 : leaf->kind;
        if (leaf->element) {
            const evr_elements elements = evr_wire_elements(layout, leaf, wire);
            hash_bits(state, elements.count, 4);
            for (uint32_t k = 0; k < elements.count; k++)
                hash_wire(state, leaf->element, pair ? pair->elements : NULL,
                          evr_element_at(&elements, k));
        } else if (!evr_kind_is_number(kind)) {
            hash_text(state, kind, evr_wire_text(layout, leaf, wire));
        } else if (pair) {
            hash_narrowed(state, pair, wire.data + leaf->wire_offset);
        } else {
            hash_numbers(state, (evr_leaf_group){kind, 0, leaf->wire_size},
                         wire.data + leaf->wire_offset);
        }
    }
}

uint64_t evr_wire_digest_stored(const evr_layout *layout, evr_bytes wire)
{
    hasher state = {0};
    hash_wire(&state, layout, NULL, wire);
    return digest_of(&state);
}

/* One that cannot be encoded gets a digest that no replay will repeat. */
EVR_NOINLINE uint64_t digest_indirect(const evr_layout *layout, const evr_plan *plan,
                                      const void *native)
{
    EVR_KEEP_ERRNO;
    uint8_t small[WIRE_ON_STACK];
    evr_buffer large = {0};
    evr_bytes wire = {small, evr_members_encode(layout, native, small, sizeof small)};
    if (wire.size > sizeof small)
        wire = evr_wire_encode_into(&large, layout, native) ? evr_buffer_bytes(&large)
                                                            : (evr_bytes){0};
    hasher state = {0};
    if (wire.data)
        hash_wire(&state, layout, plan, wire);
    else
        hash_bits(&state, (uintptr_t)native, 8);
    evr_buffer_free(&large);
    return digest_of(&state);
}

EVR_NOINLINE uint64_t digest_by_groups(const evr_layout *layout, const uint8_t *native)
{
    const evr_leaf_groups *groups = &evr_layout_private_of(layout)->digesting;
    hasher state = {0};
    for (size_t i = 0; i < groups->count; i++)
        hash_group(&state, groups->items[i], native + groups->items[i].native_offset);
    return digest_of(&state);
}

/* False if a float may be a NaN, or a bool is neither 0 nor 1. */
static inline bool passes_guards(const evr_layout_private *self, const uint8_t *native)
{
    uint64_t carries = 0, stray_bits = 0;
    for (size_t i = 0; i < self->digest_guards.count; i++) {
        const evr_digest_guard *guard = &self->digest_guards.items[i];
        const uint64_t bits = load_bits(native + guard->offset, 8);
        carries |= evr_exponent_carries(bits, guard->exponents);
        stray_bits |= bits & guard->zeros;
    }
    return !((carries & EVR_FLOAT_SIGNS) | stray_bits);
}

static inline uint64_t digest_in_steps(const evr_layout_private *self, const uint8_t *native)
{
    uint64_t sum = self->digested_size;
    const evr_packing_step *step = self->digest_steps.items, *end = step + self->digest_steps.count;
    for (uint64_t index = 0; step != end; index++)
        sum += evr_wire_digest_word(index, evr_pack_word(&step, native));
    return sum;
}

uint64_t evr_wire_digest_general(const evr_layout *layout, const void *native)
{
    const evr_layout_private *self = evr_layout_private_of(layout);
    if (self->digest_steps.count && passes_guards(self, native))
        return digest_in_steps(self, native);
    return layout->is_indirect ? digest_indirect(layout, NULL, native)
                               : digest_by_groups(layout, native);
}

uint64_t evr_plan_digest(const evr_plan *plan, const void *native)
{
    EVR_ASSERT(plan->can_digest);
    if (plan->live->is_indirect)
        return digest_indirect(plan->live, plan, native);
    hasher state = {0};
    for (uint32_t i = 0; i < plan->recorded->leaf_count; i++) {
        const evr_pair *pair = plan->of_recorded[i];
        if (!is_digested(pair->recorded))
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
