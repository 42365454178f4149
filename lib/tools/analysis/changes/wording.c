/* The words for a summary of changes. */
#include "tools/analysis/changes/changes.h"

#include "base/compiler.h"
#include "base/escape.h"
#include "base/quantity.h"

#include <inttypes.h>

const char *evr_change_noun_name(evr_change_noun noun)
{
    return EVR_WORD_FOR(noun, "input", "read", "event", "check", "handler", "job", "receipt",
                        "delivery", "cancel", "delay", "dispatch", "frame");
}

const char *evr_change_kind_name(evr_change_kind kind)
{
    return EVR_WORD_FOR(kind, "value", "missing", "extra", "new", "gone", "renamed", "redescribed");
}

static void add_bytes(evr_buffer *out, const char *before, const evr_buffer *text)
{
    if (!text->size)
        return;
    evr_buffer_add_text(out, before);
    evr_buffer_add(out, text->data, text->size);
}

static void say_subject(evr_buffer *out, const evr_summed_change *change)
{
    if (change->noun == EVR_NOUN_FRAME) {
        add_bytes(out, change->stream.size ? "the " : "a frame's ", &change->name);
        add_bytes(out, " in ", &change->stream);
        return;
    }
    evr_buffer_add_text(out, evr_change_noun_name(change->noun));
    add_bytes(out, change->noun >= EVR_NOUN_RECEIPT ? " of " : " ", &change->name);
    add_bytes(out, ".", &change->field);
    add_bytes(out, " in ", &change->stream);
}

static void say_how_often(evr_buffer *out, const evr_summed_change *change)
{
    if (change->kind == EVR_CHANGE_MISSING || change->kind == EVR_CHANGE_EXTRA) {
        evr_say_count(out, change->count);
        evr_buffer_printf(out, " %s", evr_change_kind_name(change->kind));
    } else {
        evr_say_counted(out, change->count, "time");
    }
    evr_buffer_printf(out, "%s in frame %" PRIu64, change->count > 1 ? ", first" : ",",
                      change->first_frame);
    if (change->has_key)
        evr_buffer_printf(out, ", key %" PRIu64, change->first_key);
}

void evr_change_describe(evr_buffer *out, const evr_summed_change *change)
{
    const bool has_values = change->values[EVR_OLD].size || change->values[EVR_NEW].size;
    say_subject(out, change);
    if (change->kind == EVR_CHANGE_VALUE)
        evr_buffer_add_text(out, " differs ");
    else if (change->kind == EVR_CHANGE_ADDED || change->kind == EVR_CHANGE_GONE)
        evr_buffer_printf(out, " is %s%s", evr_change_kind_name(change->kind),
                          change->count ? ": " : "");
    else
        evr_buffer_add_text(out, change->kind == EVR_CHANGE_RENAMED ? " is renamed"
                                 : change->count                    ? ": "
                                                                    : "");
    if (change->count)
        say_how_often(out, change);
    if (has_values) {
        add_bytes(out, ": ", &change->values[EVR_OLD]);
        add_bytes(out, " -> ", &change->values[EVR_NEW]);
    }
}

static void say_contents(evr_buffer *out, const evr_run *run)
{
    const struct {
        uint64_t count;
        const char *noun;
    } parts[] = {{run->frames, "frame"},
                 {run->inputs, "input"},
                 {run->events, "event"},
                 {run->calls, "handler call"},
                 {run->checks, "check"}};
    for (size_t i = 0; i < EVR_COUNT_OF(parts); i++) {
        evr_buffer_add_text(out, i ? ", " : "  filled in: ");
        evr_say_counted(out, parts[i].count, parts[i].noun);
    }
    evr_buffer_add_text(out, "\n");
}

static void say_ends(evr_buffer *out, const evr_changes *changes)
{
    const evr_run *before = &changes->runs[EVR_OLD], *after = &changes->runs[EVR_NEW];
    const bool are_stopped = after->ending.kind == EVR_END_STOP &&
                             evr_ending_is_from_outside(before->ending) &&
                             !evr_ending_is_hang(before->ending);
    if (!evr_changes_end_alike(changes) && !are_stopped) {
        evr_buffer_add_text(out, "  the run ");
        evr_ending_describe(before->ending, out);
        evr_buffer_add_text(out, "; now it ");
        if (after->ending.kind == EVR_END_STOP)
            evr_buffer_add_text(out, "goes on");
        else
            evr_ending_describe(after->ending, out);
        evr_buffer_add_text(out, "\n");
    }
    if (before->frames != after->frames) {
        evr_buffer_add_text(out, "  frames: ");
        evr_say_count(out, before->frames);
        evr_buffer_add_text(out, " -> ");
        evr_say_count(out, after->frames);
        evr_buffer_add_text(out, "\n");
    }
}

static void say_section(evr_buffer *out, const evr_changes *changes, bool of_structure)
{
    const char *heading = of_structure ? "  changed structure:\n" : "  changed values:\n";
    for (size_t i = 0; i < changes->list.count; i++) {
        if (evr_change_is_of_structure(&changes->list.items[i]) != of_structure)
            continue;
        evr_buffer_printf(out, "%s    ", heading);
        evr_change_describe(out, &changes->list.items[i]);
        evr_buffer_add_text(out, "\n");
        heading = "";
    }
}

void evr_changes_describe(evr_buffer *out, const evr_changes *changes)
{
    if (evr_run_is_scenario(&changes->runs[EVR_OLD])) {
        say_contents(out, &changes->runs[EVR_NEW]);
        return;
    }
    say_section(out, changes, false);
    say_section(out, changes, true);
    say_ends(out, changes);
    evr_add_lines(out, "  ", evr_buffer_bytes(&changes->screens));
    if (changes->not_compared)
        evr_buffer_printf(out, "  not summed up: %s\n", changes->not_compared);
}
