#include "stream/compare.h"

#include "base/assertion.h"

_Static_assert(EVR_RECORD_KINDS <= 32, "each kind has a bit in a comparator");

evr_comparator evr_comparator_for(evr_strictness strictness, uint32_t format, bool lean)
{
    evr_comparator comparator = {.loose = strictness != EVR_COMPARE_STRICT,
                                 .compares_posts = strictness >= EVR_COMPARE_LOOSE,
                                 .is_of_format_1 = format < 2};
    for (uint32_t kind = 0; kind < EVR_RECORD_KINDS; kind++) {
        const evr_record_traits *traits = &evr_traits[kind];
        if (traits->compared && traits->compared <= strictness && traits->since_format <= format &&
            (traits->in_lean || !lean))
            comparator.kinds |= 1u << kind;
    }
    return comparator;
}

bool evr_plan_update(evr_plan **plan, const evr_type_info *expected, const evr_type_info *actual)
{
    if (*plan && (*plan)->recorded == expected->layout && (*plan)->live == actual->layout)
        return true;
    evr_plan_destroy(*plan);
    *plan = evr_plan_create(expected->layout, actual->layout);
    return *plan != NULL;
}

bool evr_compares_only_prefix(const evr_comparator *comparator, const evr_plan *plan)
{
    return comparator->is_of_format_1 && evr_layout_is_checked_text(plan->recorded) &&
           evr_layout_is_checked_text(plan->live) &&
           plan->recorded->leaves->kind == EVR_KIND_STRING &&
           plan->live->leaves->kind == EVR_KIND_BLOB;
}

static bool prefix_matches(const evr_plan *plan, evr_bytes expected, evr_bytes actual)
{
    const evr_bytes was = evr_wire_text(plan->recorded, plan->recorded->leaves, expected);
    const evr_bytes is = evr_wire_text(plan->live, plan->live->leaves, actual);
    return was.data && is.size > was.size && !is.data[was.size] &&
           memcmp(was.data, is.data, was.size) == 0;
}

/* An input is stored whole, since the program is given all of it. */
static bool was_left_out(const evr_comparator *comparator, const evr_record *expected,
                         const evr_pair *pair)
{
    return comparator->expected_lacks_ignored && evr_pair_is_unignored(pair) &&
           !evr_record_is_input(expected);
}

bool evr_field_is_new(const evr_comparator *comparator, const evr_record *expected,
                      const evr_pair *pair)
{
    return evr_pair_is_new(pair) || was_left_out(comparator, expected, pair);
}

bool evr_compares_field(const evr_comparator *comparator, const evr_record *expected,
                        const evr_plan *plan, const evr_pair *pair)
{
    const evr_ignore *ignore = &comparator->selection->ignore;
    /* A checked number or string is stored in a field, but the user knows of none to ignore. */
    const bool is_scalar = expected->type->use == EVR_TYPE_OF_SCALAR;
    return !was_left_out(comparator, expected, pair) &&
           !evr_ignores(ignore, evr_subject_of(expected, plan->live),
                        is_scalar ? NULL : pair->name);
}

typedef struct sieve {
    const evr_comparator *comparator;
    const evr_record *expected;
    const evr_plan *plan;
    evr_difference_visitor visit;
    void *context;
} sieve;

/* A term may also name one element, as a report does: monsters[id=17].hp. */
static bool is_ignored_by_path(const sieve *self, const evr_difference *difference)
{
    const evr_ignore *ignore = &self->comparator->selection->ignore;
    if (!ignore->count || !difference->trail.depth)
        return false;
    evr_buffer path = {0};
    evr_print_difference_path(&path, difference, false);
    const bool is_ignored =
        !path.failed && (difference->how == EVR_MISMATCH_VALUE || difference->element_count == 1) &&
        evr_ignores_element(ignore, evr_subject_of(self->expected, self->plan->live),
                            evr_buffer_text(&path));
    evr_buffer_free(&path);
    return is_ignored;
}

static bool sift(void *context, const evr_difference *difference)
{
    const sieve *self = context;
    const evr_comparator *comparator = self->comparator;
    if (was_left_out(comparator, self->expected, difference->pair))
        return true;
    if (evr_compares_field(comparator, self->expected, self->plan, difference->pair) &&
        !is_ignored_by_path(self, difference))
        return self->visit && self->visit(self->context, difference);
    if (comparator->on_ignored)
        comparator->on_ignored(comparator->context,
                               evr_subject_of(self->expected, self->plan->live),
                               difference->pair->name);
    return true;
}

bool evr_each_difference(const evr_comparator *comparator, const evr_record *expected,
                         const evr_plan *plan, evr_bytes actual, evr_difference_visitor visit,
                         void *context)
{
    if (evr_compares_only_prefix(comparator, plan) && prefix_matches(plan, expected->data, actual))
        return true;
    return evr_plan_compare(plan, expected->data, actual, sift,
                            &(sieve){comparator, expected, plan, visit, context});
}

bool evr_payloads_differ(const evr_comparator *comparator, const evr_record *expected,
                         const evr_plan *plan, evr_bytes actual)
{
    return !evr_each_difference(comparator, expected, plan, actual, NULL, NULL);
}

typedef struct difference_list {
    evr_difference *items;
    size_t count, capacity;
} difference_list;

static bool list_difference(void *context, const evr_difference *difference)
{
    difference_list *list = context;
    if (list->count < list->capacity)
        list->items[list->count] = *difference;
    list->count++;
    return true;
}

size_t evr_list_differences(const evr_comparator *comparator, const evr_record *expected,
                            const evr_plan *plan, evr_bytes actual, evr_difference *differences,
                            size_t capacity)
{
    difference_list list = {differences, 0, capacity};
    evr_each_difference(comparator, expected, plan, actual, list_difference, &list);
    return list.count;
}

static evr_agreement compare_payloads(const evr_comparator *comparator, const evr_record *expected,
                                      const evr_record *actual, evr_plan **plan)
{
    EVR_ASSERT(actual->type && plan);
    /* A live payload past the limit has no wire form, and no file holds one like it. */
    if (actual->data.size > EVR_PAYLOAD_MAX)
        return EVR_DIFFER;
    if (!evr_plan_update(plan, expected->type, actual->type))
        return EVR_NO_MEMORY_TO_COMPARE;
    const bool differs = !evr_plan_matches(*plan, expected->data, actual->data) &&
                         evr_payloads_differ(comparator, expected, *plan, actual->data);
    return differs ? EVR_DIFFER_IN_FIELDS : EVR_AGREE;
}

static evr_agreement compare_digests(const evr_comparator *comparator,
                                     const evr_frame_totals *expected,
                                     const evr_frame_totals *actual)
{
    if (!expected->has_digests || !actual->has_digests ||
        evr_digests_agree(comparator, expected->digests, actual->digests))
        return EVR_AGREE;
    return EVR_DIFFER_IN_DIGESTS;
}

evr_agreement evr_compare_values(const evr_comparator *comparator, const evr_record *expected,
                                 const evr_record *actual, evr_plan **plan)
{
    if (expected->kind == EVR_RECORD_FRAME || expected->kind == EVR_RECORD_LAST)
        return compare_digests(comparator, &expected->totals, &actual->totals);
    if (evr_record_has_payload(expected))
        return compare_payloads(comparator, expected, actual, plan);
    return EVR_AGREE;
}
