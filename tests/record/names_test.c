#include "tests/support/testing.h"

#include "store/trace.h"

#include <evr.h>

/* Names are found by a hash of their role and text, in which the two must not cancel. */
static void every_short_name_keeps_its_text_in_every_role(void **state)
{
    (void)state;
    const char *path = fresh_path(".evr");
    assert_int_equal(evr_record_start(path, NULL, NULL), EVR_OK);
    for (char name[] = "a"; name[0] <= 'z'; name[0]++) {
        EVR_CHECK(name, EVR_VALUE(name, name[0]));
        evr_bus_destroy(evr_bus_create(name));
    }
    assert_int_equal(evr_record_stop(NULL), EVR_OK);

    evr_recording *recording = evr_recording_open(path, NULL);
    evr_trace *trace = evr_trace_open(recording, 0);
    int marks = 0;
    for (const evr_record *record; (record = evr_trace_next(trace)); marks++) {
        const char expected[] = {(char)('a' + marks / 2), 0};
        assert_string_equal(evr_recording_name(recording, record->name), expected);
        assert_int_equal(evr_recording_name_role(recording, record->name),
                         marks % 2 ? EVR_ROLE_CHECK : EVR_ROLE_READ);
    }
    assert_int_equal(marks, 2 * 26);
    evr_trace_close(trace);
    evr_recording_close(recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_short_name_keeps_its_text_in_every_role),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
