#include "types/compare.h"

#include "base/escape.h"
#include "types/layout_internal.h"
#include "types/print.h"

#include <stdlib.h>

static bool same_type(const evr_leaf *a, const evr_leaf *b)
{
    return a->kind == b->kind && a->count == b->count;
}

static bool kind_holds(evr_kind live, evr_kind recorded)
{
    if (evr_kind_is_integer(live) && evr_kind_is_integer(recorded))
        return live == recorded || evr_kind_size(live) > evr_kind_size(recorded);
    return live == recorded || (live == EVR_KIND_F64 && recorded == EVR_KIND_F32);
}

/* Its sign may change too: values are compared exactly, so any that this alters will differ. */
static bool is_widened(const evr_leaf *recorded, const evr_leaf *live)
{
    return recorded && live && !same_type(recorded, live) &&
           kind_holds(live->kind, recorded->kind) && live->count >= recorded->count &&
           !live->count == !recorded->count;
}

static evr_pairing pairing_of(const evr_leaf *recorded, const evr_leaf *live)
{
    if (!(recorded && evr_leaf_is_compared(recorded)) && !(live && evr_leaf_is_compared(live)))
        return EVR_PAIR_SKIPPED;
    if (!recorded || !live)
        return live ? EVR_PAIR_NEW : EVR_PAIR_GONE;
    if (!same_type(recorded, live) && !is_widened(recorded, live))
        return EVR_PAIR_RETYPED;
    return evr_leaf_is_compared(live) && evr_leaf_is_stored(recorded) ? EVR_PAIR_COMPARED
                                                                      : EVR_PAIR_UNVERIFIED;
}

static bool is_change(const evr_pair *pair)
{
    return pair->pairing == EVR_PAIR_GONE || pair->pairing == EVR_PAIR_RETYPED;
}

static bool prevents_decoding(const evr_pair *pair)
{
    return pair->live && !(pair->recorded && same_type(pair->recorded, pair->live) &&
                           evr_leaf_is_stored(pair->recorded));
}

static bool same_on_wire(const evr_leaf *recorded, const evr_leaf *live)
{
    return recorded && live && same_type(recorded, live) &&
           recorded->wire_size == live->wire_size && recorded->wire_offset == live->wire_offset;
}

static const evr_enum_value *find_enumerator(const evr_enum *names, const char *name)
{
    for (size_t i = 0; i < names->value_count; i++)
        if (strcmp(names->values[i].name, name) == 0)
            return &names->values[i];
    return NULL;
}

static bool is_renumbered(const evr_leaf *recorded, const evr_leaf *live)
{
    if (!recorded || !live || !recorded->names || !live->names)
        return false;
    for (size_t i = 0; i < live->names->value_count; i++) {
        const evr_enum_value *is = &live->names->values[i];
        const evr_enum_value *was = find_enumerator(recorded->names, is->name);
        if (was && was->value != is->value)
            return true;
    }
    return false;
}

bool evr_pair_renumber(const evr_pair *pair, uint64_t *bits)
{
    if (!pair->renumbered || !evr_enum_name(pair->recorded, *bits))
        return true;
    const evr_enum *recorded = pair->recorded->names;
    for (size_t i = 0; i < recorded->value_count; i++) {
        const evr_enum_value *was = &recorded->values[i];
        const evr_enum_value *is =
            (uint64_t)was->value == *bits ? find_enumerator(pair->live->names, was->name) : NULL;
        if (is) {
            *bits = (uint64_t)is->value;
            return true;
        }
    }
    const char *new_name = evr_enum_name(pair->live, *bits);
    return !new_name || !find_enumerator(recorded, new_name);
}

static bool prevents_digesting(const evr_pair *pair)
{
    const evr_leaf *recorded = pair->recorded;
    if (!recorded || !evr_leaf_is_compared(recorded) || recorded->tolerance > 0)
        return is_change(pair);
    return pair->pairing != EVR_PAIR_COMPARED || pair->renumbered || pair->live->tolerance > 0;
}

/* Every checked integer is stored in 64 bits, so a wider one shows at most as another sign. */
static bool is_checked_integer(const evr_layout *layout)
{
    return layout->leaf_count == 1 && evr_kind_is_integer(layout->leaves->kind) &&
           !layout->leaves->count &&
           (strcmp(layout->name, "int") == 0 || strcmp(layout->name, "uint") == 0);
}

static void add_pair(evr_plan *plan, const char *name, const evr_leaf *recorded,
                     const evr_leaf *live)
{
    evr_pair *pair = &plan->pairs[plan->pair_count++];
    *pair =
        (evr_pair){pairing_of(recorded, live),   name, recorded, live, is_widened(recorded, live),
                   is_renumbered(recorded, live)};
    /* A string that gains or loses a zero byte has another value, not another type. */
    if (pair->pairing == EVR_PAIR_RETYPED && evr_leaf_is_compared(recorded) &&
        evr_leaf_is_compared(live) && evr_layout_is_checked_text(plan->recorded) &&
        evr_layout_is_checked_text(plan->live))
        pair->pairing = EVR_PAIR_COMPARED;
    if (pair->pairing == EVR_PAIR_RETYPED && evr_leaf_is_compared(recorded) &&
        evr_leaf_is_compared(live) && is_checked_integer(plan->recorded) &&
        is_checked_integer(plan->live))
        *pair = (evr_pair){EVR_PAIR_COMPARED, name, recorded, live, true, false};
    if (recorded)
        plan->of_recorded[recorded - plan->recorded->leaves] = pair;
    plan->is_outdated |= !recorded || pair->widened || evr_pair_is_renamed(pair);
    plan->can_digest &= !prevents_digesting(pair);
    plan->changed_count += is_change(pair);
    plan->same_wire &= same_on_wire(recorded, live) && !pair->renumbered;
    plan->can_decode &= !prevents_decoding(pair);
}

static const evr_leaf *find_by_former_name(const evr_layout *recorded, const evr_leaf *leaf)
{
    const evr_leaf *found = NULL;
    char name[EVR_NAME_MAX + 1];
    if (leaf->former_names && !evr_layout_find(recorded, leaf->name))
        for (const char *list = leaf->former_names; !found && evr_take_former_name(&list, name);)
            found = evr_layout_find(recorded, name);
    return found;
}

/* Former names go first, since a new member may have taken one. Until add_pair fills them in, a
 * pair has only its recorded leaf. */
static void claim_recorded_leaves(evr_plan *plan, bool by_former_name)
{
    for (uint32_t i = 0; i < plan->live->leaf_count; i++) {
        const evr_leaf *leaf = &plan->live->leaves[i];
        const evr_leaf *found = by_former_name ? find_by_former_name(plan->recorded, leaf)
                                               : evr_layout_find(plan->recorded, leaf->name);
        if (!found || plan->of_recorded[found - plan->recorded->leaves])
            continue;
        plan->of_recorded[found - plan->recorded->leaves] = &plan->pairs[i];
        plan->pairs[i].recorded = found;
    }
}

evr_plan *evr_plan_create(const evr_layout *recorded, const evr_layout *live)
{
    const size_t most = (size_t)recorded->leaf_count + live->leaf_count;
    evr_plan *plan = calloc(1, sizeof *plan + most * sizeof(evr_pair) +
                                   recorded->leaf_count * sizeof(const evr_pair *));
    if (!plan)
        return NULL;
    *plan = (evr_plan){.recorded = recorded,
                       .live = live,
                       .same_wire = true,
                       .can_decode = true,
                       .can_digest = true,
                       .of_recorded = (void *)&plan->pairs[most]};
    claim_recorded_leaves(plan, true);
    claim_recorded_leaves(plan, false);
    for (uint32_t i = 0; i < live->leaf_count; i++)
        add_pair(plan, live->leaves[i].name, plan->pairs[i].recorded, &live->leaves[i]);
    for (uint32_t i = 0; i < recorded->leaf_count; i++)
        if (!plan->of_recorded[i])
            add_pair(plan, recorded->leaves[i].name, &recorded->leaves[i], NULL);
    return plan;
}

void evr_plan_destroy(evr_plan *plan)
{
    free(plan);
}

static const evr_pair *first_pair(const evr_plan *plan, bool (*wanted)(const evr_pair *))
{
    for (uint32_t i = 0; i < plan->pair_count; i++) {
        if (wanted(&plan->pairs[i]))
            return &plan->pairs[i];
    }
    return NULL;
}

const evr_pair *evr_plan_first_change(const evr_plan *plan)
{
    return first_pair(plan, is_change);
}

static const char *describe_change(const evr_pair *pair)
{
    if (!pair->recorded)
        return "is new";
    if (!pair->live)
        return "is gone";
    if (pair->recorded->kind == EVR_KIND_POINTER)
        return "is a pointer, so it was not recorded";
    if (pair->recorded->flags & EVR_FIELD_SECRET)
        return "was recorded as a secret, with no value";
    if (pair->live->flags & EVR_FIELD_SECRET)
        return "is now a secret";
    if (pair->live->flags & EVR_FIELD_IGNORED)
        return pair->pairing == EVR_PAIR_SKIPPED ? "is ignored" : "is now ignored";
    return "is compared";
}

void evr_pair_explain(evr_buffer *out, const evr_pair *pair)
{
    evr_buffer_add_text(out, "field ");
    evr_escape_quoted(out, evr_text_bytes(pair->name));
    if (pair->recorded && pair->live && !same_type(pair->recorded, pair->live)) {
        evr_buffer_add_text(out, " was ");
        evr_print_leaf_type(out, pair->recorded);
        evr_buffer_add_text(out, " and is now ");
        evr_print_leaf_type(out, pair->live);
    } else {
        evr_buffer_printf(out, " %s", describe_change(pair));
    }
}

static bool same_bytes(evr_bytes a, evr_bytes b)
{
    return a.size == b.size && (!a.data || !b.data || memcmp(a.data, b.data, a.size) == 0);
}

/* Whether two numbers of one kind count as the same. */
static bool bits_match(evr_kind kind, uint64_t a, uint64_t b, double tolerance)
{
    if (evr_bits_canonical(kind, a) == evr_bits_canonical(kind, b))
        return true;
    if (!evr_kind_is_float(kind) || tolerance <= 0 || evr_bits_are_nan(kind, a) ||
        evr_bits_are_nan(kind, b))
        return false;
    const double distance = evr_bits_to_double(kind, a) - evr_bits_to_double(kind, b);
    return distance <= tolerance && distance >= -tolerance;
}

static bool numbers_match(const evr_pair *pair, uint64_t was, uint64_t is)
{
    const evr_kind recorded = pair->recorded->kind, live = pair->live->kind;
    const uint64_t stored = was;
    if (!evr_pair_renumber(pair, &was))
        return false;
    if (recorded == live || was != stored)
        return bits_match(live, was, is, pair->live->tolerance);
    /* The recording knows a float only to its own precision. */
    if (evr_kind_is_float(live))
        return bits_match(recorded, was,
                          evr_bits_from_double(recorded, evr_bits_to_double(live, is)),
                          pair->live->tolerance);
    return evr_bits_to_exact(recorded, was) == evr_bits_to_exact(live, is);
}

static evr_difference compare_pair(const evr_plan *plan, const evr_pair *pair, evr_bytes recorded,
                                   evr_bytes live)
{
    evr_difference difference = {.pair = pair};
    if (pair->pairing != EVR_PAIR_COMPARED)
        return difference;
    const evr_leaf *leaf = pair->live;
    if (!evr_kind_is_number(leaf->kind)) {
        const evr_bytes was = evr_wire_text(plan->recorded, pair->recorded, recorded);
        const evr_bytes is = evr_wire_text(plan->live, leaf, live);
        difference.element_count = !was.data != !is.data || !same_bytes(was, is);
        return difference;
    }
    for (uint32_t i = 0; i < evr_leaf_elements(pair->recorded); i++) {
        if (numbers_match(pair, evr_wire_bits(pair->recorded, recorded, i),
                          evr_wire_bits(leaf, live, i)))
            continue;
        if (difference.element_count++ == 0)
            difference.element = i;
    }
    return difference;
}

bool evr_plan_next_difference(const evr_plan *plan, evr_bytes recorded, evr_bytes live,
                              evr_difference *difference)
{
    const evr_pair *pair = difference->pair ? difference->pair + 1 : plan->pairs;
    for (; pair < plan->pairs + plan->pair_count; pair++) {
        *difference = compare_pair(plan, pair, recorded, live);
        if (difference->element_count || is_change(pair))
            return true;
    }
    return false;
}

bool evr_plan_matches(const evr_plan *plan, evr_bytes recorded, evr_bytes live)
{
    return (plan->same_wire && same_bytes(recorded, live)) ||
           !evr_plan_next_difference(plan, recorded, live, &(evr_difference){0});
}

static bool check_decodable(const evr_plan *plan, evr_bytes recorded, evr_error *error)
{
    const char *name = plan->live->name;
    if (!plan->live->native_size)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "%.200s is not one of the program's types",
                        name);
    if (!plan->can_decode) {
        evr_buffer why = {0};
        evr_pair_explain(&why, first_pair(plan, prevents_decoding));
        evr_error_set(error, EVR_ERROR_DESCRIPTION, "%.200s cannot be rebuilt: %s", name,
                      evr_buffer_text(&why));
        evr_buffer_free(&why);
        return false;
    }
    return evr_wire_is_valid(plan->recorded, recorded) ||
           EVR_FAIL(error, EVR_ERROR_FORMAT, "a recorded %.200s is damaged", name);
}

static void decode_fixed(const evr_plan *plan, const evr_pair *pair, evr_bytes recorded,
                         uint8_t *member)
{
    const evr_leaf *leaf = pair->recorded;
    if (leaf->kind == EVR_KIND_BOOL) {
        for (uint32_t i = 0; i < leaf->wire_size; i++)
            member[i] = recorded.data[leaf->wire_offset + i] != 0;
    } else {
        const size_t size = leaf->kind == EVR_KIND_CHARS
                                ? evr_wire_text(plan->recorded, leaf, recorded).size
                                : leaf->wire_size;
        memcpy(member, recorded.data + leaf->wire_offset, size);
    }
}

static bool decode_enum(const evr_pair *pair, evr_bytes recorded, uint8_t *member, evr_error *error)
{
    const evr_kind kind = pair->live->kind;
    for (uint32_t i = 0; i < evr_leaf_elements(pair->live); i++) {
        uint64_t bits = evr_wire_bits(pair->recorded, recorded, i);
        if (!evr_pair_renumber(pair, &bits))
            return EVR_FAIL(error, EVR_ERROR_DESCRIPTION,
                            "field \"%.200s\" is %.200s, which the program's enum no longer has",
                            pair->name, evr_enum_name(pair->recorded, bits));
        evr_bits_store(kind, bits, member + (size_t)i * evr_kind_size(kind));
    }
    return true;
}

const void *evr_plan_decode(const evr_plan *plan, evr_bytes recorded, evr_buffer *room,
                            evr_error *error)
{
    if (!check_decodable(plan, recorded, error))
        return NULL;
    const evr_layout *live = plan->live;
    const size_t tail_size = recorded.size - plan->recorded->fixed_size +
                             evr_layout_private_of(live)->variable.count * EVR_PLACE_SLACK;
    evr_buffer_clear(room);
    uint8_t *native =
        evr_buffer_extend(room, tail_size + live->native_alignment + live->native_size);
    if (!native) {
        (void)EVR_FAIL_MEMORY(error);
        return NULL;
    }
    native += (0 - (uintptr_t)native) & (live->native_alignment - 1);
    memset(native, 0, live->native_size);

    uint8_t *tail = native + live->native_size;
    for (uint32_t i = 0; i < live->leaf_count; i++) {
        const evr_pair *pair = &plan->pairs[i];
        EVR_ASSERT(pair->live && pair->recorded);
        uint8_t *member = native + pair->live->native_offset;
        if (evr_leaf_is_variable(pair->live))
            tail = evr_native_place(pair->live->kind, member,
                                    evr_wire_text(plan->recorded, pair->recorded, recorded), tail);
        else if (!pair->renumbered)
            decode_fixed(plan, pair, recorded, member);
        else if (!decode_enum(pair, recorded, member, error))
            return NULL;
    }
    return native;
}
