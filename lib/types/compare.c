#include "types/compare.h"

#include "base/escape.h"
#include "types/elements.h"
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
    if (recorded && live && live->kind == EVR_KIND_TEXT)
        return recorded->kind == EVR_KIND_STRING || recorded->kind == EVR_KIND_CHARS;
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
        return evr_pair_is_change(pair);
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
        (evr_pair){pairing_of(recorded, live),    name, recorded, live, is_widened(recorded, live),
                   is_renumbered(recorded, live), NULL};
    /* A string that gains or loses a zero byte has another value, not another type. */
    if (pair->pairing == EVR_PAIR_RETYPED && evr_leaf_is_compared(recorded) &&
        evr_leaf_is_compared(live) && evr_layout_is_checked_text(plan->recorded) &&
        evr_layout_is_checked_text(plan->live))
        pair->pairing = EVR_PAIR_COMPARED;
    if (pair->pairing == EVR_PAIR_RETYPED && evr_leaf_is_compared(recorded) &&
        evr_leaf_is_compared(live) && is_checked_integer(plan->recorded) &&
        is_checked_integer(plan->live))
        *pair = (evr_pair){EVR_PAIR_COMPARED, name, recorded, live, true, false, NULL};
    if (recorded)
        plan->of_recorded[recorded - plan->recorded->leaves] = pair;
    plan->is_outdated |= !recorded || pair->widened || evr_pair_is_renamed(pair);
    plan->can_digest &= !prevents_digesting(pair);
    plan->changed_count += evr_pair_is_change(pair);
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

/* A plan is one allocation, with those of its elements. This hands out its parts. */
typedef struct plan_room {
    evr_plan *plans;
    evr_pair *pairs;
    const evr_pair **links;
} plan_room;

static void take_over(evr_plan *plan, const evr_plan *elements)
{
    plan->pair_count += elements->pair_count;
    plan->changed_count += elements->changed_count;
    plan->is_outdated |= elements->is_outdated;
    plan->same_wire &= elements->same_wire;
    plan->can_decode &= elements->can_decode;
    plan->can_digest &= elements->can_digest;
}

static evr_plan *make_plan(plan_room *room, const evr_layout *recorded, const evr_layout *live)
{
    evr_plan *plan = room->plans++;
    *plan = (evr_plan){.recorded = recorded,
                       .live = live,
                       .same_wire = true,
                       .can_decode = true,
                       .can_digest = true,
                       .of_recorded = room->links,
                       .pairs = room->pairs};
    claim_recorded_leaves(plan, true);
    claim_recorded_leaves(plan, false);
    for (uint32_t i = 0; i < live->leaf_count; i++)
        add_pair(plan, live->leaves[i].path, plan->pairs[i].recorded, &live->leaves[i]);
    for (uint32_t i = 0; i < recorded->leaf_count; i++)
        if (!plan->of_recorded[i])
            add_pair(plan, recorded->leaves[i].path, &recorded->leaves[i], NULL);
    plan->own_count = plan->pair_count;
    room->pairs += plan->own_count;
    room->links += recorded->leaf_count;
    for (evr_pair *pair = plan->pairs; pair < plan->pairs + live->leaf_count; pair++) {
        if (!pair->live->element || !pair->recorded || !pair->recorded->element)
            continue;
        pair->elements = make_plan(room, pair->recorded->element, pair->live->element);
        take_over(plan, pair->elements);
        plan->same_wire &= evr_elements_have_table(pair->recorded->element) ==
                           evr_elements_have_table(pair->live->element);
    }
    return plan;
}

static size_t count_leaves(const evr_layout *layout, size_t *containers)
{
    size_t count = layout->leaf_count;
    for (uint32_t i = 0; layout->has_variable && i < layout->leaf_count; i++) {
        if (layout->leaves[i].element) {
            ++*containers;
            count += count_leaves(layout->leaves[i].element, containers);
        }
    }
    return count;
}

evr_plan *evr_plan_create(const evr_layout *recorded, const evr_layout *live)
{
    size_t plans = 1;
    const size_t links = count_leaves(recorded, &plans);
    const size_t pairs = links + count_leaves(live, &(size_t){0});
    plan_room room = {.plans = calloc(1, plans * sizeof(evr_plan) + pairs * sizeof(evr_pair) +
                                             links * sizeof(const evr_pair *))};
    if (!room.plans)
        return NULL;
    room.pairs = (void *)(room.plans + plans);
    room.links = (void *)(room.pairs + pairs);
    return make_plan(&room, recorded, live);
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
    return first_pair(plan, evr_pair_is_change);
}

const evr_pair *evr_plan_first_undecodable(const evr_plan *plan)
{
    return first_pair(plan, prevents_decoding);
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
