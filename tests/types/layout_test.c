#include "tests/types/payloads.h"
#include "types/print.h"

#include <math.h>

static void assert_leaves(const evr_type *type, const char *expected)
{
    evr_layout *layout = layout_of(type);
    evr_buffer text = {0};
    for (uint32_t i = 0; i < layout->leaf_count; i++) {
        const evr_leaf *leaf = &layout->leaves[i];
        evr_buffer_printf(&text, "%s%s:", i ? " " : "", leaf->name);
        evr_print_leaf_type(&text, leaf);
        evr_buffer_printf(&text, "%s%s%s", leaf->tolerance > 0 ? "~" : "",
                          leaf->flags & EVR_FIELD_IGNORED ? "?" : "",
                          leaf->flags & EVR_FIELD_SECRET ? "!" : "");
        assert_ptr_equal(evr_layout_find(layout, leaf->name), leaf);
    }
    assert_null(evr_layout_find(layout, "absent"));
    assert_string_equal(evr_buffer_text(&text), expected);
    evr_buffer_free(&text);
    evr_layout_destroy(layout);
}

static void assert_refused(const evr_type *type, evr_status status, const char *words)
{
    evr_error error = {0};
    assert_null(evr_layout_create(type, &error));
    assert_contains(error.message, words);
    assert_int_equal(error.status, status);
}

static void every_kind_is_inferred(void **state)
{
    (void)state;
    assert_leaves(EVR_TYPE(Stored),
                  "grid:i16[6] letter:i8 i64:i64 flags:bool[3] u64:u64 u8:u8 text:string u16:u16 "
                  "f64:f64 words[0]:char[5] words[1]:char[5] blob:blob i32:i32 lines[0]:string "
                  "lines[1]:string path[0].y:f32 path[0].x:f32 path[1].y:f32 path[1].x:f32 "
                  "kinds:i8[2] u32:u32 raw:u8[3]");
    assert_leaves(EVR_TYPE(Foreign), "type:u32 key.keysym.sym:i32");
    assert_leaves(EVR_TYPE(Quit), "");
}

static void wrappers_reach_every_nested_leaf(void **state)
{
    (void)state;
    assert_leaves(EVR_TYPE(Wrapped),
                  "near[0].y:f32~ near[0].x:f32~ near[1].y:f32~ near[1].x:f32~ noise.y:f32? "
                  "noise.x:f32? hidden.y:f32?! hidden.x:f32?! owner:pointer cursor:pointer "
                  "callback:pointer fixed:i32[2]");
}

typedef struct HoldsForeign {
    Foreign inner;
} HoldsForeign;
EVR_DESCRIBE(HoldsForeign, EVR_STRUCT(inner, Foreign));

typedef struct Tagged {
    int tag;
    union {
        int small;
        int large[4];
    };
} Tagged;
EVR_DESCRIBE(Tagged, tag, small);

static void a_layout_owns_up_to_what_it_leaves_out(void **state)
{
    (void)state;
    const struct {
        const evr_type *type;
        bool partial, has_unstored, is_plain;
    } cases[] = {
        {EVR_TYPE(Plain), false, false, true},  {EVR_TYPE(Stored), false, false, false},
        {EVR_TYPE(Hit), false, true, false},    {EVR_TYPE(Quit), false, false, false},
        {EVR_TYPE(Tagged), true, false, false}, {EVR_TYPE(HoldsForeign), true, false, false},
    };
    for (size_t i = 0; i < EVR_COUNT_OF(cases); i++) {
        evr_layout *layout = layout_of(cases[i].type);
        assert_int_equal(layout->partial, cases[i].partial);
        assert_int_equal(layout->has_unstored, cases[i].has_unstored);
        assert_int_equal(layout->is_plain, cases[i].is_plain);
        evr_layout_destroy(layout);
    }
}

static void a_bad_field_is_refused_by_name(void **state)
{
    (void)state;
    const struct {
        evr_field field;
        const char *words;
    } cases[] = {
        {{.name = "b", .kind = EVR_KIND_I32, .offset = 2, .size = 4}, "\"a\" and \"b\" overlap"},
        {{.name = "a", .kind = EVR_KIND_I32, .offset = 4, .size = 4}, "\"a\" is listed twice"},
        {{.name = "b", .kind = EVR_KIND_I32, .offset = 5, .size = 4}, "\"b\" lies outside"},
        {{.name = "b", .kind = EVR_KIND_I32, .offset = SIZE_MAX, .size = 4}, "\"b\" lies outside"},
        {{.name = "b", .kind = EVR_KIND_I64, .offset = 4, .size = 4}, "\"b\" has a size"},
        {{.name = "b", .kind = EVR_KIND_U8, .offset = 4, .size = 4, .count = 3},
         "\"b\" has a size"},
        {{.name = "b", .kind = EVR_KIND_STRUCT, .offset = 4, .size = 4}, "no description"},
        {{.name = "b", .offset = 4, .size = 4}, "no known kind"},
        {{.kind = EVR_KIND_I32, .offset = 4, .size = 4}, "no name"},
        {{.name = "b", .kind = EVR_KIND_I32, .offset = 4, .size = 4, .flags = 16}, "unknown flags"},
        {{.name = "b", .kind = EVR_KIND_I32, .offset = 4, .size = 4, .tolerance = 1},
         "only a float"},
        {{.name = "b", .kind = EVR_KIND_F32, .offset = 4, .size = 4, .tolerance = -1}, "negative"},
        {{.name = "b", .kind = EVR_KIND_F32, .offset = 4, .size = 4, .tolerance = NAN}, "finite"},
    };
    for (size_t i = 0; i < EVR_COUNT_OF(cases); i++) {
        const evr_field fields[] = {{.name = "a", .kind = EVR_KIND_I32, .size = 4}, cases[i].field};
        const evr_type type = {
            .name = "T", .size = 8, .alignment = 4, .fields = fields, .field_count = 2};
        assert_refused(&type, EVR_ERROR_DESCRIPTION, cases[i].words);
    }
    assert_refused(NULL, EVR_ERROR_DESCRIPTION, "needs a description");
}

typedef struct Crowd {
    Vec2 people[EVR_LEAVES_MAX / 2 + 1];
} Crowd;
EVR_DESCRIBE(Crowd, EVR_STRUCT(people, Vec2));

typedef struct Library {
    const char *titles[EVR_VARIABLE_LEAVES_MAX + 1];
} Library;
EVR_DESCRIBE(Library, titles);

static void a_type_past_a_limit_is_refused(void **state)
{
    (void)state;
    evr_type endless = {.name = "Endless", .size = 4, .alignment = 4, .field_count = 1};
    endless.fields =
        &(evr_field){.name = "f", .kind = EVR_KIND_STRUCT, .size = 4, .nested = &endless};
    assert_refused(&endless, EVR_ERROR_TOO_LARGE, "nested more than 16");
    endless.size = EVR_PAYLOAD_MAX + 1;
    assert_refused(&endless, EVR_ERROR_TOO_LARGE, "larger than 4 MiB");
    assert_refused(EVR_TYPE(Crowd), EVR_ERROR_TOO_LARGE, "65536 fields");
    assert_refused(EVR_TYPE(Library), EVR_ERROR_TOO_LARGE, "4096 strings, blobs and containers");
}

static void a_saved_layout_loads_as_the_same_type(void **state)
{
    (void)state;
    evr_layout *live = layout_of(EVR_TYPE(Hit)), *again = layout_of(EVR_TYPE(Hit));
    evr_buffer saved = {0};
    evr_layout_save(live, &saved);
    evr_layout *loaded = evr_layout_load(evr_buffer_bytes(&saved), NULL);
    evr_buffer_free(&saved);
    evr_layout *rebuilt =
        evr_layout_from_leaves(loaded->name, false, loaded->leaves, loaded->leaf_count, NULL);

    assert_int_equal(evr_layout_hash(rebuilt), evr_layout_hash(live));
    assert_int_equal(loaded->fixed_size, 1 + 8 + 4 + 6 + 8 + 2);
    assert_int_equal(loaded->native_size, 0);
    assert_true(evr_layout_find(loaded, "speed")->tolerance == 0.01);
    assert_string_equal(evr_enum_name(evr_layout_find(loaded, "kind"), (uint64_t)-2), "HEALING");
    assert_true(evr_layout_equal(live, again));
    assert_false(evr_layout_equal(live, loaded));
    evr_layout_destroy(live);
    evr_layout_destroy(again);
    evr_layout_destroy(loaded);
    evr_layout_destroy(rebuilt);
}

static void a_damaged_saved_layout_is_refused_or_safe_to_use(void **state)
{
    (void)state;
    evr_layout *live = layout_of(EVR_TYPE(Stored));
    evr_buffer saved = {0}, wire = {0}, text = {0};
    random_stored room;
    const evr_bytes payload = encode(&wire, live, make_stored(&room, 1, 0));
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        evr_buffer_clear(&saved);
        evr_layout_save(live, &saved);
        assert_null(evr_layout_load((evr_bytes){saved.data, (size_t)round % saved.size}, NULL));

        saved.data[random_below(&seed, (uint32_t)saved.size)] = (uint8_t)random_next(&seed);
        evr_error error;
        evr_layout *loaded = evr_layout_load(evr_buffer_bytes(&saved), &error);
        if (!loaded)
            assert_int_equal(error.status, EVR_ERROR_FORMAT);
        else if (evr_wire_is_valid(loaded, payload))
            evr_print_payload(&text, loaded, payload, 0);
        evr_layout_destroy(loaded);
    }
    assert_true(text.size > 0);
    evr_buffer_free(&saved);
    evr_buffer_free(&wire);
    evr_buffer_free(&text);
    evr_layout_destroy(live);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_is_inferred),
        cmocka_unit_test(wrappers_reach_every_nested_leaf),
        cmocka_unit_test(a_layout_owns_up_to_what_it_leaves_out),
        cmocka_unit_test(a_bad_field_is_refused_by_name),
        cmocka_unit_test(a_type_past_a_limit_is_refused),
        cmocka_unit_test(a_saved_layout_loads_as_the_same_type),
        cmocka_unit_test(a_damaged_saved_layout_is_refused_or_safe_to_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
