/* The search is delta debugging. Every input, active poll and frame has a flag that says whether it
 * is kept. An attempt clears some flags and reruns the program on what is left. If the program
 * still fails in the same way they stay cleared, and otherwise they are set again.
 *
 * First it tries keeping only the last few inputs. Then it sweeps over the flags in chunks, halving
 * the chunk size each time until it is 1. Such passes repeat until one removes nothing, so no
 * single input can be removed from the result.
 *
 * Most attempts are resumed from a checkpoint (prefixes.h). Only a fresh run can become the best.
 *
 * The search's runs compare nothing, so they do not show that the result fails as a test. Only
 * replays of the very file do, and it is not written without them. */
#include "tools/testing/shrink.h"

#include "base/assertion.h"
#include "base/escape.h"
#include "replay/finding.h"
#include "store/recovery.h"
#include "tools/files/temporary.h"
#include "tools/testing/losses.h"
#include "tools/testing/stack_match.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_HANG_TIMEOUT_S 0.25

enum {
    MISSES_BEFORE_SAMPLING = 8,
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

static bool exits_with_failure(const evr_finding *finding)
{
    return finding->ending.kind == EVR_END_EXIT && finding->ending.code != 0 &&
           (finding->kind == EVR_FOUND_RERUN_ENDED || finding->kind == EVR_FOUND_EXIT);
}

static bool fails(const evr_finding *finding)
{
    return finding->kind == EVR_FOUND_CRASH || finding->kind == EVR_FOUND_HANG ||
           exits_with_failure(finding);
}

static bool exit_alike(const evr_finding *a, const evr_finding *b)
{
    /* When another thread exits, the logic may be in any handler. */
    return exits_with_failure(b) && a->ending.code == b->ending.code &&
           (a->ending.flags & EVR_ENDED_ON_OTHER_THREAD || !strcmp(a->handler, b->handler));
}

static bool have_common_key(const evr_map *a, const evr_map *b)
{
    for (size_t i = 0; i < a->capacity; i++)
        if (a->slots[i].value && evr_map_get(b, a->slots[i].key))
            return true;
    return false;
}

static evr_bytes take_line(evr_bytes *rest)
{
    const uint8_t *end = memchr(rest->data, '\n', rest->size);
    const evr_bytes line = {rest->data, end ? (size_t)(end + 1 - rest->data) : rest->size};
    *rest = (evr_bytes){rest->data + line.size, rest->size - line.size};
    return line;
}

static bool has_line(const evr_buffer *lines, evr_bytes wanted)
{
    for (evr_bytes rest = evr_buffer_bytes(lines); rest.size;) {
        const evr_bytes line = take_line(&rest);
        if (line.size == wanted.size && !memcmp(line.data, wanted.data, line.size))
            return true;
    }
    return false;
}

static bool have_common_line(const evr_buffer *a, const evr_buffer *b)
{
    for (evr_bytes rest = evr_buffer_bytes(a); rest.size;)
        if (has_line(b, take_line(&rest)))
            return true;
    return false;
}

/* The streams that did not fail are somewhere else each time. */
static void narrow_places(evr_buffer *places, const evr_buffer *seen)
{
    evr_buffer common = {0};
    for (evr_bytes rest = evr_buffer_bytes(seen); rest.size;) {
        const evr_bytes line = take_line(&rest);
        if (has_line(places, line) && !has_line(&common, line))
            evr_buffer_add(&common, line.data, line.size);
    }
    evr_buffer_free(places);
    *places = common;
}

static bool crashes_in_same_place(const evr_shrinker *self, const evr_program_run *run)
{
    const evr_buffer *place = &self->best.place;
    if (self->has_sides && run->had_sides)
        return !self->crashed_at.size || have_common_line(&self->crashed_at, &run->places);
    return run->place.size == place->size &&
           (!place->size || !memcmp(run->place.data, place->data, place->size));
}

/* The same signal in the same place, a hang in the same place, or the same failing status from the
 * same handler. */
static bool ends_like_best(const evr_shrinker *self, const evr_program_run *run)
{
    const evr_program_run *best = &self->best;
    if (exits_with_failure(&best->finding))
        return exit_alike(&best->finding, &run->finding);
    if (run->finding.kind != best->finding.kind || !evr_stacks_match(&best->finding, &run->finding))
        return false;
    /* A recording with no frame passes once a handler returns, as one in an endless loop may. */
    if (best->finding.kind == EVR_FOUND_HANG)
        return have_common_key(&self->hung_at, &run->hung_at) &&
               (!self->stuck_at.size || have_common_line(&self->stuck_at, &run->stuck_at)) &&
               (run->finding.frame || !best->finding.frame);
    return run->finding.ending.code == best->finding.ending.code &&
           crashes_in_same_place(self, run);
}

static bool has_last_words(const evr_finding *finding)
{
    return exits_with_failure(finding) ||
           (finding->kind == EVR_FOUND_CRASH && finding->ending.code == SIGABRT);
}

static bool fails_like_best(const evr_shrinker *self, const evr_program_run *run)
{
    return ends_like_best(self, run) &&
           (!has_last_words(&self->best.finding) ||
            evr_last_words_are_in(&self->last_words, evr_buffer_bytes(&run->errors)));
}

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

/* Runs the program on the inputs that are kept now. */
static void rerun(evr_shrinker *self, evr_program_run *run, bool recorded, bool short_timeout)
{
    evr_launch_options launch = prepare_run(self, run);
    if (short_timeout)
        launch.request.hang_timeout_s = self->short_timeout_s;
    run_afresh(self, run, launch, recorded);
    evr_temporary_remove(launch.replay_path);
}

static void show_progress(const evr_shrinker *self)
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
    const bool has_failed = fails_like_best(self, run);
    if (has_failed)
        run_afresh(self, run, launch, !is_resumed);
    /* Where a fresh run hangs, a resumed one was right to stall. */
    if (is_resumed ? has_failed && !fails_like_best(self, run)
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
        rerun(self, run, true, true);
        if (run->finding.kind == EVR_FOUND_HANG && !fails_like_best(self, run))
            rerun(self, run, true, false);
    } else {
        run_twice_if_failing(self, run);
    }
}

/* Whether the program still fails in the same way with the flags as they are. If so, that run
 * becomes the best, and whatever comes after its failure is dropped too. */
static bool still_fails(evr_shrinker *self)
{
    EVR_ASSERT(!self->gave_up);
    if (!memchr(self->inputs.frames_kept, true, self->inputs.frame_count))
        return false;
    show_progress(self);
    run_candidate(self);
    /* A run that could not be judged is no proof that what it left out is needed. */
    self->gave_up =
        self->test.options->interrupted() || self->latest.finding.kind == EVR_FOUND_UNVERIFIABLE;
    if (self->gave_up || !fails_like_best(self, &self->latest))
        return false;
    if (self->latest.had_sides)
        narrow_places(&self->crashed_at, &self->latest.places);
    evr_program_run_free(&self->best);
    self->best = self->latest;
    memset(&self->latest, 0, sizeof self->latest);
    evr_input_set_truncate(&self->inputs, self->best.finding.frame + 1);
    evr_prefixes_follow(&self->prefixes, &self->inputs);
    return true;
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
    rerun(self, &self->latest, false, false);
    if (ends_like_best(self, run))
        evr_last_words_drop_unsteady(&self->last_words, evr_buffer_bytes(&run->errors));

    evr_input_set *set = &self->inputs;
    const uint64_t first_cut = last_active_frame(set);
    if (!first_cut)
        return;
    const uint64_t cut = evr_input_set_size(set).frames + 1 - first_cut;
    memset(set->frames_kept + first_cut, false, cut);
    rerun(self, &self->latest, false, false);
    memset(set->frames_kept + first_cut, true, cut);
    if (run->finding.kind == EVR_FOUND_RERUN_ENDED && !fails(&run->finding))
        evr_last_words_drop_routine(&self->last_words, evr_buffer_bytes(&run->errors));
}

static void learn_place_of_crash(evr_shrinker *self)
{
    self->has_sides = true;
    evr_buffer_add(&self->crashed_at, self->best.places.data, self->best.places.size);
    for (int i = 0; i < RUNS_TO_PLACE_CRASH && !self->test.options->interrupted(); i++) {
        rerun(self, &self->latest, false, false);
        if (self->latest.finding.kind == EVR_FOUND_CRASH &&
            self->latest.finding.ending.code == self->best.finding.ending.code)
            narrow_places(&self->crashed_at, &self->latest.places);
    }
}

/* The logic may wait in one place for many hangs of other streams. But a stream may also be stuck
 * by chance, behind a lock of the one that hung, so this takes a second run. */
static void learn_stuck_streams(evr_shrinker *self)
{
    evr_buffer_add(&self->stuck_at, self->best.stuck_at.data, self->best.stuck_at.size);
    rerun(self, &self->latest, false, true);
    if (self->latest.finding.kind == EVR_FOUND_HANG)
        narrow_places(&self->stuck_at, &self->latest.stuck_at);
}

/* A program may give up for want of a terminal or a file. A test made of that would pass wherever
 * it has one, with the recorded failure still in it. */
static void refuse_other_exit(evr_shrinker *self)
{
    const evr_run *recorded = evr_recording_run(self->inputs.recording);
    evr_finding *finding = &self->best.finding;
    if (!exits_with_failure(finding) ||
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
    show_progress(self);
    rerun(self, &self->best, true, false);
    refuse_other_exit(self);
    if (self->test.options->interrupted() || !fails(&self->best.finding))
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
    } else if (has_last_words(&self->best.finding)) {
        learn_last_words(self);
        if (self->best.finding.kind == EVR_FOUND_CRASH)
            evr_last_words_keep_only_error(&self->last_words);
    }
    return true;
}

/* Most failures do not depend on which swap takes in a post, and such runs are quicker and
 * shorter. */
static void try_looser_schedules(evr_shrinker *self)
{
    evr_input_set *set = &self->inputs;
    const evr_post_schedule kept = set->schedule;
    for (set->schedule = EVR_POSTS_AS_THEY_COME; set->schedule < kept; set->schedule++)
        if (set->has_threads && !self->gave_up && still_fails(self))
            return;
}

/* Keeps or drops all that comes before one item, apart from frame 0, which sets the program up. */
static void keep_before(evr_input_set *set, size_t index, bool kept)
{
    for (size_t i = 0; i < index; i++)
        set->list.items[i].kept = kept;
    for (uint64_t frame = 1; frame < set->list.items[index].record.frame; frame++)
        set->frames_kept[frame] = kept;
}

/* Most failures need only the last few inputs, and such runs are short. So try ever longer
 * suffixes. This must come before the sweeps, because a failed attempt restores every earlier flag.
 */
static void try_suffixes(evr_shrinker *self)
{
    evr_input_set *set = &self->inputs;
    uint64_t items = 0, wanted = 1;
    for (size_t index = set->list.count; index-- > 0 && !self->gave_up;) {
        if (!evr_input_set_can_remove(set, &set->list.items[index]) || ++items < wanted)
            continue;
        keep_before(set, index, false);
        if (still_fails(self))
            return;
        keep_before(set, index, true);
        wanted += 1 + wanted / 4;
    }
}

/* Flags of one kind, to be cleared a chunk at a time. */
typedef struct flag_list {
    bool **flags;
    size_t count;
    size_t chunk;    /* how many the next sweep tries to clear at a time; 0 when the pass is over */
    bool exhaustive; /* try every chunk, even after many in a row that were needed */
} flag_list;

static void set_chunk(const flag_list *list, size_t first, bool kept)
{
    for (size_t i = first; i < first + list->chunk && i < list->count; i++)
        *list->flags[i] = kept;
}

static void forget_cleared(flag_list *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (*list->flags[i])
            list->flags[kept++] = list->flags[i];
    list->count = kept;
}

/* Tries to clear each chunk in turn, and then halves the chunk size. Whether it cleared any. */
static bool sweep(evr_shrinker *self, flag_list *list)
{
    forget_cleared(list);
    const size_t before = list->count;
    size_t misses = 0;
    for (size_t first = 0; list->chunk && first < list->count && !self->gave_up;) {
        set_chunk(list, first, false);
        if (still_fails(self)) {
            forget_cleared(list);
            misses = 0;
            continue;
        }
        set_chunk(list, first, true);
        /* After many needed chunks in a row the rest probably are too, so skip more and more. */
        const size_t skipped = list->exhaustive ? 0 : ++misses / MISSES_BEFORE_SAMPLING;
        first += list->chunk * (1 + skipped * skipped * skipped);
    }
    const size_t tried = list->chunk < list->count ? list->chunk : list->count;
    list->chunk = list->chunk > 1 ? (tried + 1) / 2 : 0;
    return list->count < before;
}

/* Frames and inputs take turns at each chunk size, since either may keep the other from going: a
 * game left without its inputs is lost, unless the frames that they filled go too. `room` holds a
 * pointer for every flag. Returns whether anything was removed. */
static bool make_pass(evr_shrinker *self, bool **room, bool exhaustive)
{
    evr_input_set *set = &self->inputs;
    flag_list frames = {.flags = room};
    for (uint64_t frame = 0; frame < set->frame_count; frame++)
        if (set->frames_kept[frame])
            frames.flags[frames.count++] = &set->frames_kept[frame];
    flag_list items = {.flags = room + frames.count, .exhaustive = exhaustive};
    for (size_t i = 0; i < set->list.count; i++)
        if (evr_input_set_can_remove(set, &set->list.items[i]))
            items.flags[items.count++] = &set->list.items[i].kept;
    frames.chunk = frames.count / 2;
    items.chunk = items.count;

    bool smaller = false;
    while ((frames.chunk || items.chunk) && !self->gave_up) {
        smaller |= sweep(self, &items);
        smaller |= sweep(self, &frames);
    }
    return smaller;
}

/* A checkpoint has one thread, and the time of a run that hangs goes on waiting for that. */
static void take_first_checkpoint(evr_shrinker *self)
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

void evr_shrinker_search(evr_shrinker *self)
{
    bool **room = calloc(self->inputs.list.count + self->inputs.frame_count, sizeof *room);
    self->gave_up = !room;
    if (!room) {
        evr_finding_refuse(&self->latest.finding, "out of memory");
        return;
    }
    take_first_checkpoint(self);
    try_looser_schedules(self);
    try_suffixes(self);
    make_pass(self, room, false);
    try_looser_schedules(self);
    for (bool smaller = true; smaller;)
        smaller = make_pass(self, room, true);
    /* Without its other threads the program may have missed a failure that it would have had. */
    const bool is_in_doubt = self->prefixes.lacked_threads;
    evr_prefixes_close(&self->prefixes);
    for (bool smaller = is_in_doubt; smaller;)
        smaller = make_pass(self, room, true);
    free(room);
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
                                            : fails_like_best(self, &self->latest);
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
        exits_with_failure(finding) ||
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
    rerun(self, &self->latest, true, false);
    self->test.options = searching;
    if (abandoned() || !fails_like_best(self, &self->latest)) {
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

void evr_shrinker_quote_last_words(const evr_shrinker *self, evr_buffer *out)
{
    evr_last_words_quote(&self->last_words, evr_buffer_bytes(&self->best.errors), out);
}

void evr_shrinker_describe_failure(const evr_shrinker *self, evr_buffer *out)
{
    const evr_finding *finding = &self->best.finding;
    if (finding->kind == EVR_FOUND_HANG)
        evr_buffer_add_text(out, "hung");
    else
        evr_ending_describe(finding->ending, out);
    if (finding->kind == EVR_FOUND_RERUN_ENDED)
        return;
    if (!self->has_sides) {
        evr_buffer_add_text(out, " ");
        evr_escape(out, evr_buffer_bytes(&self->best.place));
    }
    const evr_buffer *places = self->stuck_at.size ? &self->stuck_at : &self->crashed_at;
    const char *separator = self->stuck_at.size ? ", and " : " ";
    for (evr_bytes rest = evr_buffer_bytes(places); rest.size; separator = "; or ") {
        const evr_bytes line = take_line(&rest);
        evr_buffer_add_text(out, separator);
        evr_buffer_add(out, line.data, line.size - 1);
    }
}
