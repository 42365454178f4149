#include "stream/compare.h"

#include "base/assertion.h"

_Static_assert(EVR_RECORD_KINDS <= 32, "each kind has a bit in a comparator");

evr_comparator evr_comparator_for(evr_strictness strictness, uint32_t format, bool lean)
{
    evr_comparator comparator = {.loose = strictness != EVR_COMPARE_STRICT,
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

bool evr_next_difference(const evr_comparator *comparator, const evr_record *expected,
                         const evr_plan *plan, evr_bytes actual, evr_difference *difference)
{
    if (evr_compares_only_prefix(comparator, plan) && prefix_matches(plan, expected->data, actual))
        return false;
    while (evr_plan_next_difference(plan, expected->data, actual, difference))
        if (evr_compares_field(comparator, expected, plan, difference->pair))
            return true;
    return false;
}

size_t evr_list_differences(const evr_comparator *comparator, const evr_record *expected,
                            const evr_plan *plan, evr_bytes actual, evr_difference *differences,
                            size_t capacity)
{
    size_t count = 0;
    for (evr_difference next = {0}; evr_next_difference(comparator, expected, plan, actual, &next);
         count++)
        if (count < capacity)
            differences[count] = next;
    return count;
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
    const bool differs =
        !evr_plan_matches(*plan, expected->data, actual->data) &&
        evr_next_difference(comparator, expected, *plan, actual->data, &(evr_difference){0});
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
