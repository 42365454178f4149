#include "tests/support/testing.h"
#include "tools/testing/stack_match.h"

#include <stdio.h>

#define NESTED "o\teval.c:1\no\teval.c:2\no\teval.c:1\no\teval.c:2\no\teval.c:1\no\teval.c:2\n"

static bool match(const char *first, const char *second)
{
    static evr_finding a = {.kind = EVR_FOUND_CRASH}, b = {.kind = EVR_FOUND_CRASH};
    snprintf(a.stack, sizeof a.stack, "%s", first);
    snprintf(b.stack, sizeof b.stack, "%s", second);
    return evr_stacks_match(&a, &b);
}

static void two_crashes_under_the_same_nested_calls_differ(void **state)
{
    (void)state;
    assert_false(match("o\tadd.c:5\n" NESTED "c90\n", "o\tdivide.c:9\n" NESTED "c90\n"));
}

static void an_overflow_is_the_same_at_any_line(void **state)
{
    (void)state;
    assert_true(match("o\tadd.c:5\n" NESTED "c1000\n", "o\tdivide.c:9\n" NESTED "c1000\n"));
}

static void a_crash_is_the_same_at_less_depth(void **state)
{
    (void)state;
    assert_true(match("o\tadd.c:5\n" NESTED "c1000\n", "o\tadd.c:5\no\teval.c:1\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_crashes_under_the_same_nested_calls_differ),
        cmocka_unit_test(an_overflow_is_the_same_at_any_line),
        cmocka_unit_test(a_crash_is_the_same_at_less_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
