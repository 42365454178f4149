/* What has a checksum of its own: rows that are unfinished, or that a writer is still changing. */
#include "tests/support/testing.h"

#include "store/resume.h"
#include "store/ring/ring_file.h"
#include "tests/support/fixture.h"

#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

static evr_recording *open_after(const char *path, const char *edit)
{
    sqlite3 *database;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, edit, NULL, NULL, NULL), SQLITE_OK);
    assert_true(sqlite3_changes(database) > 0);
    sqlite3_close(database);
    evr_recording *recording = evr_recording_open(path, NULL);
    assert_non_null(recording);
    return recording;
}

static void assert_damaged_and_close(evr_recording *recording)
{
    assert_non_null(evr_recording_error(recording));
    assert_contains(evr_recording_error(recording)->message, "checksum");
    evr_recording_close(recording);
}

/* A frame with one swap that ends, and then a swap and a delivery that never do. */
static const char *unfinished(void)
{
    const char *path = fresh_path(".evr");
    fixture *f = fixture_create(path);
    const uint64_t first = fixture_enqueue(f, "Tick", 1), second = fixture_enqueue(f, "Tick", 2);
    fixture_swap(f);
    fixture_deliver(f, first);
    fixture_done(f);
    fixture_swap_end(f, 1);
    fixture_frame(f);
    fixture_wait(f, 500);
    fixture_swap(f);
    fixture_deliver(f, second);
    fixture_finish(f);
    return path;
}

static void swaps_and_frames_are_read_without_their_events(void **state)
{
    (void)state;
    evr_recording *recording = open_after(unfinished(), "DELETE FROM _event");
    evr_stored_swap swap;
    evr_stored_frame frame;
    assert_true(evr_recording_swap(recording, 1, &swap));
    assert_int_equal(swap.left, 1);
    assert_true(evr_recording_frame(recording, 0, &frame));
    assert_int_equal(frame.events, 2);
    evr_recording_close(recording);
}

static void a_delivery_that_never_ended_is_covered(void **state)
{
    (void)state;
    evr_recording *recording =
        open_after(unfinished(),
                   "UPDATE _event SET data = CAST(substr(data, 1, length(data) - 1) || 7 AS BLOB) "
                   "WHERE id = 2");
    evr_stored_event event = {0};
    assert_false(evr_recording_event(recording, 2, &event));
    assert_damaged_and_close(recording);
}

static void every_cell_of_a_swap_is_covered(void **state)
{
    (void)state;
    static const char *const changes[] = {
        "frame = 1 - frame", "thread = 1",       "bus = 0",
        "ordinal = 9",       "time_ns = 9",      "delivered = 9",
        "carried = 9",       "events = x'0601'", "duration_ns = iif(duration_ns IS NULL, 0, NULL)"};
    for (size_t i = 0; i < 2 * EVR_COUNT_OF(changes); i++) {
        char edit[128];
        snprintf(edit, sizeof edit, "UPDATE _swap SET %s", changes[i / 2]);
        evr_recording *recording = open_after(unfinished(), edit);
        evr_stored_swap swap;
        assert_false(evr_recording_swap(recording, 1 + i % 2, &swap));
        assert_damaged_and_close(recording);
    }
}

static void every_cell_of_a_frame_is_covered(void **state)
{
    (void)state;
    static const char *const changes[] = {"time_ns = 9",
                                          "events = 9",
                                          "first_event = 2",
                                          "last_event = 1",
                                          "last_mark = 0",
                                          "by_dispatch = 1 - by_dispatch",
                                          "open = x'00'",
                                          "digests = zeroblob(16)",
                                          "duration_ns = iif(duration_ns IS NULL, 0, NULL)"};
    for (size_t i = 0; i < 2 * EVR_COUNT_OF(changes); i++) {
        char edit[128];
        snprintf(edit, sizeof edit, "UPDATE _frame SET %s", changes[i / 2]);
        evr_recording *recording = open_after(unfinished(), edit);
        evr_stored_frame frame;
        assert_false(evr_recording_frame(recording, i % 2, &frame));
        assert_damaged_and_close(recording);
    }
}

/* As a writer that failed leaves it. */
static void the_totals_of_a_commit_are_covered(void **state)
{
    (void)state;
    const char *path = fresh_path(".evr");
    fixture *f = fixture_create(path);
    fixture_handled(f, "Tick", 1, "on_tick", 100);
    assert_true(evr_builder_commit(f->builder, (evr_ring_position){0}));
    const char *copy = fresh_path(".evr");
    sqlite3 *database;
    char *vacuum = sqlite3_mprintf("VACUUM INTO %Q", copy);
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, vacuum, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
    sqlite3_free(vacuum);
    fixture_finish(f);

    evr_summary summary;
    evr_recording *recording = evr_recording_open(copy, NULL);
    assert_true(evr_recording_summary(recording, EVR_SUMMARY_PUBLISHED, 1, &summary));
    assert_int_equal(summary.count, 1);
    evr_summary_free(&summary);
    evr_recording_close(recording);
    recording = open_after(copy, "UPDATE _summary SET data = x'0200000000' WHERE id = 9");
    assert_false(evr_recording_summary(recording, EVR_SUMMARY_PUBLISHED, 1, &summary));
    assert_damaged_and_close(recording);
}

/* Such a row is not kept with its block, and is read again when it is wanted. */
static void a_large_row_that_changes_after_its_block_passed_is_not_handed_out(void **state)
{
    (void)state;
    static const uint8_t zeroes[40000];
    const evr_leaf leaf = {.name = "bytes", .kind = EVR_KIND_U8, .count = sizeof zeroes};
    const char *path = fresh_path(".evr");
    fixture *f = fixture_create(path);
    fixture_define(f, "Large", &leaf, 1);
    /* More than SQLite's cache holds. */
    for (int i = 0; i < 200; i++)
        fixture_event(f, EVR_EVENT_QUEUED, "Large", (evr_bytes){zeroes, sizeof zeroes});
    evr_recording *recording = fixture_open(f);
    evr_stored_event event = {0};
    assert_true(evr_recording_event(recording, 200, &event));
    evr_recording_close(open_after(
        path, "UPDATE _event SET data = CAST(x'01' || substr(data, 2) AS BLOB) WHERE id = 9"));
    assert_false(evr_recording_event(recording, 9, &event));
    assert_damaged_and_close(recording);
}

static void a_large_row_that_a_live_writer_completes_is_no_damage(void **state)
{
    (void)state;
    static const uint8_t zeroes[1000];
    const evr_leaf leaf = {.name = "bytes", .kind = EVR_KIND_U8, .count = sizeof zeroes};
    const char *path = fresh_path(".evr");
    evr_ring ring;
    evr_ring_position position;
    const int lock =
        evr_ring_create(path, (evr_ring_settings){.lane_bytes = {1 << 16, 1 << 16}}, &ring, NULL);
    assert_true(lock >= 0 && evr_builder_prepare(path, &(evr_setup){0}, 1, NULL));
    fixture *f = fixture_create(fresh_path(".evr"));
    evr_builder_abandon(f->builder);
    f->builder = evr_builder_resume(path, &position, NULL);
    f->bus = f->site = 0;
    fixture_define(f, "Large", &leaf, 1);
    const uint64_t id =
        fixture_event(f, EVR_EVENT_QUEUED, "Large", (evr_bytes){zeroes, sizeof zeroes});
    assert_true(evr_builder_commit(f->builder, position));

    evr_recording *recording = evr_recording_open(path, NULL);
    evr_stored_event event = {0};
    assert_true(evr_recording_run(recording)->live && evr_recording_event(recording, id, &event));
    assert_int_equal(event.outcome, EVR_OUTCOME_PENDING);
    fixture_swap(f);
    fixture_deliver(f, id);
    fixture_done(f);
    assert_true(evr_builder_commit(f->builder, position));
    assert_true(evr_recording_event(recording, id, &event));
    assert_int_equal(event.outcome, EVR_OUTCOME_UNHEARD);

    evr_recording_close(recording);
    fixture_finish(f);
    evr_ring_unmap(&ring);
    close(lock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(swaps_and_frames_are_read_without_their_events),
        cmocka_unit_test(a_delivery_that_never_ended_is_covered),
        cmocka_unit_test(every_cell_of_a_swap_is_covered),
        cmocka_unit_test(every_cell_of_a_frame_is_covered),
        cmocka_unit_test(the_totals_of_a_commit_are_covered),
        cmocka_unit_test(a_large_row_that_changes_after_its_block_passed_is_not_handed_out),
        cmocka_unit_test(a_large_row_that_a_live_writer_completes_is_no_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
