/* Walks two recordings side by side, up to their first difference.
 *
 * The first recording plays the part that it would in a replay, and the second that of the program,
 * so the comparator finds the same differences for both commands. Inputs are compared too, since
 * nothing has injected the first recording's into the second. So is all else that would keep that
 * replay from passing: how often reads were made (read_counts.h), and the ending. */
#include "tools/analysis/diff/diff.h"

#include "base/map.h"
#include "store/screens.h"
#include "store/streams.h"
#include "store/subjects.h"
#include "stream/screen_sides.h"
#include "tools/analysis/diff/place.h"
#include "tools/analysis/diff/read_counts.h"
#include "tools/analysis/wording/wording.h"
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
    evr_streams stream;
    evr_record *record;  /* NULL at the end */
    uint64_t reads_left; /* of that record's, if it is a READ */
    evr_map reads;       /* a value's name, to a hash of its results so far */
} side;

typedef struct walk {
    side sides[2];
    const evr_diff_options *options;
    evr_diff *diff;
    evr_selection selection;
    evr_comparator comparator;
    bool has_lean;
    bool both_lean;
    bool saw_untraced;
    bool out_of_memory;
    bool digests_say_nothing;
    evr_read_counts read_counts;
    evr_map listed;              /* the names of the new checks and types */
    evr_map first_ids;           /* of the events that wait, by their ids in the second */
    EVR_ARRAY(evr_plan *) plans; /* by the second recording's type ids */
} walk;

static void hash_results(walk *w, side *s, const evr_record *read)
{
    const uint64_t hash =
        evr_hash_bytes(evr_map_get(&s->reads, read->name), read->data.data, read->data.size);
    w->out_of_memory |= !evr_map_put(&s->reads, read->name, hash | 1);
}

static void list_new(walk *w, const char *noun, const char *name)
{
    const uint64_t key = evr_hash_word(evr_hash_text(name), (uint8_t)*noun);
    if (!evr_map_get(&w->listed, key))
        evr_gap_list(&w->diff->details, EVR_GAP_NEW, "%s %s", noun, name);
    w->out_of_memory |= !evr_map_put(&w->listed, key, true);
}

static bool takes_part(walk *w, const side *s, const evr_record *record)
{
    const bool may_be_new =
        s != w->sides && (w->options->loose || record->kind == EVR_RECORD_CHECK);
    if (!may_be_new && !w->selection.ignore.count)
        return true;
    const evr_standing standing = evr_standing_of_stored(&w->selection, record);
    const bool is_new = may_be_new && standing == EVR_STANDING_NEW;
    if (is_new && record->kind == EVR_RECORD_CHECK)
        list_new(w, "check", evr_name_text(record->names.name));
    else if (is_new && record->type)
        list_new(w, "event", record->type->layout->name);
    return !is_new && standing != EVR_STANDING_IGNORED;
}

static void advance(walk *w, side *s)
{
    while ((s->record = evr_streams_next(&s->stream))) {
        const evr_record *record = s->record;
        const bool is_value =
            record->kind == EVR_RECORD_READ && evr_read_is_counted(record->read_kind);
        if (is_value)
            hash_results(w, s, record);
        if (record->kind == EVR_RECORD_READ)
            w->out_of_memory |= !evr_read_counts_add(&w->read_counts, s != w->sides, record);
        s->reads_left = is_value ? record->read.count : 0;
        if (evr_record_is_input(record))
            return;
        if (evr_is_compared(&w->comparator, record)) {
            if (takes_part(w, s, record))
                return;
            continue;
        }
        if (record->kind == EVR_RECORD_DELAY && !w->has_lean)
            w->diff->not_compared = "timers' delays, which format 1 never stored";
    }
}

/* Two files may split the same reads into records differently. */
static void advance_both(walk *w)
{
    side *a = &w->sides[0], *b = &w->sides[1];
    const uint64_t reads = a->reads_left < b->reads_left ? a->reads_left : b->reads_left;
    for (side *s = a; s <= b; s++) {
        s->reads_left -= reads;
        if (!s->reads_left)
            advance(w, s);
    }
}

static bool same_name(const walk *w, evr_name_id a, evr_name_id b)
{
    return strcmp(evr_recording_name(w->sides[0].recording, a),
                  evr_recording_name(w->sides[1].recording, b)) == 0;
}

static void say_value(evr_buffer *out, const evr_difference *difference, evr_payload_side which)
{
    const evr_leaf *leaf = which == EVR_LIVE ? difference->pair->live : difference->pair->recorded;
    if (!leaf)
        return;
    if (difference->pair->pairing == EVR_PAIR_RETYPED) {
        evr_print_leaf_type(out, leaf);
        evr_buffer_add_text(out, " ");
    }
    evr_print_difference_value(out, difference, which, EVR_DIFF_TEXT_LIMIT);
}

static void list_fields(walk *w, const evr_plan *plan, const evr_record *expected, evr_bytes b)
{
    evr_first_difference *first = &w->diff->first;
    evr_difference differences[EVR_DIFF_FIELDS_MAX];
    first->field_count =
        evr_list_differences(&w->comparator, expected, plan, b, differences, EVR_DIFF_FIELDS_MAX);
    for (size_t i = 0; i < first->field_count && i < EVR_DIFF_FIELDS_MAX; i++) {
        const evr_difference *difference = &differences[i];
        evr_field_change *field = &first->fields[i];
        evr_buffer path = {0};
        evr_print_difference_path(&path, difference, true);
        evr_escape_text(&field->name, evr_buffer_text(&path));
        field->name.failed |= path.failed;
        evr_buffer_free(&path);
        say_value(&field->values[0], difference, EVR_RECORDED);
        say_value(&field->values[1], difference, EVR_LIVE);
        w->out_of_memory |=
            field->name.failed || field->values[0].failed || field->values[1].failed;
    }
}

/* Gives the second recording's DELIVER or CANCEL the id that its event has in the first. */
static void translate_id(walk *w, evr_record *record)
{
    const uint64_t own_id = record->event_id;
    record->event_id = evr_map_get(&w->first_ids, own_id);
    evr_map_remove(&w->first_ids, own_id);
}

/* A lean frame counts the logic thread's events, and a full one those of every thread. */
static bool same_event_count(const walk *w, const evr_record *a, const evr_record *b)
{
    return w->has_lean == w->both_lean || a->totals.events == b->totals.events ||
           w->sides[0].run->side_events || w->sides[1].run->side_events;
}

static bool same_record(walk *w, const evr_record *a, evr_record *b)
{
    const evr_type_id type = evr_type_id_of(b->type);
    if (!EVR_ARRAY_RESERVE(&w->plans, (size_t)type + 1)) {
        w->out_of_memory = true;
        return false;
    }
    evr_plan **plan = &w->plans.items[type];
    const evr_layout *planned = *plan ? (*plan)->recorded : NULL;
    const uint64_t own_id = b->event_id;
    if (b->kind == EVR_RECORD_DELIVER || b->kind == EVR_RECORD_CANCEL)
        translate_id(w, b);
    const evr_agreement how = evr_compare(&w->comparator, a, b, plan);
    b->event_id = own_id;

    if (*plan && (*plan)->recorded != planned)
        evr_gaps_list_fields(&w->diff->details, &w->comparator, a, *plan);
    if (how == EVR_DIFFER_IN_FIELDS)
        list_fields(w, *plan, a, b->data);
    w->out_of_memory |= how == EVR_NO_MEMORY_TO_COMPARE;
    w->digests_say_nothing =
        how == EVR_DIFFER_IN_DIGESTS &&
        !evr_digests_are_comparable(
            (evr_recording *[]){w->sides[0].recording, w->sides[1].recording}, &w->selection);
    if (a->kind == EVR_RECORD_EVENT && b->kind == EVR_RECORD_EVENT) {
        w->saw_untraced |=
            a->event->outcome == EVR_OUTCOME_UNTRACED || b->event->outcome == EVR_OUTCOME_UNTRACED;
        const bool waits = !a->span && w->comparator.kinds >> EVR_RECORD_CANCEL & 1;
        w->out_of_memory |= waits && !evr_map_put(&w->first_ids, own_id, a->event_id);
    }
    return how == EVR_AGREE && (a->kind != EVR_RECORD_FRAME || same_event_count(w, a, b));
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

static void show_screens(walk *w)
{
    evr_first_difference *first = &w->diff->first;
    evr_screen screens[2] = {{0}};
    bool is_of_screen = false;
    for (size_t i = 0; i < 2; i++)
        is_of_screen |= w->sides[i].record && evr_screen_value(w->sides[i].record).data;
    for (size_t i = 0; is_of_screen && i < 2; i++) {
        const evr_record *record = w->sides[i].record;
        evr_recording_screen(w->sides[i].recording, first->frame,
                             record && evr_record_is_mark(record) ? record->id : UINT64_MAX,
                             &screens[i]);
    }
    evr_field_change field = {0};
    if (evr_screens_first_difference(screens, &field.name, field.values)) {
        evr_buffer_free(&first->fields->name);
        evr_buffer_free(&first->fields->values[0]);
        evr_buffer_free(&first->fields->values[1]);
        first->fields[0] = field;
        first->field_count = 1;
    }
    evr_screens_side_by_side(&first->screens, screens, "A", "B");
    evr_screen_free(&screens[0]);
    evr_screen_free(&screens[1]);
}

static void report(walk *w)
{
    evr_first_difference *first = &w->diff->first;
    w->diff->behaviour = EVR_BEHAVIOUR_DIFFERENT;
    w->diff->has_first = true;
    const bool in_outcome = evr_diff_is_in_outcome(w->sides[0].record, w->sides[1].record);
    first->subject = evr_diff_subject_between(w->sides[0].record, w->sides[1].record);
    first->frame = w->sides[0].record ? w->sides[0].record->frame : w->sides[0].run->frames;
    first->outside_read = read_that_differs(w);
    for (size_t i = 0; i < 2; i++) {
        evr_diff_place_fill(&first->places[i], w->sides[i].recording, w->sides[i].record,
                            in_outcome);
        w->out_of_memory |= first->places[i].text.failed;
    }
    show_screens(w);
}

static bool report_read_counts(walk *w)
{
    const evr_ending ending = w->sides[0].run->ending;
    /* Two runs are never stopped after just as many reads. */
    if (!evr_ending_is_from_outside(ending) && !evr_ending_is_crash(ending))
        evr_read_counts_end_frame(&w->read_counts);
    evr_read_counts_end(&w->read_counts);
    w->diff->gaps |= w->read_counts.met;
    const evr_read_tally *tally = &w->read_counts.difference;
    if (!tally->name)
        return false;
    evr_first_difference *first = &w->diff->first;
    w->diff->behaviour = EVR_BEHAVIOUR_DIFFERENT;
    w->diff->has_first = true;
    first->subject = EVR_DIFF_READ;
    first->frame = tally->frame;
    for (size_t i = 0; i < 2; i++) {
        evr_diff_place_fill_reads(&first->places[i], tally, i);
        w->out_of_memory |= first->places[i].text.failed;
    }
    return true;
}

/* Why the end of this recording is not known to be the end of its run, or NULL. */
static const char *missing_end(const side *s)
{
    return s->record            ? NULL
           : s->run->live       ? "a recording is still being written"
           : s->run->truncation ? "a recording is incomplete"
                                : NULL;
}

static bool same_ending(const walk *w)
{
    const evr_ending a = w->sides[0].run->ending, b = w->sides[1].run->ending;
    if (!a.kind || !b.kind)
        return true;
    if (a.kind != b.kind || a.code != b.code)
        return false;
    if (w->sides[0].run->setup.format < 2 || w->sides[1].run->setup.format < 2)
        return true;
    const bool is_stopped = evr_ending_is_from_outside(a);
    const uint32_t threads = EVR_ENDED_ON_LOGIC_THREAD | EVR_ENDED_ON_OTHER_THREAD;
    if (evr_ending_is_crash(a))
        return ((a.flags ^ b.flags) & threads) != threads &&
               (!(a.flags & b.flags & EVR_ENDED_ON_LOGIC_THREAD) ||
                !((a.flags ^ b.flags) & EVR_ENDED_IN_READ));
    return evr_ending_is_hang(a) == evr_ending_is_hang(b) && a.wrapper_status == b.wrapper_status &&
           (is_stopped || b.posts_left <= a.posts_left);
}

static bool may_be_same_death(evr_ending a, evr_ending b)
{
    return (a.kind == EVR_END_DEATH && b.kind == EVR_END_SIGNAL) ||
           (a.kind == EVR_END_SIGNAL && b.kind == EVR_END_DEATH);
}

/* A lean recording's last frame has digests too, though no record ends it. */
static bool report_last_frames(walk *w)
{
    evr_record last[2];
    for (size_t i = 0; i < 2; i++)
        last[i] = evr_logic_stream_last(w->sides[i].recording);
    if (same_record(w, &last[0], &last[1]) || w->digests_say_nothing)
        return false;
    for (size_t i = 0; i < 2; i++)
        w->sides[i].record = &last[i];
    report(w);
    w->sides[0].record = w->sides[1].record = NULL;
    return true;
}

static const char *blind_spot(const walk *w, const side *s)
{
    const bool lacks_tolerant = w->has_lean && !(w->comparator.kinds >> EVR_RECORD_TOLERANT & 1);
    for (evr_type_id id = 1; id <= s->run->types && !evr_recording_error(s->recording); id++) {
        const evr_type_info *type = evr_recording_type(s->recording, id);
        if (type && type->layout->partial)
            return "the unlisted members of partly described types";
        if (type && lacks_tolerant && evr_use_is_event(type->use) && type->has_tolerance)
            return "fields with a tolerance, which digests leave out";
    }
    return NULL;
}

static evr_gap_set gaps_of(const side *s)
{
    const evr_run *run = s->run;
    const uint32_t flags = run->ending.flags;
    const bool has_threads =
        flags & EVR_UNRECORDED_THREAD || s->stream.left_out || s->stream.side_count;
    return (evr_gap_set)has_threads << EVR_GAP_THREADS |
           (evr_gap_set)((flags & EVR_UNRECORDED_CHILD) != 0) << EVR_GAP_CHILDREN |
           (evr_gap_set)((flags & EVR_UNRECORDED_COPY) != 0) << EVR_GAP_SECOND_COPY;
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
    if (!because && !w->digests_say_nothing) {
        if (a->record || b->record || !same_ending(w)) {
            report(w);
            return;
        }
        if ((w->both_lean && report_last_frames(w)) || report_read_counts(w))
            return;
    }
    if (!because && w->digests_say_nothing)
        because = "their digests differ, but so do their formats or types; `evr replay` can tell";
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
        advance_both(w);
        if (!a->record || !b->record || !same_record(w, a->record, b->record))
            break;
        if (a->record->kind == EVR_RECORD_FRAME)
            evr_read_counts_end_frame(&w->read_counts);
        if (count % RECORDS_PER_TICK == 0 &&
            !evr_monitor_tick(w->options->monitor, a->record->frame, a->run->frames))
            return false;
    }
    conclude(w);
    w->diff->gaps |= gaps_of(a) | gaps_of(b);
    if (w->selection.ignore.count)
        evr_gaps_list_ignored(&w->diff->details, w->options->ignore);
    for (evr_gap_kind kind = 0; kind < EVR_GAP_KINDS; kind++)
        w->diff->gaps |= (evr_gap_set)(*w->diff->details.of[kind] != '\0') << kind;
    for (size_t i = 0; i < 2 && !w->diff->not_compared; i++)
        w->diff->not_compared = blind_spot(w, &w->sides[i]);
    return true;
}

bool evr_diff_behaviour(evr_recording *const recordings[2], const evr_diff_options *options,
                        evr_diff *diff, evr_error *error)
{
    walk w = {.options = options,
              .diff = diff,
              .both_lean = true,
              .read_counts = {.loose = options->loose, .allowed = options->allowed}};
    for (size_t i = 0; i < 2; i++) {
        w.sides[i] = (side){.recording = recordings[i], .run = evr_recording_run(recordings[i])};
        w.has_lean |= w.sides[i].run->setup.lean;
        w.both_lean &= w.sides[i].run->setup.lean;
    }
    w.comparator = evr_comparator_between(recordings, options->loose, &w.selection);
    const uint32_t kinds = w.comparator.kinds | 1u << EVR_RECORD_READ | 1u << EVR_RECORD_DELAY;
    bool ok =
        evr_selection_load(&w.selection, recordings[0], options->loose, options->ignore, error) &&
        ((evr_streams_open(&w.sides[0].stream, recordings[0], kinds, false) &&
          evr_streams_open(&w.sides[1].stream, recordings[1], kinds, false) && compare(&w)) ||
         EVR_FAIL(error, EVR_ERROR_STATE, "cancelled"));
    if (w.out_of_memory)
        ok = EVR_FAIL_MEMORY(error);
    for (size_t i = 0; i < 2; i++) {
        ok &= evr_recording_is_sound(recordings[i], error);
        evr_streams_close(&w.sides[i].stream);
        evr_map_free(&w.sides[i].reads);
    }
    for (size_t i = 0; i < w.plans.capacity; i++)
        evr_plan_destroy(w.plans.items[i]);
    free(w.plans.items);
    evr_map_free(&w.first_ids);
    evr_map_free(&w.listed);
    evr_selection_free(&w.selection);
    evr_read_counts_free(&w.read_counts);
    return ok;
}
