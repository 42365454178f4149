/* Replays a damaged recording with its real program, threads and loader. That takes a fork, so it
 * is far slower than the other targets. The input is a choice of recording and manner, and then
 * edits or text. */
#include "store/trace.h"
#include "tests/fuzz/damaged.h"
#include "tests/fuzz/forge.h"
#include "tests/fuzz/readers.h"
#include "tests/fuzz/targets.h"

enum {
    IS_NEWER = 1,
    IS_LOOSE = 2,
    IS_LEAN = 4,
    IS_TEXT = 8,
    TIME_MAX_NS = 2000000000
};

/* A replay waits as long as the recorded run took, and capture would stay in this process. */
static bool is_worth_replaying(const char *path)
{
    evr_recording *recording = evr_recording_open(path, NULL);
    if (!recording)
        return false;
    const evr_run *run = evr_recording_run(recording);
    bool is_worth = !run->setup.captured && run->duration_ns < TIME_MAX_NS;
    evr_trace *trace = evr_trace_open(recording, 0);
    for (const evr_record *record; is_worth && trace && (record = evr_trace_next(trace));)
        is_worth = record->time_ns > -TIME_MAX_NS && record->time_ns < TIME_MAX_NS;
    evr_trace_close(trace);
    evr_recording_close(recording);
    return is_worth;
}

static void run(evr_bytes input)
{
    const uint8_t choice = take_byte(&input);
    const bool is_newer = choice & IS_NEWER;
    const char *path;
    if (choice & IS_TEXT)
        path = imported_from(input);
    else if (choice & IS_LEAN)
        path = with_edited_groups(is_newer ? FORM_NEWER_LEAN : FORM_LEAN, input);
    else
        path = with_edited_cells(is_newer ? FORM_NEWER : FORM_FULL, input);
    if (path && is_worth_replaying(path))
        replay_with(is_newer, choice & IS_LOOSE, path);
}

static void make_seeds(seed_taker take)
{
    static const form forms[] = {FORM_NEWER, FORM_FULL, FORM_NEWER_LEAN, FORM_LEAN};
    evr_buffer seed = {0};
    for (size_t i = 0; i < EVR_COUNT_OF(forms); i++) {
        const evr_bytes text = original_text(forms[i]);
        evr_buffer_clear(&seed);
        evr_buffer_add(&seed, &(uint8_t){IS_TEXT | (forms[i] >= FORM_NEWER)}, 1);
        evr_buffer_add(&seed, text.data, text.size);
        take(evr_buffer_bytes(&seed));
    }
    evr_buffer_free(&seed);
    take_random_seeds(take, 32, 1 + EDIT_BYTES);
}

const target replay_target = {
    .name = "replay", .run = run, .make_seeds = make_seeds, .is_in_lines = true};
