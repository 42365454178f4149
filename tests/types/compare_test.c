#include "tests/types/payloads.h"
#include "types/decode.h"
#include "types/difference.h"

#include <math.h>

typedef struct Old {
    int32_t hp;
    float speed;
    const char *name;
    int16_t cells[4];
} Old;
EVR_DESCRIBE(Old, hp, speed, name, cells);

typedef struct Reordered {
    int16_t cells[4];
    const char *name;
    float speed;
    int32_t hp;
} Reordered;
EVR_DESCRIBE(Reordered, cells, name, speed, hp);

typedef struct Changed {
    uint32_t hp;
    float speed;
    const char *title;
    int16_t cells[4];
} Changed;
EVR_DESCRIBE(Changed, hp, speed, title, cells);

typedef Old Lenient;
EVR_DESCRIBE(Lenient, EVR_IGNORED(hp), EVR_APPROX(speed, 0.5), EVR_SECRET(name), cells);

static const Old OLD = {10, 1.5f, "ann", {1, 2, 3, 4}};

typedef struct found_differences {
    evr_difference items[8];
    size_t count;
} found_differences;

static bool keep_difference(void *context, const evr_difference *difference)
{
    found_differences *all = context;
    assert_true(all->count < EVR_COUNT_OF(all->items));
    all->items[all->count++] = *difference;
    return true;
}

/* Each difference as name[first element]xcount, each other remark in brackets. */
static const char *compared(const evr_type *old_type, const void *old, const evr_type *new_type,
                            const void *new)
{
    static evr_buffer text, wires[2];
    evr_layout *recorded = layout_of(old_type), *live = layout_of(new_type);
    evr_plan *plan = evr_plan_create(recorded, live);
    const evr_bytes was = encode(&wires[0], recorded, old), is = encode(&wires[1], live, new);
    found_differences all = {0};
    evr_plan_compare(plan, was, is, keep_difference, &all);
    const evr_difference *found = all.items;
    const size_t count = all.count;
    assert_int_equal(evr_plan_matches(plan, was, is), count == 0);

    evr_buffer_clear(&text);
    for (size_t i = 0; i < count; i++) {
        if (found[i].element_count)
            evr_buffer_printf(&text, "%s[%u]x%u", found[i].pair->name, found[i].element,
                              found[i].element_count);
        else
            evr_pair_explain(&text, found[i].pair);
        evr_buffer_add_text(&text, ";");
    }
    unsigned unverified = 0;
    for (const evr_pair *pair = plan->pairs; pair < plan->pairs + plan->pair_count; pair++) {
        unverified += pair->pairing == EVR_PAIR_UNVERIFIED;
        if (evr_pair_is_new(pair))
            evr_buffer_printf(&text, "(new %s)", pair->name);
    }
    if (unverified)
        evr_buffer_printf(&text, "(%u unverified)", unverified);
    evr_plan_destroy(plan);
    evr_layout_destroy(recorded);
    evr_layout_destroy(live);
    return evr_buffer_text(&text);
}

#define COMPARED(A, a, B, ...) compared(EVR_TYPE(A), a, EVR_TYPE(B), &(B){__VA_ARGS__})

static void each_differing_field_is_named(void **state)
{
    (void)state;
    assert_string_equal(COMPARED(Old, &OLD, Old, 10, 1.5f, "ann", {1, 2, 3, 4}), "");
    assert_string_equal(COMPARED(Old, &OLD, Old, 11, 1.5f, "anne", {1, 0, 3, 0}),
                        "hp[0]x1;name[0]x1;cells[1]x2;");
    assert_string_equal(COMPARED(Old, &(Old){.name = ""}, Old, .name = NULL), "name[0]x1;");
}

static void reordering_a_struct_is_harmless(void **state)
{
    (void)state;
    assert_string_equal(COMPARED(Old, &OLD, Reordered, {1, 2, 3, 4}, "ann", 1.5f, 10), "");
    assert_string_equal(COMPARED(Old, &OLD, Reordered, {1, 2, 3, 4}, "ann", 1.5f, 9), "hp[0]x1;");
}

static void a_changed_type_differs_even_in_the_same_bytes(void **state)
{
    (void)state;
    assert_string_equal(COMPARED(Old, &OLD, Changed, 10, 1.5f, "ann", {1, 2, 3, 4}),
                        "field \"hp\" was i32 and is now u32;field \"name\" is gone;(new title)");
}

typedef struct Wider {
    int64_t hp;
    double speed;
    const char *name;
    uint32_t cells[5];
} Wider;
EVR_DESCRIBE(Wider, hp, speed, name, cells);

static void a_wider_number_is_compared_by_value(void **state)
{
    (void)state;
    const Old old = {-10, 0.1f, "ann", {1, 2, 3, -1}};
    assert_string_equal(COMPARED(Old, &old, Wider, -10, 0.1, "ann", {1, 2, 3, UINT32_MAX, 5}),
                        "cells[3]x1;(new cells)");
    assert_string_equal(
        COMPARED(Old, &OLD, Wider, 10 + (INT64_C(1) << 32), 1.5001, "ann", {1, 2, 3, 4}),
        "hp[0]x1;speed[0]x1;(new cells)");
    assert_contains(COMPARED(Wider, &(Wider){0}, Old, 0), "\"hp\" was i64 and is now i32");
}

typedef struct Swapped {
    int32_t health;
    float speed;
    const char *name;
    int16_t cells[4];
    int32_t hp;
} Swapped;
EVR_DESCRIBE(Swapped, hp, EVR_FORMERLY(EVR_FORMERLY(health, life), hp), speed, name, cells);

static void a_former_name_comes_before_a_new_member_that_has_taken_it(void **state)
{
    (void)state;
    assert_string_equal(COMPARED(Old, &OLD, Swapped, 10, 1.5f, "ann", {1, 2, 3, 4}, 7), "(new hp)");
    assert_string_equal(COMPARED(Old, &OLD, Swapped, 7, 1.5f, "ann", {1, 2, 3, 4}, 10),
                        "health[0]x1;(new hp)");
    assert_string_equal(COMPARED(Swapped, &(Swapped){.hp = 1}, Swapped, .hp = 1), "");
}

static void the_live_type_governs_and_owns_up_to_what_it_skips(void **state)
{
    (void)state;
    assert_string_equal(COMPARED(Old, &OLD, Lenient, 0, 2.0f, "bob", {1, 2, 3, 4}),
                        "(2 unverified)");
    assert_string_equal(COMPARED(Lenient, &OLD, Old, 0, 2.0f, "bob", {1, 2, 3, 4}),
                        "hp[0]x1;speed[0]x1;(1 unverified)");
    assert_string_equal(COMPARED(Lenient, &OLD, Lenient, 0, 2.01f, "bob", {1, 2, 3, 4}),
                        "speed[0]x1;");
}

static void floats_compare_by_bits_with_all_nans_equal(void **state)
{
    (void)state;
    assert_string_equal(COMPARED(Old, &(Old){.speed = NAN}, Old, .speed = -NAN), "");
    assert_string_equal(COMPARED(Old, &(Old){.speed = 0.0f}, Old, .speed = -0.0f), "speed[0]x1;");
    assert_string_equal(COMPARED(Lenient, &(Old){.speed = 0.0f}, Lenient, .speed = -0.0f), "");
    assert_string_equal(COMPARED(Lenient, &(Old){.speed = NAN}, Lenient, .speed = 0),
                        "speed[0]x1;");
    assert_string_equal(
        COMPARED(Lenient, &(Old){.speed = INFINITY}, Lenient, .speed = INFINITY, .hp = 1), "");
    assert_string_equal(COMPARED(Lenient, &(Old){.speed = INFINITY}, Lenient, .speed = -INFINITY),
                        "speed[0]x1;");
}

static const void *decoded(const evr_type *old_type, const void *old, const evr_type *new_type,
                           evr_error *error)
{
    static evr_buffer wire, room;
    evr_layout *recorded = layout_of(old_type), *live = layout_of(new_type);
    evr_plan *plan = evr_plan_create(recorded, live);
    const void *native = evr_plan_decode(plan, encode(&wire, recorded, old), &room, error);
    assert_int_equal(native != NULL, plan->can_decode);
    evr_plan_destroy(plan);
    evr_layout_destroy(recorded);
    evr_layout_destroy(live);
    return native;
}

typedef struct Aligned {
    _Alignas(256) int32_t hp;
} Aligned;
EVR_DESCRIBE(Aligned, hp);

static void decoding_follows_names_and_alignment(void **state)
{
    (void)state;
    const Reordered *reordered = decoded(EVR_TYPE(Old), &OLD, EVR_TYPE(Reordered), NULL);
    assert_int_equal(reordered->hp, 10);
    assert_int_equal(reordered->cells[3], 4);
    assert_string_equal(reordered->name, "ann");

    const void *aligned = decoded(EVR_TYPE(Old), &OLD, EVR_TYPE(Aligned), NULL);
    assert_int_equal((uintptr_t)aligned % 256, 0);
    assert_int_equal(((const Aligned *)aligned)->hp, 10);
}

static void nothing_is_decoded_half_filled(void **state)
{
    (void)state;
    evr_error error;
    assert_null(decoded(EVR_TYPE(Old), &OLD, EVR_TYPE(Changed), &error));
    assert_contains(error.message, "\"hp\" was i32 and is now u32");
    assert_null(decoded(EVR_TYPE(Lenient), &OLD, EVR_TYPE(Lenient), &error));
    assert_contains(error.message, "\"name\" was recorded as a secret");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_differing_field_is_named),
        cmocka_unit_test(reordering_a_struct_is_harmless),
        cmocka_unit_test(a_changed_type_differs_even_in_the_same_bytes),
        cmocka_unit_test(a_wider_number_is_compared_by_value),
        cmocka_unit_test(a_former_name_comes_before_a_new_member_that_has_taken_it),
        cmocka_unit_test(the_live_type_governs_and_owns_up_to_what_it_skips),
        cmocka_unit_test(floats_compare_by_bits_with_all_nans_equal),
        cmocka_unit_test(decoding_follows_names_and_alignment),
        cmocka_unit_test(nothing_is_decoded_half_filled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
