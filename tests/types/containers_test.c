/* Containers when the description or the bytes are damaged, and when memory runs out. */
#include "tests/support/allocations.h"
#include "tests/types/payloads.h"
#include "types/decode.h"
#include "types/difference.h"
#include "types/print.h"

#include <stdlib.h>

typedef struct {
    int id;
    const char *name;
    short *marks;
    char mark_count;
} Item;
EVR_DESCRIBE(Item, EVR_KEY(id), name, EVR_LIST(marks, mark_count), mark_count);

typedef struct {
    Item *items;
    int count;
    int tag;
    union {
        Item held;
        double weight;
    } u;
} Bag;
EVR_DESCRIBE(Bag, EVR_LIST(EVR_STRUCT(items, Item), count), count, tag,
             EVR_WHEN(EVR_STRUCT(u.held, Item), tag, 1), EVR_WHEN(u.weight, tag, 2));

static short marks[] = {1, 2, 3};
static Item items[] = {{7, "axe", marks, 3}, {8, NULL, NULL, 0}, {9, "", marks, 1}};
static const Bag bag = {items, 3, 1, {{4, "key", marks, 2}}};

static evr_walking list_path(void *text, const evr_value *value)
{
    if (!value->leaf->element) {
        evr_print_path(text, value->trail, value->leaf);
        evr_buffer_add_text(text, " ");
    }
    return value->leaf->element && value->trail->depth && value->trail->steps->index ? EVR_WALK_PAST
                                                                                     : EVR_WALK_ON;
}

static void a_walk_names_each_value_by_its_path(void **state)
{
    (void)state;
    evr_layout *layout = layout_of(EVR_TYPE(Bag));
    evr_buffer wire = {0}, text = {0};
    assert_true(evr_walk(layout, encode(&wire, layout, &bag), list_path, &text));
    assert_string_equal(
        evr_buffer_text(&text),
        "items[id=7].id items[id=7].name items[id=7].marks[0] items[id=7].marks[1] "
        "items[id=7].marks[2] items[id=8].id items[id=8].name items[id=9].id "
        "items[id=9].name tag u.held.id u.held.name u.held.marks[0] u.held.marks[1] ");
    evr_buffer_free(&wire);
    evr_buffer_free(&text);
    evr_layout_destroy(layout);
}

/* Does all that the tools do with a stored payload. Returns whether it matches the live one. */
static bool use(const evr_layout *stored, evr_bytes wire, const evr_layout *live,
                evr_bytes live_wire)
{
    evr_buffer text = {0}, room = {0};
    evr_plan *plan = evr_plan_create(stored, live);
    evr_print_payload(&text, stored, wire, 0);
    evr_walk(stored, wire, list_path, &text);
    evr_native_destroy(live, evr_plan_decode(plan, wire, &room, NULL));
    const bool matches = evr_plan_matches(plan, wire, live_wire);
    evr_plan_destroy(plan);
    evr_buffer_free(&text);
    evr_buffer_free(&room);
    return matches;
}

static void any_changed_bit_of_a_payload_is_refused_or_differs(void **state)
{
    (void)state;
    evr_layout *layout = layout_of(EVR_TYPE(Bag));
    evr_buffer buffer = {0};
    const evr_bytes wire = encode(&buffer, layout, &bag);
    uint8_t *damaged = malloc(wire.size);
    size_t refused = 0;
    for (size_t bit = 0; bit < 8 * wire.size; bit++) {
        memcpy(damaged, wire.data, wire.size);
        damaged[bit / 8] ^= (uint8_t)(1 << bit % 8);
        if (evr_wire_is_valid(layout, (evr_bytes){damaged, wire.size}))
            assert_false(use(layout, (evr_bytes){damaged, wire.size}, layout, wire));
        else
            refused++;
    }
    assert_in_range(refused, 1, 8 * wire.size - 1);
    free(damaged);
    evr_buffer_free(&buffer);
    evr_layout_destroy(layout);
}

static void a_damaged_description_is_refused_or_safe_to_use(void **state)
{
    (void)state;
    evr_layout *live = layout_of(EVR_TYPE(Bag));
    evr_buffer saved = {0}, buffer = {0};
    const evr_bytes wire = encode(&buffer, live, &bag);
    evr_layout_save(live, &saved);
    size_t used = 0;
    for (size_t bit = 0; bit < 8 * saved.size; bit++) {
        saved.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        evr_error error = {0};
        evr_layout *stored = evr_layout_load(evr_buffer_bytes(&saved), &error);
        assert_true(stored || error.status == EVR_ERROR_FORMAT);
        if (stored && evr_wire_is_valid(stored, wire))
            used += 1 + use(stored, wire, live, wire);
        evr_layout_destroy(stored);
        saved.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    assert_true(used > 0);
    evr_buffer_free(&saved);
    evr_buffer_free(&buffer);
    evr_layout_destroy(live);
}

static void containers_nest_eight_deep_and_no_deeper(void **state)
{
    (void)state;
    evr_leaf leaves[10] = {{.name = "x", .kind = EVR_KIND_I8}};
    evr_layout elements[10];
    for (size_t depth = 1; depth <= 9; depth++) {
        elements[depth] = (evr_layout){.leaves = &leaves[depth - 1], .leaf_count = 1};
        leaves[depth] = (evr_leaf){.name = "x", .kind = EVR_KIND_LIST, .element = &elements[depth]};
        evr_error error = {0};
        evr_layout *layout = evr_layout_from_leaves("Deep", false, &leaves[depth], 1, &error);
        assert_int_equal(layout != NULL, depth <= 8);
        assert_contains(error.message, layout ? "" : "more than 8 containers deep");
        evr_layout_destroy(layout);
    }
}

typedef struct {
    int tag;
    union {
        int small;
        const char *name;
    } u;
} Clash;
EVR_DESCRIBE(Clash, tag, EVR_WHEN(u.small, tag, 1, 2), EVR_WHEN(EVR_SECRET(u.name), tag, 2));

static void cases_that_can_be_chosen_together_must_not_overlap(void **state)
{
    (void)state;
    evr_error error;
    assert_null(evr_layout_create(EVR_TYPE(Clash), &error));
    assert_contains(error.message, "overlap");
}

static void a_copy_or_a_rebuilt_value_is_whole_or_fails_when_memory_runs_out(void **state)
{
    (void)state;
    for (size_t skipped = 0, has_failed = true; has_failed; skipped++) {
        struct {
            Bag bag;
            void *trailer;
        } copy;
        evr_buffer wire = {0}, room = {0};
        fail_allocation_after(skipped);
        evr_layout *layout = evr_layout_create(EVR_TYPE(Bag), NULL);
        evr_plan *plan = layout ? evr_plan_create(layout, layout) : NULL;
        const bool is_copied = plan && evr_native_copy(layout, &bag, &copy, sizeof copy);
        Bag *rebuilt = is_copied && evr_wire_encode_into(&wire, layout, &copy)
                           ? evr_plan_decode(plan, evr_buffer_bytes(&wire), &room, NULL)
                           : NULL;
        has_failed = stop_failing_allocations();
        assert_true(rebuilt || has_failed);
        if (rebuilt) {
            assert_ptr_not_equal(copy.bag.items[0].marks, marks);
            assert_ptr_not_equal(copy.bag.u.held.name, bag.u.held.name);
            assert_int_equal(rebuilt->items[0].marks[2], 3);
            assert_string_equal(rebuilt->u.held.name, "key");
        }
        evr_native_destroy(layout, rebuilt);
        evr_native_destroy(layout, is_copied ? &copy : NULL);
        evr_plan_destroy(plan);
        evr_layout_destroy(layout);
        evr_buffer_free(&wire);
        evr_buffer_free(&room);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_names_each_value_by_its_path),
        cmocka_unit_test(any_changed_bit_of_a_payload_is_refused_or_differs),
        cmocka_unit_test(a_damaged_description_is_refused_or_safe_to_use),
        cmocka_unit_test(containers_nest_eight_deep_and_no_deeper),
        cmocka_unit_test(cases_that_can_be_chosen_together_must_not_overlap),
        cmocka_unit_test(a_copy_or_a_rebuilt_value_is_whole_or_fails_when_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
