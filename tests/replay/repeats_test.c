/* A list with repeats must give the records that the recording's stream has. */
#include "tests/support/testing.h"

#include "replay/stream.h"
#include "tests/support/fixture.h"

#include <stdlib.h>

static const char *const types[] = {"Hit", "Miss"}, *const handlers[] = {"first", "second"};

static void run_handlers(fixture *f, uint64_t *seed, int depth)
{
    for (uint32_t calls = random_below(seed, 4); calls; calls--) {
        fixture_call(f, handlers[random_below(seed, 2)], 1 + random_below(seed, 900));
        const uint32_t choice = random_below(seed, 20);
        if (choice == 0) {
            fixture_check(f, "score", calls);
        } else if (choice == 1 && depth < 3) {
            fixture_publish(f, types[random_below(seed, 2)], depth);
            run_handlers(f, seed, depth + 1);
        }
    }
    fixture_done(f);
}

/* One frame is longer than a repeat can reach back. */
static evr_recording *open_busy_run(void)
{
    fixture *f = fixture_create(fresh_path(".evr"));
    uint64_t seed = 1;
    for (int frame = 0; frame < 200; frame++) {
        uint64_t queued[20];
        for (int i = 0; i < (frame == 7 ? 20000 : 30); i++) {
            fixture_publish(f, types[random_below(&seed, 2)], i);
            run_handlers(f, &seed, 0);
        }
        for (size_t i = 0; i < EVR_COUNT_OF(queued); i++)
            queued[i] = fixture_enqueue(f, types[random_below(&seed, 2)], frame);
        fixture_swap(f);
        for (size_t i = 0; i < EVR_COUNT_OF(queued); i++) {
            fixture_deliver(f, queued[i]);
            run_handlers(f, &seed, 0);
        }
        fixture_swap_end(f, 0);
        fixture_frame(f);
    }
    return fixture_open(f);
}

static void repeats_stand_for_exactly_what_was_recorded(void **state)
{
    (void)state;
    evr_recording *recording = open_busy_run();
    evr_replay_stream *listing = evr_replay_stream_open(
        recording, (evr_stream_options){.strictness = EVR_COMPARE_STRICT}, NULL);
    evr_streams streams;
    assert_true(evr_streams_open(&streams, recording,
                                 evr_replay_stream_outline(listing)->comparator.kinds, false));
    evr_chunk *chunk = calloc(1, sizeof *chunk);
    uint64_t records = 0, repeats = 0;
    for (bool more = true; more;) {
        more = evr_replay_stream_fill(listing, chunk);
        for (size_t at = 0; at < chunk->expected.size; records++) {
            evr_record listed;
            repeats += evr_list_repeat_at(&chunk->expected, at) != NULL;
            at = evr_list_get(&chunk->expected, at, &listed);
            const evr_record *stored = evr_streams_next(&streams);
            assert_non_null(stored);
            assert_memory_equal(&listed, stored, offsetof(evr_record, data));
            assert_int_equal(listed.data.size, stored->data.size);
            assert_memory_equal(listed.data.data, stored->data.data, listed.data.size);
        }
        for (size_t at = 0; evr_list_step(&chunk->expected, &at);)
            records--;
    }
    assert_null(evr_streams_next(&streams));
    assert_null(evr_recording_error(recording));
    assert_int_equal(records, repeats);
    assert_true(repeats > 50000);
    evr_chunks_destroy(chunk);
    evr_streams_close(&streams);
    evr_replay_stream_close(listing);
    evr_recording_close(recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repeats_stand_for_exactly_what_was_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
