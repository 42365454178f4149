/* The fast parser must give a line up, or else give it the tree that cJSON does. */
#include "tests/support/testing.h"

#include "base/escape.h"
#include "tools/formats/text/plain_json.h"

#include <stdio.h>

static void assert_same_tree(const cJSON *ours, const cJSON *theirs)
{
    for (; ours && theirs; ours = ours->next, theirs = theirs->next) {
        assert_int_equal(ours->type, theirs->type);
        assert_memory_equal(&ours->valuedouble, &theirs->valuedouble, sizeof(double));
        assert_string_equal(ours->string ? ours->string : "?",
                            theirs->string ? theirs->string : "?");
        if (cJSON_IsString(ours))
            assert_string_equal(ours->valuestring, theirs->valuestring);
        assert_same_tree(ours->child, theirs->child);
    }
    assert_true(!ours && !theirs);
}

static bool is_taken(const char *line)
{
    text_plain_json room = {0};
    const cJSON *ours = text_plain_json_parse(&room, evr_text_bytes(line));
    cJSON *theirs = cJSON_ParseWithOpts(line, NULL, true);
    if (ours)
        assert_same_tree(ours, theirs);
    cJSON_Delete(theirs);
    text_plain_json_free(&room);
    return ours != NULL;
}

static const char sample[] = "  {\"a\":[1,-0,-2.50,0.001,[],{}], \"b\": {\"c\":true,\"\":null},"
                             "\"d\":false,\"e\":\"text\",\"e\":123456789012345}";

static void a_line_with_any_byte_changed_is_given_up_or_read_alike(void **state)
{
    (void)state;
    assert_true(is_taken(sample));
    for (size_t at = 0; at < sizeof sample - 1; at++) {
        for (int byte = 0; byte < 256; byte++) {
            char line[sizeof sample];
            memcpy(line, sample, sizeof sample);
            line[at] = (char)byte;
            is_taken(line);
        }
    }
}

static void numbers_are_rounded_as_strtod_rounds_them(void **state)
{
    (void)state;
    uint64_t seed = 1;
    unsigned taken = 0;
    for (int i = 0; i < 20000; i++) {
        char line[96];
        snprintf(line, sizeof line, "{\"n\":%.*f}", (int)random_below(&seed, 16),
                 (double)(random_next(&seed) >> random_below(&seed, 64)) / 1e9);
        taken += is_taken(line);
    }
    assert_in_range(taken, 10000, 19999);
}

static void what_needs_a_check_is_given_up(void **state)
{
    (void)state;
    assert_false(is_taken("{\"a\":\"\\u0000\"}"));
    assert_false(is_taken("{\"a\":\"\xff\"}"));
    assert_false(is_taken("[1]"));
    char deep[128] = "{\"a\":";
    memset(deep + 5, '[', TEXT_NESTING_MAX);
    memset(deep + 5 + TEXT_NESTING_MAX, ']', TEXT_NESTING_MAX);
    deep[5 + 2 * TEXT_NESTING_MAX] = '}';
    assert_false(is_taken(deep));
    text_plain_json room = {0};
    assert_null(text_plain_json_parse(&room, (evr_bytes){(const uint8_t *)"{}\0{}", 5}));
    text_plain_json_free(&room);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_with_any_byte_changed_is_given_up_or_read_alike),
        cmocka_unit_test(numbers_are_rounded_as_strtod_rounds_them),
        cmocka_unit_test(what_needs_a_check_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
