#include "cli/feeding/shrinker.h"

#include "cli/feeding/reduce.h"
#include "cli/progress.h"
#include "cli/running/replaying.h"
#include "cli/signals.h"
#include "tools/analysis/wording/wording.h"
#include "tools/files/temporary.h"

#include <stdlib.h>
#include <string.h>

#define LEAST_HANG_TIMEOUT_S 0.25

static bool exits_with_failure(const evr_finding *finding)
{
    return finding->ending.kind == EVR_END_EXIT && finding->ending.code != 0 &&
           finding->kind != EVR_FOUND_UNVERIFIABLE && finding->kind != EVR_FOUND_MISSING_VALUE;
}

bool evr_trials_fail_alike(const evr_trial *a, const evr_trial *b)
{
    const evr_finding *first = &a->finding, *second = &b->finding;
    if (exits_with_failure(first))
        return exits_with_failure(second) && first->ending.code == second->ending.code;
    const bool same_place =
        a->place.size == b->place.size &&
        (!a->place.size || !memcmp(a->place.data, b->place.data, a->place.size));
    if (first->kind != second->kind || !same_place)
        return false;
    return first->kind == EVR_FOUND_HANG ||
           (first->kind == EVR_FOUND_CRASH && first->ending.code == second->ending.code);
}

static bool can_go(const evr_input_set *tape, const evr_input_item *item)
{
    return item->kept && evr_input_item_is_stimulus(item) &&
           (item->record.kind == EVR_RECORD_EVENT || tape->frames_kept[item->record.frame]);
}

evr_tape_size evr_shrinker_size(const evr_shrinker *shrinker)
{
    const evr_input_set *tape = &shrinker->tape;
    evr_tape_size size = {0};
    for (size_t i = 0; i < tape->entries.count; i++)
        if (can_go(tape, &tape->entries.items[i]))
            ++*(tape->entries.items[i].record.kind == EVR_RECORD_EVENT ? &size.inputs
                                                                       : &size.polls);
    for (uint64_t frame = 0; frame < tape->frame_count; frame++)
        size.frames += tape->frames_kept[frame];
    return size;
}

void evr_say_tape_size(evr_buffer *out, evr_tape_size size)
{
    evr_say_counted(out, size.inputs, "input");
    evr_buffer_add_text(out, ", ");
    if (size.polls) {
        evr_say_counted(out, size.polls, "active poll");
        evr_buffer_add_text(out, ", ");
    }
    evr_say_counted(out, evr_tape_ended_frames(size), "frame");
}

static void run_tape(evr_shrinker *shrinker, evr_trial *trial, bool recorded, bool hurried)
{
    evr_error error;
    evr_launch_options launch = shrinker->launch;
    launch.request.mode = EVR_MODE_RERUN;
    if (hurried)
        launch.request.hang_timeout_s = shrinker->short_timeout_s;
    launch.replay_path = evr_temporary_create(NULL, &error);
    shrinker->runs++;
    if (launch.replay_path && evr_input_set_write(&shrinker->tape, launch.replay_path, &error))
        evr_trial_run(trial, launch, recorded ? shrinker->beside : NULL);
    else
        evr_finding_refuse(&trial->finding, error.message);
    evr_temporary_remove(launch.replay_path);
}

static void show_progress(const evr_shrinker *shrinker)
{
    evr_buffer size = {0};
    evr_say_tape_size(&size, evr_shrinker_size(shrinker));
    evr_progress_show("shrinking: run %llu tries %s", (unsigned long long)shrinker->runs + 1,
                      evr_buffer_text(&size));
    evr_buffer_free(&size);
}

static void run_candidate(evr_shrinker *shrinker)
{
    const bool seeks_hang = shrinker->best.finding.kind == EVR_FOUND_HANG;
    run_tape(shrinker, &shrinker->latest, seeks_hang, seeks_hang);
    const bool alike = evr_trials_fail_alike(&shrinker->best, &shrinker->latest);
    /* Recording costs more than a short run, so only one that is worth keeping is recorded. And a
     * hurried run that stalled somewhere else may only have met a busy machine. */
    if (seeks_hang ? !alike && shrinker->latest.finding.kind == EVR_FOUND_HANG : alike)
        run_tape(shrinker, &shrinker->latest, true, false);
}

static evr_attempt attempt(void *context)
{
    evr_shrinker *shrinker = context;
    if (!evr_shrinker_size(shrinker).frames)
        return EVR_NO_LONGER_FAILS;
    show_progress(shrinker);
    run_candidate(shrinker);
    /* A run that could not be judged is no proof that what it left out is needed. */
    shrinker->gave_up =
        evr_interrupted() || shrinker->latest.finding.kind == EVR_FOUND_UNVERIFIABLE;
    if (shrinker->gave_up)
        return EVR_GIVE_UP;
    if (!evr_trials_fail_alike(&shrinker->best, &shrinker->latest))
        return EVR_NO_LONGER_FAILS;
    evr_trial_free(&shrinker->best);
    shrinker->best = shrinker->latest;
    memset(&shrinker->latest, 0, sizeof shrinker->latest);
    evr_input_set_truncate(&shrinker->tape, shrinker->best.finding.frame + 1);
    return EVR_STILL_FAILS;
}

/* Every run that hangs costs the whole timeout, so cut it to a few times what the run took to get
 * to its hang. */
static void shorten_hang_timeout(evr_shrinker *shrinker)
{
    const double timeout_s = shrinker->launch.request.hang_timeout_s;
    const double busy_s = (double)shrinker->best.duration_ns / 1e9 - timeout_s;
    const double enough_s = LEAST_HANG_TIMEOUT_S + (busy_s > 0 ? 3 * busy_s : 0);
    shrinker->short_timeout_s = enough_s < timeout_s ? enough_s : timeout_s;
}

bool evr_shrinker_start(evr_shrinker *shrinker)
{
    show_progress(shrinker);
    run_tape(shrinker, &shrinker->best, true, false);
    if (evr_interrupted() || !evr_trials_fail_alike(&shrinker->best, &shrinker->best))
        return false;
    if (shrinker->best.finding.kind == EVR_FOUND_HANG)
        shorten_hang_timeout(shrinker);
    evr_input_set_truncate(&shrinker->tape, shrinker->best.finding.frame + 1);
    return true;
}

/* Sets whether the tape has what comes before one of its items, apart from the frame that sets the
 * program up. */
static void keep_before(evr_input_set *tape, size_t index, bool kept)
{
    for (size_t i = 0; i < index; i++)
        tape->entries.items[i].kept = kept;
    for (uint64_t frame = 1; frame < tape->entries.items[index].record.frame; frame++)
        tape->frames_kept[frame] = kept;
}

/* Most failures need only the last few things that happened, and those runs are short. It must come
 * first, while nothing before the failure has been cut. */
static void try_endings(evr_shrinker *shrinker)
{
    evr_input_set *tape = &shrinker->tape;
    uint64_t stimuli = 0, wanted = 1;
    for (size_t index = tape->entries.count; index-- > 0 && !shrinker->gave_up;) {
        if (!can_go(tape, &tape->entries.items[index]) || ++stimuli < wanted)
            continue;
        keep_before(tape, index, false);
        if (attempt(shrinker) == EVR_STILL_FAILS)
            return;
        keep_before(tape, index, true);
        wanted += 1 + wanted / 4;
    }
}

/* Frames and inputs take turns at each size of piece, since either may keep the other from going: a
 * game left without its inputs is lost, unless the time that they filled goes too. */
static bool make_pass(evr_shrinker *shrinker, bool **flags, bool thorough)
{
    evr_input_set *tape = &shrinker->tape;
    evr_reduction frames = {.flags = flags, .attempt = attempt, .context = shrinker};
    evr_reduction stimuli = frames;
    for (uint64_t frame = 0; frame < tape->frame_count; frame++)
        if (tape->frames_kept[frame])
            frames.flags[frames.count++] = &tape->frames_kept[frame];
    stimuli.flags += frames.count;
    for (size_t i = 0; i < tape->entries.count; i++)
        if (can_go(tape, &tape->entries.items[i]))
            stimuli.flags[stimuli.count++] = &tape->entries.items[i].kept;
    frames.piece = frames.count / 2;
    stimuli.piece = stimuli.count;
    stimuli.thorough = thorough;

    bool smaller = false;
    while ((frames.piece || stimuli.piece) && !shrinker->gave_up) {
        smaller |= evr_reduce(&stimuli);
        smaller |= !shrinker->gave_up && evr_reduce(&frames);
    }
    return smaller;
}

void evr_shrinker_search(evr_shrinker *shrinker)
{
    bool **flags = calloc(shrinker->tape.entries.count + shrinker->tape.frame_count, sizeof *flags);
    shrinker->gave_up = !flags;
    if (!flags) {
        evr_finding_refuse(&shrinker->latest.finding, "out of memory");
        return;
    }
    try_endings(shrinker);
    make_pass(shrinker, flags, false);
    for (bool smaller = true; smaller;)
        smaller = make_pass(shrinker, flags, true);
    free(flags);
}

void evr_shrinker_free(evr_shrinker *shrinker)
{
    evr_input_set_free(&shrinker->tape);
    evr_trial_free(&shrinker->best);
    evr_trial_free(&shrinker->latest);
}
