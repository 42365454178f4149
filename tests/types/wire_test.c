#include "base/escape.h"
#include "base/hash.h"
#include "tests/types/payloads.h"
#include "types/compose.h"
#include "types/decode.h"
#include "types/difference.h"
#include "types/layout_internal.h"
#include "types/number.h"

#include <math.h>
#include <stdlib.h>

enum {
    ROUNDS = 2000
};

typedef struct fixture {
    evr_layout *stored, *hit;
    evr_plan *plan;
    evr_buffer wire, other, room;
} fixture;

static int set_up(void **state)
{
    static fixture f;
    f = (fixture){.stored = layout_of(EVR_TYPE(Stored)), .hit = layout_of(EVR_TYPE(Hit))};
    f.plan = evr_plan_create(f.stored, f.stored);
    *state = &f;
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    evr_plan_destroy(f->plan);
    evr_layout_destroy(f->stored);
    evr_layout_destroy(f->hit);
    evr_buffer_free(&f->wire);
    evr_buffer_free(&f->other);
    evr_buffer_free(&f->room);
    return 0;
}

static void assert_same_bytes(evr_bytes a, evr_bytes b)
{
    assert_int_equal(a.size, b.size);
    assert_memory_equal(a.data, b.data, a.size);
}

static void the_wire_form_is_packed_and_holds_no_secret(void **state)
{
    fixture *f = *state;
    const Hit hit = {-3, {1.0f, 2.0f}, ICE, "ab\0xy", 0.5, 0x1234, "hunter2"};
    const uint8_t expected[] = {0xfd, 0, 0, 0,   0x40, 0,    0,    0x80, 0x3f, 5,
                                0,    0, 0, 'a', 'b',  0,    0,    0,    0,    0,
                                0,    0, 0, 0,   0,    0xe0, 0x3f, 0x34, 0x12};
    assert_same_bytes(encode(&f->wire, f->hit, &hit), (evr_bytes){expected, sizeof expected});
}

static void garbage_and_addresses_change_neither_bytes_nor_digest(void **state)
{
    fixture *f = *state;
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        random_stored rooms[2];
        const Stored *a = make_stored(&rooms[0], seed, 0x00),
                     *b = make_stored(&rooms[1], seed, 0xa5);
        assert_same_bytes(encode(&f->wire, f->stored, a), encode(&f->other, f->stored, b));
        assert_int_equal(evr_wire_digest(f->stored, a), evr_wire_digest(f->stored, b));
    }
}

static void a_payload_survives_encoding_and_decoding(void **state)
{
    fixture *f = *state;
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        random_stored room;
        const Stored *value = make_stored(&room, seed, 0xa5);
        const evr_bytes wire = encode(&f->wire, f->stored, value);
        const Stored *decoded = evr_plan_decode(f->plan, wire, &f->room, NULL);
        assert_non_null(decoded);
        assert_same_bytes(encode(&f->other, f->stored, decoded), wire);
        assert_int_equal(decoded->i64, value->i64);
        assert_int_equal(!decoded->text, !value->text);
        assert_string_equal(decoded->words[1], value->words[1]);
        assert_int_equal((uintptr_t)decoded->blob.data % _Alignof(max_align_t), 0);
    }
}

static void a_copy_outlives_the_original(void **state)
{
    fixture *f = *state;
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        random_stored room;
        const Stored *value = make_stored(&room, seed, 0xa5);
        const evr_bytes wire = encode(&f->wire, f->stored, value);
        const size_t size = evr_native_copy_size(f->stored, value);
        Stored *copy = malloc(size);
        evr_native_copy(f->stored, value, copy, size);
        memset(&room, 0xff, sizeof room);
        assert_same_bytes(encode(&f->other, f->stored, copy), wire);
        free(copy);
    }
}

static void a_copy_keeps_a_secret_string(void **state)
{
    fixture *f = *state;
    char password[] = "hunter2";
    const Hit hit = {.password = password};
    const size_t size = evr_native_copy_size(f->hit, &hit);
    Hit *copy = malloc(size);
    evr_native_copy(f->hit, &hit, copy, size);
    password[0] = '\0';
    assert_string_equal(copy->password, "hunter2");
    free(copy);
}

static void composing_in_any_order_gives_the_encoded_bytes(void **state)
{
    fixture *f = *state;
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        random_stored room;
        const evr_bytes wire = encode(&f->wire, f->stored, make_stored(&room, seed, 0));
        evr_compose_begin(&f->other, f->stored);
        for (uint32_t i = 0; i < f->stored->leaf_count; i++) {
            const evr_leaf *leaf =
                &f->stored->leaves[(seed + (uint64_t)i * 7) % f->stored->leaf_count];
            if (evr_kind_is_number(leaf->kind)) {
                for (uint32_t k = 0; k < evr_leaf_elements(leaf); k++)
                    assert_true(evr_compose_bits(&f->other, leaf, k, evr_wire_bits(leaf, wire, k)));
            } else {
                assert_true(
                    evr_compose_text(&f->other, f->stored, leaf, evr_text_bytes("first"), NULL));
                assert_true(evr_compose_text(&f->other, f->stored, leaf,
                                             evr_wire_text(f->stored, leaf, wire), NULL));
            }
            assert_true(evr_wire_is_valid(f->stored, evr_buffer_bytes(&f->other)));
        }
        assert_same_bytes(evr_buffer_bytes(&f->other), wire);
    }
}

static void composing_refuses_what_does_not_fit(void **state)
{
    fixture *f = *state;
    const evr_leaf *damage = evr_layout_find(f->hit, "damage"),
                   *name = evr_layout_find(f->hit, "name");
    evr_error error;
    evr_compose_begin(&f->wire, f->hit);
    assert_true(evr_compose_bits(&f->wire, damage, 0, (uint64_t)-128));
    assert_false(evr_compose_bits(&f->wire, damage, 0, 128));
    assert_false(evr_compose_bits(&f->wire, damage, 1, 0));
    assert_false(evr_compose_text(&f->wire, f->hit, name, evr_text_bytes("1234567"), &error));
    assert_contains(error.message, "at most 6 bytes");
    assert_false(
        evr_compose_text(&f->wire, f->hit, name, (evr_bytes){(const uint8_t *)"a", 2}, &error));
    assert_contains(error.message, "zero byte");
    assert_false(evr_compose_text(&f->wire, f->hit, evr_layout_find(f->hit, "password"),
                                  evr_text_bytes("a"), &error));
}

static void any_changed_bit_is_refused_or_noticed(void **state)
{
    fixture *f = *state;
    for (uint64_t round = 1, seed = 1; round <= ROUNDS; round++) {
        random_stored room;
        const Stored *value = make_stored(&room, round, 0);
        const evr_bytes wire = encode(&f->wire, f->stored, value);
        uint8_t *exact = memcpy(malloc(wire.size), wire.data, wire.size);
        exact[random_below(&seed, (uint32_t)wire.size)] ^= (uint8_t)(1u << random_below(&seed, 8));
        const evr_bytes damaged = {exact, wire.size};

        assert_false(evr_wire_is_valid(f->stored, (evr_bytes){wire.data, round % wire.size}));
        const Stored *decoded = evr_plan_decode(f->plan, damaged, &f->room, NULL);
        assert_int_equal(decoded != NULL, evr_wire_is_valid(f->stored, damaged));
        if (decoded) {
            assert_int_equal(evr_plan_matches(f->plan, wire, damaged),
                             evr_wire_digest(f->stored, value) ==
                                 evr_wire_digest(f->stored, decoded));
            assert_in_range(*(const uint8_t *)&decoded->flags[round % 3], 0, 1);
        }
        free(exact);
    }
}

static void a_digest_leaves_out_what_is_not_exactly_compared(void **state)
{
    fixture *f = *state;
    const Hit base = {.at = {NAN, 0}};
    const uint64_t digest = evr_wire_digest(f->hit, &base);
    assert_int_equal(
        digest,
        evr_wire_digest(f->hit, &(Hit){.at = {-NAN, 0}, .speed = 1, .debug = 1, .password = "x"}));
    assert_int_not_equal(digest, evr_wire_digest(f->hit, &(Hit){.at = {NAN, -0.0f}}));
    assert_int_not_equal(evr_wire_digest(f->stored, &(Stored){.text = ""}),
                         evr_wire_digest(f->stored, &(Stored){.text = NULL}));
}

typedef struct Tight {
    int64_t a;
    int16_t b;
    int8_t c;
} Tight;
EVR_DESCRIBE(Tight, a, b, c);

typedef struct Loose {
    int8_t c;
    int64_t a;
    int16_t b;
} Loose;
EVR_DESCRIBE(Loose, a, b, c);

static void a_digest_does_not_depend_on_where_members_lie(void **state)
{
    (void)state;
    evr_layout *tight = layout_of(EVR_TYPE(Tight)), *loose = layout_of(EVR_TYPE(Loose));
    const Loose value = {.a = -1, .b = -2, .c = -3};
    assert_int_equal(evr_wire_digest(loose, &value), evr_wire_digest(tight, &(Tight){-1, -2, -3}));
    evr_layout_destroy(tight);
    evr_layout_destroy(loose);
}

typedef struct Worded {
    int32_t count;
    float ratio;
    double exact;
    float pair[2];
} Worded;
EVR_DESCRIBE(Worded, count, ratio, exact, pair);

/* Numbers and short arrays with gaps between them, some of which are ignored. */
static evr_layout *random_padded_layout(uint64_t *seed)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f"};
    evr_field fields[EVR_COUNT_OF(names)];
    const size_t count = 1 + random_below(seed, EVR_COUNT_OF(names));
    size_t end = 0;
    for (size_t i = 0; i < count; i++) {
        const evr_kind kind =
            (evr_kind)(EVR_KIND_I8 + random_below(seed, EVR_KIND_BOOL - EVR_KIND_I8 + 1));
        const size_t elements = random_below(seed, 4),
                     size = evr_kind_size(kind) * (elements ? elements : 1);
        fields[i] = (evr_field){.name = names[i],
                                .kind = kind,
                                .offset = end + random_below(seed, 4),
                                .size = size,
                                .count = elements,
                                .flags = random_below(seed, 8) ? 0 : EVR_FIELD_IGNORED};
        end = fields[i].offset + size;
    }
    return evr_layout_create(&(evr_type){.name = "Padded",
                                         .size = end + random_below(seed, 4),
                                         .alignment = 1,
                                         .fields = fields,
                                         .field_count = count},
                             NULL);
}

static void digesting_in_steps_agrees_with_digesting_by_fields(void **state)
{
    (void)state;
    int stepped = 0;
    for (uint64_t round = 0, seed = 1; round < 500; round++) {
        evr_layout *layout = random_padded_layout(&seed);
        assert_non_null(layout);
        size_t *steps = &((evr_layout_private *)layout)->digest_steps.count, count = *steps;
        uint8_t *value = malloc(layout->native_size);
        /* Small bytes make true bools, and large ones NaNs. */
        for (uint64_t trial = 0; trial < 12; trial++) {
            for (size_t i = 0; i < layout->native_size; i++)
                value[i] = (uint8_t)(trial % 3 == 2 ? 255 - random_below(&seed, 2)
                                                    : random_below(&seed, trial % 3 ? 256 : 2));
            *steps = 0;
            const uint64_t by_fields = evr_wire_digest_general(layout, value);
            *steps = count;
            assert_int_equal(evr_wire_digest(layout, value), by_fields);
        }
        stepped += count > 0;
        free(value);
        evr_layout_destroy(layout);
    }
    assert_true(stepped > 300);
}

static void encoding_in_steps_agrees_with_encoding_by_fields(void **state)
{
    fixture *f = *state;
    int stepped = 0;
    for (uint64_t round = 0, seed = 1; round < 500; round++) {
        evr_layout *layout = random_padded_layout(&seed);
        uint8_t *value = malloc(layout->native_size);
        fill_randomly(&seed, value, layout->native_size);
        const evr_bytes wire = encode(&f->wire, layout, value);
        const evr_packing_step *step = layout->wire_steps;
        for (size_t at = 0; step && at < wire.size; at += 8) {
            uint64_t word = 0;
            memcpy(&word, wire.data + at, wire.size - at < 8 ? wire.size - at : 8);
            assert_int_equal(evr_pack_word(&step, value), word);
        }
        stepped += step != NULL;
        free(value);
        evr_layout_destroy(layout);
    }
    assert_true(stepped > 300);
}

typedef struct Labelled {
    uint8_t kind;
    const char *label;
    float ratio;
    bool is_on;
} Labelled;
EVR_DESCRIBE(Labelled, kind, label, ratio, is_on);

static uint64_t digest_every_label(void)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz";
    evr_layout *layout = evr_layout_create(EVR_TYPE(Labelled), NULL);
    uint64_t all = 0;
    for (size_t i = 0; i < sizeof letters; i++)
        all = evr_hash_word(all, evr_wire_digest(layout, &(Labelled){1, letters + i, 0.5f, true}));
    evr_layout_destroy(layout);
    return all;
}

static void text_of_any_length_has_the_digest_that_it_had_in_format_1(void **state)
{
    (void)state;
    assert_int_equal(digest_every_label(), 0x8e96ade3ffc1e0d8);
}

static void digesting_by_words_agrees_with_digesting_by_fields_and_sees_every_bit(void **state)
{
    (void)state;
    evr_layout *layout = layout_of(EVR_TYPE(Worded));
    assert_int_equal(layout->digest_words, 3);
    const Worded plain = {7, 1.0f, 1.0, {-1.0f, 0}};
    const uint64_t digest = evr_wire_digest(layout, &plain);
    for (size_t bit = 0; bit < 8 * sizeof plain; bit++) {
        Worded changed = plain;
        ((uint8_t *)&changed)[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_int_not_equal(evr_wire_digest(layout, &changed), digest);
        assert_int_equal(evr_wire_digest(layout, &changed),
                         evr_wire_digest_general(layout, &changed));
    }
    const Worded nans[][2] = {{{.ratio = NAN}, {.ratio = -NAN}},
                              {{.exact = NAN}, {.exact = -NAN}},
                              {{.pair = {NAN, 0}}, {.pair = {-NAN, 0}}}};
    for (size_t i = 0; i < EVR_COUNT_OF(nans); i++)
        assert_int_equal(evr_wire_digest(layout, &nans[i][0]),
                         evr_wire_digest(layout, &nans[i][1]));
    evr_layout_destroy(layout);
}

static void a_wild_blob_size_cannot_wrap_around(void **state)
{
    fixture *f = *state;
    const Stored wild = {.blob = {"", SIZE_MAX - 8}}, absent = {.blob = {NULL, 100}};
    assert_true(evr_wire_size(f->stored, &wild) > EVR_PAYLOAD_MAX);
    assert_true(evr_native_copy_size(f->stored, &wild) > EVR_PAYLOAD_MAX);
    assert_int_equal(evr_wire_size(f->stored, &absent), f->stored->fixed_size);
}

static void a_double_is_held_within_an_integers_range(void **state)
{
    (void)state;
    assert_int_equal(evr_bits_from_double(EVR_KIND_I8, -1e9), (uint64_t)-128);
    assert_int_equal(evr_bits_from_double(EVR_KIND_I16, -2.9), (uint64_t)-2);
    assert_int_equal(evr_bits_from_double(EVR_KIND_I64, 1e19), INT64_MAX);
    assert_int_equal(evr_bits_from_double(EVR_KIND_U64, INFINITY), UINT64_MAX);
    assert_int_equal(evr_bits_from_double(EVR_KIND_U32, -1), 0);
    assert_int_equal(evr_bits_from_double(EVR_KIND_I32, NAN), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_wire_form_is_packed_and_holds_no_secret),
        cmocka_unit_test(garbage_and_addresses_change_neither_bytes_nor_digest),
        cmocka_unit_test(a_payload_survives_encoding_and_decoding),
        cmocka_unit_test(a_copy_outlives_the_original),
        cmocka_unit_test(a_copy_keeps_a_secret_string),
        cmocka_unit_test(composing_in_any_order_gives_the_encoded_bytes),
        cmocka_unit_test(composing_refuses_what_does_not_fit),
        cmocka_unit_test(any_changed_bit_is_refused_or_noticed),
        cmocka_unit_test(a_digest_leaves_out_what_is_not_exactly_compared),
        cmocka_unit_test(a_digest_does_not_depend_on_where_members_lie),
        cmocka_unit_test(digesting_in_steps_agrees_with_digesting_by_fields),
        cmocka_unit_test(encoding_in_steps_agrees_with_encoding_by_fields),
        cmocka_unit_test(text_of_any_length_has_the_digest_that_it_had_in_format_1),
        cmocka_unit_test(digesting_by_words_agrees_with_digesting_by_fields_and_sees_every_bit),
        cmocka_unit_test(a_wild_blob_size_cannot_wrap_around),
        cmocka_unit_test(a_double_is_held_within_an_integers_range),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
