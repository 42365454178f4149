/* --keep-last with so short a stretch that it is only a run's last few records. Ending the run
 * after each step in turn then moves the stretch's beginning over every kind of record. */
#include "tests/replay/trial.h"

#include <math.h>

typedef struct Note {
    int32_t number;
    float weight;
    const char *text;
} Note;
EVR_DESCRIBE(Note, number, weight, text);

static const evr_record_options briefly = {.keep_last_s = 1e-9};

enum {
    STEPS = 14
};

typedef struct script {
    evr_bus *bus;
    int steps;
    int32_t number; /* which goes into the first event that is left waiting */
    evr_ticket early, repeating;
} script;

static void on_note(const Note *note, void *context)
{
    script *self = context;
    EVR_ZONE("note");
    if (note->number == 3)
        evr_frame();
    if (note->number == 4)
        evr_cancel(self->bus, self->repeating);
}

static void take_step(script *self, int step)
{
    evr_bus *bus = self->bus;
    const Note note = {step == 1 ? self->number : step, -NAN, "a note"};
    if (step == 0)
        evr_cancel(bus, self->early);
    else if (step == 1)
        evr_schedule(bus, EVR_AFTER_FRAMES(3), Note, &note);
    else if (step == 2)
        self->repeating = evr_schedule(bus, EVR_EVERY_FRAMES(1), Note, &(Note){4, 0, NULL});
    else if (step == 3)
        evr_enqueue(bus, Note, &note);
    else if (step == 4)
        for (int i = 0; i < 3; i++)
            evr_input(bus, Note, &(Note){0, 1, "an input"});
    else if (step == 5)
        EVR_TRACE_DROP(EVR_TRACE_ENQUEUE("own", Note, &note));
    else if (step % 2)
        evr_frame();
    else
        evr_dispatch_with(bus, .max_events = step < 10 ? 3 : 0);
}

static void take_steps(void *context)
{
    script *self = context;
    for (int step = 0; step < self->steps; step++)
        take_step(self, step);
    EVR_CHECK("pending", evr_pending(self->bus));
}

/* Two events wait from before the session. */
static script *begin(script *self, int steps, int32_t number)
{
    evr_bus_destroy(self->bus);
    *self = (script){.bus = evr_bus_create("main"), .steps = steps, .number = number};
    evr_frame();
    evr_register(self->bus, Note);
    evr_subscribe(self->bus, Note, on_note, self);
    self->early = evr_schedule(self->bus, EVR_NEXT_SWAP, Note, &(Note){-1, 0, "cancelled"});
    evr_enqueue(self->bus, Note, &(Note){-2, 0, "delivered"});
    return self;
}

static void stretch_may_begin_at_any_record(void **state)
{
    (void)state;
    script self = {0};
    for (int steps = 2; steps <= STEPS; steps++) {
        const char *path = record_with(take_steps, begin(&self, steps, 1), briefly);
        assert_matched(replay(path, take_steps, begin(&self, steps, 1)));
        assert_verdict(replay(path, take_steps, begin(&self, steps, 2)), EVR_DIVERGED, "frame 0");
    }
    evr_bus_destroy(self.bus);
}

static void cancel_one_of_two(void *context)
{
    script *self = context;
    evr_ticket tickets[2];
    for (int32_t i = 0; i < 2; i++)
        tickets[i] = evr_schedule(self->bus, EVR_AFTER_FRAMES(99), Note, &(Note){i, 0, ""});
    for (int i = 0; i < 9; i++)
        evr_frame();
    evr_cancel(self->bus, tickets[self->number]);
}

static void cancelling_another_timer_from_before_the_stretch_diverges(void **state)
{
    (void)state;
    script self = {0};
    const char *path = record_with(cancel_one_of_two, begin(&self, 0, 0), briefly);
    assert_matched(replay(path, cancel_one_of_two, begin(&self, 0, 0)));
    assert_verdict(replay(path, cancel_one_of_two, begin(&self, 0, 1)), EVR_DIVERGED,
                   "frame 9: the cancelling of");
    evr_bus_destroy(self.bus);
}

static void options_that_make_no_sense_are_refused(void **state)
{
    (void)state;
    evr_error error;
    const evr_record_options refused[] = {
        {.keep_last_s = -1}, {.keep_last_s = NAN}, {.keep_last_s = 1, .lean = true}};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        assert_int_equal(evr_record_start("never.evr", &refused[i], &error), EVR_ERROR_ARGUMENT);
        assert_non_null(strstr(error.message, "keep"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stretch_may_begin_at_any_record),
        cmocka_unit_test(cancelling_another_timer_from_before_the_stretch_diverges),
        cmocka_unit_test(options_that_make_no_sense_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
