/* In C, EVR_DESCRIBE accepts a description that lists only a small part of an anonymous union. The
 * rest shows as a gap that is too wide to be padding, or as bytes that the compiler says belong to
 * a member (evr/detail/members_c.h) and that no listed field covers. */
#include "types/gaps.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    LISTED_MAX = 64, /* the most members that EVR_DESCRIBE can list */
    STACK_BORROWED_MAX = 16 << 10,
    STACK_SPARE = 1 << 20
};

static bool has_wide_gap(const evr_type *type)
{
    for (size_t i = 0; i < type->field_count && type->field_count <= LISTED_MAX; i++) {
        const size_t end = type->fields[i].offset + type->fields[i].size;
        size_t next = type->size;
        for (size_t k = 0; k < type->field_count; k++) {
            if (type->fields[k].offset >= end && type->fields[k].offset < next)
                next = type->fields[k].offset;
        }
        if (next - end >= type->alignment)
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
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes))
        return false;
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started =
        !pthread_attr_setstacksize(&attributes, 2 * job.type->size + STACK_SPARE) &&
        !pthread_create(&thread, &attributes, mark, &job);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started && !pthread_join(thread, NULL);
}

/* With `exactly`, a nested struct does not cover its padding, where a union may have a member. */
static void unmark_listed(const evr_type *type, uint8_t *marks, bool exactly)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const evr_field *field = &type->fields[i];
        if (exactly && field->kind == EVR_KIND_STRUCT && field->nested->mark_members_) {
            for (size_t at = 0; at < field->size; at += field->nested->size)
                unmark_listed(field->nested, marks + field->offset + at, exactly);
        } else {
            memset(marks + field->offset, 0, field->size);
        }
    }
}

static bool may_have_gaps(const evr_type *type)
{
    size_t listed = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        const evr_field *field = &type->fields[i];
        if (field->kind != EVR_KIND_STRUCT || type->marks_roughly_ || !may_have_gaps(field->nested))
            listed += field->size;
    }
    return listed < type->size;
}

bool evr_type_find_unlisted(const evr_type *type, bool *found)
{
    *found |= has_wide_gap(type);
    if (*found || !type->mark_members_ || !may_have_gaps(type))
        return true;
    uint8_t *marks = aligned_alloc(type->alignment, type->size);
    const bool marked = marks && mark_members((marking){type, marks});
    if (marked) {
        unmark_listed(type, marks, !type->marks_roughly_);
        for (size_t i = 0; i < type->size; i++)
            *found |= marks[i] != 0;
    }
    free(marks);
    return marked;
}
