#include "tools/analysis/changes/walk.h"

#include "store/subjects.h"
#include "tools/analysis/side_pairs.h"

#include <stdlib.h>

void evr_changes_walk_free(evr_changes_walk *w)
{
    for (size_t run = 0; run < 2; run++)
        free(w->runs[run].order.items);
    for (size_t i = 0; i < w->tallies.count; i++)
        evr_tally_free(&w->tallies.items[i]);
    free(w->tallies.items);
    free(w->in_frame.items);
    evr_map_free(&w->places);
    evr_selection_free(&w->selection);
}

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
    case EVR_RECORD_RECEIVE:
        *noun = EVR_NOUN_RECEIPT;
        return evr_receipt_is_compared(record);
    case EVR_RECORD_JOB:
        *noun = EVR_NOUN_JOB;
        return true;
    default:
        *noun = EVR_NOUN_DISPATCH;
        return record->kind == EVR_RECORD_SWAP || (record->kind == EVR_RECORD_FRAME && record->bus);
    }
}

/* A receipt's name is its sender's. */
static bool is_known_by_name(const evr_record *record)
{
    return record->names.name && record->kind != EVR_RECORD_RECEIVE;
}

static const char *name_of(const evr_record *record)
{
    if (is_known_by_name(record))
        return record->names.name->text;
    if (record->type)
        return record->type->layout->name;
    return record->kind == EVR_RECORD_CANCEL ? "a repeating timer"
                                             : evr_name_text(record->names.bus);
}

/* Of the name that the old run has for it. */
static uint64_t hash_subject(const evr_changes_walk *w, const evr_record *record)
{
    if (is_known_by_name(record) || !record->type)
        return evr_hash_text(name_of(record));
    char former[EVR_NAME_MAX + 1];
    uint64_t hash = record->type->name_hash;
    const char *list = record->type->layout->former_names;
    while (!evr_map_get(&w->selection.types, hash) && evr_take_former_name(&list, former))
        hash = evr_hash_text(former);
    return hash;
}

static uint64_t key_of(uint64_t subject_hash, evr_change_noun noun, evr_tally_stream stream)
{
    return evr_hash_word(subject_hash + evr_tally_stream_hash(stream), noun);
}

const evr_tally *evr_changes_tally_named(const evr_changes_walk *w, const evr_tally *beside,
                                         evr_change_noun noun)
{
    const uint64_t place =
        evr_map_get(&w->places, key_of(evr_hash_text(beside->name), noun, beside->stream));
    return place ? &w->tallies.items[place - 1] : NULL;
}

static evr_tally *tally_for(evr_changes_walk *w, const evr_record *record, evr_change_noun noun)
{
    const uint64_t key = key_of(hash_subject(w, record), noun, w->context.stream);
    const uint64_t place = evr_map_get(&w->places, key);
    if (place)
        return &w->tallies.items[place - 1];
    evr_tally *tally = EVR_ARRAY_PUSH(&w->tallies);
    if (!tally || !evr_map_put(&w->places, key, w->tallies.count))
        return NULL;
    tally->noun = noun;
    tally->stream = w->context.stream;
    tally->name = name_of(record);
    return tally;
}

static bool hold(evr_changes_walk *w, size_t run, evr_tally *tally, const evr_record *record)
{
    evr_frame_order *s = &w->runs[run];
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
    s->shared += tally->sides[!run].total != 0;
    w->held_bytes += sizeof(evr_tally_item) + record->data.size;
    return evr_tally_add(tally, run, record);
}

bool evr_changes_takes(const evr_changes_walk *w, const evr_record *record)
{
    evr_change_noun noun;
    const bool is_given = evr_record_is_input(record) || record->kind == EVR_RECORD_READ ||
                          record->kind == EVR_RECORD_RECEIVE || record->kind == EVR_RECORD_JOB;
    return (is_given || evr_is_compared(&w->comparator, record)) && find_noun(record, &noun) &&
           (!w->selection.ignore.count ||
            evr_standing_of_stored(&w->selection, record) != EVR_STANDING_IGNORED);
}

void evr_changes_add(evr_changes_walk *w, size_t run, const evr_record *record)
{
    evr_change_noun noun;
    find_noun(record, &noun);
    evr_tally *tally = tally_for(w, record, noun);
    if (!tally) {
        w->context.changes->lacks_memory = true;
        return;
    }
    evr_tally_side *counts = &tally->sides[run];
    if (!counts->total || record->frame < counts->first_frame)
        counts->first_frame = record->frame;
    counts->total += record->kind == EVR_RECORD_READ ? record->read.count : 1;
    if (run == EVR_NEW)
        tally->name = name_of(record);
    /* Past the other run's last frame there is nothing to hold it to. */
    if (record->thread || w->context.frame <= evr_recording_run(w->recordings[!run])->frames)
        w->context.changes->lacks_memory |= !hold(w, run, tally, record);
}

static void count_frame(evr_changes_walk *w, const char *what)
{
    evr_tally_count(&(evr_tally){.noun = EVR_NOUN_FRAME, .name = what, .stream = w->context.stream},
                    &w->context, EVR_CHANGE_VALUE, "", 1);
}

/* Among the subjects that both runs had as often. */
static uint64_t hash_order(const evr_changes_walk *w, size_t run)
{
    const evr_frame_order *s = &w->runs[run];
    uint64_t hash = 0;
    for (size_t i = 0; i < s->order.count; i++)
        if (w->tallies.items[s->order.items[i]].is_balanced)
            hash = evr_hash_word(hash, s->order.items[i]);
    return hash;
}

void evr_changes_settle(evr_changes_walk *w, bool frame_has_ended)
{
    for (size_t i = 0; i < w->in_frame.count; i++) {
        evr_tally *tally = &w->tallies.items[w->in_frame.items[i]];
        evr_tally_settle(tally, &w->context, frame_has_ended);
        tally->is_in_frame = !frame_has_ended;
    }
    w->is_split |= !frame_has_ended;
    if (!w->is_split && hash_order(w, EVR_OLD) != hash_order(w, EVR_NEW))
        count_frame(w, "order");
    w->runs[EVR_OLD].order.count = w->runs[EVR_NEW].order.count = 0;
    w->in_frame.count = frame_has_ended ? 0 : w->in_frame.count;
    w->held_bytes = 0;
}

void evr_changes_compare_digests(evr_changes_walk *w, const evr_frame_totals totals[2])
{
    const evr_frame_totals *old = &totals[EVR_OLD], *new = &totals[EVR_NEW];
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

bool evr_run_is_cut_in(const evr_run *run, uint64_t frame)
{
    const evr_ending ending = run->ending;
    const bool ran_to_its_end = ending.kind == EVR_END_EXIT &&
                                !evr_ending_is_from_outside(ending) &&
                                !(ending.flags & EVR_ENDED_WITH_THE_BUG) && evr_run_is_whole(run);
    return frame > run->frames || (frame == run->frames && !ran_to_its_end);
}
