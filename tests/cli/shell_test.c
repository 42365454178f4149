#include "tests/support/testing.h"

#include "base/escape.h"
#include "base/quantity.h"
#include "tools/formats/json.h"

#include <math.h>
#include <stdlib.h>

static void quantities_are_read_with_their_units(void **state)
{
    (void)state;
    uint64_t number;
    assert_true(evr_parse_count("18446744073709551615", &number) && number == UINT64_MAX);
    assert_true(evr_parse_size("64M", &number) && number == 64 << 20);
    assert_true(evr_parse_size("1.5kib", &number) && number == 1536);
    assert_true(evr_parse_duration_ns("16.7ms", &number) && number == 16700000);
    assert_true(evr_parse_duration_ns("2", &number) && number == 2000000000);
}

static void anything_but_a_plain_quantity_is_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {"",    " 1",  "1 ",  "-1",    "+1", "0x10",
                                        "1e3", "inf", "nan", "1.2.3", ".",  "1x"};
    uint64_t number;
    double real;
    for (size_t i = 0; i < EVR_COUNT_OF(texts); i++) {
        assert_false(evr_parse_count(texts[i], &number));
        assert_false(evr_parse_size(texts[i], &number));
        assert_false(evr_parse_duration_ns(texts[i], &number));
        assert_false(evr_parse_real(texts[i], &real));
    }
    assert_false(evr_parse_count("18446744073709551616", &number));
    assert_false(evr_parse_size("99999999T", &number));
}

static void json_keeps_numbers_exact_and_any_bytes_valid(void **state)
{
    (void)state;
    char *text;
    size_t size;
    evr_json json = {.out = open_memstream(&text, &size)};
    evr_json_array(&json, NULL);
    evr_json_int(&json, NULL, INT64_MIN);
    evr_json_uint(&json, NULL, UINT64_MAX);
    evr_json_double(&json, NULL, 0.1 + 0.2);
    evr_json_float(&json, NULL, 0.1f);
    evr_json_double(&json, NULL, -0.0);
    evr_json_double(&json, NULL, NAN);
    evr_json_float(&json, NULL, -INFINITY);
    evr_json_object(&json, NULL);
    evr_json_text(&json, "\"", (evr_bytes){(const uint8_t *)"\0\n\033\xff\xc2\x9b\xc3\xa9\\", 9});
    evr_json_array(&json, "none");
    evr_json_end(&json);
    evr_json_hex(&json, "hex", evr_text_bytes("\x01\xfe"));
    evr_json_end(&json);
    evr_json_end(&json);
    fclose(json.out);
    assert_string_equal(text, "[-9223372036854775808,18446744073709551615,0.30000000000000004,0.1,"
                              "-0.0,\"NaN\",\"-Infinity\","
                              "{\"\\\"\":\"\\u0000\\n\\u001b\\\\xff\\u009b\xc3\xa9\\\\\","
                              "\"none\":[],\"hex\":\"01fe\"}]\n");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_are_read_with_their_units),
        cmocka_unit_test(anything_but_a_plain_quantity_is_refused),
        cmocka_unit_test(json_keeps_numbers_exact_and_any_bytes_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
