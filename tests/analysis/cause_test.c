#include "tests/support/fixture.h"
#include "tests/support/testing.h"
#include "tools/analysis/cause/cause.h"
#include "tools/analysis/cause/why_not.h"

#include <inttypes.h>
#include <signal.h>

/* Each event's handler enqueues the next. */
static evr_recording *open_chain(uint64_t length)
{
    fixture *f = fixture_create(fresh_path(".evr"));
    for (uint64_t id = 1; id < length; id++) {
        fixture_swap(f);
        fixture_deliver(f, id == 1 ? fixture_input(f, "Key", 0) : id);
        fixture_call(f, "again", 10);
        fixture_enqueue(f, "Tick", 0);
        fixture_done(f);
        fixture_swap_end(f, 0);
        fixture_frame(f);
    }
    return fixture_open(f);
}

static void a_chain_goes_back_to_its_input_or_stops_at_the_limit(void **state)
{
    (void)state;
    evr_recording *recording = open_chain(3000);
    evr_chain chain = {0};
    assert_true(evr_chain_find(recording, 3000, 2999, &chain, NULL));
    assert_int_equal(chain.ids.count, 3000);
    assert_int_equal(chain.ids.items[0], 1);
    assert_int_equal(chain.beyond, 0);
    evr_chain_free(&chain);

    assert_true(evr_chain_find(recording, 3000, 2, &chain, NULL));
    assert_int_equal(chain.ids.count, 3);
    assert_memory_equal(chain.ids.items, ((uint64_t[]){2998, 2999, 3000}), 3 * sizeof(uint64_t));
    assert_int_equal(chain.beyond, 2997);
    evr_chain_free(&chain);

    evr_error error;
    assert_false(evr_chain_find(recording, 3001, 2, &chain, &error));
    assert_string_equal(error.message, "there is no event 3001; ids go from 1 to 3000");
    evr_recording_close(recording);
}

static void assert_effects(evr_recording *recording, uint32_t depth_limit, const char *expected)
{
    evr_buffer found = {0};
    evr_effects effects = evr_effects_begin(recording, 1, depth_limit);
    for (evr_stored_event effect; evr_effects_next(&effects, &effect);)
        evr_buffer_printf(&found, "%" PRIu64 "@%" PRIu32 "%s ", effect.id, effects.depth,
                          effects.pruned ? "+" : "");
    assert_string_equal(evr_buffer_text(&found), expected);
    evr_buffer_free(&found);
}

static void effects_come_depth_first_and_across_swaps(void **state)
{
    (void)state;
    fixture *f = fixture_create(fresh_path(".evr"));
    fixture_publish(f, "Root", 0);
    fixture_call(f, "on_root", 1);
    const uint64_t later = fixture_enqueue(f, "Later", 0);
    fixture_handled(f, "Now", 0, "on_now", 1);
    fixture_done(f);
    fixture_handled(f, "Unrelated", 0, "on_other", 1);
    fixture_swap(f);
    fixture_deliver(f, later);
    fixture_call(f, "on_later", 1);
    fixture_handled(f, "Now", 0, "on_now", 1);
    fixture_done(f);
    fixture_swap_end(f, 0);
    evr_recording *recording = fixture_open(f);
    assert_effects(recording, 8, "2@1 5@2 3@1 ");
    assert_effects(recording, 1, "2@1+ 3@1 ");
    evr_recording_close(recording);
}

static void assert_reason(evr_recording *recording, uint64_t id, const char *handler,
                          evr_why_not_reason expected)
{
    evr_why_not why_not;
    evr_error error;
    if (!evr_why_not_find(recording, id, handler, &why_not, &error))
        fail_msg("%s", error.message);
    assert_string_equal(evr_why_not_reason_name(why_not.reason), evr_why_not_reason_name(expected));
}

/* No time passes, so only the order of the records can tell. */
static void subscriptions_are_placed_by_order_when_times_tie(void **state)
{
    (void)state;
    fixture *f = fixture_create_from(fresh_path(".evr"), (evr_setup){.untimed = true});
    fixture_subscribe(f, "eater", "Key");
    const uint64_t before = fixture_subscribe(f, "gone_before", "Key");
    const uint64_t during = fixture_subscribe(f, "gone_during", "Key");
    const uint64_t after = fixture_subscribe(f, "gone_after", "Key");
    const uint64_t again = fixture_subscribe(f, "back_again", "Key");
    const uint64_t key = fixture_enqueue(f, "Key", 1);
    fixture_unsubscribe(f, "gone_before", "Key", before);
    fixture_unsubscribe(f, "back_again", "Key", again);
    fixture_frame(f);
    fixture_subscribe(f, "back_again", "Key");
    fixture_subscribe(f, "just_in_time", "Key");
    fixture_swap(f);
    fixture_deliver(f, key);
    fixture_call(f, "eater", 0);
    fixture_subscribe(f, "too_late", "Key");
    fixture_unsubscribe(f, "gone_during", "Key", during);
    f->outcome = EVR_CALL_CONSUMED;
    fixture_done(f);
    fixture_swap_end(f, 0);
    fixture_unsubscribe(f, "gone_after", "Key", after);
    evr_recording *recording = fixture_open(f);
    assert_reason(recording, key, "eater", EVR_WHY_NOT_RAN);
    assert_reason(recording, key, "gone_before", EVR_WHY_NOT_REMOVED);
    assert_reason(recording, key, "gone_during", EVR_WHY_NOT_REMOVED);
    assert_reason(recording, key, "gone_after", EVR_WHY_NOT_CONSUMED);
    assert_reason(recording, key, "back_again", EVR_WHY_NOT_CONSUMED);
    assert_reason(recording, key, "just_in_time", EVR_WHY_NOT_CONSUMED);
    assert_reason(recording, key, "too_late", EVR_WHY_NOT_NOT_YET_SUBSCRIBED);
    evr_recording_close(recording);
}

static void a_handler_that_threw_or_crashed_is_blamed(void **state)
{
    (void)state;
    fixture *f = fixture_create(fresh_path(".evr"));
    fixture_subscribe(f, "first", "Key");
    fixture_subscribe(f, "second", "Key");
    f->outcome = EVR_CALL_ABORTED;
    const uint64_t thrown = fixture_handled(f, "Key", 1, "first", 5);
    const uint64_t crashed = fixture_publish(f, "Key", 2);
    fixture_call(f, "first", 5);
    f->ending = (evr_ending){.kind = EVR_END_SIGNAL, .code = SIGSEGV};
    evr_recording *recording = fixture_open(f);
    assert_reason(recording, thrown, "second", EVR_WHY_NOT_ABORTED);

    evr_why_not why_not;
    evr_buffer text = {0};
    assert_true(evr_why_not_find(recording, crashed, "second", &why_not, NULL));
    evr_say_why_not(&text, recording, &why_not);
    assert_string_equal(evr_buffer_text(&text), "second did not run: first never returned");
    evr_buffer_free(&text);

    evr_error error;
    assert_false(evr_why_not_find(recording, crashed, "secnod", &why_not, &error));
    assert_contains(error.message, "did you mean \"second\"");
    evr_recording_close(recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_goes_back_to_its_input_or_stops_at_the_limit),
        cmocka_unit_test(effects_come_depth_first_and_across_swaps),
        cmocka_unit_test(subscriptions_are_placed_by_order_when_times_tie),
        cmocka_unit_test(a_handler_that_threw_or_crashed_is_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
