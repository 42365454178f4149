#include "tests/support/testing.h"

#include "base/escape.h"
#include "tools/formats/json.h"
#include "types/print.h"

#include <inttypes.h>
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
    evr_json_number(&json, NULL, EVR_KIND_F32, evr_bits_load(EVR_KIND_F32, &(float){0.1f}));
    evr_json_double(&json, NULL, -0.0);
    evr_json_double(&json, NULL, NAN);
    evr_json_number(&json, NULL, EVR_KIND_F32, evr_bits_load(EVR_KIND_F32, &(float){-INFINITY}));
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

static void write_long_values(evr_json *json, const char *text)
{
    evr_json_object(json, NULL);
    evr_json_string(json, text, text);
    evr_json_text(json, text, evr_text_bytes(text));
    evr_json_int(json, text, INT64_MIN);
    evr_json_hex(json, "hex", evr_text_bytes(text));
    evr_json_end(json);
}

/* The writer works in pieces of a few hundred bytes, and an escape may fall anywhere in one. */
static void text_of_every_length_is_written_whole(void **state)
{
    (void)state;
    static const struct {
        const char *raw, *escaped;
    } endings[] = {{"", ""}, {"\xf3\xa0\x81\x81\"z", "\\udb40\\udc41\\\"z"}};
    for (int length = 1; length < 700; length++) {
        for (size_t i = 0; i < EVR_COUNT_OF(endings); i++) {
            char text[720], spelt[720], *streamed;
            snprintf(text, sizeof text, "%0*d%s", length, 7, endings[i].raw);
            snprintf(spelt, sizeof spelt, "%0*d%s", length, 7, endings[i].escaped);
            evr_buffer expected = {0}, buffered = {0};
            evr_buffer_printf(&expected,
                              "{\"%s\":\"%s\",\"%s\":\"%s\",\"%s\":-9223372036854775808,\"hex\":\"",
                              spelt, spelt, spelt, spelt, spelt);
            evr_escape_hex(&expected, evr_text_bytes(text));
            evr_buffer_add_text(&expected, "\"}\n");
            size_t size;
            FILE *stream = open_memstream(&streamed, &size);

            write_long_values(&(evr_json){.out = stream}, text);
            write_long_values(&(evr_json){.buffer = &buffered}, text);

            fclose(stream);
            assert_string_equal(streamed, evr_buffer_text(&expected));
            assert_string_equal(evr_buffer_text(&buffered), streamed);
            free(streamed);
            evr_buffer_free(&expected);
            evr_buffer_free(&buffered);
        }
    }
}

static void integers_around_each_power_of_ten_agree_with_printf(void **state)
{
    (void)state;
    uint64_t power = 1;
    for (int digits = 1; digits <= 20; digits++, power *= 10) {
        for (uint64_t value = power - 1; value <= power + 1; value++) {
            char expected[64];
            snprintf(expected, sizeof expected, "%" PRIu64 "\n%" PRIu64 ".%03d\n", value,
                     value / 1000, (int)(value % 1000));
            evr_buffer text = {0};
            evr_json_uint(&(evr_json){.buffer = &text}, NULL, value);
            evr_json_thousandths(&(evr_json){.buffer = &text}, NULL, value);
            assert_string_equal(evr_buffer_text(&text), expected);
            evr_buffer_free(&text);
        }
    }
}

static void each_style_of_float_keeps_its_own_spelling(void **state)
{
    (void)state;
    static const struct {
        evr_kind kind;
        uint64_t bits;
        const char *texts[3]; /* by evr_float_style */
    } cases[] = {
        {EVR_KIND_F32, 0x49742400, {"1000000", "1e+06", "1e+06"}},
        {EVR_KIND_F32, 0x3901742e, {"0.00012345679", "0.00012345679", "0.00012345679"}},
        {EVR_KIND_F32, 0x80000000, {"-0", "-0.0", "-0.0"}},
        {EVR_KIND_F64, 1, {"5e-324", "4.94065645841247e-324", "4.94065645841247e-324"}},
        {EVR_KIND_F64,
         0x433fffffffffffff,
         {"9.007199254740991e+15", "9007199254740991", "9007199254740991"}},
        /* Rounded to a double and then to a float, the shorter text gives the next float up. */
        {EVR_KIND_F32, 0x15ae43fd, {"7.038531e-26", "7.038531e-26", "7.0385307e-26"}},
    };
    for (size_t i = 0; i < EVR_COUNT_OF(cases); i++) {
        for (evr_float_style style = 0; style <= EVR_FLOAT_JSON_VIA_DOUBLE; style++) {
            char text[EVR_NUMBER_TEXT_SIZE];
            evr_format_number(text, cases[i].kind, cases[i].bits, style);
            assert_string_equal(text, cases[i].texts[style]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(characters_that_reorder_or_hide_text_are_escaped),
        cmocka_unit_test(json_keeps_numbers_exact_and_any_bytes_valid),
        cmocka_unit_test(text_of_every_length_is_written_whole),
        cmocka_unit_test(integers_around_each_power_of_ten_agree_with_printf),
        cmocka_unit_test(each_style_of_float_keeps_its_own_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
