/* From a wire form to an indirect type's object.
 *
 * An object is created in two steps. Its constructor runs, and is given the values of its getters
 * if it has any; a C struct is set to zero instead. Then every other member is overwritten. A C++
 * container asks for its elements one by one, through an evr_maker_.
 *
 * Much can go wrong silently: a map drops a repeated key, a tag chooses another case, a constructor
 * takes its arguments in another order. So the result is encoded again, and must give the same. */
#include "base/escape.h"
#include "types/difference.h"
#include "types/layout_internal.h"

typedef struct rebuilding {
    const evr_layout *outermost;
    void *made;
    const char *problem;  /* the first; NULL for the program's own exception, or no memory */
    const evr_leaf *leaf; /* the last that was begun */
} rebuilding;

/* Some members of a payload or element, and their values. */
typedef struct part {
    const evr_layout *layout;
    evr_bytes wire;
    uint32_t first, end;
} part;

typedef struct maker {
    evr_maker_ calls;
    rebuilding *job;
    const evr_holder *holder; /* NULL when it gives getters, which each have their own */
    part inside;              /* for a passage or getters */
    evr_elements elements;    /* for a container */
    uint32_t next;
} maker;

static bool create(rebuilding *job, part values, size_t size, evr_lifetime_ lifetime, void *room);
static bool overwrite(rebuilding *job, part values, uint8_t *object);

static const evr_members *members_of(const evr_layout *layout)
{
    return &evr_layout_private_of(layout)->members;
}

static part whole(const evr_layout *layout, evr_bytes wire)
{
    return (part){layout, wire, 0, (uint32_t)members_of(layout)->list.count};
}

static bool refuse(rebuilding *job, const char *problem)
{
    job->problem = job->problem ? job->problem : problem;
    return false;
}

/* The getters of a base count as the object's own. */
static const evr_holder *take_getter(maker *self, part *values)
{
    const evr_members *members = members_of(self->inside.layout);
    for (;;) {
        EVR_ASSERT(self->inside.first < self->inside.end);
        const uint32_t index = self->inside.first;
        const evr_member *member = &members->list.items[index];
        const evr_holder *holder = evr_holder_of(members, member);
        const evr_shape_ shape = holder ? holder->access.shape : EVR_SHAPE_DIRECT_;
        self->inside.first = shape == EVR_SHAPE_BASE_ ? index + 1 : member->end;
        if (shape == EVR_SHAPE_GETTER_) {
            *values = (part){self->inside.layout, self->inside.wire, index + 1, member->end};
            return holder;
        }
    }
}

static part take_values(maker *self)
{
    if (!self->elements.layout)
        return self->inside;
    return whole(self->elements.layout, evr_element_at(&self->elements, self->next++));
}

static bool create_next(evr_maker_ *calls, void *room)
{
    maker *self = (maker *)calls;
    part values = take_values(self);
    const evr_holder *holder = self->holder ? self->holder : take_getter(self, &values);
    return create(self->job, values, holder->size, holder->lifetime, room);
}

static bool overwrite_next(evr_maker_ *calls, void *object)
{
    maker *self = (maker *)calls;
    return overwrite(self->job, take_values(self), object);
}

static maker maker_for(rebuilding *job, const evr_holder *holder, part inside)
{
    return (maker){
        .calls = {create_next, overwrite_next}, .job = job, .holder = holder, .inside = inside};
}

static void *allocate(rebuilding *job, size_t size, size_t alignment)
{
    return evr_members_allocate(job->outermost, job->made, size, alignment);
}

static bool set_direct(rebuilding *job, const part *values, const evr_leaf *leaf, uint8_t *member)
{
    if (!evr_leaf_is_variable(leaf)) {
        evr_native_set_fixed(leaf, values->wire, member);
        return true;
    }
    const evr_bytes bytes = evr_wire_text(values->layout, leaf, values->wire);
    uint8_t *room = allocate(job, bytes.size + 1, EVR_PLACE_SLACK);
    return room && evr_native_place(leaf->kind, member, bytes, room);
}

static bool set_text(rebuilding *job, const evr_holder *holder, evr_bytes text, void *object,
                     uint32_t offset)
{
    if (evr_holder_is_view(holder)) {
        uint8_t *room = allocate(job, text.size + 1, 1);
        if (!room)
            return false;
        room[text.size] = 0;
        text.data = memcpy(room, text.data, text.size);
    }
    return evr_holder_assign(holder, object, offset, text.data, text.size);
}

static bool set_elements(maker *source, uint8_t *object, uint32_t offset)
{
    const evr_holder *holder = source->holder;
    const size_t count = source->elements.count;
    if (holder->access.build)
        return holder->access.build(object + offset, count, &source->calls);
    if (holder->access.shape == EVR_SHAPE_CASE_)
        return !count || overwrite_next(&source->calls, object + offset);
    const bool is_view = evr_holder_is_view(holder);
    if (!is_view && count > holder->access.capacity)
        return refuse(source->job, "has more elements than its array has room for");
    uint8_t *first = object + offset;
    if (is_view)
        first = count ? allocate(source->job, count * holder->size, holder->alignment) : NULL;
    for (size_t i = 0; i < count; i++)
        if (!first ||
            !(is_view ? create_next : overwrite_next)(&source->calls, first + i * holder->size))
            return false;
    return evr_holder_assign(holder, object, offset, first, count);
}

static bool set_member(rebuilding *job, const part *values, uint32_t index, uint8_t *object)
{
    const evr_member *member = &members_of(values->layout)->list.items[index];
    const evr_holder *holder = evr_holder_of(members_of(values->layout), member);
    maker source =
        maker_for(job, holder, (part){values->layout, values->wire, index + 1, member->end});
    if (holder && evr_shape_is_passage(holder->access.shape))
        return !holder->access.build ||
               holder->access.build(object + member->offset, 1, &source.calls);
    const evr_leaf *leaf = job->leaf = &values->layout->leaves[member->leaf];
    EVR_ASSERT(leaf->wire_size);
    if (!holder)
        return set_direct(job, values, leaf, object + member->offset);
    if (holder->access.shape == EVR_SHAPE_BITS_) {
        evr_bit_field_store(holder->bits, evr_wire_bits(leaf, values->wire, 0), object);
        return true;
    }
    if (!leaf->element)
        return set_text(job, holder, evr_wire_text(values->layout, leaf, values->wire), object,
                        member->offset);
    source.elements = evr_wire_elements(values->layout, leaf, values->wire);
    return set_elements(&source, object, member->offset);
}

static bool overwrite(rebuilding *job, part values, uint8_t *object)
{
    for (uint32_t i = values.first; i < values.end;
         i = members_of(values.layout)->list.items[i].end)
        if (!set_member(job, &values, i, object))
            return false;
    return true;
}

static bool create(rebuilding *job, part values, size_t size, evr_lifetime_ lifetime, void *room)
{
    maker getters = maker_for(job, NULL, values);
    if (lifetime.cannot_construct)
        return refuse(job, "needs a constructor that evr can call: one with no arguments, or one "
                           "that takes the values of its getters in their order");
    if (!lifetime.construct)
        memset(room, 0, size);
    else if (!lifetime.construct(room, &getters.calls))
        return false;
    if (overwrite(job, values, room))
        return true;
    if (lifetime.destroy)
        lifetime.destroy(room);
    return false;
}

static bool describe_loss(void *context, const evr_difference *difference)
{
    evr_buffer *out = context;
    evr_buffer path = {0};
    evr_print_difference_path(&path, difference, true);
    evr_escape_text(out, evr_buffer_text(&path));
    evr_buffer_add_text(out, " should be ");
    evr_print_difference_value(out, difference, EVR_RECORDED, 100);
    evr_buffer_add_text(out, ", and comes out as ");
    evr_print_difference_value(out, difference, EVR_LIVE, 100);
    evr_buffer_free(&path);
    return false;
}

static bool refuse_loss(const evr_layout *layout, evr_bytes wanted, evr_bytes got, evr_error *error)
{
    evr_buffer words = {0};
    evr_plan *plan = got.data ? evr_plan_create(layout, layout) : NULL;
    if (!plan || evr_plan_compare(plan, wanted, got, describe_loss, &words))
        evr_buffer_add_text(&words, "it does not come out with the recorded values");
    evr_error_set(error, EVR_ERROR_DESCRIPTION, "%.200s cannot be rebuilt whole: %s", layout->name,
                  evr_buffer_text(&words));
    evr_plan_destroy(plan);
    evr_buffer_free(&words);
    return false;
}

static bool comes_out_as(const evr_layout *layout, const void *made, evr_bytes wire,
                         evr_error *error)
{
    evr_buffer again = {0};
    const bool encoded = evr_wire_encode_into(&again, layout, made);
    const bool is_same =
        (encoded && again.size == wire.size &&
         (!wire.size || !memcmp(again.data, wire.data, wire.size))) ||
        (again.failed ? EVR_FAIL_MEMORY(error)
                      : refuse_loss(layout, wire,
                                    encoded ? evr_buffer_bytes(&again) : (evr_bytes){0}, error));
    evr_buffer_free(&again);
    return is_same;
}

static bool report(const rebuilding *job, evr_error *error)
{
    const char *name = job->outermost->name;
    if (!job->problem)
        return EVR_FAIL(error, EVR_ERROR_MEMORY,
                        "%.200s cannot be rebuilt: memory ran out, or a constructor threw", name);
    if (!job->leaf)
        return EVR_FAIL(error, EVR_ERROR_DESCRIPTION, "%.200s cannot be rebuilt: it %s", name,
                        job->problem);
    return EVR_FAIL(error, EVR_ERROR_DESCRIPTION, "%.200s cannot be rebuilt: field \"%.200s\" %s",
                    name, job->leaf->path, job->problem);
}

bool evr_members_rebuild(const evr_layout *layout, evr_bytes wire, void *room, evr_error *error)
{
    EVR_KEEP_ERRNO;
    rebuilding job = {.outermost = layout, .made = room};
    evr_members_begin(layout, room);
    if (members_of(layout)->lacks_code)
        refuse(&job, "was described by a plug-in that has been unloaded");
    if (job.problem || !create(&job, whole(layout, wire), layout->native_size,
                               members_of(layout)->lifetime, room)) {
        evr_members_release(layout, room);
        return report(&job, error);
    }
    if (comes_out_as(layout, room, wire, error))
        return true;
    evr_members_destroy(layout, room);
    return false;
}
