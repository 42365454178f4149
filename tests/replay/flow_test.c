/* Inputs, waiting events and the types that carry them. */
#include "tests/replay/trial.h"

typedef struct Note {
    int32_t value;
} Note;
EVR_DESCRIBE(Note, value);

static void check_note(const Note *note, void *user)
{
    (void)user;
    EVR_CHECK("note", note->value);
}

static void ignore_note(const Note *note, void *user)
{
    (void)note, (void)user;
}

static evr_bus *bus_of_notes(const char *name, void (*handler)(const Note *, void *), void *user)
{
    evr_bus *bus = evr_bus_create(name);
    evr_register(bus, Note);
    evr_subscribe(bus, Note, handler, user);
    return bus;
}

static void post_a_note(evr_bus *bus)
{
    evr_input(bus, Note, &(Note){(int32_t)outside()});
}

typedef struct swapper {
    int swaps[2]; /* in each of two frames */
    int swap, arrived_at;
} swapper;

static void note_the_swap(const Note *note, void *user)
{
    (void)note;
    swapper *self = user;
    self->arrived_at = self->swap;
}

static void post_at_the_second_swap(void *context)
{
    swapper *self = context;
    evr_bus *bus = bus_of_notes("main", note_the_swap, self);
    evr_frame();
    for (int frame = 0; frame < 2; frame++) {
        for (int i = 1; i <= self->swaps[frame]; i++) {
            self->swap = 10 * frame + i;
            if (self->swap == 2)
                post_a_note(bus);
            evr_dispatch(bus);
        }
        EVR_CHECK("frame", frame);
        evr_frame();
    }
    evr_bus_destroy(bus);
}

static void input_comes_at_its_swap_or_loosely_at_the_next(void **state)
{
    (void)state;
    const char *path = record(post_at_the_second_swap, &(swapper){.swaps = {3, 1}});
    swapper same = {.swaps = {3, 1}}, fewer = {.swaps = {1, 2}};

    assert_matched(replay(path, post_at_the_second_swap, &same));
    assert_int_equal(same.arrived_at, 2);
    assert_matched(replay_loosely(path, post_at_the_second_swap, &fewer));
    assert_int_equal(fewer.arrived_at, 11);
    assert_verdict(replay_loosely(path, post_at_the_second_swap, &(swapper){.swaps = {1, 0}}),
                   EVR_DIVERGED, "never injected");
}

static void use_two_buses(void *reversed)
{
    const char *const names[] = {"ui", "world"};
    evr_bus *buses[2];
    for (int i = 0; i < 2; i++) {
        const int which = *(bool *)reversed ? 1 - i : i;
        buses[which] = bus_of_notes(names[which], check_note, NULL);
    }
    evr_frame();
    for (int i = 0; i < 6; i++) {
        post_a_note(buses[i % 2]);
        evr_dispatch(buses[i % 2]);
    }
    evr_bus_destroy(buses[0]);
    evr_bus_destroy(buses[1]);
}

static void buses_are_told_apart_by_name(void **state)
{
    (void)state;
    const evr_verdict verdict =
        replay(record(use_two_buses, &(bool){false}), use_two_buses, &(bool){true});
    assert_matched(verdict);
    assert_int_equal(verdict.counts.inputs, 6);
}

static void cancel_one_of_two(void *which)
{
    evr_bus *bus = bus_of_notes("main", ignore_note, NULL);
    evr_ticket tickets[2];
    for (int32_t i = 0; i < 2; i++)
        tickets[i] = evr_schedule(bus, EVR_NEXT_SWAP, Note, &(Note){i});
    evr_cancel(bus, tickets[*(int *)which]);
    evr_dispatch(bus);
    evr_bus_destroy(bus);
}

/* The two are alike, and neither is due again before the end. */
static void cancel_a_timer_that_has_fired(void *which)
{
    evr_bus *bus = bus_of_notes("main", ignore_note, NULL);
    evr_ticket tickets[2];
    for (size_t i = 0; i < 2; i++)
        tickets[i] = evr_schedule(bus, EVR_EVERY_FRAMES(1), Note, &(Note){0});
    evr_frame();
    evr_dispatch(bus);
    evr_cancel(bus, tickets[*(int *)which]);
    evr_frame();
    evr_bus_destroy(bus);
}

static void cancelling_another_repeating_timer_diverges(void **state)
{
    (void)state;
    const program run = cancel_a_timer_that_has_fired;
    for (int lean = 0; lean < 2; lean++) {
        const char *path = record_with(run, &(int){0}, (evr_record_options){.lean = lean});
        assert_matched(replay(path, run, &(int){0}));
        assert_verdict(replay_loosely(path, run, &(int){1}), EVR_DIVERGED,
                       lean ? "cancels" : "from 2 tickets ago");
    }
}

static void cancelling_another_of_the_waiting_events_diverges(void **state)
{
    (void)state;
    const char *path = record(cancel_one_of_two, &(int){0});
    assert_matched(replay(path, cancel_one_of_two, &(int){0}));
    assert_verdict(replay(path, cancel_one_of_two, &(int){1}), EVR_DIVERGED,
                   "expected  the cancelling of Note #1", "actual    the cancelling of Note #2");
}

static void delay_one_of_two(void *which)
{
    evr_bus *bus = bus_of_notes("main", ignore_note, NULL);
    for (int32_t i = 0; i < 2; i++)
        evr_schedule(bus, EVR_AFTER_FRAMES(i == *(int *)which ? 9 : 0), Note, &(Note){i});
    evr_dispatch(bus);
    evr_bus_destroy(bus);
}

static void delaying_another_of_the_waiting_events_diverges(void **state)
{
    (void)state;
    const char *path = record(delay_one_of_two, &(int){0});
    assert_matched(replay(path, delay_one_of_two, &(int){0}));
    assert_verdict(replay(path, delay_one_of_two, &(int){1}), EVR_DIVERGED,
                   "expected  the delay of timer Note, after 9 frames",
                   "actual    the delay of timer Note, after 0 frames");
}

static void aim_at(void *name)
{
    evr_bus *bus = bus_of_notes("main", ignore_note, NULL);
    const evr_source target = evr_source_create(bus, name, EVR_NO_SOURCE);
    evr_input_to(bus, target, Note, &(Note){1});
    evr_dispatch(bus);
    evr_bus_destroy(bus);
}

static void input_for_a_source_that_is_gone_is_named(void **state)
{
    (void)state;
    char button[] = "button", lever[] = "lever";
    const char *path = record(aim_at, button);
    assert_matched(replay(path, aim_at, button));
    assert_verdict(replay(path, aim_at, lever), EVR_DIVERGED, "source button");
}

static void dispatch_once(void *bus)
{
    evr_dispatch(bus);
}

static void event_queued_before_the_session_is_compared_when_delivered(void **state)
{
    (void)state;
    evr_bus *bus = bus_of_notes("main", ignore_note, NULL);
    for (int lean = 0; lean < 2; lean++) {
        evr_enqueue(bus, Note, &(Note){1});
        const char *path = record_with(dispatch_once, bus, (evr_record_options){.lean = lean});
        evr_enqueue(bus, Note, &(Note){1});
        assert_matched(replay(path, dispatch_once, bus));
        evr_enqueue(bus, Note, &(Note){2});
        assert_verdict(replay(path, dispatch_once, bus), EVR_DIVERGED, "frame 0");
    }
    evr_bus_destroy(bus);
}

typedef struct Login {
    int32_t user;
    int32_t pin;
} Login;
EVR_DESCRIBE(Login, user, EVR_SECRET(pin));

static void count_login(const Login *login, void *count)
{
    (void)login;
    ++*(int *)count;
}

static void log_in(void *count)
{
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Login);
    evr_subscribe(bus, Login, count_login, count);
    evr_input(bus, Login, &(Login){1, 1234});
    evr_dispatch(bus);
    evr_bus_destroy(bus);
}

static void input_that_cannot_be_rebuilt_is_refused_and_not_injected(void **state)
{
    (void)state;
    int logins = 0;
    assert_verdict(replay(record(log_in, &(int){0}), log_in, &logins), EVR_CANNOT_VERIFY,
                   "input #1 Login cannot be rebuilt", "\"pin\"");
    assert_int_equal(logins, 0);
}

typedef struct Body {
    float speed;
    int32_t cache;
} Body;
EVR_DESCRIBE_PARTIAL(Body, EVR_APPROX(speed, 0.5));

static void move_body(void *speed)
{
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Body);
    evr_publish(bus, Body, &(Body){*(float *)speed, (int32_t)outside()});
    evr_bus_destroy(bus);
}

static void verdict_names_partial_types_and_lean_recordings_compare_tolerant_fields(void **state)
{
    (void)state;
    const char *full = record(move_body, &(float){1});
    const char *lean = record_with(move_body, &(float){1}, (evr_record_options){.lean = true});

    assert_verdict(replay(full, move_body, &(float){1.25f}), EVR_MATCHED,
                   "partly compared types: Body");
    assert_verdict(replay(full, move_body, &(float){2}), EVR_DIVERGED, "speed");
    assert_verdict(replay(lean, move_body, &(float){1.25f}), EVR_MATCHED,
                   "partly compared types: Body");
    assert_verdict(replay(lean, move_body, &(float){2}), EVR_DIVERGED, "speed");
}

typedef struct dialog {
    evr_bus *bus;
    int turns, wrong_turn;
    bool is_open;
    int64_t total;
} dialog;

static void run_modal_loop(const Note *note, void *user)
{
    dialog *self = user;
    self->total += note->value;
    if (self->is_open)
        return;
    self->is_open = true;
    for (int turn = 1; turn <= self->turns; turn++) {
        post_a_note(self->bus);
        evr_dispatch(self->bus);
        evr_publish(self->bus, Note, &(Note){turn == self->wrong_turn});
    }
}

static void open_dialog(void *context)
{
    dialog *self = context;
    self->bus = bus_of_notes("main", run_modal_loop, self);
    evr_enqueue(self->bus, Note, &(Note){0});
    evr_dispatch(self->bus);
    EVR_CHECK("total", self->total);
    evr_bus_destroy(self->bus);
}

/* It is all one frame, longer than the ring and than what a replay keeps in memory. */
static void modal_loop_longer_than_the_ring_replays_whole(void **state)
{
    (void)state;
    const int turns = 40000;
    const evr_record_options small = {.ring_bytes = 1};
    const char *path = record_with(open_dialog, &(dialog){.turns = turns}, small);

    const evr_verdict verdict = replay(path, open_dialog, &(dialog){.turns = turns});
    assert_matched(verdict);
    assert_int_equal(verdict.counts.inputs, turns);
    dialog wrong = {.turns = turns, .wrong_turn = turns};
    assert_verdict(replay_loosely(path, open_dialog, &wrong), EVR_DIVERGED, "#80001 Note");
}

static void read_without_frames(void *total)
{
    static uint8_t bytes[64 << 10];
    for (int i = 0; i < 400; i++) {
        bytes[1] = 0;
        (void)EVR_BLOB("disk", bytes, sizeof bytes, (bytes[1] = (uint8_t)i, (long)sizeof bytes));
        *(int *)total += bytes[1] + EVR_POLL("key", 0, i);
    }
    EVR_CHECK("total", *(int *)total);
}

static void frame_with_more_reads_than_fit_in_memory_is_served_whole(void **state)
{
    (void)state;
    const char *path = record(read_without_frames, &(int){0});
    assert_matched(replay(path, read_without_frames, &(int){0}));
    assert_matched(replay_loosely(path, read_without_frames, &(int){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(input_comes_at_its_swap_or_loosely_at_the_next),
        cmocka_unit_test(buses_are_told_apart_by_name),
        cmocka_unit_test(cancelling_another_repeating_timer_diverges),
        cmocka_unit_test(cancelling_another_of_the_waiting_events_diverges),
        cmocka_unit_test(delaying_another_of_the_waiting_events_diverges),
        cmocka_unit_test(input_for_a_source_that_is_gone_is_named),
        cmocka_unit_test(event_queued_before_the_session_is_compared_when_delivered),
        cmocka_unit_test(input_that_cannot_be_rebuilt_is_refused_and_not_injected),
        cmocka_unit_test(verdict_names_partial_types_and_lean_recordings_compare_tolerant_fields),
        cmocka_unit_test(modal_loop_longer_than_the_ring_replays_whole),
        cmocka_unit_test(frame_with_more_reads_than_fit_in_memory_is_served_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
