/* No false pass, and no false alarm. */
#include "tests/replay/game.h"

#include <stdio.h>

static const int places[] = {0, GAME_FRAMES / 2, GAME_FRAMES - 1};

static struct {
    game run;
    const char *full, *lean;
} recorded;

static int record_game(void **state)
{
    (void)state;
    recorded.full = record(play, &recorded.run);
    recorded.lean = record_with(play, &(game){0}, (evr_record_options){.lean = true});
    return 0;
}

typedef struct fault {
    deed deed;
    const char *named;
} fault;

static const fault changes[] = {
    {ADD_EVENT, "event Hit is not in the recording"},
    {ADD_EVENT_LAST, "event Sound is not in the recording"},
    {DROP_EVENT, "event Hit is missing"},
    {SWAP_EVENTS, "event Sound came instead of event Hit"},
    {ALTER_EVENT, "event Hit differs in damage"},
    {QUEUE_INSTEAD, "{pitch=440}, queued"},
    {ALTER_CHECK, "check score differs"},
    {DROP_CHECK, "check score is missing"},
    {RENAME_CHECK, "check score is missing"},
    {EXTRA_VALUE, "roll"},
    {END_EARLY, "finished early"},
};

static const fault refactorings[] = {
    {SKIP_HANDLER, "a call to on_echo is missing"},
    {ADD_HANDLER, "a call to on_extra is not in the recording"},
    {RENAME_HANDLER, "a call to on_reverb came instead of a call to on_echo"},
    {CONSUME, "consumed"},
    {EXTRA_DISPATCH, "a dispatch of bus game is not in the recording"},
};

static void assert_caught(const char *path, bool loose, fault change)
{
    for (size_t i = 0; i < EVR_COUNT_OF(places); i++) {
        char heading[64];
        snprintf(heading, sizeof heading, "diverged in frame %d:", places[i] + 1);
        game changed = {change.deed, places[i], .frames = GAME_FRAMES};
        assert_verdict(replay_with(path, play, &changed, (evr_replay_options){.loose = loose}),
                       EVR_DIVERGED, heading, change.named);
    }
}

static void same_program_matches_and_reads_nothing_live(void **state)
{
    (void)state;
    game again = {0};
    const evr_verdict verdict = replay(recorded.full, play, &again);

    assert_matched(verdict);
    assert_int_equal(again.score, recorded.run.score);
    assert_int_equal(again.live_reads, 0);
    assert_int_equal(again.taken_inputs, GAME_FRAMES);
    const uint64_t frames = GAME_FRAMES;
    const evr_counts counts = {frames + 1, frames, 5 * frames, 2 * frames, 4 * frames, frames, 0};
    assert_memory_equal(&verdict.counts, &counts, sizeof counts);
}

static void handlers_event_is_delivered_once(void **state)
{
    (void)state;
    game again = {0};
    assert_matched(replay(recorded.full, play, &again));
    assert_int_equal(again.keys, GAME_FRAMES);
    assert_int_equal(again.hits, GAME_FRAMES);
    assert_int_equal(again.sounds, GAME_FRAMES);
}

static void each_change_is_named_in_the_first_middle_and_last_frame(void **state)
{
    (void)state;
    for (size_t i = 0; i < EVR_COUNT_OF(changes); i++) {
        assert_caught(recorded.full, false, changes[i]);
        assert_caught(recorded.full, true, changes[i]);
    }
}

static void refactorings_fail_strictly_and_pass_loosely(void **state)
{
    (void)state;
    for (size_t i = 0; i < EVR_COUNT_OF(refactorings); i++) {
        const deed which = refactorings[i].deed;
        assert_caught(recorded.full, false, refactorings[i]);
        assert_caught(recorded.lean, false, (fault){which, ""});
        assert_matched(replay_loosely(recorded.full, play, &(game){.deed = which, .at_frame = 3}));
        assert_matched(replay_loosely(recorded.lean, play, &(game){.deed = which, .at_frame = 3}));
    }
}

static void lean_recording_names_the_frame_of_each_change(void **state)
{
    (void)state;
    for (size_t i = 0; i < EVR_COUNT_OF(changes); i++) {
        const fault change = {changes[i].deed, changes[i].deed <= QUEUE_INSTEAD ? "digest" : ""};
        assert_caught(recorded.lean, false, change);
        assert_caught(recorded.lean, true, change);
    }
}

/* The extra frame reads its clock before it does anything that is compared. */
static void running_on_past_the_end_is_no_match(void **state)
{
    (void)state;
    const char *const paths[] = {recorded.full, recorded.lean};
    for (size_t i = 0; i < EVR_COUNT_OF(paths); i++) {
        assert_verdict(replay(paths[i], play, &(game){.frames = GAME_FRAMES + 1}),
                       EVR_CANNOT_VERIFY, "clock \"now\"", "past the recording's end");
        assert_verdict(replay_loosely(paths[i], play, &(game){.frames = GAME_FRAMES + 1}),
                       EVR_CANNOT_VERIFY, "clock \"now\"", "past the recording's end");
    }
}

static void skipped_value_or_active_poll_is_a_gap(void **state)
{
    (void)state;
    const char *const paths[] = {recorded.full, recorded.lean};
    assert_caught(recorded.full, false, (fault){SKIP_VALUE, "a read of spare is missing"});
    assert_caught(recorded.lean, false, (fault){SKIP_VALUE, "a read of spare is missing"});
    for (size_t i = 0; i < EVR_COUNT_OF(paths); i++) {
        const evr_replay_options allowing = {.loose = true, .allow = "unused-reads,polls"};
        assert_verdict(replay_loosely(paths[i], play, &(game){.deed = SKIP_VALUE, .at_frame = 3}),
                       EVR_CANNOT_VERIFY, "value \"spare\"", "--allow unused-reads");
        assert_verdict(replay(paths[i], play, &(game){.deed = SKIP_POLL, .at_frame = 3}),
                       EVR_CANNOT_VERIFY, "\"shift\" dropped in frame 4", "--allow polls");
        for (deed which = SKIP_VALUE; which <= SKIP_POLL; which++)
            assert_verdict(
                replay_with(paths[i], play, &(game){.deed = which, .at_frame = 3}, allowing),
                EVR_MATCHED, "(allowed)");
    }
}

/* Padding, text after a terminator and addresses differ in every run of the game. */
static void harmless_changes_match(void **state)
{
    (void)state;
    for (deed which = MOVE_LINES; which <= MORE_LIVE_INPUT; which++) {
        game changed = {.deed = which, .at_frame = 3};
        assert_matched(replay(recorded.full, play, &changed));
        assert_int_equal(changed.score, recorded.run.score);
        assert_matched(replay_loosely(recorded.full, play, &(game){.deed = which, .at_frame = 3}));
        assert_matched(replay(recorded.lean, play, &(game){.deed = which, .at_frame = 3}));
    }
}

static void changed_type_is_named_and_never_misread(void **state)
{
    (void)state;
    assert_verdict(replay(recorded.full, play, &(game){.deed = RETYPE_FIELD}), EVR_DIVERGED,
                   "\"damage\" was i32 and is now u32");
    assert_verdict(replay(recorded.lean, play, &(game){.deed = RETYPE_FIELD}), EVR_CANNOT_VERIFY,
                   "the fields of Hit have changed");
}

static void report_has_place_values_causes_history_and_a_command(void **state)
{
    (void)state;
    assert_verdict(replay(recorded.full, play, &(game){.deed = ALTER_EVENT, .at_frame = 2}),
                   EVR_DIVERGED, "diverged in frame 3:", "event     #8 Hit\n", "handler   on_key\n",
                   "handling  #7 Key\n", "field     damage\n", "expected  7\n", "actual    8\n",
                   "tests/replay/game.c:", "Caused by, newest first:\n  #7 Key {code=",
                   "#6 Sound {pitch=440}  frame 2, immediate from on_key\n",
                   "EVR_BREAK=diverge gdb");
}

static void program_runs_to_its_own_end_after_a_divergence(void **state)
{
    (void)state;
    game changed = {.deed = ALTER_EVENT};
    assert_verdict(replay(recorded.full, play, &changed), EVR_DIVERGED, "frame 1:");
    assert_int_equal(changed.score, recorded.run.score);
    assert_int_equal(changed.live_reads, 0);
}

static void lean_replay_records_the_full_trace(void **state)
{
    (void)state;
    const evr_replay_options options = {.record_path = fresh_path(".evr")};
    assert_matched(replay_with(recorded.lean, play, &(game){0}, options));

    assert_matched(replay(options.record_path, play, &(game){0}));
    assert_caught(options.record_path, false, (fault){ALTER_EVENT, "differs in damage"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(same_program_matches_and_reads_nothing_live),
        cmocka_unit_test(handlers_event_is_delivered_once),
        cmocka_unit_test(each_change_is_named_in_the_first_middle_and_last_frame),
        cmocka_unit_test(refactorings_fail_strictly_and_pass_loosely),
        cmocka_unit_test(lean_recording_names_the_frame_of_each_change),
        cmocka_unit_test(running_on_past_the_end_is_no_match),
        cmocka_unit_test(skipped_value_or_active_poll_is_a_gap),
        cmocka_unit_test(harmless_changes_match),
        cmocka_unit_test(changed_type_is_named_and_never_misread),
        cmocka_unit_test(report_has_place_values_causes_history_and_a_command),
        cmocka_unit_test(program_runs_to_its_own_end_after_a_divergence),
        cmocka_unit_test(lean_replay_records_the_full_trace),
    };
    return cmocka_run_group_tests(tests, record_game, NULL);
}
