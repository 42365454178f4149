/* The *launched* run is the program as it was started. It only goes forward, and it alone gives
 * verdicts. Going back leaves it paused where it is, and shows a run that is resumed from a
 * checkpoint. When that has caught up, the launched run is shown again and gets its order.
 *
 * So a resumed run only repeats what has been verified. If it fails, the checkpoint is at fault:
 * the one before is tried, and then the program is started again. */
#include "viewer/replay/rewind.h"

#include <stdio.h>

enum {
    FAILURES_MAX = 2,
    UNSEEN_OUTPUT_BYTES = 256 << 10
};

bool rewind_is_trusted(const rewinder *self)
{
    return self->failures < FAILURES_MAX;
}

void rewind_begin(rewinder *self, evr_launch *launch, const evr_checkpoint_limits *limits,
                  console *output)
{
    self->kept = (evr_checkpoints){.launch = launch};
    if (limits)
        self->kept.limits = *limits;
    self->output = output;
}

void rewind_end(rewinder *self)
{
    evr_resumed_destroy(self->shown);
    evr_resumed_destroy(self->filler);
    evr_checkpoints_free(&self->kept);
    evr_buffer_free(&self->launched_screen);
    evr_buffer_free(&self->filler_screen);
    *self = (rewinder){.failures = self->failures, .failure = self->failure};
}

static evr_channel *launched_channel(const rewinder *self)
{
    return evr_launch_channel(self->kept.launch);
}

evr_channel *rewind_channel(const rewinder *self)
{
    return self->shown ? evr_resumed_channel(self->shown) : launched_channel(self);
}

static uint64_t shown_stop(const rewinder *self)
{
    const uint64_t stops = rewind_channel(self)->checkpoints.stops;
    return self->shown && !stops ? evr_resumed_origin(self->shown) : stops;
}

static bool take_output(rewinder *self, evr_buffer *output)
{
    const bool has_any = output->size;
    console_write(self->output, evr_buffer_bytes(output));
    evr_buffer_clear(output);
    return has_any;
}

static bool show_resumed(rewinder *self, const evr_checkpoint *from, evr_destination goal,
                         evr_error *error)
{
    if (!self->shown)
        console_save(self->output, &self->launched_screen);
    evr_resumed *run = evr_resumed_start(&self->kept, from, goal,
                                         launched_channel(self)->checkpoints.stops, error);
    if (!run)
        return false;
    evr_resumed_destroy(self->shown);
    self->shown = run;
    console_restore(self->output, &from->screen);
    return true;
}

static void show_launched(rewinder *self, evr_until until, uint64_t value, double speed)
{
    evr_channel *const channel = launched_channel(self);
    evr_resumed_destroy(self->shown);
    self->shown = NULL;
    console_restore(self->output, &self->launched_screen);
    channel->speed = speed;
    channel->until = evr_until_pack(channel->until, until, value);
}

/* After a failure of the checkpoint at that stop, or of a run from it. */
static bool try_earlier(rewinder *self, uint64_t stop, evr_destination goal)
{
    const evr_checkpoint *const failed = evr_checkpoints_up_to(&self->kept, stop);
    if (failed && failed->stop == stop)
        evr_checkpoints_drop(&self->kept, failed);
    const evr_checkpoint *const earlier = evr_checkpoints_up_to(&self->kept, stop);
    const bool tries = earlier && !self->has_retried && show_resumed(self, earlier, goal, NULL);
    self->has_retried = true;
    self->failures += !tries;
    return tries;
}

bool rewind_go_back(rewinder *self, evr_destination goal, evr_error *reason)
{
    const evr_checkpoint_link *const launched = &launched_channel(self)->checkpoints;
    evr_checkpoints_watch_threads(&self->kept);
    const evr_checkpoint *const from = evr_checkpoints_before(&self->kept, goal);
    const bool has_none_later = !from || from == evr_checkpoints_up_to(&self->kept, UINT64_MAX);
    const bool was_refused = has_none_later && *launched->refusal;
    self->has_retried = false;
    if (was_refused)
        evr_error_set(reason, EVR_ERROR_STATE, "%.*s", EVR_REFUSAL_TEXT, launched->refusal);
    else if (has_none_later && self->kept.loss)
        evr_error_set(reason, EVR_ERROR_STATE, "%s", self->kept.loss);
    if (!rewind_is_trusted(self))
        *reason = self->failure;
    if (!from || (was_refused && launched->is_unfit))
        return false;
    if (show_resumed(self, from, goal, &self->failure) || try_earlier(self, from->stop, goal))
        return true;
    *reason = self->failure;
    return false;
}

bool rewind_skip_ahead(rewinder *self, evr_destination goal)
{
    self->has_retried = false;
    if (!self->shown || goal.until == EVR_UNTIL_DELIVERIES)
        return false;
    if (goal.frame > launched_channel(self)->progress.frames) {
        show_launched(self, goal.until, goal.value, 0);
        return true;
    }
    const evr_checkpoint *const from = evr_checkpoints_before(&self->kept, goal);
    return from && from->stop > shown_stop(self) && show_resumed(self, from, goal, NULL);
}

/* The program waits, so all that it has written has been taken. */
static void admit_shown(rewinder *self)
{
    evr_buffer screen = {0};
    console_save(self->output, &screen);
    evr_checkpoints_admit(&self->kept, rewind_channel(self), screen, shown_stop(self));
}

/* There is one console, so it is lent for a moment. */
static void update_filler_screen(rewinder *self)
{
    evr_buffer *const output = evr_resumed_output(self->filler);
    evr_buffer shown = {0};
    if (!output->size)
        return;
    console_save(self->output, &shown);
    console_restore(self->output, &self->filler_screen);
    take_output(self, output);
    console_save(self->output, &self->filler_screen);
    console_restore(self->output, &shown);
    evr_buffer_free(&shown);
}

static evr_buffer copy_of(const evr_buffer *screen)
{
    evr_buffer copy = {.failed = screen->failed};
    evr_buffer_add(&copy, screen->data, screen->size);
    return copy;
}

/* If it fails, so will the run that the user comes to ask for there, which is when to say so. */
static void update_filler(rewinder *self)
{
    evr_channel *const channel = evr_resumed_channel(self->filler);
    const bool offers = evr_checkpoint_is_offered(channel);
    const evr_resumed_state state = evr_resumed_poll(self->filler, NULL);
    if (offers || evr_resumed_output(self->filler)->size > UNSEEN_OUTPUT_BYTES)
        update_filler_screen(self);
    if (offers)
        evr_checkpoints_admit(&self->kept, channel, copy_of(&self->filler_screen),
                              shown_stop(self));
    if (state == EVR_RESUMED_CAUGHT_UP || state == EVR_RESUMED_FAILED) {
        evr_resumed_destroy(self->filler);
        self->filler = NULL;
    }
}

void rewind_prepare(rewinder *self)
{
    evr_checkpoint *const start =
        self->filler ? NULL : evr_checkpoints_find_gap(&self->kept, shown_stop(self));
    if (!start)
        return;
    start->is_filled = true;
    evr_buffer_free(&self->filler_screen);
    self->filler_screen = copy_of(&start->screen);
    self->filler = evr_resumed_start(&self->kept, start, (evr_destination){.until = EVR_UNTIL_END},
                                     start[1].stop, NULL);
}

/* Where to take another run in place of one that has failed. One that was being watched stops where
 * it had got to. */
static evr_destination destination_of(const evr_channel *channel)
{
    const uint64_t order = channel->until, frame = channel->progress.frame;
    const evr_until until = evr_until_kind(order);
    if (channel->speed > 0 || (until == EVR_UNTIL_NOW && channel->checkpoints.stops > 1))
        return (evr_destination){EVR_UNTIL_FRAME_END, frame, frame + 1};
    const uint64_t value = evr_until_value(order);
    return (evr_destination){until, value, until == EVR_UNTIL_FRAME_END ? value + 1 : frame};
}

static rewind_news update_resumed(rewinder *self, bool *had_output, evr_destination *goal)
{
    const evr_channel *const channel = evr_resumed_channel(self->shown);
    const bool offers = evr_checkpoint_is_offered(channel);
    const evr_resumed_state state = evr_resumed_poll(self->shown, &self->failure);
    *had_output = take_output(self, evr_resumed_output(self->shown));
    if (offers)
        admit_shown(self);
    if (state == EVR_RESUMED_CAUGHT_UP) {
        const uint64_t order = channel->until;
        show_launched(self, evr_until_kind(order), evr_until_value(order), channel->speed);
        return REWIND_WAITS;
    }
    if (state != EVR_RESUMED_FAILED)
        return state == EVR_RESUMED_BEGINS ? REWIND_WAITS : REWIND_SHOWS_RESUMED;
    *goal = destination_of(channel);
    return try_earlier(self, evr_resumed_origin(self->shown), *goal) ? REWIND_WAITS : REWIND_FAILED;
}

rewind_news rewind_update(rewinder *self, bool *had_output, evr_destination *goal)
{
    evr_checkpoints_watch_threads(&self->kept);
    if (self->filler)
        update_filler(self);
    if (self->shown)
        return update_resumed(self, had_output, goal);
    *had_output = false;
    if (evr_checkpoint_is_offered(launched_channel(self))) {
        evr_launch_poll(self->kept.launch);
        *had_output = take_output(self, evr_launch_output(self->kept.launch));
        admit_shown(self);
    }
    return REWIND_SHOWS_LAUNCHED;
}

bool rewind_ended_launch(rewinder *self, evr_destination *goal)
{
    const evr_channel *const channel = launched_channel(self);
    if (channel->checkpoints.stage != EVR_CHECKPOINT_BEGUN || !self->kept.limits.count)
        return false;
    self->failures = FAILURES_MAX;
    evr_error_set(&self->failure, EVR_ERROR_STATE, "the program ended as a checkpoint was taken");
    *goal = destination_of(channel);
    return true;
}
