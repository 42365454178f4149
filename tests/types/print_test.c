#include "base/escape.h"
#include "tests/types/payloads.h"
#include "types/print.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static evr_buffer text;

static const char *number(evr_kind kind, uint64_t bits)
{
    evr_buffer_clear(&text);
    evr_print_number(&text, kind, bits);
    return evr_buffer_text(&text);
}

static const char *payload(const evr_type *type, const void *native, size_t limit)
{
    evr_layout *layout = layout_of(type);
    evr_buffer wire = {0};
    evr_buffer_clear(&text);
    evr_print_payload(&text, layout, encode(&wire, layout, native), limit);
    evr_buffer_free(&wire);
    evr_layout_destroy(layout);
    return evr_buffer_text(&text);
}

static void numbers_read_as_a_person_would_write_them(void **state)
{
    (void)state;
    const struct {
        double value;
        const char *text;
    } cases[] = {
        {0, "0"},
        {-0.0, "-0"},
        {100, "100"},
        {-1.5, "-1.5"},
        {0.1 + 0.2, "0.30000000000000004"},
        {0.0001, "0.0001"},
        {0.00001, "1e-05"},
        {1e14, "100000000000000"},
        {1.5e15, "1.5e+15"},
        {5e-324, "5e-324"},
        {DBL_MAX, "1.7976931348623157e+308"},
        {-INFINITY, "-inf"},
        {-NAN, "nan"},
    };
    for (size_t i = 0; i < EVR_COUNT_OF(cases); i++)
        assert_string_equal(
            number(EVR_KIND_F64, evr_bits_from_double(EVR_KIND_F64, cases[i].value)),
            cases[i].text);
    assert_string_equal(number(EVR_KIND_F32, evr_bits_from_double(EVR_KIND_F32, 0.1)), "0.1");
    assert_string_equal(number(EVR_KIND_U64, UINT64_MAX), "18446744073709551615");
    assert_string_equal(number(EVR_KIND_I64, (uint64_t)INT64_MIN), "-9223372036854775808");
}

static void every_float_reads_back_exactly(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 10000; round++) {
        const uint64_t wide = random_next(&seed), narrow = wide >> 32;
        const double as_double = strtod(number(EVR_KIND_F64, wide), NULL);
        const float as_float = strtof(number(EVR_KIND_F32, narrow), NULL);
        assert_int_equal(evr_bits_load(EVR_KIND_F64, &as_double),
                         evr_bits_canonical(EVR_KIND_F64, wide));
        assert_int_equal(evr_bits_load(EVR_KIND_F32, &as_float),
                         evr_bits_canonical(EVR_KIND_F32, narrow));
    }
}

static void a_payload_shows_every_field(void **state)
{
    (void)state;
    assert_string_equal(
        payload(EVR_TYPE(Hit), &(Hit){-3, {1.5f, 2}, ICE, "a\n\x1b", 0.25, 7, "pw"}, 0),
        "damage=-3 at.y=2 at.x=1.5 kind=ICE name=\"a\\n\\x1b\" speed=0.25 debug=7 "
        "password=<secret>");
    const char *shown = payload(EVR_TYPE(Stored),
                                &(Stored){.flags = {true},
                                          .blob = {"\0\xff", 2},
                                          .kinds = {HEALING, 9},
                                          .words = {{'f', 'i', 'l', 'l', 's'}, "next"}},
                                0);
    assert_contains(shown, "flags=[true,false,false] u64=0 u8=0 text=null ");
    assert_contains(shown, "words[0]=\"fills\" words[1]=\"next\" blob=x'00ff' ");
    assert_contains(shown, "kinds=[HEALING,9]");
}

static void a_limit_cuts_between_characters(void **state)
{
    (void)state;
    const Stored value = {.text = "ééééééééé日本語", .blob = {"0123456789", 10}};
    char *whole = strdup(payload(EVR_TYPE(Stored), &value, 0));
    for (size_t limit = 3; limit < strlen(whole); limit++) {
        const char *cut = payload(EVR_TYPE(Stored), &value, limit);
        assert_in_range(text.size, limit - 2, limit);
        assert_true(evr_utf8_is_valid(evr_buffer_bytes(&text)));
        assert_memory_equal(cut, whole, text.size - 3);
        assert_string_equal(cut + text.size - 3, "...");
    }
    assert_string_equal(payload(EVR_TYPE(Stored), &value, strlen(whole)), whole);
    free(whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_read_as_a_person_would_write_them),
        cmocka_unit_test(every_float_reads_back_exactly),
        cmocka_unit_test(a_payload_shows_every_field),
        cmocka_unit_test(a_limit_cuts_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
