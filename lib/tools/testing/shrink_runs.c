/* Running the program on the inputs that are kept. Most of the search's runs are resumed from a
 * checkpoint (prefixes.h), but only a fresh run can become the best. */
#include "base/assertion.h"
#include "replay/finding.h"
#include "tools/files/temporary.h"
#include "tools/testing/shrink_internal.h"

#include <inttypes.h>
#include <string.h>

/* Writes the inputs that are kept now to the temporary file `replay_path`, which the caller
 * removes. If that fails it has no `program`, and `run` says why. */
static evr_launch_options prepare_run(evr_shrinker *self, evr_program_run *run)
{
    evr_error error;
    evr_launch_options launch = evr_test_case_launch_options(&self->test);
    launch.request.mode = EVR_MODE_RERUN;
    launch.request.is_shrinking = true;
    launch.request.keeps_pace =
        self->inputs.has_threads && self->inputs.schedule == EVR_POSTS_ALL_KEPT;
    launch.replay_path = evr_temporary_create(NULL, &error);
    if (launch.replay_path && evr_input_set_write(&self->inputs, launch.replay_path, &error))
        return launch;
    evr_finding_refuse(&run->finding, error.message);
    launch.program = NULL;
    return launch;
}

static void run_afresh(evr_shrinker *self, evr_program_run *run, evr_launch_options launch,
                       bool recorded)
{
    self->runs++;
    if (launch.program)
        evr_run_program(run, &self->test, launch, recorded ? self->output_path : NULL);
}

void evr_shrinker_rerun(evr_shrinker *self, evr_program_run *run, bool recorded, bool short_timeout)
{
    evr_launch_options launch = prepare_run(self, run);
    if (short_timeout)
        launch.request.hang_timeout_s = self->short_timeout_s;
    run_afresh(self, run, launch, recorded);
    evr_temporary_remove(launch.replay_path);
}

void evr_shrinker_show_progress(const evr_shrinker *self)
{
    evr_buffer size = {0};
    evr_say_input_size(&size, evr_input_set_size(&self->inputs));
    self->test.options->show_progress("shrinking: run %" PRIu64 " tries %s", self->runs + 1,
                                      evr_buffer_text(&size));
    evr_buffer_free(&size);
}

/* A failure counts only if a second run has it too. Recording costs more than a short run. So with
 * checkpoints it is left until the end, and otherwise only that second run is recorded. */
static void run_twice_if_failing(evr_shrinker *self, evr_program_run *run)
{
    const evr_launch_options launch = prepare_run(self, run);
    const bool is_resumed =
        launch.program &&
        evr_prefixes_run(&self->prefixes, &self->test, launch.replay_path, &self->inputs, run);
    self->runs += is_resumed;
    self->resumed_runs += is_resumed;
    if (!is_resumed)
        run_afresh(self, run, launch, false);
    const bool has_failed = evr_shrinker_fails_like_best(self, run);
    if (has_failed)
        run_afresh(self, run, launch, !is_resumed);
    /* Where a fresh run hangs, a resumed one was right to stall. */
    if (is_resumed ? has_failed && !evr_shrinker_fails_like_best(self, run)
                   : run->finding.kind != EVR_FOUND_HANG)
        evr_prefixes_count_failure(&self->prefixes);
    evr_temporary_remove(launch.replay_path);
}

/* Leaves the run in `latest`. */
static void run_candidate(evr_shrinker *self)
{
    evr_program_run *run = &self->latest;
    if (self->best.finding.kind == EVR_FOUND_HANG) {
        /* A hang costs too much to repeat, so every run is recorded. But a stall somewhere else may
         * only mean that the machine is busy, so that is tried again with the full timeout. */
        evr_shrinker_rerun(self, run, true, true);
        if (run->finding.kind == EVR_FOUND_HANG && !evr_shrinker_fails_like_best(self, run))
            evr_shrinker_rerun(self, run, true, false);
    } else {
        run_twice_if_failing(self, run);
    }
}

bool evr_shrinker_still_fails(evr_shrinker *self)
{
    EVR_ASSERT(!self->gave_up);
    if (!memchr(self->inputs.frames_kept, true, self->inputs.frame_count))
        return false;
    evr_shrinker_show_progress(self);
    run_candidate(self);
    /* A run that could not be judged is no proof that what it left out is needed. */
    self->gave_up =
        self->test.options->interrupted() || self->latest.finding.kind == EVR_FOUND_UNVERIFIABLE;
    if (self->gave_up || !evr_shrinker_fails_like_best(self, &self->latest))
        return false;
    if (self->latest.had_sides)
        evr_shrink_narrow_places(&self->crashed_at, &self->latest.places);
    evr_program_run_free(&self->best);
    self->best = self->latest;
    memset(&self->latest, 0, sizeof self->latest);
    evr_input_set_truncate(&self->inputs, self->best.finding.frame + 1);
    evr_prefixes_follow(&self->prefixes, &self->inputs);
    return true;
}

/* A checkpoint has one thread, and the time of a run that hangs goes on waiting for that. */
void evr_shrinker_take_first_checkpoint(evr_shrinker *self)
{
    if (self->inputs.has_threads || self->best.had_sides ||
        self->best.finding.kind == EVR_FOUND_HANG)
        return;
    const evr_checkpoint_limits limits = evr_prefixes_limits(self->best.duration_ns);
    const evr_launch_options launch = prepare_run(self, &self->latest);
    self->runs++;
    if (launch.program)
        evr_prefixes_open(&self->prefixes, &self->test, launch, &self->inputs, &limits);
    evr_temporary_remove(launch.replay_path);
}
