#include "tools/testing/changes.h"

#include "base/assertion.h"
#include "base/escape.h"
#include "base/hash.h"
#include "store/trace.h"
#include "tools/analysis/wording/wording.h"

#include <stdlib.h>

enum {
    COUNTS_SHOWN = 12
};

static const char check_noun[] = "check";

static bool count(evr_changes *changes, const char *noun, const char *name)
{
    const uint64_t key = evr_hash_word(evr_hash_text(name), (uint8_t)*noun);
    uint64_t number = evr_map_get(&changes->index, key);
    if (!number) {
        evr_name_count *entry = EVR_ARRAY_PUSH(&changes->names);
        if (!entry)
            return false;
        *entry = (evr_name_count){.noun = noun, .name = strdup(name)};
        number = changes->names.count;
        if (!entry->name || !evr_map_put(&changes->index, key, number))
            return false;
    }
    changes->names.items[number - 1].counts[changes->added]++;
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
    EVR_ASSERT(changes->added <= EVR_NEW);
    evr_recording *recording = evr_recording_open(path, error);
    if (!recording)
        return false;
    evr_run *run = &changes->runs[changes->added];
    *run = *evr_recording_run(recording);
    /* The setup's text belongs to the recording, which is about to be closed. */
    run->setup = (evr_setup){.lean = run->setup.lean, .untimed = run->setup.untimed};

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
    for (size_t i = 0; i < changes->names.count; i++)
        free(changes->names.items[i].name);
    free(changes->names.items);
    evr_map_free(&changes->index);
}

bool evr_changes_old_is_scenario(const evr_changes *changes)
{
    const evr_run *before = &changes->runs[EVR_OLD];
    return before->setup.untimed && before->ending.kind == EVR_END_NONE && !before->calls &&
           !before->checks;
}

static void say_counts(evr_buffer *out, const char *noun, const char *name, uint64_t before,
                       uint64_t after)
{
    evr_buffer_printf(out, "  %s%s", noun, *name ? " " : "");
    evr_escape_text(out, name);
    evr_buffer_add_text(out, ": ");
    evr_say_count(out, before);
    evr_buffer_add_text(out, " -> ");
    evr_say_count(out, after);
    evr_buffer_add_text(out, "\n");
}

static bool ends_alike(const evr_run *before, const evr_run *after)
{
    return before->ending.kind == after->ending.kind && before->ending.code == after->ending.code;
}

static void say_endings(evr_buffer *out, const evr_run *before, const evr_run *after)
{
    evr_buffer_add_text(out, "  the run ");
    evr_ending_describe(before->ending, out);
    evr_buffer_add_text(out, "; now it ");
    if (after->ending.kind == EVR_END_STOP)
        evr_buffer_add_text(out, "goes on");
    else
        evr_ending_describe(after->ending, out);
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
    EVR_ASSERT(changes->added == 2);
    const evr_run *before = &changes->runs[EVR_OLD], *after = &changes->runs[EVR_NEW];
    if (evr_changes_old_is_scenario(changes)) {
        say_contents(out, after);
        return;
    }
    if (!ends_alike(before, after))
        say_endings(out, before, after);
    if (before->frames != after->frames)
        say_counts(out, "frames", "", before->frames, after->frames);
    size_t changed = 0;
    for (size_t i = 0; i < changes->names.count; i++) {
        const evr_name_count *entry = &changes->names.items[i];
        if (entry->counts[EVR_OLD] != entry->counts[EVR_NEW] && changed++ < COUNTS_SHOWN)
            say_counts(out, entry->noun, entry->name, entry->counts[EVR_OLD],
                       entry->counts[EVR_NEW]);
    }
    if (changed > COUNTS_SHOWN)
        evr_buffer_printf(out, "  and %zu more counts\n", changed - COUNTS_SHOWN);
}

void evr_changes_describe_losses(const evr_changes *changes, evr_buffer *out)
{
    EVR_ASSERT(changes->added == 2);
    const evr_run *before = &changes->runs[EVR_OLD], *after = &changes->runs[EVR_NEW];
    if (before->truncation != EVR_NOT_TRUNCATED)
        evr_buffer_printf(out, "  the old recording is incomplete: %s\n",
                          evr_truncation_reason(before->truncation));
    if (after->ending.kind == EVR_END_EXIT && after->ending.code && !ends_alike(before, after))
        evr_buffer_printf(out, "  the program now exits with status %d\n", (int)after->ending.code);
    /* A run may end inside the frame that the old one finished last. */
    if (after->frames + 1 < before->frames)
        say_counts(out, "frames", "", before->frames, after->frames);
    for (size_t i = 0; i < changes->names.count; i++) {
        const evr_name_count *entry = &changes->names.items[i];
        if (entry->noun == check_noun && 2 * entry->counts[EVR_NEW] < entry->counts[EVR_OLD])
            say_counts(out, entry->noun, entry->name, entry->counts[EVR_OLD],
                       entry->counts[EVR_NEW]);
    }
}
