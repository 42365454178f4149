/* Leaves are compared pair by pair, and a container's elements through the plan for them.
 *
 * Elements with a key are matched by it, so an insertion is one difference however many follow it.
 * Others are matched by position, after any that are the same at both ends of lists of different
 * lengths. Matching only chooses how a difference is told: keys are compared like any other leaf.
 */
#include "types/difference.h"

#include "base/hash.h"
#include "types/print.h"

#include <inttypes.h>
#include <stdlib.h>

#define UNMATCHED UINT32_MAX

typedef struct comparison {
    evr_difference found; /* its trail is that of the elements being compared */
    evr_difference_visitor visit;
    void *context;
} comparison;

/* The two sides of one container. */
typedef struct containers {
    const evr_pair *pair;
    evr_elements sides[2];
} containers;

static bool compare_payloads(comparison *self, const evr_plan *plan, evr_bytes was, evr_bytes is);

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

static bool report(comparison *self, evr_mismatch how, const evr_pair *pair, uint32_t element,
                   uint32_t count)
{
    self->found.how = how;
    self->found.pair = pair;
    self->found.element = element;
    self->found.element_count = count;
    return self->visit(self->context, &self->found);
}

static bool report_leaf(comparison *self, const evr_plan *plan, const evr_pair *pair,
                        const evr_bytes wires[2], uint32_t element, uint32_t count)
{
    self->found.layouts[EVR_RECORDED] = plan ? plan->recorded : NULL;
    self->found.layouts[EVR_LIVE] = plan ? plan->live : NULL;
    memcpy(self->found.wires, wires, sizeof self->found.wires);
    return report(self, count ? EVR_MISMATCH_VALUE : EVR_MISMATCH_TYPE, pair, element, count);
}

static evr_bytes step_to(comparison *self, const containers *both, evr_payload_side side,
                         uint32_t index)
{
    const evr_leaf *container = side == EVR_LIVE ? both->pair->live : both->pair->recorded;
    evr_step *step = &self->found.trail.steps[self->found.trail.depth - 1];
    *step = (evr_step){container, index, evr_element_at(&both->sides[side], index)};
    return step->element;
}

static bool report_lone(comparison *self, const containers *both, evr_payload_side side,
                        uint32_t index, uint32_t count)
{
    step_to(self, both, side, index);
    return report(self, side == EVR_LIVE ? EVR_MISMATCH_EXTRA : EVR_MISMATCH_MISSING, both->pair,
                  index, count);
}

static bool compare_elements(comparison *self, const containers *both, uint32_t was, uint32_t is)
{
    return compare_payloads(self, both->pair->elements,
                            evr_element_at(&both->sides[EVR_RECORDED], was),
                            step_to(self, both, EVR_LIVE, is));
}

static bool are_identical(const containers *both, uint32_t was, uint32_t is)
{
    return both->pair->elements->same_wire &&
           same_bytes(evr_element_at(&both->sides[EVR_RECORDED], was),
                      evr_element_at(&both->sides[EVR_LIVE], is));
}

static bool compare_by_position(comparison *self, const containers *both)
{
    uint32_t was = both->sides[EVR_RECORDED].count, is = both->sides[EVR_LIVE].count, first = 0;
    while (first < was && first < is && are_identical(both, first, first))
        first++;
    for (; was != is && first < was && first < is && are_identical(both, was - 1, is - 1); is--)
        was--;
    for (; first < was && first < is; first++)
        if (!compare_elements(self, both, first, first))
            return false;
    return was == is || (was > is ? report_lone(self, both, EVR_RECORDED, first, was - is)
                                  : report_lone(self, both, EVR_LIVE, first, is - was));
}

static bool is_key(const evr_pair *pair)
{
    return pair->pairing == EVR_PAIR_COMPARED && pair->live->flags & EVR_FIELD_KEY &&
           pair->live->tolerance == 0 && !pair->elements;
}

/* The plan for what has the elements' keys. */
static const evr_plan *keyed_plan(const containers *both)
{
    const evr_plan *plan = both->pair->elements;
    while (evr_layout_points_to_key(plan->live) && plan->pairs->pairing == EVR_PAIR_COMPARED)
        plan = plan->pairs->elements;
    return plan;
}

static bool has_keys(const evr_plan *plan)
{
    for (uint32_t i = 0; i < plan->live->leaf_count; i++)
        if (is_key(&plan->pairs[i]))
            return true;
    return false;
}

/* The same on both sides for keys that match, even if the key has been widened. */
static uint64_t hash_key(const containers *both, evr_payload_side side, uint32_t index)
{
    const evr_plan *plan = both->pair->elements;
    evr_bytes wire = evr_element_at(&both->sides[side], index);
    for (const evr_plan *keyed = keyed_plan(both); plan != keyed; plan = plan->pairs->elements) {
        const evr_elements held =
            side == EVR_LIVE ? evr_wire_elements(plan->live, plan->pairs->live, wire)
                             : evr_wire_elements(plan->recorded, plan->pairs->recorded, wire);
        if (!held.count)
            return UINT64_MAX;
        wire = evr_element_at(&held, 0);
    }
    const evr_layout *layout = side == EVR_LIVE ? plan->live : plan->recorded;
    uint64_t hash = 0;
    for (const evr_pair *pair = plan->pairs; pair < plan->pairs + plan->live->leaf_count; pair++) {
        const evr_leaf *leaf = side == EVR_LIVE ? pair->live : pair->recorded;
        if (!is_key(pair))
            continue;
        if (!evr_kind_is_number(leaf->kind)) {
            const evr_bytes text = evr_wire_text(layout, leaf, wire);
            hash = evr_hash_bytes(hash, text.size ? text.data : (const uint8_t *)"", text.size);
            continue;
        }
        for (uint32_t i = 0; i < evr_leaf_elements(pair->recorded); i++) {
            uint64_t bits = evr_wire_bits(leaf, wire, i);
            if (side == EVR_RECORDED)
                evr_pair_renumber(pair, &bits);
            if (leaf->kind == EVR_KIND_F64 && pair->recorded->kind == EVR_KIND_F32)
                bits = evr_bits_from_double(EVR_KIND_F32, evr_bits_to_double(leaf->kind, bits));
            hash = evr_hash_word(hash, evr_bits_canonical(pair->recorded->kind, bits));
        }
    }
    return hash;
}

static bool keys_line_up(const containers *both)
{
    uint32_t same = 0;
    const uint32_t count = both->sides[EVR_LIVE].count;
    while (count == both->sides[EVR_RECORDED].count && same < count &&
           hash_key(both, EVR_RECORDED, same) == hash_key(both, EVR_LIVE, same))
        same++;
    return same == count && count == both->sides[EVR_RECORDED].count;
}

typedef struct keyed {
    uint64_t hash;
    uint32_t index;
    uint32_t partner; /* on the other side, of the element whose index is this entry's position */
} keyed;

static int by_hash(const void *first, const void *second)
{
    const keyed *a = first, *b = second;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Elements that share a key are matched in their order. */
static void match_keys(const containers *both, keyed *const entries[2])
{
    for (evr_payload_side side = EVR_RECORDED; side <= EVR_LIVE; side++) {
        for (uint32_t i = 0; i < both->sides[side].count; i++)
            entries[side][i] = (keyed){hash_key(both, side, i), i, UNMATCHED};
        qsort(entries[side], both->sides[side].count, sizeof(keyed), by_hash);
    }
    keyed *const was = entries[EVR_RECORDED], *const is = entries[EVR_LIVE];
    for (uint32_t a = 0, b = 0;
         a < both->sides[EVR_RECORDED].count && b < both->sides[EVR_LIVE].count;) {
        const uint64_t first = was[a].hash, second = is[b].hash;
        if (first == second) {
            was[was[a].index].partner = is[b].index;
            is[is[b].index].partner = was[a].index;
        }
        a += first <= second;
        b += second <= first;
    }
}

static bool compare_matched(comparison *self, const containers *both, keyed *const entries[2])
{
    bool tells_order = !(both->pair->live->flags & EVR_FIELD_UNORDERED);
    for (uint32_t was = 0, reached = 0; was < both->sides[EVR_RECORDED].count; was++) {
        const uint32_t is = entries[EVR_RECORDED][was].partner;
        if (is == UNMATCHED ? !report_lone(self, both, EVR_RECORDED, was, 1)
                            : !compare_elements(self, both, was, is))
            return false;
        if (is == UNMATCHED || !tells_order)
            continue;
        tells_order = is >= reached;
        reached = is;
        step_to(self, both, EVR_RECORDED, was);
        if (!tells_order && !report(self, EVR_MISMATCH_ORDER, both->pair, is, 1))
            return false;
    }
    for (uint32_t is = 0; is < both->sides[EVR_LIVE].count; is++)
        if (entries[EVR_LIVE][is].partner == UNMATCHED && !report_lone(self, both, EVR_LIVE, is, 1))
            return false;
    return true;
}

/* Without memory for matching keys, the same lists still differ, in more places. */
static bool compare_containers(comparison *self, const containers *both)
{
    EVR_KEEP_ERRNO;
    const size_t recorded = both->sides[EVR_RECORDED].count;
    keyed *entries = has_keys(keyed_plan(both)) && !keys_line_up(both)
                         ? malloc((recorded + both->sides[EVR_LIVE].count) * sizeof *entries)
                         : NULL;
    keyed *const sides[] = {entries, entries ? entries + recorded : NULL};
    if (entries)
        match_keys(both, sides);
    self->found.trail.depth++;
    const bool goes_on =
        entries ? compare_matched(self, both, sides) : compare_by_position(self, both);
    self->found.trail.depth--;
    free(entries);
    return goes_on;
}

static bool compare_pair(comparison *self, const evr_plan *plan, const evr_pair *pair,
                         const evr_bytes wires[2])
{
    const evr_bytes recorded = wires[EVR_RECORDED], live = wires[EVR_LIVE];
    if (pair->elements)
        return compare_containers(
            self, &(containers){pair,
                                {evr_wire_elements(plan->recorded, pair->recorded, recorded),
                                 evr_wire_elements(plan->live, pair->live, live)}});
    if (!evr_kind_is_number(pair->live->kind)) {
        const evr_bytes was = evr_wire_text(plan->recorded, pair->recorded, recorded);
        const evr_bytes is = evr_wire_text(plan->live, pair->live, live);
        return (!was.data == !is.data && same_bytes(was, is)) ||
               report_leaf(self, plan, pair, wires, 0, 1);
    }
    uint32_t first = 0, count = 0;
    for (uint32_t i = 0; i < evr_leaf_elements(pair->recorded); i++)
        if (!numbers_match(pair, evr_wire_bits(pair->recorded, recorded, i),
                           evr_wire_bits(pair->live, live, i)) &&
            count++ == 0)
            first = i;
    return !count || report_leaf(self, plan, pair, wires, first, count);
}

static bool compare_payloads(comparison *self, const evr_plan *plan, evr_bytes was, evr_bytes is)
{
    const evr_bytes wires[] = {was, is};
    const bool is_outermost = self->found.trail.depth == 0;
    if (!is_outermost && plan->same_wire && same_bytes(was, is))
        return true;
    /* A change of type is told once, whatever elements there are. */
    for (uint32_t i = 0; i < (is_outermost ? plan->pair_count : plan->own_count); i++) {
        const evr_pair *pair = &plan->pairs[i];
        const bool is_own = i < plan->own_count;
        if (is_outermost && evr_pair_is_change(pair) &&
            !report_leaf(self, is_own ? plan : NULL, pair, wires, 0, 0))
            return false;
        if (is_own && pair->pairing == EVR_PAIR_COMPARED && !compare_pair(self, plan, pair, wires))
            return false;
    }
    return true;
}

bool evr_plan_compare(const evr_plan *plan, evr_bytes recorded, evr_bytes live,
                      evr_difference_visitor visit, void *context)
{
    comparison self = {.visit = visit, .context = context};
    return compare_payloads(&self, plan, recorded, live);
}

static bool stop(void *context, const evr_difference *difference)
{
    (void)context, (void)difference;
    return false;
}

bool evr_plan_matches(const evr_plan *plan, evr_bytes recorded, evr_bytes live)
{
    return (plan->same_wire && same_bytes(recorded, live)) ||
           evr_plan_compare(plan, recorded, live, stop, NULL);
}

void evr_print_difference_path(evr_buffer *out, const evr_difference *difference, bool in_array)
{
    const evr_leaf *leaf = difference->how == EVR_MISMATCH_VALUE ? difference->pair->live : NULL;
    if (difference->how == EVR_MISMATCH_TYPE)
        evr_buffer_add_text(out, difference->pair->name);
    else
        evr_print_path(out, &difference->trail, leaf);
    if (in_array && leaf && leaf->count && evr_kind_is_number(leaf->kind))
        evr_buffer_printf(out, "[%" PRIu32 "]", difference->element);
}

static void print_lone(evr_buffer *out, const evr_difference *difference, evr_payload_side side,
                       size_t limit)
{
    const evr_step *step = &difference->trail.steps[difference->trail.depth - 1];
    if (difference->how == EVR_MISMATCH_ORDER) {
        evr_buffer_printf(out, "at index %" PRIu32,
                          side == EVR_LIVE ? difference->element : step->index);
    } else if ((difference->how == EVR_MISMATCH_EXTRA) != (side == EVR_LIVE)) {
        evr_buffer_add_text(out,
                            step->container->kind == EVR_KIND_LIST ? "no such element" : "null");
    } else {
        evr_print_whole_element(out, step->container->element, step->element, limit);
        if (difference->element_count > 1)
            evr_buffer_printf(out, " and %" PRIu32 " more", difference->element_count - 1);
    }
}

void evr_print_difference_value(evr_buffer *out, const evr_difference *difference,
                                evr_payload_side side, size_t limit)
{
    const evr_leaf *leaf = side == EVR_LIVE ? difference->pair->live : difference->pair->recorded;
    if (difference->how > EVR_MISMATCH_VALUE)
        print_lone(out, difference, side, limit);
    else if (!difference->layouts[side])
        evr_buffer_add_text(out, "a field");
    else if (difference->how == EVR_MISMATCH_VALUE && evr_kind_is_number(leaf->kind))
        evr_print_element(out, leaf, difference->wires[side], difference->element);
    else
        evr_print_leaf(out, difference->layouts[side], leaf, difference->wires[side], limit);
}
