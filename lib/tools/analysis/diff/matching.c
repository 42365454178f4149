#include "tools/analysis/diff/matching.h"

#include "replay/fields.h"
#include "store/subjects.h"
#include "tools/analysis/diff/place.h"
#include "tools/analysis/wording/wording.h"
#include "types/print.h"

#include <stdlib.h>

bool evr_matching_begin(evr_matching *m, evr_recording *const recordings[2],
                        const evr_diff_options *options, evr_diff *diff, evr_error *error)
{
    *m = (evr_matching){
        .recordings = recordings, .options = options, .diff = diff, .both_lean = true};
    for (size_t i = 0; i < 2; i++) {
        m->has_lean |= evr_recording_run(recordings[i])->setup.lean;
        m->both_lean &= evr_recording_run(recordings[i])->setup.lean;
    }
    m->comparator = evr_comparator_between(recordings, options->loose, &m->selection);
    evr_gaps_follow_ignored(&diff->details, &m->comparator);
    m->kinds = m->comparator.kinds | 1u << EVR_RECORD_READ | 1u << EVR_RECORD_DELAY |
               1u << EVR_RECORD_RECEIVE;
    return evr_selection_load(&m->selection, recordings[0], options->loose, options->ignore, error);
}

void evr_matching_free(evr_matching *m)
{
    for (size_t i = 0; i < m->plans.capacity; i++)
        evr_plan_destroy(m->plans.items[i]);
    free(m->plans.items);
    evr_map_free(&m->listed);
    evr_selection_free(&m->selection);
}

static void list_new(evr_matching *m, const char *noun, const char *name)
{
    const uint64_t key = evr_hash_word(evr_hash_text(name), (uint8_t)*noun);
    if (!evr_map_get(&m->listed, key))
        evr_gap_list(&m->diff->details, EVR_GAP_NEW, "%s %s", noun, name);
    m->out_of_memory |= !evr_map_put(&m->listed, key, true);
}

static bool is_selected(evr_matching *m, size_t run, const evr_record *record)
{
    const bool may_be_new = run && (m->options->loose || record->kind == EVR_RECORD_CHECK);
    if (!may_be_new && !m->selection.ignore.count)
        return true;
    const evr_standing standing = evr_standing_of_stored(&m->selection, record);
    const bool is_new = may_be_new && standing == EVR_STANDING_NEW;
    if (is_new && record->kind == EVR_RECORD_CHECK)
        list_new(m, "check", evr_name_text(record->names.name));
    else if (is_new && record->type)
        list_new(m, "event", record->type->layout->name);
    return !is_new && standing != EVR_STANDING_IGNORED;
}

bool evr_matching_takes(evr_matching *m, size_t run, const evr_record *record)
{
    if (evr_record_is_input(record))
        return true;
    if (record->kind == EVR_RECORD_RECEIVE)
        return evr_receipt_is_compared(record) && is_selected(m, run, record);
    if (evr_is_compared(&m->comparator, record))
        return is_selected(m, run, record);
    if (record->kind == EVR_RECORD_DELAY && !m->has_lean)
        m->diff->not_compared = "timers' delays, which format 1 never stored";
    return false;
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
    evr_fields_print_value(out, difference, which, EVR_DIFF_TEXT_LIMIT);
}

static void list_fields(evr_matching *m, const evr_plan *plan, const evr_record *expected,
                        evr_bytes b)
{
    evr_first_difference *first = &m->diff->first;
    evr_difference differences[EVR_DIFF_FIELDS_MAX];
    first->field_count =
        evr_list_differences(&m->comparator, expected, plan, b, differences, EVR_DIFF_FIELDS_MAX);
    for (size_t i = 0; i < first->field_count && i < EVR_DIFF_FIELDS_MAX; i++) {
        const evr_difference *difference = &differences[i];
        evr_field_change *field = &first->fields[i];
        evr_buffer path = {0};
        evr_print_difference_path(&path, difference, true);
        evr_escape_text(&field->name, evr_buffer_text(&path));
        field->name.failed |= path.failed;
        evr_buffer_free(&path);
        const bool is_of_array = difference->how == EVR_MISMATCH_VALUE && difference->element_count;
        field->other_elements = is_of_array ? difference->element_count - 1 : 0;
        say_value(&field->values[0], difference, EVR_RECORDED);
        say_value(&field->values[1], difference, EVR_LIVE);
        m->out_of_memory |=
            field->name.failed || field->values[0].failed || field->values[1].failed;
    }
}

static evr_agreement compare(evr_matching *m, const evr_record *a, const evr_record *b,
                             bool lists_fields)
{
    const evr_type_id type = evr_type_id_of(b->type);
    if (!EVR_ARRAY_RESERVE(&m->plans, (size_t)type + 1))
        return EVR_NO_MEMORY_TO_COMPARE;
    evr_plan **plan = &m->plans.items[type];
    const evr_layout *planned = *plan ? (*plan)->recorded : NULL;
    const evr_agreement how = evr_compare(&m->comparator, a, b, plan);
    if (*plan && (*plan)->recorded != planned)
        evr_gaps_list_fields(&m->diff->details, &m->comparator, a, *plan);
    if (how == EVR_DIFFER_IN_FIELDS && lists_fields)
        list_fields(m, *plan, a, b->data);
    return how;
}

static evr_agreement compare_receipts(evr_matching *m, const evr_record *a, const evr_record *b,
                                      bool lists_fields)
{
    const evr_record posts[] = {evr_post_of_receipt(a), evr_post_of_receipt(b)};
    const bool is_alike =
        evr_receipt_sender(a) == evr_receipt_sender(b) &&
        evr_name_hash(a->names.name) == evr_name_hash(b->names.name) &&
        a->posting.job_key == b->posting.job_key && a->posting.with_bus == b->posting.with_bus &&
        (m->options->loose || a->posting.with_bus || a->posting.ordinal == b->posting.ordinal);
    return is_alike ? compare(m, &posts[0], &posts[1], lists_fields) : EVR_DIFFER;
}

static evr_record event_of(const evr_record *delivery)
{
    evr_record event = evr_event_of_delivery(delivery);
    event.data = delivery->event->payload;
    return event;
}

/* An event that another stream queued, before it handed over its bus, is known by its payload. */
static evr_agreement compare_dequeued(evr_matching *m, evr_map *first_ids, const evr_record *a,
                                      const evr_record *b)
{
    evr_record translated = *b;
    const uint64_t first_id = evr_map_get(first_ids, b->event_id);
    const bool is_inherited = b->event_id && a->event_id && !first_id;
    translated.event_id = is_inherited ? a->event_id : first_id;
    evr_map_remove(first_ids, b->event_id);
    const evr_agreement how = compare(m, a, &translated, false);
    if (how != EVR_AGREE || !is_inherited || b->kind != EVR_RECORD_DELIVER)
        return how;
    const evr_record events[] = {event_of(a), event_of(b)};
    return compare(m, &events[0], &events[1], false);
}

static bool starts_waiting(const evr_record *record)
{
    return record->kind == EVR_RECORD_RECEIVE ||
           (record->kind == EVR_RECORD_EVENT && !record->span && !evr_record_is_post(record));
}

static bool is_of_scenario(const evr_record *record)
{
    return evr_record_is_input(record) && record->event->outcome == EVR_OUTCOME_UNTRACED;
}

bool evr_matching_agree(evr_matching *m, evr_map *first_ids, const evr_record *a,
                        const evr_record *b)
{
    evr_agreement how;
    if (a->kind == EVR_RECORD_RECEIVE && b->kind == EVR_RECORD_RECEIVE)
        how = compare_receipts(m, a, b, false);
    else if (b->kind == EVR_RECORD_DELIVER || b->kind == EVR_RECORD_CANCEL)
        how = compare_dequeued(m, first_ids, a, b);
    else
        how = compare(m, a, b, false);
    m->out_of_memory |= how == EVR_NO_MEMORY_TO_COMPARE;
    m->digests_say_nothing =
        how == EVR_DIFFER_IN_DIGESTS && !evr_digests_are_comparable(m->recordings, &m->selection);
    if (a->kind != b->kind || !starts_waiting(a))
        return how == EVR_AGREE;
    m->saw_untraced |= is_of_scenario(a) || is_of_scenario(b);
    if (m->comparator.kinds >> EVR_RECORD_CANCEL & 1 && !b->posting.with_bus)
        m->out_of_memory |= !evr_map_put(first_ids, b->event_id, a->event_id);
    return how == EVR_AGREE;
}

bool evr_matching_agree_alone(evr_matching *m, const evr_record *a, const evr_record *b)
{
    evr_agreement how =
        a->kind == EVR_RECORD_RECEIVE ? compare_receipts(m, a, b, false) : compare(m, a, b, false);
    if (how == EVR_AGREE && a->kind == EVR_RECORD_DELIVER) {
        const evr_record events[] = {event_of(a), event_of(b)};
        how = compare(m, &events[0], &events[1], false);
    }
    m->out_of_memory |= how == EVR_NO_MEMORY_TO_COMPARE;
    return how == EVR_AGREE;
}

void evr_first_difference_clear(evr_first_difference *first)
{
    for (size_t side = 0; side < 2; side++)
        evr_buffer_free(&first->places[side].text);
    for (size_t i = 0; i < EVR_DIFF_FIELDS_MAX; i++) {
        evr_buffer_free(&first->fields[i].name);
        evr_buffer_free(&first->fields[i].values[0]);
        evr_buffer_free(&first->fields[i].values[1]);
    }
    evr_buffer_free(&first->screens);
    evr_buffer_free(&first->stream);
    *first = (evr_first_difference){0};
}

evr_first_difference *evr_matching_differ(evr_matching *m, evr_diff_rank rank)
{
    const bool is_earlier =
        rank.frame != m->rank.frame ? rank.frame < m->rank.frame : rank.serial < m->rank.serial;
    if (m->diff->has_first && !is_earlier)
        return NULL;
    evr_first_difference_clear(&m->diff->first);
    m->rank = rank;
    m->diff->has_first = true;
    m->diff->behaviour = EVR_BEHAVIOUR_DIFFERENT;
    m->diff->undecided_because = NULL;
    return &m->diff->first;
}

void evr_matching_describe(evr_matching *m, const evr_record *a, const evr_record *b)
{
    evr_first_difference *first = &m->diff->first;
    const bool in_outcome = evr_diff_is_in_outcome(a, b);
    first->subject = evr_diff_subject_between(a, b);
    if (a && b && a->kind == b->kind && a->kind == EVR_RECORD_RECEIVE)
        compare_receipts(m, a, b, true);
    else if (a && b && evr_record_has_payload(a))
        compare(m, a, b, true);
    for (size_t i = 0; i < 2; i++) {
        evr_diff_place_fill(&first->places[i], m->recordings[i], i ? b : a, in_outcome);
        m->out_of_memory |= first->places[i].text.failed;
    }
}
