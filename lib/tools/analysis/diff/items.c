#include "tools/analysis/diff/items.h"

#include "base/hash.h"
#include "stream/runs.h"

static evr_listed_record list_record(const evr_held_record *held)
{
    const evr_record *record = &held->record;
    evr_listed_record listed = {record->kind, record->depth, record->frame, record->id, 0};
    if (evr_ends_side_frame(record)) {
        listed.kind = EVR_RECORD_FRAME;
        listed.id = record->totals.digests.events ^ record->totals.digests.calls;
        listed.number = record->totals.events;
    } else if (record->kind == EVR_RECORD_RECEIVE) {
        listed.id = record->event_id;
    } else if (record->event && !evr_record_is_mark(record)) {
        listed.kind = record->span == EVR_SPAN_DELIVERY ? EVR_RECORD_DELIVER : record->kind;
        listed.id = record->event->id;
        listed.number = held->call_index;
    } else if (record->swap) {
        listed.id = record->swap->id;
    }
    return listed;
}

/* Makes a record stand by itself. It loses the ids and the outcome that tie it to those before it,
 * and a call has its own outcome instead. */
static void detach(evr_record *record, bool loose)
{
    record->outcome = record->call ? record->call->outcome : EVR_CALL_NONE;
    record->event_id = 0;
    if (record->kind == EVR_RECORD_DELIVER)
        record->data = record->event->payload;
    if (record->kind == EVR_RECORD_RECEIVE && loose)
        record->posting.ordinal = 0;
}

/* How often a poll gave each result is not behaviour, and nor are its idle results. */
static void add_values(evr_item *into, const evr_record *record)
{
    if (record->kind != EVR_RECORD_READ || record->read_kind == EVR_READ_BLOB) {
        into->values = evr_hash_bytes(into->values, record->data.data, record->data.size);
        return;
    }
    const bool is_poll = record->read_kind == EVR_READ_POLL;
    for (evr_read_runs runs = {.scanner = {.rest = record->data}}; evr_read_runs_next(&runs);) {
        if (is_poll && runs.run.bits == record->read.idle)
            continue;
        if (!into->values || runs.run.bits != into->last_bits)
            into->values = evr_hash_word(into->values + into->reads, runs.run.bits) | 1;
        into->last_bits = runs.run.bits;
        into->reads += is_poll ? 0 : runs.run.count;
    }
}

static bool may_go_on(const evr_item *last)
{
    const evr_record *record = &last->held->record;
    return record->kind == EVR_RECORD_READ && record->read_kind != EVR_READ_BLOB;
}

static uint64_t hash_subject(const evr_record *record)
{
    const uint64_t named = evr_hash_word(record->kind, evr_name_hash(record->names.name));
    const bool goes_by_type = record->type && !record->names.name;
    return goes_by_type ? evr_hash_word(named, evr_hash_text(record->type->layout->name)) : named;
}

bool evr_items_take_new(evr_item_queue *queue, const evr_side_queue *records, bool loose)
{
    evr_held_record *held = queue->last_seen ? queue->last_seen->next : records->first;
    for (; held; held = held->next) {
        const evr_listed_record listed = list_record(held);
        detach(&held->record, loose);
        evr_item *last =
            queue->all.count > queue->first ? &queue->all.items[queue->all.count - 1] : NULL;
        if (!last || !may_go_on(last) ||
            !evr_records_correspond(&last->held->record, &held->record)) {
            if (!(last = EVR_ARRAY_PUSH(&queue->all)))
                return false;
            *last =
                (evr_item){.held = held, .listed = listed, .subject = hash_subject(&held->record)};
        }
        last->records++;
        add_values(last, &held->record);
        queue->last_seen = held;
    }
    return true;
}

size_t evr_items_count_whole(const evr_item_queue *queue, const evr_side_queue *records)
{
    const size_t count = queue->all.count - queue->first;
    return count -
           (count && !records->is_over && may_go_on(&queue->all.items[queue->all.count - 1]));
}

size_t evr_items_drop_first(evr_item_queue *queue)
{
    const size_t records = queue->all.items[queue->first++].records;
    if (queue->first == queue->all.count)
        queue->last_seen = NULL;
    if (queue->first * 2 >= queue->all.count) {
        queue->all.count -= queue->first;
        memmove(queue->all.items, queue->all.items + queue->first,
                queue->all.count * sizeof(evr_item));
        queue->first = 0;
    }
    return records;
}

static bool have_same_results(const evr_held_record *a, const evr_held_record *b)
{
    const evr_bytes first = a->record.data, second = b->record.data;
    return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

void evr_items_list_change(const evr_item *a, const evr_item *b, evr_listed_record listed[2])
{
    const evr_held_record *first = a->held, *second = b->held;
    for (size_t i = 1; (i < a->records || i < b->records) && have_same_results(first, second);
         i++) {
        if (i < a->records)
            listed[0] = list_record(first = first->next);
        if (i < b->records)
            listed[1] = list_record(second = second->next);
    }
}
