/* The two runs are read a frame at a time, so a difference never shifts the frames after it. Each
 * record goes to the tally of its subject, such as one event type or one check, and the tallies are
 * settled at the frame's end. A subject that only one run has is a change of structure. */
#include "tools/analysis/changes/changes.h"

#include "base/escape.h"
#include "store/screens.h"
#include "store/streams.h"
#include "store/subjects.h"
#include "stream/captured_names.h"
#include "stream/screen_sides.h"
#include "tools/analysis/changes/walk.h"

#include <stdlib.h>

enum {
    HELD_BYTES_MAX = 32 << 20, /* a longer frame is settled in parts */
    RECORDS_PER_TICK = 4096
};

typedef struct side {
    evr_recording *recording;
    const evr_run *run;
    evr_streams stream;
    uint64_t records;        /* all that it has had in this frame */
    evr_frame_totals totals; /* of the frame that has just ended */
    bool frame_has_ended, has_ended;
} side;

typedef struct walk {
    side sides[2];
    evr_changes_walk all;
    uint64_t records;
} walk;

static void read_record(walk *w, side *s)
{
    const evr_record *record = evr_streams_next(&s->stream);
    s->records++;
    s->has_ended = !record;
    s->frame_has_ended = !record || record->kind == EVR_RECORD_FRAME;
    if (s->frame_has_ended)
        s->totals = record ? record->totals : evr_logic_stream_last(s->recording).totals;
    else if (evr_changes_takes(&w->all, record))
        evr_changes_add(&w->all, s != w->sides, record);
}

/* They take turns while they are level, since nothing is shared until both have been read. */
static bool new_is_behind(const walk *w)
{
    const uint64_t old = w->all.runs[EVR_OLD].shared, new = w->all.runs[EVR_NEW].shared;
    return new != old ? new < old : w->sides[EVR_NEW].records < w->sides[EVR_OLD].records;
}

static bool compare_frame(walk *w)
{
    side *old = &w->sides[EVR_OLD], *new = &w->sides[EVR_NEW];
    for (size_t i = 0; i < 2; i++) {
        w->all.context.is_cut[i] = evr_run_is_cut_in(w->sides[i].run, w->all.context.frame);
        w->sides[i].frame_has_ended = w->sides[i].has_ended;
        w->all.runs[i].shared = w->sides[i].records = 0;
    }
    w->all.is_split = false;
    while ((!old->frame_has_ended || !new->frame_has_ended) &&
           !w->all.context.changes->lacks_memory) {
        /* The one that is behind goes on, so that few records wait for their counterparts. */
        const bool new_is_next = old->frame_has_ended || (!new->frame_has_ended &&new_is_behind(w));
        read_record(w, new_is_next ? new : old);
        if (w->all.held_bytes > HELD_BYTES_MAX)
            evr_changes_settle(&w->all, false);
        if (++w->records % RECORDS_PER_TICK == 0 &&
            !evr_monitor_tick(w->all.options->monitor, w->all.context.frame, old->run->frames))
            return false;
    }
    evr_changes_settle(&w->all, true);
    evr_changes_compare_digests(&w->all, (evr_frame_totals[]){old->totals, new->totals});
    return true;
}

static void free_change(evr_summed_change *change)
{
    evr_buffer_free(&change->name);
    evr_buffer_free(&change->field);
    evr_buffer_free(&change->stream);
    evr_buffer_free(&change->values[EVR_OLD]);
    evr_buffer_free(&change->values[EVR_NEW]);
}

/* Whether it only repeats that there are more or fewer events of its type. */
static bool follows_from_events(const walk *w, const evr_tally *tally)
{
    if (tally->noun != EVR_NOUN_DELIVERY && tally->noun != EVR_NOUN_DELAY)
        return false;
    static const evr_change_noun sources[] = {EVR_NOUN_RECEIPT, EVR_NOUN_EVENT, EVR_NOUN_INPUT};
    const evr_tally *events = NULL;
    for (size_t i = 0; !events && i < EVR_COUNT_OF(sources); i++)
        events = evr_changes_tally_named(&w->all, tally, sources[i]);
    return events && events->sides[EVR_OLD].total != events->sides[EVR_NEW].total;
}

/* Takes back the frames' counts where one line says it better. */
static void conclude_subject(walk *w, const evr_tally *tally)
{
    evr_changes *changes = w->all.context.changes;
    const evr_tally_side *old = &tally->sides[EVR_OLD], *new = &tally->sides[EVR_NEW];
    const bool is_repeat = follows_from_events(w, tally);
    if (is_repeat || !old->total || !new->total)
        evr_tally_withdraw(tally, changes);
    w->all.context.frame = old->total ? old->first_frame : new->first_frame;
    w->all.context.stream = (evr_tally_stream){0}; /* these are of no one job */
    if (!is_repeat && (!old->total || !new->total))
        evr_tally_count(tally, &w->all.context, old->total ? EVR_CHANGE_GONE : EVR_CHANGE_ADDED, "",
                        old->total + new->total);
    evr_change_total *total = EVR_ARRAY_PUSH(&changes->totals);
    changes->lacks_memory |= !total;
    if (total) {
        *total = (evr_change_total){.noun = tally->noun, .counts = {old->total, new->total}};
        evr_escape_text(&total->name, tally->name);
        evr_buffer_add_text(&total->name, tally->stream.name ? " in " : "");
        evr_tally_stream_describe(&total->name, tally->stream);
    }
}

/* A lean recording has its events' types, if not the events. */
static void compare_types(walk *w)
{
    for (evr_type_id id = 0; id < w->sides[EVR_OLD].run->types; id++) {
        evr_type_info *was = evr_recording_type(w->sides[EVR_OLD].recording, id + 1);
        if (!was || !evr_use_is_event(was->use))
            continue;
        const evr_type_info *is = evr_recording_counterpart(w->sides[EVR_NEW].recording, was);
        evr_tally tally = {.noun = EVR_NOUN_EVENT, .name = (is ? is : was)->layout->name};
        if (!is)
            evr_tally_count(&tally, &w->all.context, EVR_CHANGE_GONE, "", 0);
        else if (evr_plan_update(&tally.plan, was, is))
            evr_tally_list_structure(&tally, &w->all.context, &(evr_record){.type = was},
                                     tally.plan);
        else
            w->all.context.changes->lacks_memory = true;
        evr_tally_free(&tally);
    }
}

static int by_first_frame(const void *first, const void *second)
{
    const evr_summed_change *a = first, *b = second;
    if (a->first_frame != b->first_frame)
        return a->first_frame < b->first_frame ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static void conclude(walk *w)
{
    evr_changes *changes = w->all.context.changes;
    for (size_t i = 0; i < w->all.tallies.count; i++)
        conclude_subject(w, &w->all.tallies.items[i]);
    size_t kept = 0;
    for (size_t i = 0; i < changes->list.count; i++) {
        evr_summed_change *change = &changes->list.items[i];
        changes->lacks_memory |=
            change->name.failed || change->field.failed || change->stream.failed;
        if (change->count || evr_change_is_of_structure(change))
            changes->list.items[kept++] = *change;
        else
            free_change(change);
    }
    changes->list.count = kept;
    if (kept)
        qsort(changes->list.items, kept, sizeof(evr_summed_change), by_first_frame);
}

static bool compare(walk *w)
{
    const evr_setup *old = &w->sides[EVR_OLD].run->setup, *new = &w->sides[EVR_NEW].run->setup;
    if (old->lean)
        compare_types(w);
    w->all.compares_digests = old->lean && new->lean &&evr_digests_are_comparable(
                                               (evr_recording *[]){w->sides[EVR_OLD].recording,
                                                                   w->sides[EVR_NEW].recording},
                                               &w->all.selection);
    if ((old->lean || new->lean) && !w->all.compares_digests)
        w->all.context.changes->not_compared =
            "events and handler calls, of which a lean recording has only digests";
    for (; !w->sides[EVR_OLD].has_ended || !w->sides[EVR_NEW].has_ended; w->all.context.frame++)
        if (!compare_frame(w) || w->all.context.changes->lacks_memory)
            return w->all.context.changes->lacks_memory;
    if (!evr_changes_compare_sides(&w->all))
        return false;
    conclude(w);
    return true;
}

/* A screen's values are lines of changes, which say little. So the first change to one is shown as
 * the screens with which its frame ended. */
static void show_screens(evr_changes *changes, evr_recording *const recordings[2])
{
    for (size_t i = 0; i < changes->list.count && !changes->screens.size; i++) {
        evr_summed_change *change = &changes->list.items[i];
        if (change->noun != EVR_NOUN_CHECK || change->stream.size ||
            strcmp(evr_buffer_text(&change->name), EVR_SCREEN_CHECK) != 0)
            continue;
        evr_screen screens[2] = {{0}};
        for (size_t run = 0; run < 2; run++)
            evr_recording_screen(recordings[run], change->first_frame, UINT64_MAX, &screens[run]);
        evr_screens_side_by_side(&changes->screens, screens, "old", "new");
        evr_buffer where = {0};
        for (size_t run = 0; changes->screens.size && run < 2; run++)
            evr_buffer_clear(&change->values[run]);
        if (changes->screens.size)
            evr_screens_first_difference(screens, &where, change->values);
        evr_buffer_free(&where);
        evr_screen_free(&screens[EVR_OLD]);
        evr_screen_free(&screens[EVR_NEW]);
    }
}

bool evr_changes_find(evr_changes *changes, evr_recording *const recordings[2],
                      const evr_changes_options *options, evr_error *error)
{
    walk w = {.all = {.recordings = recordings, .options = options}};
    w.all.context = (evr_tally_context){.changes = changes, .comparator = &w.all.comparator};
    for (size_t i = 0; i < 2; i++) {
        const evr_run *run = evr_recording_run(recordings[i]);
        w.sides[i] = (side){.recording = recordings[i], .run = run};
        changes->runs[i] = *run;
        changes->runs[i].setup = (evr_setup){
            .format = run->setup.format, .lean = run->setup.lean, .untimed = run->setup.untimed};
    }
    w.all.comparator = evr_comparator_between(recordings, options->loose, &w.all.selection);
    const uint32_t kinds = w.all.kinds =
        w.all.comparator.kinds | 1u << EVR_RECORD_READ | 1u << EVR_RECORD_RECEIVE;
    bool found = evr_selection_load(&w.all.selection, recordings[EVR_OLD], options->loose,
                                    options->ignore, error) &&
                 ((evr_streams_open(&w.sides[EVR_OLD].stream, recordings[EVR_OLD], kinds, false) &&
                   evr_streams_open(&w.sides[EVR_NEW].stream, recordings[EVR_NEW], kinds, false) &&
                   compare(&w)) ||
                  EVR_FAIL(error, EVR_ERROR_STATE, "cancelled"));
    if (found)
        show_screens(changes, recordings);
    if (changes->lacks_memory)
        found = EVR_FAIL_MEMORY(error);
    for (size_t i = 0; i < 2; i++)
        found &= evr_recording_is_sound(recordings[i], error);
    for (size_t i = 0; i < 2; i++)
        evr_streams_close(&w.sides[i].stream);
    evr_changes_walk_free(&w.all);
    return found;
}

bool evr_changes_find_in_files(evr_changes *changes, const char *old_path, const char *new_path,
                               const evr_changes_options *options, evr_error *error)
{
    evr_recording *old = evr_recording_open(old_path, error);
    evr_recording *new = old ? evr_recording_open(new_path, error) : NULL;
    const bool found =
        new &&evr_changes_find(changes, (evr_recording *[]){old, new}, options, error);
    evr_recording_close(old);
    evr_recording_close(new);
    return found;
}

void evr_changes_free(evr_changes *changes)
{
    for (size_t i = 0; i < changes->list.count; i++)
        free_change(&changes->list.items[i]);
    for (size_t i = 0; i < changes->totals.count; i++)
        evr_buffer_free(&changes->totals.items[i].name);
    evr_buffer_free(&changes->screens);
    free(changes->list.items);
    free(changes->totals.items);
    evr_map_free(&changes->places);
    *changes = (evr_changes){0};
}
