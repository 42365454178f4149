/* The first run, from which the shrinker learns what the failure is, and the saving of its result.
 *
 * The search's runs compare nothing, so they do not show that the result fails as a test. Only
 * replays of the very file do, and it is not written without them. */
#include "base/assertion.h"
#include "replay/finding.h"
#include "store/recovery.h"
#include "tools/testing/losses.h"
#include "tools/testing/shrink_internal.h"

#include <inttypes.h>
#include <string.h>

#define LEAST_HANG_TIMEOUT_S 0.25

enum {
    RUNS_TO_PLACE_CRASH = 3,
    CONFIRMING_REPLAYS = 5
};

bool evr_shrinker_open(evr_shrinker *self, const evr_test_options *options, const char *path,
                       const char *output_path, evr_error *error)
{
    *self = (evr_shrinker){.output_path = output_path};
    if (!evr_test_case_open(&self->test, options, path, error))
        return false;
    self->test.wants_only_stderr = true;
    evr_recording *recording = evr_recording_open(self->test.recording.path, error);
    return recording && evr_input_set_load(&self->inputs, recording, error);
}

void evr_shrinker_close(evr_shrinker *self)
{
    evr_prefixes_close(&self->prefixes);
    evr_program_run_free(&self->best);
    evr_program_run_free(&self->latest);
    evr_map_free(&self->hung_at);
    evr_buffer_free(&self->crashed_at);
    evr_buffer_free(&self->stuck_at);
    evr_recording_close(self->inputs.recording);
    evr_input_set_free(&self->inputs);
    evr_test_case_close(&self->test);
}

/* Every run that hangs costs the whole timeout, so cut it to a few times what the run took to get
 * to its hang. */
static void shorten_hang_timeout(evr_shrinker *self)
{
    const double timeout_s = self->test.options->hang_timeout_s;
    const double busy_s = (double)self->best.duration_ns / 1e9 - timeout_s;
    const double enough_s = LEAST_HANG_TIMEOUT_S + (busy_s > 0 ? 3 * busy_s : 0);
    self->short_timeout_s = enough_s < timeout_s ? enough_s : timeout_s;
}

/* The frame of the last input or active poll, or 0. */
static uint64_t last_active_frame(const evr_input_set *set)
{
    for (size_t i = set->list.count; i-- > 0;)
        if (evr_input_set_can_remove(set, &set->list.items[i]))
            return set->list.items[i].record.frame;
    return 0;
}

/* Takes two more runs: of the same inputs, and of those before the last one's frame. */
static void learn_last_words(evr_shrinker *self)
{
    const evr_program_run *run = &self->latest;
    self->last_words = evr_last_words_of(evr_buffer_bytes(&self->best.errors));
    if (!self->last_words.last)
        return;
    evr_shrinker_rerun(self, &self->latest, false, false);
    if (evr_shrinker_ends_like_best(self, run))
        evr_last_words_drop_unsteady(&self->last_words, evr_buffer_bytes(&run->errors));

    evr_input_set *set = &self->inputs;
    const uint64_t first_cut = last_active_frame(set);
    if (!first_cut)
        return;
    const uint64_t cut = evr_input_set_size(set).frames + 1 - first_cut;
    memset(set->frames_kept + first_cut, false, cut);
    evr_shrinker_rerun(self, &self->latest, false, false);
    memset(set->frames_kept + first_cut, true, cut);
    if (run->finding.kind == EVR_FOUND_RERUN_ENDED && !evr_shrink_fails(&run->finding))
        evr_last_words_drop_routine(&self->last_words, evr_buffer_bytes(&run->errors));
}

static void learn_place_of_crash(evr_shrinker *self)
{
    self->has_sides = true;
    evr_buffer_add(&self->crashed_at, self->best.places.data, self->best.places.size);
    for (int i = 0; i < RUNS_TO_PLACE_CRASH && !self->test.options->interrupted(); i++) {
        evr_shrinker_rerun(self, &self->latest, false, false);
        if (self->latest.finding.kind == EVR_FOUND_CRASH &&
            self->latest.finding.ending.code == self->best.finding.ending.code)
            evr_shrink_narrow_places(&self->crashed_at, &self->latest.places);
    }
}

/* The logic may wait in one place for many hangs of other streams. But a stream may also be stuck
 * by chance, behind a lock of the one that hung, so this takes a second run. */
static void learn_stuck_streams(evr_shrinker *self)
{
    evr_buffer_add(&self->stuck_at, self->best.stuck_at.data, self->best.stuck_at.size);
    evr_shrinker_rerun(self, &self->latest, false, true);
    if (self->latest.finding.kind == EVR_FOUND_HANG)
        evr_shrink_narrow_places(&self->stuck_at, &self->latest.stuck_at);
}

/* A program may give up for want of a terminal or a file. A test made of that would pass wherever
 * it has one, with the recorded failure still in it. */
static void refuse_other_exit(evr_shrinker *self)
{
    const evr_run *recorded = evr_recording_run(self->inputs.recording);
    evr_finding *finding = &self->best.finding;
    if (!evr_shrink_exits_with_failure(finding) ||
        !evr_run_has_failure(recorded, self->test.options->allowed) ||
        (recorded->ending.kind == EVR_END_EXIT && recorded->ending.code == finding->ending.code &&
         finding->frame >= recorded->frames))
        return;
    evr_buffer words = {0};
    evr_buffer_printf(&words,
                      "the program exited with status %d in frame %" PRIu64
                      ", which is not the recorded failure: that run ",
                      finding->ending.code, finding->frame);
    evr_ending_describe(recorded->ending, &words);
    evr_buffer_printf(&words, " in frame %" PRIu64 "; shrink gives the program no terminal",
                      recorded->frames);
    evr_finding_refuse(finding, evr_buffer_text(&words));
    evr_buffer_free(&words);
}

bool evr_shrinker_start(evr_shrinker *self)
{
    evr_shrinker_show_progress(self);
    evr_shrinker_rerun(self, &self->best, true, false);
    refuse_other_exit(self);
    if (self->test.options->interrupted() || !evr_shrink_fails(&self->best.finding))
        return false;
    evr_input_set_truncate(&self->inputs, self->best.finding.frame + 1);
    if (self->best.finding.kind == EVR_FOUND_CRASH && self->best.had_sides)
        learn_place_of_crash(self);
    if (self->best.finding.kind == EVR_FOUND_HANG) {
        shorten_hang_timeout(self);
        self->hung_at = self->best.hung_at;
        self->best.hung_at = (evr_map){0};
        if (self->best.stuck_at.size)
            learn_stuck_streams(self);
    } else if (evr_shrink_has_last_words(&self->best.finding)) {
        learn_last_words(self);
        if (self->best.finding.kind == EVR_FOUND_CRASH)
            evr_last_words_keep_only_error(&self->last_words);
    }
    return true;
}

/* One replay is too few, since a failure that comes only now and then may come in that one. */
static evr_shrink_outcome confirm(evr_shrinker *self, const evr_output *output,
                                  int (*abandoned)(void))
{
    evr_test_options options = *self->test.options;
    evr_test_case test = self->test;
    options.interrupted = abandoned;
    test.options = &options;
    const bool hangs = self->best.finding.kind == EVR_FOUND_HANG;
    for (int i = 0; i < CONFIRMING_REPLAYS; i++) {
        options.show_progress("shrinking: replaying the result");
        evr_replay_staged(&self->latest, &test, output);
        if (abandoned())
            return EVR_SHRINK_ABANDONED;
        /* The first replay has shown where it hangs, and that it is not merely slow. With the
         * short timeout, a busy machine may stall the others anywhere. */
        const bool fails_again = hangs && i ? self->latest.finding.kind == EVR_FOUND_HANG
                                            : evr_shrinker_fails_like_best(self, &self->latest);
        if (!fails_again)
            return EVR_SHRINK_NOT_REPEATABLE;
        EVR_ASSERT(self->latest.finding.verdict.result != EVR_MATCHED);
        if (hangs)
            options.hang_timeout_s = self->short_timeout_s;
    }
    return self->gave_up ? EVR_SHRINK_STOPPED : EVR_SHRINK_DONE;
}

/* A replay takes a failing status for one to expect, and a signal such as SIGTERM for the user's
 * way of stopping the run. Either would pass while the bug remains, unless the file says more. */
static bool mark_failure(const evr_program_run *run, evr_error *error)
{
    const evr_finding *finding = &run->finding;
    const bool looks_harmless =
        evr_shrink_exits_with_failure(finding) ||
        (finding->kind == EVR_FOUND_CRASH && evr_ending_is_interruption(finding->ending));
    return !looks_harmless ||
           evr_recover(run->recording, (evr_ending){.flags = EVR_ENDED_WITH_THE_BUG}, error);
}

/* False, with the outcome set, if that run does not fail. */
static bool record_best(evr_shrinker *self, int (*abandoned)(void))
{
    const evr_test_options *const searching = self->test.options;
    evr_test_options options = *searching;
    options.interrupted = abandoned;
    self->test.options = &options;
    evr_shrinker_rerun(self, &self->latest, true, false);
    self->test.options = searching;
    if (abandoned() || !evr_shrinker_fails_like_best(self, &self->latest)) {
        self->outcome = abandoned() ? EVR_SHRINK_ABANDONED : EVR_SHRINK_NOT_REPEATABLE;
        return false;
    }
    self->best.recording = self->latest.recording;
    self->latest.recording = NULL;
    return true;
}

bool evr_shrinker_save(evr_shrinker *self, bool force, int (*abandoned)(void), evr_error *error)
{
    evr_output output;
    if (!self->best.recording && !record_best(self, abandoned))
        return true;
    if (!mark_failure(&self->best, error) ||
        !evr_program_run_stage(&self->best, self->output_path, force, &output, error))
        return false;
    self->outcome = confirm(self, &output, abandoned);
    if (self->outcome == EVR_SHRINK_DONE || self->outcome == EVR_SHRINK_STOPPED)
        return evr_output_commit(&output, error);
    evr_output_discard(&output);
    return true;
}
