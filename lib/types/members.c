#include "types/members.h"

#include "types/layout_internal.h"
#include "types/wire.h"

#include <stdlib.h>

void evr_members_free(evr_members *members)
{
    free(members->list.items);
    free(members->holders.items);
    *members = (evr_members){0};
}

static bool holders_equal(const evr_holder *first, const evr_holder *second)
{
    const evr_access_ *a = &first->access, *b = &second->access;
    return a->shape == b->shape && a->traits == b->traits && !a->each == !b->each &&
           a->selector_offset == b->selector_offset && a->selector_kind == b->selector_kind &&
           a->capacity == b->capacity && a->value_count == b->value_count &&
           memcmp(a->values, b->values, sizeof a->values) == 0 && first->size == second->size &&
           first->bits.offset == second->bits.offset && first->bits.shift == second->bits.shift &&
           first->bits.width == second->bits.width;
}

bool evr_members_equal(const evr_members *a, const evr_members *b)
{
    if (a->list.count != b->list.count || a->holders.count != b->holders.count ||
        !a->lifetime.destroy != !b->lifetime.destroy)
        return false;
    for (size_t i = 0; i < a->holders.count; i++)
        if (!holders_equal(&a->holders.items[i], &b->holders.items[i]))
            return false;
    return !a->list.count ||
           memcmp(a->list.items, b->list.items, a->list.count * sizeof *a->list.items) == 0;
}

static uint64_t selector_in(const evr_access_ *access, const uint8_t *object)
{
    return evr_bits_load(access->selector_kind, object + access->selector_offset);
}

static bool is_chosen(const evr_access_ *access, const uint8_t *object)
{
    for (size_t i = 0; i < access->value_count; i++)
        if (evr_bits_load(access->selector_kind, &access->values[i]) == selector_in(access, object))
            return true;
    return false;
}

bool evr_holder_each(const evr_holder *holder, const void *object, uint32_t offset,
                     evr_visitor_ visit, void *context)
{
    const evr_access_ *access = &holder->access;
    const void *first = (const uint8_t *)object + offset;
    if (access->each)
        return access->each(first, visit, context);
    if (access->shape == EVR_SHAPE_CASE_)
        return !is_chosen(access, object) || visit(context, first, 1);
    const uint64_t count = access->selector_kind ? selector_in(access, object) : access->capacity;
    if (!access->capacity)
        memcpy(&first, first, sizeof first);
    if (count > (access->capacity ? access->capacity : INT32_MAX) || (count && !first))
        return false;
    return visit(context, first, count);
}

bool evr_holder_assign(const evr_holder *holder, void *object, uint32_t offset, const void *first,
                       size_t count)
{
    const evr_access_ *access = &holder->access;
    uint8_t *const start = object;
    if (access->assign)
        return access->assign(start + offset, first, count);
    if (!access->capacity)
        memcpy(start + offset, &first, sizeof first);
    if (access->selector_kind)
        evr_bits_store(access->selector_kind, count, start + access->selector_offset);
    return true;
}

size_t evr_field_extent(const evr_field *field)
{
    const evr_access_ *access = field->access_;
    if (access && (access->each || access->shape == EVR_SHAPE_BITS_))
        return 0;
    if (!access || access->shape != EVR_SHAPE_LIST_)
        return field->size;
    return access->capacity ? access->capacity * field->size : sizeof(void *);
}

static uint8_t *align_up(uint8_t *at, size_t alignment)
{
    return at + ((0 - (uintptr_t)at) & (alignment - 1));
}

uint8_t *evr_type_allocate(const evr_type *type, void **block)
{
    *block = malloc(type->alignment + type->size);
    return *block ? align_up(*block, type->alignment) : NULL;
}

bool evr_field_find_bits(const evr_type *type, const evr_field *field, evr_bit_place *place)
{
    void *block;
    uint8_t *probe = evr_type_allocate(type, &block);
    if (!probe)
        return false;
    memset(probe, 0xff, type->size);
    *place = (evr_bit_place){.is_signed = field->access_->clear_bits(probe)};
    for (size_t at = type->size; at-- > 0;) {
        const uint8_t cleared = (uint8_t)~probe[at];
        if (!cleared)
            continue;
        place->offset = (uint32_t)at;
        place->shift = (uint8_t)__builtin_ctz(cleared);
        place->width += (uint8_t)__builtin_popcount(cleared);
    }
    free(block);
    return true;
}

/* In a packed struct a bit-field can reach into a ninth byte, which these leave out. */
static size_t bytes_of(evr_bit_place place)
{
    const size_t bytes = (place.shift + place.width + 7u) / 8;
    return bytes < 8 ? bytes : 8;
}

uint64_t evr_bit_field_load(evr_bit_place place, const void *object)
{
    const uint8_t *const first = (const uint8_t *)object + place.offset;
    uint64_t bits = 0;
    memcpy(&bits, first, bytes_of(place));
    bits >>= place.shift;
    if (place.shift + place.width > 64)
        bits |= (uint64_t)first[8] << (64 - place.shift);
    bits &= UINT64_MAX >> (64 - place.width);
    const uint64_t sign = place.is_signed ? (uint64_t)1 << (place.width - 1) : 0;
    return (bits ^ sign) - sign;
}

void evr_bit_field_store(evr_bit_place place, uint64_t bits, void *object)
{
    uint8_t *const first = (uint8_t *)object + place.offset;
    const uint64_t mask = UINT64_MAX >> (64 - place.width);
    uint64_t around = 0;
    memcpy(&around, first, bytes_of(place));
    around = (around & ~(mask << place.shift)) | (bits & mask) << place.shift;
    memcpy(first, &around, bytes_of(place));
    if (place.shift + place.width > 64) {
        const int stored = 64 - place.shift;
        first[8] = (uint8_t)((first[8] & ~(mask >> stored)) | (bits & mask) >> stored);
    }
}

bool evr_native_has_views(const evr_layout *layout)
{
    return layout->is_indirect ? evr_layout_private_of(layout)->members.has_views
                               : layout->has_variable;
}

void evr_members_begin(const evr_layout *layout, void *room)
{
    if (evr_native_has_views(layout))
        memset((uint8_t *)room + layout->native_size, 0, EVR_MEMBERS_TRAILER);
}

/* Each allocation starts with a pointer to the one before it. */
void *evr_members_allocate(const evr_layout *layout, void *made, size_t size, size_t alignment)
{
    uint8_t *const trailer = (uint8_t *)made + layout->native_size;
    EVR_ASSERT(evr_native_has_views(layout));
    uint8_t *block = malloc(EVR_MEMBERS_TRAILER + alignment + size);
    if (!block)
        return NULL;
    memcpy(block, trailer, EVR_MEMBERS_TRAILER);
    memcpy(trailer, &block, EVR_MEMBERS_TRAILER);
    return align_up(block + EVR_MEMBERS_TRAILER, alignment);
}

void evr_members_release(const evr_layout *layout, void *made)
{
    uint8_t *const trailer = (uint8_t *)made + layout->native_size;
    if (!evr_native_has_views(layout))
        return;
    for (void *block; memcpy(&block, trailer, EVR_MEMBERS_TRAILER), block; free(block))
        memcpy(trailer, block, EVR_MEMBERS_TRAILER);
}

void evr_members_destroy(const evr_layout *layout, void *made)
{
    EVR_KEEP_ERRNO;
    const evr_members *members = &evr_layout_private_of(layout)->members;
    if (members->lifetime.destroy && !members->lacks_code)
        members->lifetime.destroy(made);
    evr_members_release(layout, made);
}
