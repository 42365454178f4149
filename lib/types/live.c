/* Making a live layout. It is made from the flattened description as any other is from its leaves.
 * It then gets what only a live type has: where the leaves are in the struct, and the groups of
 * leaves that encoding and digests loop over, or for an indirect type its table of members. */
#include "types/flatten.h"
#include "types/layout_internal.h"
#include "types/wire.h"

#include <stdlib.h>

enum {
    STEPPED_SIZE_MAX = 256
};

evr_field evr_field_of_leaf(const evr_leaf *leaf)
{
    return (evr_field){.name = leaf->name,
                       .kind = leaf->kind,
                       .offset = leaf->native_offset,
                       .size = evr_native_size_of(leaf->kind, leaf->count),
                       .count = leaf->kind == EVR_KIND_CHARS ? 0 : leaf->count,
                       .flags = leaf->flags,
                       .tolerance = leaf->tolerance,
                       .names = leaf->names,
                       .former_names = leaf->former_names};
}

/* The bytes of one member. */
typedef struct span {
    size_t start, end;
    const evr_leaf *leaf;
    const evr_access_ *choice; /* for a case */
} span;

static int by_start(const void *a, const void *b)
{
    const size_t first = ((const span *)a)->start, second = ((const span *)b)->start;
    return (first > second) - (first < second);
}

static bool exclude_each_other(const evr_access_ *a, const evr_access_ *b)
{
    for (size_t i = 0; i < a->value_count; i++)
        for (size_t k = 0; k < b->value_count; k++)
            if (a->values[i] == b->values[k])
                return false;
    return a->selector_offset == b->selector_offset;
}

/* Cases of one tag may overlap each other, and may begin with that tag, as in SDL_Event. */
static bool may_overlap(const span *a, const span *b)
{
    if (a->choice && b->choice)
        return exclude_each_other(a->choice, b->choice);
    const span *chosen = a->choice ? a : b, *other = a->choice ? b : a;
    return chosen->choice && chosen->choice->selector_offset == other->start &&
           evr_leaf_is_stored(other->leaf);
}

static size_t list_spans(const evr_layout *layout, const evr_members *members, span *spans)
{
    size_t count = 0;
    for (uint32_t i = 0; i < members->list.count; i = members->list.items[i].end) {
        const evr_member *member = &members->list.items[i];
        const evr_holder *holder = evr_holder_of(members, member);
        const evr_leaf *leaf = &layout->leaves[member->leaf];
        const size_t size =
            holder
                ? evr_field_extent(&(evr_field){.size = holder->size, .access_ = &holder->access})
                : evr_native_size_of(leaf->kind, leaf->count);
        if (size)
            spans[count++] = (span){member->offset, member->offset + size, leaf,
                                    leaf->kind == EVR_KIND_CASE ? &holder->access : NULL};
    }
    return count;
}

/* An overlap could store a secret or an address under another field's name. */
static bool check_overlap(const evr_layout *layout, const evr_members *members, evr_error *error)
{
    span *spans = malloc((members->list.count + 1) * sizeof *spans);
    if (!spans)
        return EVR_FAIL_MEMORY(error);
    const span *const end = spans + list_spans(layout, members, spans);
    qsort(spans, (size_t)(end - spans), sizeof *spans, by_start);
    bool is_apart = true;
    for (const span *a = spans; a < end && is_apart; a++)
        for (const span *b = a + 1; b < end && b->start < a->end && is_apart; b++)
            is_apart =
                may_overlap(a, b) ||
                EVR_FAIL(error, EVR_ERROR_DESCRIPTION,
                         "%.200s: fields \"%.200s\" and \"%.200s\" overlap; list only one of "
                         "them, or say with EVR_WHEN when each is there",
                         layout->name, a->leaf->path, b->leaf->path);
    free(spans);
    return is_apart;
}

/* Extends the last group if the leaf is a number of its kind that follows it directly. */
static bool add_to_groups(evr_leaf_groups *groups, evr_kind kind, const evr_leaf *leaf)
{
    evr_leaf_group *last = groups->count ? &groups->items[groups->count - 1] : NULL;
    if (last && last->kind == kind && evr_kind_is_number(kind) &&
        last->native_offset + last->size == leaf->native_offset) {
        last->size += leaf->wire_size;
        return true;
    }
    evr_leaf_group *group = EVR_ARRAY_PUSH(groups);
    if (group)
        *group = (evr_leaf_group){kind, leaf->native_offset, leaf->wire_size};
    return group != NULL;
}

static bool group_leaf(evr_layout_private *self, const evr_leaf *leaf)
{
    const evr_kind kind = leaf->kind;
    if (evr_leaf_is_stored(leaf) &&
        !add_to_groups(&self->encoding, evr_kind_is_number(kind) ? EVR_KIND_U8 : kind, leaf))
        return false;
    return !evr_leaf_is_compared(leaf) || leaf->tolerance > 0 ||
           add_to_groups(&self->digesting, evr_kind_is_integer(kind) ? EVR_KIND_U8 : kind, leaf);
}

/* For a float that ends `end` bytes into a word: 4 or 8. */
static uint64_t exponent_before(uint32_t end)
{
    return (uint64_t)(uint32_t)EVR_EXPONENT_TOPS << (end - 4) * 8;
}

/* Where to load a word that holds the byte at `offset`, without passing the struct's end. */
static uint32_t load_offset(const evr_layout *layout, uint32_t offset)
{
    return offset + 8 <= layout->native_size ? offset : layout->native_size - 8;
}

/* No word of so small a packed struct would have the float in one of its halves. */
static bool is_stranded(const evr_layout *layout, evr_leaf_group group)
{
    return group.kind == EVR_KIND_F32 && group.native_offset < 4 &&
           group.native_offset + 8 > layout->native_size;
}

static bool can_pack(const evr_layout *layout, const evr_leaf_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        if (!evr_kind_is_number(groups->items[i].kind) || is_stranded(layout, groups->items[i]))
            return false;
    return groups->count && layout->native_size >= 8 && layout->native_size <= STEPPED_SIZE_MAX;
}

/* This and the next three return false when memory runs out. */
static bool plan_steps(const evr_layout *layout, const evr_leaf_groups *groups,
                       evr_packing_steps *steps)
{
    uint32_t place = 0, next = 0;
    for (size_t i = 0; i < groups->count; i++) {
        const evr_leaf_group group = groups->items[i];
        for (uint32_t at = group.native_offset, end = at + group.size; at < end; at = next) {
            const uint32_t size = end - at < 8 - place ? end - at : 8 - place;
            if (!place || at != next) {
                evr_packing_step *fresh = EVR_ARRAY_PUSH(steps);
                if (!fresh)
                    return false;
                const uint32_t loaded = load_offset(layout, at);
                *fresh = (evr_packing_step){.offset = loaded,
                                            .rotation = (uint8_t)((place - (at - loaded)) % 8 * 8)};
            }
            evr_packing_step *step = &steps->items[steps->count - 1];
            step->kept |= UINT64_MAX >> (8 - size) * 8 << place * 8;
            place = (place + size) % 8;
            next = at + size;
            step->ends_word = !place || (next == end && i + 1 == groups->count);
        }
    }
    return true;
}

static bool add_digest_guard(evr_layout_private *self, evr_digest_guard added)
{
    const size_t count = self->digest_guards.count;
    evr_digest_guard *guard = count ? &self->digest_guards.items[count - 1] : NULL;
    if (guard && guard->offset == added.offset) {
        guard->exponents |= added.exponents;
        guard->zeros |= added.zeros;
        return true;
    }
    guard = EVR_ARRAY_PUSH(&self->digest_guards);
    if (guard)
        *guard = added;
    return guard != NULL;
}

static bool guard_number(evr_layout_private *self, evr_kind kind, uint32_t offset)
{
    const uint32_t word = load_offset(&self->layout, offset - offset % 8);
    if (kind == EVR_KIND_BOOL)
        return add_digest_guard(
            self,
            (evr_digest_guard){.zeros = UINT64_C(0xfe) << (offset - word) * 8, .offset = word});
    const uint32_t end = offset + evr_kind_size(kind);
    const uint32_t loaded = end - word == 4 || end < 8 ? end - 4 : end - 8;
    return add_digest_guard(
        self, (evr_digest_guard){.exponents = exponent_before(end - loaded), .offset = loaded});
}

static bool plan_digest_steps(evr_layout_private *self)
{
    for (size_t i = 0; i < self->digesting.count; i++) {
        const evr_leaf_group group = self->digesting.items[i];
        for (uint32_t at = 0; group.kind != EVR_KIND_U8 && at < group.size;
             at += evr_kind_size(group.kind))
            if (!guard_number(self, group.kind, group.native_offset + at))
                return false;
        self->digested_size += group.size;
    }
    return plan_steps(&self->layout, &self->digesting, &self->digest_steps);
}

/* Turns on evr_wire_digest's fast path, if the type allows it. */
static void enable_fast_digest(evr_layout_private *self)
{
    evr_layout *layout = &self->layout;
    uint32_t end = 0;
    for (size_t i = 0; i < self->digesting.count; i++) {
        const evr_leaf_group group = self->digesting.items[i];
        const bool is_float = group.kind == EVR_KIND_F32 || group.kind == EVR_KIND_F64;
        const uint32_t width = evr_kind_size(group.kind);
        if ((!is_float && group.kind != EVR_KIND_U8) || group.native_offset != end || end % width ||
            group.size > sizeof layout->exponent_bits - end)
            return;
        for (uint32_t at = end; is_float && at < end + group.size; at += width)
            layout->exponent_bits[at / 8] |= exponent_before(at % 8 + width);
        end += group.size;
    }
    layout->digest_words = end % 8 ? 0 : end / 8;
}

static bool group_leaves(evr_layout_private *self)
{
    for (size_t i = 0; i < self->leaves.count; i++)
        if (!group_leaf(self, &self->leaves.items[i]))
            return false;
    enable_fast_digest(self);
    const evr_leaf_group *groups = self->encoding.items;
    self->layout.is_plain = self->encoding.count == 1 && groups->kind == EVR_KIND_U8 &&
                            groups->size == self->layout.native_size;
    evr_layout *layout = &self->layout;
    const bool is_in_words = layout->is_plain && layout->native_size % 8 == 0;
    if (!is_in_words && can_pack(layout, &self->encoding) &&
        !plan_steps(layout, &self->encoding, &self->wire_steps))
        return false;
    layout->wire_steps = self->wire_steps.items;
    return layout->digest_words || !can_pack(layout, &self->digesting) || plan_digest_steps(self);
}

static evr_flattened *element_of(const evr_flattened *flat, size_t leaf)
{
    return (evr_flattened *)(uintptr_t)flat->leaves.items[leaf].element;
}

static evr_layout_private *own_element(const evr_layout_private *self, size_t leaf)
{
    return (evr_layout_private *)(uintptr_t)self->leaves.items[leaf].element;
}

static bool bind_to_native(evr_layout_private *self, evr_flattened *flat, bool is_element,
                           evr_error *error)
{
    EVR_ASSERT(self->leaves.count == flat->leaves.count);
    evr_layout *layout = &self->layout;
    layout->native_size = flat->described.native_size;
    layout->native_alignment = flat->described.native_alignment;
    layout->has_code = flat->described.has_code;
    layout->loses_members = flat->described.loses_members;
    layout->is_indirect = layout->has_code || flat->members.holders.count;
    for (size_t i = 0; i < flat->leaves.count; i++) {
        self->leaves.items[i].native_offset = flat->leaves.items[i].native_offset;
        if (element_of(flat, i) &&
            !bind_to_native(own_element(self, i), element_of(flat, i), true, error))
            return false;
    }
    if (!check_overlap(layout, &flat->members, error))
        return false;
    if (layout->is_indirect || is_element) {
        self->members = flat->members;
        flat->members = (evr_members){0};
    }
    return layout->is_indirect || group_leaves(self) || EVR_FAIL_MEMORY(error);
}

evr_layout *evr_layout_create(const evr_type *type, evr_error *error)
{
    if (!type || !type->name) {
        evr_error_set(error, EVR_ERROR_DESCRIPTION, "a type needs a description with a name");
        return NULL;
    }
    evr_flattened flat = {0};
    evr_layout *layout =
        evr_flatten(type, &flat, error) ? evr_layout_complete(&flat.described, error) : NULL;
    if (layout && !bind_to_native((evr_layout_private *)layout, &flat, false, error)) {
        evr_layout_destroy(layout);
        layout = NULL;
    }
    evr_flattened_free(&flat);
    return layout;
}

/* The tables are alike, so they stay where they are. */
static void take_code(evr_layout_private *self, const evr_flattened *flat)
{
    EVR_ASSERT(evr_members_equal(&self->members, &flat->members));
    for (size_t i = 0; i < self->members.holders.count; i++)
        self->members.holders.items[i] = flat->members.holders.items[i];
    self->members.lifetime = flat->members.lifetime;
    for (size_t i = 0; i < flat->leaves.count; i++)
        if (element_of(flat, i))
            take_code(own_element(self, i), element_of(flat, i));
}

bool evr_layout_rebind(evr_layout *layout, const evr_type *type, evr_error *error)
{
    evr_layout_private *self = (evr_layout_private *)layout;
    evr_flattened flat = {0};
    const bool has_code = type && evr_flatten(type, &flat, error);
    if (has_code)
        take_code(self, &flat);
    self->members.lacks_code = !has_code;
    evr_flattened_free(&flat);
    return has_code || !type;
}
