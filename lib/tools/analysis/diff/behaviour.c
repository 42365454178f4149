/* Walks two recordings side by side, up to their first difference. */
#include "tools/analysis/diff/diff.h"

#include "base/hash.h"
#include "base/map.h"
#include "tools/analysis/diff/place.h"
#include "tools/analysis/wording/wording.h"
#include "types/compare.h"
#include "types/print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECORDS_PER_TICK = 4096
};

typedef struct side {
    evr_recording *recording;
    const evr_run *run;
    evr_trace *trace;
    const evr_record *record; /* NULL at the end */
    evr_map reads;            /* a value's name, to a hash of its results so far */
} side;

typedef struct walk {
    side sides[2];
    const evr_diff_options *options;
    evr_diff *diff;
    bool has_lean;
    bool both_lean;
    bool saw_untraced;
    bool out_of_memory;
    evr_map plan_by_types; /* to an index in `plans`, from 1 */
    EVR_ARRAY(evr_plan *) plans;
} walk;

static bool is_compared(const walk *w, const evr_record *record)
{
    const bool has_flow = !w->has_lean && !w->options->loose;
    switch (record->kind) {
    case EVR_RECORD_EVENT:
        return !w->has_lean || record->event->kind == EVR_EVENT_INPUT;
    case EVR_RECORD_FRAME:
        return true;
    case EVR_RECORD_MARK:
        return record->mark->kind == EVR_MARK_CHECK ||
               (has_flow && record->mark->kind == EVR_MARK_CANCEL);
    case EVR_RECORD_DELIVER:
        return has_flow && record->event->kind != EVR_EVENT_IMMEDIATE;
    default:
        return has_flow;
    }
}

static void note_read(walk *w, side *s, const evr_stored_mark *mark)
{
    if (mark->kind != EVR_MARK_READ || mark->read.kind > EVR_READ_BLOB)
        return;
    const uint64_t hash =
        evr_hash_bytes(evr_map_get(&s->reads, mark->name), mark->data.data, mark->data.size);
    w->out_of_memory |= !evr_map_put(&s->reads, mark->name, hash | 1);
}

static void advance(walk *w, side *s)
{
    while ((s->record = evr_trace_next(s->trace))) {
        if (s->record->thread)
            continue;
        if (s->record->kind == EVR_RECORD_MARK)
            note_read(w, s, s->record->mark);
        if (is_compared(w, s->record))
            return;
    }
}

static bool same_name(const walk *w, evr_name_id a, evr_name_id b)
{
    return strcmp(evr_recording_name(w->sides[0].recording, a),
                  evr_recording_name(w->sides[1].recording, b)) == 0;
}

static const evr_plan *plan_for(walk *w, const evr_stored_type *a, const evr_stored_type *b)
{
    const uint64_t key = (uint64_t)a->id << 32 | b->id;
    const uint64_t known = evr_map_get(&w->plan_by_types, key);
    if (known)
        return w->plans.items[known - 1];
    evr_plan **plan = EVR_ARRAY_PUSH(&w->plans);
    if (!plan || !(*plan = evr_plan_create(a->layout, b->layout)) ||
        !evr_map_put(&w->plan_by_types, key, w->plans.count)) {
        w->out_of_memory = true;
        return NULL;
    }
    if ((*plan)->unverified_count)
        w->diff->not_compared = "fields that only one recording ignores or hides";
    return *plan;
}

static void say_value(evr_buffer *out, const evr_difference *difference, const evr_layout *layout,
                      const evr_leaf *leaf, evr_bytes wire)
{
    if (!leaf)
        return;
    if (difference->pair->pairing == EVR_PAIR_RETYPED) {
        evr_print_leaf_type(out, leaf);
        evr_buffer_add_text(out, " ");
    }
    if (difference->element_count && evr_kind_is_number(leaf->kind))
        evr_print_element(out, leaf, wire, difference->element);
    else
        evr_print_leaf(out, layout, leaf, wire, EVR_DIFF_TEXT_LIMIT);
}

static void list_fields(walk *w, const evr_plan *plan, evr_bytes a, evr_bytes b)
{
    evr_first_difference *first = &w->diff->first;
    evr_difference differences[EVR_DIFF_FIELDS_MAX];
    first->field_count = evr_plan_differences(plan, a, b, differences, EVR_DIFF_FIELDS_MAX);
    for (size_t i = 0; i < first->field_count && i < EVR_DIFF_FIELDS_MAX; i++) {
        const evr_difference *difference = &differences[i];
        const evr_pair *pair = difference->pair;
        evr_field_change *field = &first->fields[i];
        evr_escape_text(&field->name, pair->name);
        if (difference->element_count && pair->live->count && evr_kind_is_number(pair->live->kind))
            evr_buffer_printf(&field->name, "[%" PRIu32 "]", difference->element);
        say_value(&field->values[0], difference, plan->recorded, pair->recorded, a);
        say_value(&field->values[1], difference, plan->live, pair->live, b);
        w->out_of_memory |=
            field->name.failed || field->values[0].failed || field->values[1].failed;
    }
}

static bool same_payload(walk *w, const evr_stored_type *type_a, evr_bytes a,
                         const evr_stored_type *type_b, evr_bytes b)
{
    if (!type_a || !type_b || strcmp(type_a->layout->name, type_b->layout->name) != 0)
        return false;
    const evr_plan *plan = plan_for(w, type_a, type_b);
    if (!plan || evr_plan_matches(plan, a, b))
        return plan;
    list_fields(w, plan, a, b);
    return false;
}

static bool same_event(walk *w, const evr_stored_event *a, const evr_stored_event *b)
{
    w->saw_untraced |= a->outcome == EVR_OUTCOME_UNTRACED || b->outcome == EVR_OUTCOME_UNTRACED;
    return same_payload(w, a->type, a->payload, b->type, b->payload) && a->kind == b->kind &&
           same_name(w, a->bus, b->bus) && same_name(w, a->source, b->source);
}

static bool same_mark(walk *w, const evr_stored_mark *a, const evr_stored_mark *b)
{
    if (a->kind != b->kind || a->kind != EVR_MARK_CHECK)
        return a->kind == b->kind;
    return same_name(w, a->name, b->name) &&
           same_payload(w, evr_recording_type(w->sides[0].recording, a->type), a->data,
                        evr_recording_type(w->sides[1].recording, b->type), b->data);
}

/* A lean frame counts the logic thread's events, and a full one those of every thread. */
static bool same_frame(const walk *w, const evr_stored_frame *a, const evr_stored_frame *b)
{
    if (w->both_lean && (a->digests.events != b->digests.events ||
                         (!w->options->loose && a->digests.calls != b->digests.calls)))
        return false;
    return !w->has_lean || a->events == b->events || w->sides[0].run->side_events ||
           w->sides[1].run->side_events;
}

static bool same_record(walk *w, const evr_record *a, const evr_record *b)
{
    if (a->kind != b->kind)
        return false;
    switch (a->kind) {
    case EVR_RECORD_EVENT:
    case EVR_RECORD_DELIVER:
        return same_event(w, a->event, b->event);
    case EVR_RECORD_CALL:
        return same_name(w, a->call->handler, b->call->handler) &&
               a->call->phase == b->call->phase && same_name(w, a->call->node, b->call->node);
    case EVR_RECORD_RETURN:
        return a->call->outcome == b->call->outcome;
    case EVR_RECORD_SWAP:
        return same_name(w, a->swap->bus, b->swap->bus);
    case EVR_RECORD_MARK:
        return same_mark(w, a->mark, b->mark);
    case EVR_RECORD_FRAME:
        return same_frame(w, a->ended, b->ended);
    default:
        return true;
    }
}

static const char *read_that_differs(const walk *w)
{
    const evr_map *a = &w->sides[0].reads, *b = &w->sides[1].reads;
    for (size_t i = 0; i < a->capacity; i++)
        for (size_t j = 0; a->slots[i].value && j < b->capacity; j++)
            if (b->slots[j].value && b->slots[j].value != a->slots[i].value &&
                same_name(w, (evr_name_id)a->slots[i].key, (evr_name_id)b->slots[j].key))
                return evr_recording_name(w->sides[0].recording, (evr_name_id)a->slots[i].key);
    return NULL;
}

static void report(walk *w)
{
    evr_first_difference *first = &w->diff->first;
    w->diff->behaviour = EVR_BEHAVIOUR_DIFFERENT;
    w->diff->has_first = true;
    first->subject = evr_diff_subject_between(w->sides[0].record, w->sides[1].record);
    first->frame = w->sides[0].record ? w->sides[0].record->frame : w->sides[0].run->frames;
    first->outside_read = read_that_differs(w);
    for (size_t i = 0; i < 2; i++) {
        evr_diff_place_fill(&first->places[i], w->sides[i].recording, w->sides[i].record);
        w->out_of_memory |= first->places[i].text.failed;
    }
}

/* Why the end of this recording is not known to be the end of its run, or NULL. */
static const char *missing_end(const side *s)
{
    return s->record      ? NULL
           : s->run->live ? "a recording is still being written"
           : s->run->cut  ? "a recording is incomplete"
                          : NULL;
}

static bool same_ending(const walk *w)
{
    const evr_ending a = w->sides[0].run->ending, b = w->sides[1].run->ending;
    return !a.kind || !b.kind || (a.kind == b.kind && a.code == b.code);
}

static bool may_be_same_death(evr_ending a, evr_ending b)
{
    return (a.kind == EVR_END_DEATH && b.kind == EVR_END_SIGNAL) ||
           (a.kind == EVR_END_SIGNAL && b.kind == EVR_END_DEATH);
}

/* A lean recording's last frame has digests too, though no record ends it. */
static bool report_last_frames(walk *w)
{
    evr_stored_frame frames[2];
    for (size_t i = 0; i < 2; i++)
        if (!evr_recording_frame(w->sides[i].recording, w->sides[i].run->frames, &frames[i]) ||
            !frames[i].has_digests)
            return false;
    if (same_frame(w, &frames[0], &frames[1]))
        return false;
    evr_record records[2];
    for (size_t i = 0; i < 2; i++) {
        records[i] = (evr_record){EVR_RECORD_FRAME, .frame = frames[i].number, .ended = &frames[i]};
        w->sides[i].record = &records[i];
    }
    report(w);
    w->sides[0].record = w->sides[1].record = NULL;
    return true;
}

static const char *blind_spot(const walk *w, const side *s)
{
    if (s->run->side_events || s->run->side_checks)
        return "the order and fields of what other threads did";
    for (evr_type_id id = 1; id <= s->run->types && !evr_recording_error(s->recording); id++) {
        const evr_stored_type *type = evr_recording_type(s->recording, id);
        if (type && type->layout->partial)
            return "the unlisted members of partly described types";
        for (uint32_t i = 0; type && w->has_lean && i < type->layout->leaf_count; i++)
            if (evr_use_is_event(type->use) && type->layout->leaves[i].tolerance > 0)
                return "fields with a tolerance, which digests leave out";
    }
    return NULL;
}

static void conclude(walk *w)
{
    const side *a = &w->sides[0], *b = &w->sides[1];
    const char *because = missing_end(a) ? missing_end(a) : missing_end(b);
    const bool differ_in_input = evr_diff_subject_between(a->record, b->record) == EVR_DIFF_INPUT;
    if (w->saw_untraced && !w->has_lean && !differ_in_input)
        because = "a scenario holds only inputs; `evr accept` fills in the rest";
    if (!because && !a->record && !b->record && may_be_same_death(a->run->ending, b->run->ending))
        because = "nobody saw which signal ended one of the runs";
    if (!because && (a->record || b->record || !same_ending(w))) {
        report(w);
        return;
    }
    if (!because && w->both_lean && report_last_frames(w))
        return;
    if (!because && w->has_lean && !w->both_lean)
        because = "only one recording is lean, so their events cannot be compared; "
                  "`evr replay --record` gives its full trace";
    w->diff->undecided_because = because;
    w->diff->behaviour = because ? EVR_BEHAVIOUR_UNDECIDED : EVR_BEHAVIOUR_SAME;
}

static bool compare(walk *w)
{
    side *a = &w->sides[0], *b = &w->sides[1];
    for (uint64_t count = 1;; count++) {
        advance(w, a);
        advance(w, b);
        if (!a->record || !b->record || !same_record(w, a->record, b->record))
            break;
        if (count % RECORDS_PER_TICK == 0 &&
            !evr_monitor_tick(w->options->monitor, a->record->frame, a->run->frames))
            return false;
    }
    conclude(w);
    for (size_t i = 0; i < 2 && !w->diff->not_compared; i++)
        w->diff->not_compared = blind_spot(w, &w->sides[i]);
    return true;
}

bool evr_diff_behaviour(evr_recording *const recordings[2], const evr_diff_options *options,
                        evr_diff *diff, evr_error *error)
{
    walk w = {.options = options, .diff = diff, .both_lean = true};
    for (size_t i = 0; i < 2; i++) {
        w.sides[i] = (side){.recording = recordings[i],
                            .run = evr_recording_run(recordings[i]),
                            .trace = evr_trace_open(recordings[i], 0)};
        w.has_lean |= w.sides[i].run->origin.lean;
        w.both_lean &= w.sides[i].run->origin.lean;
    }
    bool ok = (w.sides[0].trace && w.sides[1].trace && compare(&w)) ||
              EVR_FAIL(error, EVR_ERROR_STATE, "cancelled");
    if (w.out_of_memory)
        ok = EVR_FAIL_MEMORY(error);
    for (size_t i = 0; i < 2; i++) {
        ok &= evr_recording_is_sound(recordings[i], error);
        evr_trace_close(w.sides[i].trace);
        evr_map_free(&w.sides[i].reads);
    }
    for (size_t i = 0; i < w.plans.count; i++)
        evr_plan_destroy(w.plans.items[i]);
    free(w.plans.items);
    evr_map_free(&w.plan_by_types);
    return ok;
}
