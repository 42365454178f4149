/* One launch, the *host*, takes a checkpoint before the program's main, and is then ended. Every
 * candidate is resumed from the last checkpoint before its first change, with its own recording in
 * place of the old one. It takes more checkpoints on its way to that change, and none after it, so
 * they all lie along the best run. */
#include "tools/testing/prefixes.h"

#include "platform/process.h"
#include "platform/ticks.h"
#include "tools/control/resumed.h"

#include <stdlib.h>

enum {
    FAILURES_MAX = 3,
    SPACING_NS = 2000000,
    CHECKPOINTS_MAX = 32,
    HOST_LOOK_NS = 500000
};

evr_checkpoint_limits evr_prefixes_limits(uint64_t duration_ns)
{
    evr_checkpoint_limits limits = evr_checkpoint_limits_for(EVR_CHECKPOINT_BYTES);
    limits.spacing_ns = SPACING_NS;
    limits.count = CHECKPOINTS_MAX;
    limits.stall_ns += duration_ns;
    return limits;
}

void evr_prefixes_close(evr_prefixes *self)
{
    evr_checkpoints_free(&self->kept);
    evr_launch_destroy(self->host);
    free(self->best_flags);
    *self = (evr_prefixes){0};
}

void evr_prefixes_count_failure(evr_prefixes *self)
{
    if (++self->failures >= FAILURES_MAX)
        evr_prefixes_close(self);
}

/* How many frames of the candidate are the same as the best run's, and have ended. */
static uint64_t shared_frames(const evr_prefixes *self, const evr_input_set *set)
{
    const bool *const were_kept = self->best_flags + set->frame_count;
    uint64_t changed = set->frame_count, shared = 0;
    for (size_t i = 0; i < set->list.count; i++)
        if (set->list.items[i].kept != were_kept[i] && set->list.items[i].record.frame < changed)
            changed = set->list.items[i].record.frame;
    for (uint64_t frame = 0; frame < changed && set->frames_kept[frame] == self->best_flags[frame];
         frame++)
        shared += set->frames_kept[frame];
    const uint64_t ended = evr_input_set_size(set).frames;
    return shared < ended ? shared : ended;
}

void evr_prefixes_follow(evr_prefixes *self, const evr_input_set *set)
{
    if (!self->host)
        return;
    evr_checkpoints *const kept = &self->kept;
    const uint64_t shared = shared_frames(self, set);
    while (kept->list.count && kept->list.items[kept->list.count - 1].frames > shared)
        evr_checkpoints_drop(kept, &kept->list.items[kept->list.count - 1]);
    memcpy(self->best_flags, set->frames_kept, set->frame_count * sizeof(bool));
    for (size_t i = 0; i < set->list.count; i++)
        self->best_flags[set->frame_count + i] = set->list.items[i].kept;
}

static void admit(evr_prefixes *self, evr_channel *channel, const evr_buffer *errors)
{
    evr_buffer copy = {0};
    evr_buffer_add(&copy, errors->data, errors->size);
    evr_checkpoints_admit(&self->kept, channel, copy, channel->checkpoints.stops);
}

/* A wrapper may prepare something for each run, so only a program without one is copied. */
void evr_prefixes_open(evr_prefixes *self, const evr_test_case *test, evr_launch_options launch,
                       const evr_input_set *set, const evr_checkpoint_limits *limits)
{
    launch.checkpoints = limits;
    launch.streams = EVR_STREAMS_ERRORS;
    self->best_flags = calloc(set->frame_count + set->list.count + 1, sizeof(bool));
    self->host = self->best_flags ? evr_launch_start(&launch, NULL) : NULL;
    self->kept = (evr_checkpoints){.limits = *limits, .launch = self->host};
    evr_channel *const channel = self->host ? evr_launch_channel(self->host) : NULL;
    while (channel && !evr_checkpoint_is_offered(channel) && !*channel->checkpoints.refusal &&
           !evr_launch_poll(self->host) && !test->options->interrupted())
        evr_sleep_ns(HOST_LOOK_NS);
    if (!channel || !evr_checkpoint_is_offered(channel) ||
        !evr_process_has_command(channel->first_pid, launch.program)) {
        evr_prefixes_close(self);
        return;
    }
    evr_launch_finish(self->host);
    admit(self, channel, evr_launch_output(self->host));
    evr_prefixes_follow(self, set);
}

static evr_resumed_state await_end(evr_prefixes *self, const evr_test_case *test,
                                   evr_resumed *resumed)
{
    evr_channel *const channel = evr_resumed_channel(resumed);
    for (;;) {
        evr_resumed_wait(resumed);
        const bool offers = evr_checkpoint_is_offered(channel);
        const evr_resumed_state state = evr_resumed_poll(resumed, NULL);
        if (offers)
            admit(self, channel, evr_resumed_output(resumed));
        if (state == EVR_RESUMED_ENDED || state == EVR_RESUMED_FAILED ||
            test->options->interrupted())
            return state;
    }
}

bool evr_prefixes_run(evr_prefixes *self, const evr_test_case *test, const char *path,
                      const evr_input_set *set, evr_program_run *run)
{
    if (!self->host)
        return false;
    const uint64_t last_stop = shared_frames(self, set) + 1;
    const evr_checkpoint *const from = evr_checkpoints_up_to(&self->kept, last_stop);
    evr_resumed *const resumed =
        from ? evr_resumed_start_with(&self->kept, from, path, last_stop) : NULL;
    if (resumed) {
        self->kept.in_use = from->pid; /* it is to say how the run ends */
        evr_buffer_add(evr_resumed_output(resumed), from->screen.data, from->screen.size);
    }
    const bool has_ended = resumed && await_end(self, test, resumed) == EVR_RESUMED_ENDED;
    if (has_ended) {
        const evr_buffer *const errors = evr_resumed_output(resumed);
        evr_program_run_free(run);
        evr_resumed_conclude(resumed, &run->finding);
        evr_program_run_describe(run, evr_resumed_channel(resumed), errors);
        evr_buffer_add(&run->errors, errors->data, errors->size);
    }
    evr_resumed_destroy(resumed);
    return has_ended && run->finding.kind != EVR_FOUND_UNVERIFIABLE;
}
