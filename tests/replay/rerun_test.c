/* Running a program on a recording's inputs without comparing, as accept and shrink do. */
#include "tests/replay/game.h"

#include "session/session.h"
#include "store/builder.h"

#include <stdio.h>
#include <unistd.h>

static void keep_running(void)
{
}

static evr_finding rerun(const char *path, program run, void *context, evr_request request)
{
    evr_channel *channel = evr_channel_create_local(NULL);
    assert_non_null(channel);
    channel->request = request;
    channel->request.mode = EVR_MODE_RERUN;
    snprintf(channel->request.replay_path, PATH_MAX, "%s", path);
    channel->succession.holder = getpid();
    const evr_session_options options = {.channel = channel,
                                         .record_path =
                                             *request.record_path ? request.record_path : NULL,
                                         .concluded = keep_running};
    assert_true(evr_session_start(&options, NULL));
    run(context);
    evr_replayer_halt((evr_halt){.kind = EVR_HALT_FINISH});
    assert_true(evr_session_stop((evr_ending){.kind = EVR_END_STOP}, NULL));
    return channel->finding;
}

static void changed_program_gets_the_old_inputs_and_its_new_recording_matches(void **state)
{
    (void)state;
    for (deed which = AS_USUAL; which <= MORE_LIVE_INPUT; which++) {
        game recorded = {0}, changed = {.deed = which, .at_frame = 3}, again = changed;
        evr_request request = {0};
        snprintf(request.record_path, PATH_MAX, "%s", fresh_path(".evr"));
        const evr_finding finding = rerun(record(play, &recorded), play, &changed, request);

        assert_int_equal(finding.kind, EVR_FOUND_RERUN_ENDED);
        assert_int_equal(changed.live_reads, 0);
        assert_int_equal(finding.unused_inputs, which == END_EARLY ? GAME_FRAMES - 3 : 0);
        if (which == END_EARLY)
            assert_int_equal(finding.first_unused_input, 10);
        else
            assert_int_equal(changed.score, recorded.score);
        assert_matched(replay(request.record_path, play, &again));
    }
}

typedef struct timekeeper {
    int frames;
    uint64_t times[8];
    int rolls[8];
} timekeeper;

static void keep_time(void *context)
{
    timekeeper *self = context;
    for (; evr_is_replaying() ? !evr_replay_is_over() : self->frames < 3; self->frames++) {
        self->times[self->frames] = EVR_CLOCK("now", (uint64_t)(100 + 16 * self->frames));
        self->rolls[self->frames] = EVR_VALUE("roll", 5 + self->frames);
        evr_frame();
    }
}

static void extra_frames_neither_stall_a_clock_nor_starve_a_value(void **state)
{
    (void)state;
    timekeeper changed = {0};
    rerun(record(keep_time, &(timekeeper){0}), keep_time, &changed,
          (evr_request){.extra_frames = 2});

    const timekeeper expected = {5, {100, 116, 132, 148, 164}, {5, 6, 7, 7, 7}};
    assert_int_equal(changed.frames, expected.frames);
    assert_memory_equal(changed.times, expected.times, sizeof changed.times);
    assert_memory_equal(changed.rolls, expected.rolls, sizeof changed.rolls);
}

static void read_a_seed(void *seed)
{
    *(int *)seed = EVR_VALUE("seed", 42);
    *(int *)seed += EVR_VALUE("seed", 1) + EVR_VALUE("salt", 1);
}

static void lacking_value_is_named_and_read_live_only_when_asked(void **state)
{
    (void)state;
    const char *path = record(keep_time, &(timekeeper){0});
    int seed = 0;
    const evr_finding refused = rerun(path, read_a_seed, &seed, (evr_request){0});
    assert_int_equal(refused.kind, EVR_FOUND_MISSING_VALUE);
    assert_string_equal(refused.subject, "seed");

    const evr_finding live =
        rerun(path, read_a_seed, &seed, (evr_request){.reads_missing_live = true});
    assert_int_equal(live.kind, EVR_FOUND_RERUN_ENDED);
    assert_string_equal(live.live_reads, "seed, salt");
    assert_int_equal(seed, 44);
}

typedef struct Move {
    uint8_t steps;
    float pace;
    int32_t lane;
} Move;
EVR_DESCRIBE(Move, steps, pace, lane);

static void keep_move(const Move *move, void *kept)
{
    *(Move *)kept = *move;
}

static void take_moves(void *kept)
{
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Move);
    evr_subscribe(bus, Move, keep_move, kept);
    evr_dispatch(bus);
    evr_bus_destroy(bus);
}

/* As a person might write it: wider than the program's fields, and without "lane". */
static const char *scenario(const char *first_field, int64_t steps, double pace)
{
    const char *path = fresh_path(".evr");
    const evr_leaf leaves[] = {{.name = first_field, .kind = EVR_KIND_I64},
                               {.name = "pace", .kind = EVR_KIND_F64}};
    const struct {
        int64_t steps;
        double pace;
    } wire = {steps, pace};
    evr_layout *layout = evr_layout_from_leaves("Move", false, leaves, 2, NULL);
    evr_builder *builder = evr_builder_create(path, &(evr_setup){.untimed = true}, NULL);
    const evr_record input = {.kind = EVR_RECORD_EVENT,
                              .bus = evr_builder_name(builder, EVR_ROLE_BUS, "main"),
                              .type = evr_builder_type(builder, layout, EVR_TYPE_OF_EVENT, 0),
                              .event_kind = EVR_EVENT_INPUT,
                              .data = {(const uint8_t *)&wire, sizeof wire}};
    evr_builder_add(builder, &(evr_record){.kind = EVR_RECORD_SWAP,
                                           .span = EVR_SPAN_SWAP,
                                           .ordinal = 1,
                                           .bus = input.bus});
    evr_builder_add(builder, &input);
    evr_builder_add(builder, &(evr_record){.kind = EVR_RECORD_END, .span = EVR_SPAN_SWAP});
    assert_true(evr_builder_finish(builder, (evr_ending){0}, EVR_NOT_TRUNCATED, NULL));
    evr_layout_destroy(layout);
    return path;
}

static void scenario_is_converted_exactly_or_the_field_is_named(void **state)
{
    (void)state;
    const evr_request plain = {0};
    Move move = {.lane = 9};
    assert_int_equal(rerun(scenario("steps", 255, 0.1), take_moves, &move, plain).kind,
                     EVR_FOUND_RERUN_ENDED);
    assert_true(move.steps == 255 && move.pace == 0.1f && move.lane == 0);

    assert_verdict(rerun(scenario("steps", 256, 1), take_moves, &move, plain).verdict,
                   EVR_CANNOT_VERIFY, "\"steps\" is 256, which does not fit the program's u8");
    assert_verdict(rerun(scenario("steps", -1, 1), take_moves, &move, plain).verdict,
                   EVR_CANNOT_VERIFY, "\"steps\" is -1");
    assert_verdict(rerun(scenario("steps", 1, 0.123456789012), take_moves, &move, plain).verdict,
                   EVR_CANNOT_VERIFY, "\"pace\"");
    assert_verdict(rerun(scenario("stpes", 1, 1), take_moves, &move, plain).verdict,
                   EVR_CANNOT_VERIFY, "no field \"stpes\"");
    assert_int_equal(move.steps, 255);
}

static void scenario_verifies_nothing_until_it_is_accepted(void **state)
{
    (void)state;
    assert_verdict(replay(scenario("steps", 1, 1), take_moves, &(Move){0}), EVR_CANNOT_VERIFY,
                   "evr accept");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changed_program_gets_the_old_inputs_and_its_new_recording_matches),
        cmocka_unit_test(extra_frames_neither_stall_a_clock_nor_starve_a_value),
        cmocka_unit_test(lacking_value_is_named_and_read_live_only_when_asked),
        cmocka_unit_test(scenario_is_converted_exactly_or_the_field_is_named),
        cmocka_unit_test(scenario_verifies_nothing_until_it_is_accepted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
