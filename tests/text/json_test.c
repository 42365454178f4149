#include "tests/support/testing.h"

#include "tools/formats/json.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(characters_that_reorder_or_hide_text_are_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
