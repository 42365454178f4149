#include "cli/feeding/changes.h"

#include "base/escape.h"
#include "base/hash.h"
#include "store/trace.h"
#include "tools/analysis/wording/wording.h"

#include <stdlib.h>

enum {
    OLD,
    NEW,
    TALLIES_SHOWN = 12
};

static const char check_noun[] = "check";

static bool count(evr_changes *changes, const char *noun, const char *name)
{
    const uint64_t key = evr_hash_word(evr_hash_text(name), (uint8_t)*noun);
    uint64_t number = evr_map_get(&changes->numbers, key);
    if (!number) {
        evr_name_count *tally = EVR_ARRAY_PUSH(&changes->tallies);
        if (!tally)
            return false;
        *tally = (evr_name_count){.noun = noun, .name = strdup(name)};
        number = changes->tallies.count;
        if (!tally->name || !evr_map_put(&changes->numbers, key, number))
            return false;
    }
    changes->tallies.items[number - 1].counts[changes->added]++;
    return true;
}

static bool count_record(evr_changes *changes, evr_recording *recording, const evr_record *record)
{
    if (record->kind == EVR_RECORD_EVENT)
        return count(changes, "event", record->event->type->layout->name);
    if (record->kind == EVR_RECORD_CALL)
        return count(changes, "handler", evr_recording_name(recording, record->call->handler));
    if (record->kind == EVR_RECORD_CHECK)
        return count(changes, check_noun, evr_recording_name(recording, record->name));
    return true;
}

bool evr_changes_add(evr_changes *changes, const char *path, evr_error *error)
{
    evr_recording *recording = evr_recording_open(path, error);
    if (!recording)
        return false;
    evr_run *run = &changes->runs[changes->added];
    *run = *evr_recording_run(recording);
    run->origin = (evr_origin){.lean = run->origin.lean, .untimed = run->origin.untimed};

    evr_trace *trace = evr_trace_open(recording, 0);
    bool counted = trace;
    for (const evr_record *record; counted && (record = evr_trace_next(trace));)
        counted = record->thread || count_record(changes, recording, record);
    evr_trace_close(trace);
    changes->added++;

    const bool added =
        evr_recording_is_sound(recording, error) && (counted || EVR_FAIL_MEMORY(error));
    evr_recording_close(recording);
    return added;
}

void evr_changes_free(evr_changes *changes)
{
    for (size_t i = 0; i < changes->tallies.count; i++)
        free(changes->tallies.items[i].name);
    free(changes->tallies.items);
    evr_map_free(&changes->numbers);
}

bool evr_changes_begin_with_scenario(const evr_changes *changes)
{
    const evr_run *old = &changes->runs[OLD];
    return old->origin.untimed && old->ending.kind == EVR_END_NONE && !old->calls && !old->checks;
}

static void say_counts(evr_buffer *out, const char *noun, const char *name, uint64_t old,
                       uint64_t new)
{
    evr_buffer_printf(out, "  %s%s", noun, *name ? " " : "");
    evr_escape_text(out, name);
    evr_buffer_add_text(out, ": ");
    evr_say_count(out, old);
    evr_buffer_add_text(out, " -> ");
    evr_say_count(out, new);
    evr_buffer_add_text(out, "\n");
}

static bool ends_alike(const evr_run *old, const evr_run *new)
{
    return old->ending.kind == new->ending.kind && old->ending.code == new->ending.code;
}

static void say_endings(evr_buffer *out, const evr_run *old, const evr_run *new)
{
    evr_buffer_add_text(out, "  the run ");
    evr_ending_describe(old->ending, out);
    evr_buffer_add_text(out, "; now it ");
    if (new->ending.kind == EVR_END_STOP)
        evr_buffer_add_text(out, "goes on");
    else
        evr_ending_describe(new->ending, out);
    evr_buffer_add_text(out, "\n");
}

static void say_contents(evr_buffer *out, const evr_run *run)
{
    const struct {
        uint64_t count;
        const char *noun;
    } parts[] = {{run->frames, "frame"},
                 {run->inputs, "input"},
                 {run->events - run->side_events, "event"},
                 {run->calls, "handler call"},
                 {run->checks - run->side_checks, "check"}};
    for (size_t i = 0; i < EVR_COUNT_OF(parts); i++) {
        evr_buffer_add_text(out, i ? ", " : "  filled in: ");
        evr_say_counted(out, parts[i].count, parts[i].noun);
    }
    evr_buffer_add_text(out, "\n");
}

void evr_changes_describe(const evr_changes *changes, evr_buffer *out)
{
    const evr_run *old = &changes->runs[OLD], *new = &changes->runs[NEW];
    if (evr_changes_begin_with_scenario(changes)) {
        say_contents(out, new);
        return;
    }
    if (!ends_alike(old, new))
        say_endings(out, old, new);
    if (old->frames != new->frames)
        say_counts(out, "frames", "", old->frames, new->frames);
    size_t changed = 0;
    for (size_t i = 0; i < changes->tallies.count; i++) {
        const evr_name_count *tally = &changes->tallies.items[i];
        if (tally->counts[OLD] != tally->counts[NEW] && changed++ < TALLIES_SHOWN)
            say_counts(out, tally->noun, tally->name, tally->counts[OLD], tally->counts[NEW]);
    }
    if (changed > TALLIES_SHOWN)
        evr_buffer_printf(out, "  and %zu more counts\n", changed - TALLIES_SHOWN);
}

void evr_changes_describe_losses(const evr_changes *changes, evr_buffer *out)
{
    const evr_run *old = &changes->runs[OLD], *new = &changes->runs[NEW];
    if (old->cut != EVR_CUT_NONE)
        evr_buffer_printf(out, "  the old recording is incomplete: %s\n", evr_cut_reason(old->cut));
    if (new->ending.kind == EVR_END_EXIT &&new->ending.code && !ends_alike(old, new))
        evr_buffer_printf(out, "  the program now exits with status %d\n", (int)new->ending.code);
    /* A run may end inside the frame that the old one finished last. */
    if (new->frames + 1 < old->frames)
        say_counts(out, "frames", "", old->frames, new->frames);
    for (size_t i = 0; i < changes->tallies.count; i++) {
        const evr_name_count *tally = &changes->tallies.items[i];
        if (tally->noun == check_noun && 2 * tally->counts[NEW] < tally->counts[OLD])
            say_counts(out, tally->noun, tally->name, tally->counts[OLD], tally->counts[NEW]);
    }
}
