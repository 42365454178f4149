/* Walks two recordings side by side, up to the first difference in the logic's stream.
 *
 * The first recording plays the part that it would in a replay, and the second that of the program,
 * so the comparator finds the same differences for both commands. Inputs are compared too, since
 * nothing has injected the first recording's into the second. So is all else that would keep that
 * replay from passing: how often reads were made (read_counts.h), and the ending. */
#include "tools/analysis/diff/diff.h"

#include "base/hash.h"
#include "base/map.h"
#include "store/screens.h"
#include "store/streams.h"
#include "store/subjects.h"
#include "stream/screen_sides.h"
#include "tools/analysis/diff/matching.h"
#include "tools/analysis/diff/place.h"
#include "tools/analysis/diff/read_counts.h"

enum {
    RECORDS_PER_TICK = 4096,
    ROUTE_PAIRS = 256
};

typedef struct side {
    evr_recording *recording;
    const evr_run *run;
    evr_streams stream;
    evr_record *record;  /* NULL at the end */
    uint64_t serial;     /* as in side_pairs.h */
    uint64_t reads_left; /* of that record's, if it is a READ */
    evr_map reads;       /* a value's name, to a hash of its results so far */
} side;

typedef struct walk {
    side sides[2];
    evr_matching m;
    evr_read_counts read_counts;
    evr_map first_ids;
    uint64_t route_pairs[ROUTE_PAIRS][2]; /* whose calls have been compared */
} walk;

static void hash_results(walk *w, side *s, const evr_record *read)
{
    const uint64_t hash =
        evr_hash_bytes(evr_map_get(&s->reads, read->name), read->data.data, read->data.size);
    w->m.out_of_memory |= !evr_map_put(&s->reads, read->name, hash | 1);
}

static void advance(walk *w, side *s)
{
    evr_recording_trim_names(s->recording);
    while ((s->record = evr_streams_next(&s->stream))) {
        const evr_record *record = s->record;
        s->serial++;
        if (s->stream.side)
            continue;
        const bool is_value =
            record->kind == EVR_RECORD_READ && evr_read_is_counted(record->read_kind);
        if (is_value)
            hash_results(w, s, record);
        if (record->kind == EVR_RECORD_READ)
            w->m.out_of_memory |= !evr_read_counts_add(&w->read_counts, s != w->sides, record);
        s->reads_left = is_value ? record->read.count : 0;
        if (evr_matching_takes(&w->m, s != w->sides, record))
            return;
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

/* A lean frame counts the logic thread's events, and a full one those of every thread. */
static bool same_event_count(const walk *w, const evr_record *a, const evr_record *b)
{
    return w->m.has_lean == w->m.both_lean || a->totals.events == b->totals.events ||
           w->sides[0].run->side_events || w->sides[1].run->side_events;
}

static bool same_record(walk *w, const evr_record *a, const evr_record *b)
{
    return evr_matching_agree(&w->m, &w->first_ids, a, b) &&
           (a->kind != EVR_RECORD_FRAME || same_event_count(w, a, b));
}

static uint64_t hash_of_name(const side *s, uint64_t id)
{
    return evr_hash_text(evr_recording_name(s->recording, (evr_name_id)id));
}

static const char *read_that_differs(walk *w)
{
    const side *a = &w->sides[0], *b = &w->sides[1];
    evr_map results = {0}; /* B's, by the hash of their name */
    for (size_t i = 0; i < b->reads.capacity; i++) {
        const evr_map_slot read = b->reads.slots[i];
        if (read.value)
            w->m.out_of_memory |= !evr_map_put(&results, hash_of_name(b, read.key), read.value);
    }
    const char *name = NULL;
    for (size_t i = 0; !name && i < a->reads.capacity; i++) {
        const evr_map_slot read = a->reads.slots[i];
        const uint64_t other = read.value ? evr_map_get(&results, hash_of_name(a, read.key)) : 0;
        if (other && other != read.value)
            name = evr_recording_name(a->recording, (evr_name_id)read.key);
    }
    evr_map_free(&results);
    return name;
}

static void show_screens(walk *w)
{
    evr_first_difference *first = &w->m.diff->first;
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
    const side *a = &w->sides[0], *b = &w->sides[1];
    const uint64_t frame = a->record ? a->record->frame : a->run->frames;
    const evr_diff_rank rank = {frame, a->serial};
    evr_first_difference *first =
        evr_matching_differ(&w->m, a->record && b->record ? rank : EVR_DIFF_RANK_OF_ENDING);
    evr_matching_describe(&w->m, a->record, b->record);
    first->frame = frame;
    first->outside_read = read_that_differs(w);
    show_screens(w);
}

static bool report_read_counts(walk *w)
{
    const evr_ending ending = w->sides[0].run->ending;
    /* Two runs are never stopped after just as many reads. */
    if (!evr_ending_is_from_outside(ending) && !evr_ending_is_crash(ending))
        evr_read_counts_end_frame(&w->read_counts);
    evr_read_counts_end(&w->read_counts);
    w->m.diff->gaps |= w->read_counts.met;
    const evr_read_tally *tally = &w->read_counts.difference;
    if (!tally->name)
        return false;
    evr_first_difference *first = evr_matching_differ(&w->m, (evr_diff_rank){tally->frame, 0});
    first->subject = EVR_DIFF_READ;
    first->frame = tally->frame;
    for (size_t i = 0; i < 2; i++) {
        evr_diff_place_fill_reads(&first->places[i], tally, i);
        w->m.out_of_memory |= first->places[i].text.failed;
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

static bool has_format_1(const walk *w)
{
    return w->sides[0].run->setup.format < 2 || w->sides[1].run->setup.format < 2;
}

bool evr_diff_same_ending(const evr_run *first, const evr_run *second)
{
    const evr_ending a = first->ending, b = second->ending;
    if (!a.kind || !b.kind)
        return true;
    if (a.kind != b.kind || a.code != b.code)
        return false;
    if (first->setup.format < 2 || second->setup.format < 2)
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
    if (same_record(w, &last[0], &last[1]) || w->m.digests_say_nothing)
        return false;
    for (size_t i = 0; i < 2; i++)
        w->sides[i].record = &last[i];
    report(w);
    w->sides[0].record = w->sides[1].record = NULL;
    return true;
}

static const char *blind_spot(const walk *w, const side *s)
{
    const bool lacks_tolerant =
        w->m.has_lean && !(w->m.comparator.kinds >> EVR_RECORD_TOLERANT & 1);
    for (evr_type_id id = 1; id <= s->run->types && !evr_recording_error(s->recording); id++) {
        const evr_type_info *type = evr_recording_type(s->recording, id);
        if (type && type->layout->partial)
            return "the unlisted members of partly described types";
        if (type && lacks_tolerant && evr_use_is_event(type->use) && type->has_tolerance)
            return "fields with a tolerance, which digests leave out";
    }
    return NULL;
}

/* Format 1 has no side streams to hold the other recording's to. */
static evr_gap_set gaps_of(const walk *w, const side *s)
{
    const evr_run *run = s->run;
    const uint32_t flags = run->ending.flags;
    const bool has_threads = flags & EVR_UNRECORDED_THREAD || s->stream.left_out ||
                             (s->stream.side_count && has_format_1(w));
    return (evr_gap_set)has_threads << EVR_GAP_THREADS |
           (evr_gap_set)((flags & EVR_UNRECORDED_CHILD) != 0) << EVR_GAP_CHILDREN |
           (evr_gap_set)((flags & EVR_UNRECORDED_COPY) != 0) << EVR_GAP_SECOND_COPY;
}

static void conclude(walk *w)
{
    const side *a = &w->sides[0], *b = &w->sides[1];
    const char *because = missing_end(a) ? missing_end(a) : missing_end(b);
    const bool differ_in_input = evr_diff_subject_between(a->record, b->record) == EVR_DIFF_INPUT;
    if (w->m.saw_untraced && !w->m.has_lean && !differ_in_input)
        because = "a scenario holds only inputs; `evr accept` fills in the rest";
    if (!because && !a->record && !b->record && may_be_same_death(a->run->ending, b->run->ending))
        because = "nobody saw which signal ended one of the runs";
    if (!because && !w->m.digests_say_nothing) {
        if (a->record || b->record || !evr_diff_same_ending(a->run, b->run)) {
            report(w);
            return;
        }
        if ((w->m.both_lean && report_last_frames(w)) || report_read_counts(w))
            return;
    }
    if (!because && w->m.digests_say_nothing)
        because = EVR_DIFF_DIGESTS_SAY_NOTHING;
    if (!because && w->m.has_lean && !w->m.both_lean)
        because = "only one recording is lean, so their events cannot be compared; "
                  "`evr replay --record` gives its full trace";
    w->m.diff->undecided_because = because;
    w->m.diff->behaviour = because ? EVR_BEHAVIOUR_UNDECIDED : EVR_BEHAVIOUR_SAME;
}

/* For two deliveries that have just begun. The first time that two routes meet, their calls are
 * compared one by one, and the walk gets no further unless those agree. */
static void skip_known_calls(walk *w)
{
    const uint32_t kinds = 1u << EVR_RECORD_CALL | 1u << EVR_RECORD_END;
    side *a = &w->sides[0], *b = &w->sides[1];
    const evr_stored_event *first = a->record->event, *second = b->record->event;
    if ((w->m.kinds & kinds) != kinds || w->m.selection.ignore.count ||
        !evr_trace_has_only_calls(a->stream.trace, first) ||
        !evr_trace_has_only_calls(b->stream.trace, second))
        return;
    uint64_t *known = w->route_pairs[first->route % ROUTE_PAIRS];
    if (first->route && known[0] == first->route && known[1] == second->route) {
        for (side *s = a; s <= b; s++) {
            evr_trace_skip_calls(s->stream.trace);
            s->serial += first->call_count + 1;
        }
    }
    known[0] = first->route;
    known[1] = second->route;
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
        else if (evr_record_opens(a->record) == EVR_SPAN_DELIVERY)
            skip_known_calls(w);
        if (count % RECORDS_PER_TICK == 0 &&
            !evr_monitor_tick(w->m.options->monitor, a->record->frame, a->run->frames))
            return false;
    }
    conclude(w);
    if (!has_format_1(w) && !evr_diff_sides(&w->m))
        return false;
    for (size_t i = 0; i < 2; i++)
        w->m.diff->left_out[i] = w->sides[i].stream.left_out;
    w->m.diff->gaps |= gaps_of(w, a) | gaps_of(w, b);
    for (size_t i = 0; i < 2; i++)
        evr_gaps_list_ignored(w->m.diff->details.of[EVR_GAP_IGNORED], w->sides[i].recording,
                              &w->m.selection);
    for (evr_gap_kind kind = 0; kind < EVR_GAP_KINDS; kind++)
        w->m.diff->gaps |= (evr_gap_set)(*w->m.diff->details.of[kind] != '\0') << kind;
    for (size_t i = 0; i < 2 && !w->m.diff->not_compared; i++)
        w->m.diff->not_compared = blind_spot(w, &w->sides[i]);
    return true;
}

bool evr_diff_behaviour(evr_recording *const recordings[2], const evr_diff_options *options,
                        evr_diff *diff, evr_error *error)
{
    walk w = {.read_counts = {.loose = options->loose, .allowed = options->allowed}};
    for (size_t i = 0; i < 2; i++)
        w.sides[i] = (side){.recording = recordings[i], .run = evr_recording_run(recordings[i])};
    bool ok = evr_matching_begin(&w.m, recordings, options, diff, error) &&
              ((evr_streams_open(&w.sides[0].stream, recordings[0], w.m.kinds, true) &&
                evr_streams_open(&w.sides[1].stream, recordings[1], w.m.kinds, true) &&
                evr_streams_ignore(&w.sides[0].stream, &w.m.selection.ignore) &&
                evr_streams_ignore(&w.sides[1].stream, &w.m.selection.ignore) && compare(&w)) ||
               EVR_FAIL(error, EVR_ERROR_STATE, "cancelled"));
    if (w.m.out_of_memory)
        ok = EVR_FAIL_MEMORY(error);
    for (size_t i = 0; i < 2; i++) {
        ok &= evr_recording_is_sound(recordings[i], error);
        evr_streams_close(&w.sides[i].stream);
        evr_map_free(&w.sides[i].reads);
    }
    evr_map_free(&w.first_ids);
    evr_matching_free(&w.m);
    evr_read_counts_free(&w.read_counts);
    return ok;
}
