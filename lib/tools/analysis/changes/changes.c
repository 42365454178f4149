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
#include "tools/analysis/changes/tally.h"

#include <stdlib.h>

enum {
    HELD_BYTES_MAX = 32 << 20, /* a longer frame is settled in parts */
    RECORDS_PER_TICK = 4096
};

typedef struct side {
    evr_recording *recording;
    const evr_run *run;
    evr_streams stream;
    EVR_ARRAY(uint32_t) order; /* the tally of each record of this frame */
    uint64_t shared;           /* its records in this frame of subjects that the other run has */
    uint64_t records;          /* all that it has had in this frame */
    evr_frame_totals totals;   /* of the frame that has just ended */
    bool frame_has_ended, has_ended;
} side;

typedef struct walk {
    side sides[2];
    const evr_changes_options *options;
    evr_selection selection;
    evr_comparator comparator;
    evr_tally_context context;
    EVR_ARRAY(evr_tally) tallies;
    evr_map places;               /* in `tallies` */
    EVR_ARRAY(uint32_t) in_frame; /* the tallies that this frame has added to */
    size_t held_bytes;
    uint64_t records;
    bool is_split; /* this frame has been settled in parts */
    bool compares_digests;
} walk;

/* False for a record that only closes something, and for the bus's own reads. */
static bool find_noun(const evr_record *record, evr_change_noun *noun)
{
    switch (record->kind) {
    case EVR_RECORD_EVENT:
    case EVR_RECORD_TOLERANT:
        *noun = evr_record_is_input(record) ? EVR_NOUN_INPUT : EVR_NOUN_EVENT;
        return true;
    case EVR_RECORD_READ:
        *noun = EVR_NOUN_READ;
        return strncmp(evr_name_text(record->names.name), "evr.", 4) != 0;
    case EVR_RECORD_CHECK:
        *noun = EVR_NOUN_CHECK;
        return true;
    case EVR_RECORD_CALL:
        *noun = EVR_NOUN_HANDLER;
        return true;
    case EVR_RECORD_DELIVER:
        *noun = EVR_NOUN_DELIVERY;
        return true;
    case EVR_RECORD_CANCEL:
        *noun = EVR_NOUN_CANCEL;
        return true;
    case EVR_RECORD_DELAY:
        *noun = EVR_NOUN_DELAY;
        return true;
    default:
        *noun = EVR_NOUN_DISPATCH;
        return record->kind == EVR_RECORD_SWAP;
    }
}

static const char *name_of(const evr_record *record)
{
    if (record->names.name)
        return record->names.name->text;
    if (record->type)
        return record->type->layout->name;
    return record->kind == EVR_RECORD_CANCEL ? "a repeating timer"
                                             : evr_name_text(record->names.bus);
}

/* Of the name that the old run has for it. */
static uint64_t hash_subject(const walk *w, const evr_record *record)
{
    if (record->names.name || !record->type)
        return evr_hash_text(name_of(record));
    char former[EVR_NAME_MAX + 1];
    uint64_t hash = record->type->name_hash;
    const char *list = record->type->layout->former_names;
    while (!evr_map_get(&w->selection.types, hash) && evr_take_former_name(&list, former))
        hash = evr_hash_text(former);
    return hash;
}

static evr_tally *tally_for(walk *w, const evr_record *record, evr_change_noun noun)
{
    const uint64_t key = evr_hash_word(hash_subject(w, record), noun);
    const uint64_t place = evr_map_get(&w->places, key);
    if (place)
        return &w->tallies.items[place - 1];
    evr_tally *tally = EVR_ARRAY_PUSH(&w->tallies);
    if (!tally || !evr_map_put(&w->places, key, w->tallies.count))
        return NULL;
    tally->noun = noun;
    tally->name = name_of(record);
    return tally;
}

static bool hold(walk *w, side *s, evr_tally *tally, const evr_record *record)
{
    const size_t index = (size_t)(s - w->sides);
    const uint32_t place = (uint32_t)(tally - w->tallies.items);
    if (!EVR_ARRAY_RESERVE(&w->in_frame, w->in_frame.count + 1) ||
        !EVR_ARRAY_RESERVE(&s->order, s->order.count + 1))
        return false;
    if (!tally->is_in_frame)
        w->in_frame.items[w->in_frame.count++] = place;
    tally->is_in_frame = true;
    /* A replay places these itself. */
    if (tally->noun > EVR_NOUN_READ)
        s->order.items[s->order.count++] = place;
    s->shared += tally->sides[!index].total != 0;
    w->held_bytes += sizeof(evr_tally_item) + record->data.size;
    return evr_tally_add(tally, index, record);
}

static void add_record(walk *w, side *s, const evr_record *record)
{
    evr_change_noun noun;
    const bool is_given = evr_record_is_input(record) || record->kind == EVR_RECORD_READ;
    if ((!is_given && !evr_is_compared(&w->comparator, record)) || !find_noun(record, &noun) ||
        (w->selection.ignore.count &&
         evr_standing_of_stored(&w->selection, record) == EVR_STANDING_IGNORED))
        return;
    evr_tally *tally = tally_for(w, record, noun);
    if (!tally) {
        w->context.changes->lacks_memory = true;
        return;
    }
    evr_tally_side *counts = &tally->sides[s - w->sides];
    if (!counts->total)
        counts->first_frame = record->frame;
    counts->total += record->kind == EVR_RECORD_READ ? record->read.count : 1;
    if (s == &w->sides[EVR_NEW])
        tally->name = name_of(record);
    /* Past the other run's last frame there is nothing to hold it to. */
    if (w->context.frame <= w->sides[s == w->sides].run->frames)
        w->context.changes->lacks_memory |= !hold(w, s, tally, record);
}

static void read_record(walk *w, side *s)
{
    const evr_record *record = evr_streams_next(&s->stream);
    s->records++;
    s->has_ended = !record;
    s->frame_has_ended = !record || record->kind == EVR_RECORD_FRAME;
    if (s->frame_has_ended)
        s->totals = record ? record->totals : evr_logic_stream_last(s->recording).totals;
    else
        add_record(w, s, record);
}

static void count_frame(walk *w, const char *what)
{
    evr_tally_count(&(evr_tally){.noun = EVR_NOUN_FRAME, .name = what}, &w->context,
                    EVR_CHANGE_VALUE, "", 1);
}

/* Among the subjects that both runs had as often. */
static uint64_t hash_order(const walk *w, const side *s)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < s->order.count; i++)
        if (w->tallies.items[s->order.items[i]].is_balanced)
            hash = evr_hash_word(hash, s->order.items[i]);
    return hash;
}

static void settle(walk *w, bool frame_has_ended)
{
    for (size_t i = 0; i < w->in_frame.count; i++) {
        evr_tally *tally = &w->tallies.items[w->in_frame.items[i]];
        evr_tally_settle(tally, &w->context, frame_has_ended);
        tally->is_in_frame = !frame_has_ended;
    }
    w->is_split |= !frame_has_ended;
    if (!w->is_split && hash_order(w, &w->sides[EVR_OLD]) != hash_order(w, &w->sides[EVR_NEW]))
        count_frame(w, "order");
    w->sides[EVR_OLD].order.count = w->sides[EVR_NEW].order.count = 0;
    w->in_frame.count = frame_has_ended ? 0 : w->in_frame.count;
    w->held_bytes = 0;
}

static void compare_digests(walk *w)
{
    const evr_frame_totals *old = &w->sides[EVR_OLD].totals, *new = &w->sides[EVR_NEW].totals;
    if (!w->context.is_cut[EVR_OLD] && !w->context.is_cut[EVR_NEW]) {
        w->context.changes->digested_events[EVR_OLD] += old->events;
        w->context.changes->digested_events[EVR_NEW] += new->events;
    }
    if (!w->compares_digests || !old->has_digests || !new->has_digests ||
        w->context.is_cut[EVR_OLD] || w->context.is_cut[EVR_NEW])
        return;
    if (old->digests.events != new->digests.events)
        count_frame(w, "digest of events");
    else if (!evr_digests_agree(&w->comparator, old->digests, new->digests))
        count_frame(w, "digest of deliveries and calls");
}

static bool is_cut_in(const evr_run *run, uint64_t frame)
{
    const evr_ending ending = run->ending;
    const bool ran_to_its_end = ending.kind == EVR_END_EXIT &&
                                !evr_ending_is_from_outside(ending) &&
                                !(ending.flags & EVR_ENDED_WITH_THE_BUG) && evr_run_is_whole(run);
    return frame > run->frames || (frame == run->frames && !ran_to_its_end);
}

/* They take turns while they are level, since nothing is shared until both have been read. */
static bool is_behind(const side *s, const side *other)
{
    return s->shared != other->shared ? s->shared < other->shared : s->records < other->records;
}

static bool compare_frame(walk *w)
{
    side *old = &w->sides[EVR_OLD], *new = &w->sides[EVR_NEW];
    for (size_t i = 0; i < 2; i++) {
        w->context.is_cut[i] = is_cut_in(w->sides[i].run, w->context.frame);
        w->sides[i].frame_has_ended = w->sides[i].has_ended;
        w->sides[i].shared = w->sides[i].records = 0;
    }
    w->is_split = false;
    while ((!old->frame_has_ended || !new->frame_has_ended) && !w->context.changes->lacks_memory) {
        /* The one that is behind goes on, so that few records wait for their counterparts. */
        const bool new_is_next =
            old->frame_has_ended || (!new->frame_has_ended &&is_behind(new, old));
        read_record(w, new_is_next ? new : old);
        if (w->held_bytes > HELD_BYTES_MAX)
            settle(w, false);
        if (++w->records % RECORDS_PER_TICK == 0 &&
            !evr_monitor_tick(w->options->monitor, w->context.frame, old->run->frames))
            return false;
    }
    settle(w, true);
    compare_digests(w);
    return true;
}

static void free_change(evr_change *change)
{
    evr_buffer_free(&change->name);
    evr_buffer_free(&change->field);
    evr_buffer_free(&change->values[EVR_OLD]);
    evr_buffer_free(&change->values[EVR_NEW]);
}

static const evr_tally *tally_named(const walk *w, evr_change_noun noun, const char *name)
{
    const uint64_t place = evr_map_get(&w->places, evr_hash_word(evr_hash_text(name), noun));
    return place ? &w->tallies.items[place - 1] : NULL;
}

/* Whether it only repeats that there are more or fewer events of its type. */
static bool follows_from_events(const walk *w, const evr_tally *tally)
{
    if (tally->noun != EVR_NOUN_DELIVERY && tally->noun != EVR_NOUN_DELAY)
        return false;
    const evr_tally *events = tally_named(w, EVR_NOUN_EVENT, tally->name);
    events = events ? events : tally_named(w, EVR_NOUN_INPUT, tally->name);
    return events && events->sides[EVR_OLD].total != events->sides[EVR_NEW].total;
}

/* Takes back the frames' counts where one line says it better. */
static void conclude_subject(walk *w, const evr_tally *tally)
{
    evr_changes *changes = w->context.changes;
    const evr_tally_side *old = &tally->sides[EVR_OLD], *new = &tally->sides[EVR_NEW];
    const bool is_repeat = follows_from_events(w, tally);
    if (is_repeat || !old->total || !new->total)
        evr_tally_withdraw(tally, changes);
    w->context.frame = old->total ? old->first_frame : new->first_frame;
    if (!is_repeat && (!old->total || !new->total))
        evr_tally_count(tally, &w->context, old->total ? EVR_CHANGE_GONE : EVR_CHANGE_ADDED, "",
                        old->total + new->total);
    evr_change_total *total = EVR_ARRAY_PUSH(&changes->totals);
    changes->lacks_memory |= !total;
    if (total) {
        *total = (evr_change_total){.noun = tally->noun, .counts = {old->total, new->total}};
        evr_escape_text(&total->name, tally->name);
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
            evr_tally_count(&tally, &w->context, EVR_CHANGE_GONE, "", 0);
        else if (evr_plan_update(&tally.plan, was, is))
            evr_tally_list_structure(&tally, &w->context, &(evr_record){.type = was}, tally.plan);
        else
            w->context.changes->lacks_memory = true;
        evr_tally_free(&tally);
    }
}

static int by_first_frame(const void *first, const void *second)
{
    const evr_change *a = first, *b = second;
    if (a->first_frame != b->first_frame)
        return a->first_frame < b->first_frame ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static void conclude(walk *w)
{
    evr_changes *changes = w->context.changes;
    for (size_t i = 0; i < w->tallies.count; i++)
        conclude_subject(w, &w->tallies.items[i]);
    size_t kept = 0;
    for (evr_change *change = changes->list.items;
         change < changes->list.items + changes->list.count; change++) {
        changes->lacks_memory |= change->name.failed || change->field.failed;
        if (change->count || evr_change_is_of_structure(change))
            changes->list.items[kept++] = *change;
        else
            free_change(change);
    }
    changes->list.count = kept;
    if (kept)
        qsort(changes->list.items, kept, sizeof(evr_change), by_first_frame);
}

static bool compare(walk *w)
{
    const evr_setup *old = &w->sides[EVR_OLD].run->setup, *new = &w->sides[EVR_NEW].run->setup;
    if (old->lean)
        compare_types(w);
    w->compares_digests = old->lean && new->lean &&evr_digests_are_comparable(
                                           (evr_recording *[]){w->sides[EVR_OLD].recording,
                                                               w->sides[EVR_NEW].recording},
                                           &w->selection);
    if ((old->lean || new->lean) && !w->compares_digests)
        w->context.changes->not_compared =
            "events and handler calls, of which a lean recording has only digests";
    for (; !w->sides[EVR_OLD].has_ended || !w->sides[EVR_NEW].has_ended; w->context.frame++)
        if (!compare_frame(w) || w->context.changes->lacks_memory)
            return w->context.changes->lacks_memory;
    conclude(w);
    return true;
}

static void free_walk(walk *w)
{
    for (size_t i = 0; i < 2; i++) {
        evr_streams_close(&w->sides[i].stream);
        free(w->sides[i].order.items);
    }
    for (size_t i = 0; i < w->tallies.count; i++)
        evr_tally_free(&w->tallies.items[i]);
    free(w->tallies.items);
    free(w->in_frame.items);
    evr_map_free(&w->places);
    evr_selection_free(&w->selection);
}

/* A screen's values are lines of changes, which say little. So the first change to one is shown as
 * the screens with which its frame ended. */
static void show_screens(evr_changes *changes, evr_recording *const recordings[2])
{
    for (size_t i = 0; i < changes->list.count && !changes->screens.size; i++) {
        evr_change *change = &changes->list.items[i];
        if (change->noun != EVR_NOUN_CHECK ||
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
    walk w = {.options = options};
    w.context = (evr_tally_context){.changes = changes, .comparator = &w.comparator};
    for (size_t i = 0; i < 2; i++) {
        const evr_run *run = evr_recording_run(recordings[i]);
        w.sides[i] = (side){.recording = recordings[i], .run = run};
        changes->runs[i] = *run;
        changes->runs[i].setup = (evr_setup){
            .format = run->setup.format, .lean = run->setup.lean, .untimed = run->setup.untimed};
    }
    w.comparator = evr_comparator_between(recordings, options->loose, &w.selection);
    const uint32_t kinds = w.comparator.kinds | 1u << EVR_RECORD_READ;
    bool found = evr_selection_load(&w.selection, recordings[EVR_OLD], options->loose,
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
    free_walk(&w);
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
