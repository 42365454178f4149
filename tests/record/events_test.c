/* The recorders' fast paths, which an event takes once its names have been met. */
#include "tests/support/testing.h"

#include "store/trace.h"
#include "types/wire.h"

#include <evr.h>
#include <stdlib.h>

typedef struct Padded {
    uint8_t kind;
    double angle;
    bool is_on;
    int16_t steps[3];
} Padded;
EVR_DESCRIBE(Padded, kind, angle, is_on, steps);

typedef struct Uneven {
    int32_t place[3];
} Uneven;
EVR_DESCRIBE(Uneven, place);

typedef struct Named {
    const char *first;
    uint8_t kind;
    const char *last;
} Named;
EVR_DESCRIBE(Named, first, kind, last);

enum {
    /* Past what the fast path takes. */
    LENGTH_MAX = 300
};

/* Sends it both ways, and adds what should be stored to `expected`. */
static void send(evr_bus *bus, const evr_type *type, const void *payload, evr_buffer *expected)
{
    assert_int_equal(evr_publish_at(bus, EVR_NO_SOURCE, type, payload, EVR_SITE), EVR_OK);
    assert_int_equal(evr_enqueue_at(bus, EVR_NO_SOURCE, type, payload, EVR_SITE), EVR_OK);
    evr_layout *layout = evr_layout_create(type, NULL);
    evr_buffer wire = {0};
    assert_true(evr_wire_encode_into(&wire, layout, payload));
    evr_buffer_add(expected, wire.data, wire.size);
    evr_buffer_add(expected, wire.data, wire.size);
    evr_buffer_free(&wire);
    evr_layout_destroy(layout);
}

static void add_payloads(const char *path, evr_buffer *payloads)
{
    evr_recording *recording = evr_recording_open(path, NULL);
    evr_trace *trace = evr_trace_open(recording, 0);
    for (const evr_record *record; (record = evr_trace_next(trace));)
        if (record->kind == EVR_RECORD_EVENT)
            evr_buffer_add(payloads, record->data.data, record->data.size);
    evr_trace_close(trace);
    evr_recording_close(recording);
}

static void payloads_of_every_form_and_length_are_stored_whole(void **state)
{
    (void)state;
    const char *path = fresh_path(".evr");
    assert_int_equal(evr_record_start(path, NULL, NULL), EVR_OK);
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Padded);
    evr_register(bus, Uneven);
    evr_register(bus, Named);
    evr_buffer expected = {0}, stored = {0};
    char text[LENGTH_MAX + 1] = "";
    for (int i = 0; i < LENGTH_MAX; i++) {
        send(bus, EVR_TYPE(Padded), &(Padded){(uint8_t)i, i / 7.0, i % 2, {(int16_t)i, -1, 3}},
             &expected);
        send(bus, EVR_TYPE(Uneven), &(Uneven){{i, -i, -1}}, &expected);
        send(bus, EVR_TYPE(Named), &(Named){text, 1, i % 3 ? "last" : NULL}, &expected);
        evr_dispatch(bus);
        text[i] = (char)('a' + i % 26);
    }
    evr_bus_destroy(bus);
    assert_int_equal(evr_record_stop(NULL), EVR_OK);

    add_payloads(path, &stored);
    assert_int_equal(stored.size, expected.size);
    assert_memory_equal(stored.data, expected.data, expected.size);
    evr_buffer_free(&expected);
    evr_buffer_free(&stored);
}

static void record_lean_instead(const Uneven *event, void *path)
{
    if (!event->place[0])
        return;
    assert_int_equal(evr_record_stop(NULL), EVR_OK);
    assert_int_equal(evr_record_start(path, &(evr_record_options){.lean = true}, NULL), EVR_OK);
}

static void count_call(const Uneven *event, void *calls)
{
    (void)event;
    ++*(int *)calls;
}

static void a_delivery_may_outlast_its_recording(void **state)
{
    (void)state;
    char *lean = strdup(fresh_path(".evr"));
    assert_int_equal(evr_record_start(fresh_path(".evr"), NULL, NULL), EVR_OK);
    evr_bus *bus = evr_bus_create("main");
    int calls = 0;
    evr_register(bus, Uneven);
    evr_subscribe(bus, Uneven, record_lean_instead, lean);
    evr_subscribe(bus, Uneven, count_call, &calls);
    for (int i = 0; i < 4; i++)
        evr_publish(bus, Uneven, &(Uneven){{i == 2}});
    evr_frame();
    assert_int_equal(evr_record_stop(NULL), EVR_OK);
    assert_int_equal(calls, 4);

    assert_int_equal(evr_replay_start(lean, NULL, NULL), EVR_OK);
    evr_publish(bus, Uneven, &(Uneven){{0}});
    evr_frame();
    assert_int_equal(evr_replay_finish().result, EVR_MATCHED);
    evr_bus_destroy(bus);
    free(lean);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(payloads_of_every_form_and_length_are_stored_whole),
        cmocka_unit_test(a_delivery_may_outlast_its_recording),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
