/* In C, EVR_DESCRIBE accepts a description that lists only a small part of an anonymous union. The
 * rest shows as a gap that is too wide to be padding, or as bytes that the compiler says belong to
 * a member (evr/detail/members_c.h) and that no listed field covers. */
#include "types/gaps.h"

#include "platform/system.h"
#include "types/members.h"

#include <stdlib.h>
#include <string.h>

enum {
    LISTED_MAX = 64, /* the most members that EVR_DESCRIBE can list */
    STACK_BORROWED_MAX = 16 << 10,
    STACK_SPARE = 1 << 20
};

static bool is_in_a_field(const evr_type *type, size_t offset)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (offset - type->fields[i].offset < evr_field_extent(&type->fields[i]))
            return true;
    return false;
}

/* A class has more in it than members, and some fields do not say where they are. */
static bool shows_its_gaps(const evr_type *type)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (!evr_field_extent(&type->fields[i]))
            return false;
    return type->field_count <= LISTED_MAX && !type->lifetime_.destroy;
}

static bool has_any_gap(const evr_type *type)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const size_t end = type->fields[i].offset + evr_field_extent(&type->fields[i]);
        if (end < type->size && !is_in_a_field(type, end))
            return true;
    }
    return !is_in_a_field(type, 0);
}

static bool has_wide_gap(const evr_type *type)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const size_t end = type->fields[i].offset + evr_field_extent(&type->fields[i]);
        size_t next = type->size;
        for (size_t k = 0; k < type->field_count; k++) {
            if (type->fields[k].offset >= end && type->fields[k].offset < next)
                next = type->fields[k].offset;
        }
        if (next - end >= type->alignment && !is_in_a_field(type, end))
            return true;
    }
    return false;
}

typedef struct marking {
    const evr_type *type;
    uint8_t *marks;
} marking;

static void *mark(void *context)
{
    const marking *job = context;
    job->type->mark_members_(job->marks);
    return NULL;
}

/* Rough marking may put the struct on the stack, and the caller's may be too small for that. */
static bool mark_members(marking job)
{
    if (!job.type->marks_roughly_ || job.type->size <= STACK_BORROWED_MAX)
        return !mark(&job);
    return evr_run_with_stack(2 * job.type->size + STACK_SPARE, mark, &job);
}

/* Rough marks tell only of whole bytes. */
static bool unmark_bits(const evr_type *type, const evr_field *field, uint8_t *marks, bool exactly)
{
    evr_bit_place place;
    if (!evr_field_find_bits(type, field, &place))
        return false;
    if (exactly)
        evr_bit_field_store(place, 0, marks);
    else
        memset(marks + place.offset, 0, (place.shift + place.width + 7u) / 8);
    return true;
}

/* With `exactly`, a nested struct does not cover its padding, where a union may have a member. */
static bool unmark_listed(const evr_type *type, uint8_t *marks, bool exactly)
{
    bool unmarked = true;
    for (size_t i = 0; i < type->field_count; i++) {
        const evr_field *field = &type->fields[i];
        const evr_access_ *access = field->access_;
        const bool is_pointer = access && access->shape == EVR_SHAPE_LIST_ && !access->capacity;
        if (access && access->shape == EVR_SHAPE_BITS_) {
            unmarked &= unmark_bits(type, field, marks, exactly);
        } else if (exactly && field->kind == EVR_KIND_STRUCT && field->nested->mark_members_ &&
                   !is_pointer) {
            for (size_t at = 0; at < evr_field_extent(field); at += field->nested->size)
                unmarked &= unmark_listed(field->nested, marks + field->offset + at, exactly);
        } else {
            memset(marks + field->offset, 0, evr_field_extent(field));
        }
    }
    return unmarked;
}

static bool may_have_gaps(const evr_type *type)
{
    size_t listed = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        const evr_field *field = &type->fields[i];
        if (field->access_)
            return true;
        if (field->kind != EVR_KIND_STRUCT || type->marks_roughly_ || !may_have_gaps(field->nested))
            listed += field->size;
    }
    return listed < type->size;
}

bool evr_type_find_unlisted(const evr_type *type, bool *found)
{
    /* Nothing tells a partly described type's padding from its other members. */
    if (type->partial)
        *found |= type->field_count > LISTED_MAX || has_any_gap(type);
    else
        *found |= shows_its_gaps(type) && has_wide_gap(type);
    if (*found || !type->mark_members_ || !may_have_gaps(type))
        return true;
    void *block;
    uint8_t *marks = evr_type_allocate(type, &block);
    const bool marked = marks && mark_members((marking){type, marks}) &&
                        unmark_listed(type, marks, !type->marks_roughly_);
    for (size_t i = 0; marked && i < type->size; i++)
        *found |= marks[i] != 0;
    free(block);
    return marked;
}
