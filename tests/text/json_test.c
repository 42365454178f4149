#include "tests/support/testing.h"

#include "base/escape.h"
#include "tools/formats/json.h"

#include <math.h>
#include <stdlib.h>

static void characters_that_reorder_or_hide_text_are_escaped(void **state)
{
    (void)state;
    char *written = NULL;
    size_t size = 0;
    evr_json json = {.out = open_memstream(&written, &size)};
    assert_non_null(json.out);

    evr_json_string(&json, NULL, "\x7f\xd8\x9c\xe2\x80\x8d\xe2\x81\xa0\xf3\xa0\x81\x81\xc3\xa9");

    fclose(json.out);
    assert_string_equal(written, "\"\\u007f\\u061c\\u200d\\u2060\\udb40\\udc41\xc3\xa9\"\n");
    free(written);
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
        cmocka_unit_test(json_keeps_numbers_exact_and_any_bytes_valid),
        cmocka_unit_test(characters_that_reorder_or_hide_text_are_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
