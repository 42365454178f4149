#include "replay/queues.h"

#include "base/assertion.h"
#include "replay/text.h"
#include "store/streams.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    RECORDS_SEARCHED = 64,
    QUEUES_UNPRUNED = 256
};

static void destroy_queue(evr_input_queue *queue)
{
    evr_buffer_free(&queue->list);
    evr_buffer_free(&queue->last_blob);
    free(queue);
}

void evr_queues_free(evr_input_queues *queues)
{
    for (size_t i = 0; i < queues->all.count; i++)
        destroy_queue(queues->all.items[i]);
    free(queues->all.items);
    evr_map_free(&queues->places);
    evr_map_free(&queues->receipts);
    evr_map_free(&queues->steady_jobs);
}

static evr_input_queue *find_or_make(evr_input_queues *queues, uint64_t name_hash, bool of_inputs,
                                     evr_read_kind read_kind)
{
    const uint64_t key = of_inputs ? name_hash : name_hash + 1 + read_kind;
    const uint64_t place = evr_map_get(&queues->places, key);
    if (place)
        return queues->all.items[place - 1];
    evr_input_queue *queue = calloc(1, sizeof *queue);
    if (!queue || !EVR_ARRAY_RESERVE(&queues->all, queues->all.count + 1) ||
        !evr_map_put(&queues->places, key, queues->all.count + 1)) {
        free(queue);
        return NULL;
    }
    queue->key = key;
    queue->of_inputs = of_inputs;
    queue->read_kind = read_kind;
    return queues->all.items[queues->all.count++] = queue;
}

/* It waits until their number has doubled, so each queue costs it a constant time. */
void evr_queues_prune(evr_input_queues *queues)
{
    const size_t count = queues->all.count;
    if (count < 2 * queues->count_when_pruned + QUEUES_UNPRUNED)
        return;
    queues->all.count = 0;
    for (size_t i = 0; i < count; i++) {
        evr_input_queue *queue = queues->all.items[i];
        if (queue->of_inputs && !evr_queue_first(queue)) {
            evr_map_remove(&queues->places, queue->key);
            destroy_queue(queue);
        } else {
            queues->all.items[queues->all.count++] = queue;
            evr_map_probe(&queues->places, queue->key)->value = queues->all.count;
        }
    }
    queues->count_when_pruned = queues->all.count;
}

evr_input_queue *evr_queue_of_bus(evr_input_queues *queues, uint64_t name_hash)
{
    return find_or_make(queues, name_hash, true, EVR_READ_VALUE);
}

evr_input_queue *evr_queue_of_read(evr_input_queues *queues, const evr_record *read)
{
    return find_or_make(queues, evr_name_hash(read->names.name), false, read->read_kind);
}

evr_input_queue *evr_queue_of_order(evr_input_queues *queues)
{
    return find_or_make(queues, 1, true, EVR_READ_VALUE);
}

evr_sender evr_sender_of_receipt(const evr_record *receipt)
{
    if (evr_receipt_sender(receipt) == EVR_SENT_BY_LOGIC)
        return EVR_LOGIC_SENDER;
    return receipt->names.name ? evr_sender_of(receipt->names.name, receipt->posting.job_key) : 0;
}

static bool is_held_input(const evr_record *record)
{
    return record->kind == EVR_RECORD_EVENT ||
           (record->kind == EVR_RECORD_RECEIVE && !record->posting.with_bus);
}

static bool count_under(evr_input_queues *queues, uint64_t key, bool is_added)
{
    const uint64_t count = evr_map_get(&queues->receipts, key);
    if (is_added || count > 1)
        return evr_map_put(&queues->receipts, key, is_added ? count + 1 : count - 1);
    evr_map_remove(&queues->receipts, key);
    return true;
}

static bool count_receipt(evr_input_queues *queues, const evr_record *record, bool is_added)
{
    if (record->kind != EVR_RECORD_RECEIVE)
        return true;
    const evr_sender sender = evr_sender_of_receipt(record);
    const uint64_t key = evr_receipt_key(record->names.bus, record->type, sender);
    return count_under(queues, key, is_added) &&
           (evr_receipt_sender(record) != EVR_SENT_BY_JOB ||
            count_under(queues, evr_job_receipt_key(key, sender), is_added));
}

static void load_first(evr_input_queue *queue)
{
    if (queue->first_at < queue->list.size)
        evr_list_get(&queue->list, queue->first_at, &queue->first);
}

static bool counts_as_poll(const evr_input_queues *queues, const evr_record *record)
{
    return record->kind == EVR_RECORD_READ && record->read_kind == EVR_READ_POLL &&
           record->frame != queues->hung_frame && !(queues->is_of_side && evr_read_is_wait(record));
}

/* Of the rest of the current run, and of those after it. */
static uint64_t count_not_idle(const evr_record *poll, evr_read_runs runs)
{
    uint64_t count = 0;
    do
        count += runs.run.bits != poll->read.idle ? runs.run.count : 0;
    while (evr_read_runs_next(&runs));
    return count;
}

static evr_input_queue *queue_for(evr_input_queues *queues, const evr_record *record)
{
    if (record->kind == EVR_RECORD_READ)
        return evr_queue_of_read(queues, record);
    return record->kind == EVR_RECORD_TURN
               ? evr_queue_of_order(queues)
               : evr_queue_of_bus(queues, evr_name_hash(record->names.bus));
}

static bool add(evr_input_queues *queues, const evr_record *record)
{
    evr_input_queue *queue = queue_for(queues, record);
    if (!queue)
        return false;
    evr_buffer *list = &queue->list;
    if (queue->first_at > list->size / 2) {
        list->size -= queue->first_at;
        memmove(list->data, list->data + queue->first_at, list->size);
        queue->first_at = 0;
    }
    evr_list_add(list, record);
    load_first(queue);
    if (list->failed || !count_receipt(queues, record, true))
        return false;
    queues->held_bytes += evr_listed_size(record);
    queues->held_inputs += is_held_input(record);
    if (counts_as_poll(queues, record))
        queues->held_polls +=
            count_not_idle(record, (evr_read_runs){.scanner = {.rest = record->data}});
    return true;
}

bool evr_queues_add(evr_input_queues *queues, const evr_buffer *list)
{
    evr_record record;
    for (size_t at = 0; at < list->size;) {
        at = evr_list_get(list, at, &record);
        if (!add(queues, &record))
            return false;
    }
    return true;
}

static void truncate_queue(evr_input_queues *queues, evr_input_queue *queue, uint64_t frame)
{
    evr_record record;
    size_t kept = queue->first_at;
    for (size_t at = kept; at < queue->list.size;) {
        at = evr_list_get(&queue->list, at, &record);
        if (record.frame < frame) {
            kept = at;
            continue;
        }
        count_receipt(queues, &record, false);
        queues->held_bytes -= evr_listed_size(&record);
        queues->held_inputs -= is_held_input(&record);
        if (counts_as_poll(queues, &record))
            queues->held_polls -=
                count_not_idle(&record, (evr_read_runs){.scanner = {.rest = record.data}});
    }
    queue->list.size = kept;
}

void evr_queues_truncate(evr_input_queues *queues, uint64_t frame)
{
    for (size_t i = 0; i < queues->all.count; i++)
        truncate_queue(queues, queues->all.items[i], frame);
}

bool evr_queue_has_reads_at(const evr_input_queue *queue, evr_moment moment)
{
    evr_record read;
    size_t at = queue->first_at;
    for (int i = 0; at < queue->list.size && i <= RECORDS_SEARCHED; i++) {
        at = evr_list_get(&queue->list, at, &read);
        if (!evr_moment_precedes(evr_moment_of_read(&read), moment))
            return evr_moments_coincide(evr_moment_of_read(&read), moment);
    }
    return false;
}

/* The runs of the first record, from where the reads have got. */
static evr_read_runs unread_runs(const evr_input_queue *queue)
{
    const evr_bytes data = queue->first.data;
    const evr_bytes rest = {data.data + queue->scanned, data.size - queue->scanned};
    return (evr_read_runs){.scanner = {.rest = rest}, .run = queue->run};
}

static evr_read_result result_of(const evr_record *read, evr_read_run run)
{
    if (read->read_kind == EVR_READ_BLOB)
        return (evr_read_result){read->read.number, read->read.error, read->read.bits};
    return (evr_read_result){read->read.number, run.error, run.bits};
}

void evr_queue_drop(evr_input_queues *queues, evr_input_queue *queue)
{
    const evr_record *first = evr_queue_first(queue);
    EVR_ASSERT(first && queues->held_bytes >= evr_listed_size(first));
    if (queue->of_inputs) {
        queues->held_inputs -= is_held_input(first);
        count_receipt(queues, first, false);
    } else if (queue->read_kind == EVR_READ_BLOB) {
        evr_buffer_clear(&queue->last_blob);
        evr_buffer_add(&queue->last_blob, queue->first.data.data, queue->first.data.size);
        queue->last = result_of(first, queue->run);
    } else {
        evr_read_runs runs = unread_runs(queue);
        while (evr_read_runs_next(&runs)) {
        }
        queue->last = result_of(first, runs.run);
    }
    queue->last_frame = first->frame;
    queue->first_at += evr_listed_size(&queue->first);
    queues->held_bytes -= evr_listed_size(&queue->first);
    queue->taken = queue->scanned = 0;
    queue->run = (evr_read_run){0};
    load_first(queue);
}

void evr_queues_report_counts(evr_input_queues *queues, evr_read_kind kind, const char *name,
                              evr_moment at, uint64_t made, uint64_t recorded)
{
    if (!queues->reports_counts)
        return;
    char *text = queues->gaps->of[EVR_GAP_READ_COUNTS];
    if (*text && !evr_moment_precedes(at, queues->counts_differ_at))
        return;
    queues->counts_differ_at = at;
    evr_text_set(text, EVR_GAP_DETAIL,
                 "the counts first differed in frame %" PRIu64 ": %s \"%s\" had %s%" PRIu64
                 ", and %" PRIu64 " recorded",
                 at.frame, evr_read_kind_name(kind), name, made > recorded ? "at least " : "", made,
                 recorded);
}

/* Drops the first record, of which the program has not taken all. */
static void drop_unused(evr_input_queues *queues, evr_input_queue *queue)
{
    const evr_record *first = &queue->first;
    const uint64_t polls =
        counts_as_poll(queues, first) ? count_not_idle(first, unread_runs(queue)) : 0;
    queues->held_polls -= polls;
    if (polls && queues->gaps && !queue->has_dropped)
        evr_gap_list(queues->gaps, EVR_GAP_POLLS, "\"%s\" dropped in frame %" PRIu64,
                     evr_name_text(first->names.name), first->frame);
    queue->has_dropped |= polls || evr_read_is_counted(queue->read_kind);
    evr_queue_drop(queues, queue);
}

void evr_queue_drop_before(evr_input_queues *queues, evr_input_queue *queue, evr_moment limit)
{
    const evr_record *first = &queue->first;
    while (evr_queue_first(queue) && evr_moment_precedes(evr_moment_of_read(first), limit)) {
        const evr_moment at = evr_moment_of_read(first);
        const char *name = evr_name_text(first->names.name);
        const uint64_t made = evr_moments_coincide(at, queue->at) ? queue->served : 0;
        uint64_t unused = 0;
        while (evr_queue_first(queue) && evr_moments_coincide(evr_moment_of_read(first), at)) {
            unused += first->read.count - queue->taken;
            drop_unused(queues, queue);
        }
        evr_queues_report_counts(queues, queue->read_kind, name, at, made, made + unused);
    }
}

void evr_queues_sweep(evr_input_queues *queues, evr_moment limit)
{
    for (size_t i = 0; i < queues->all.count; i++) {
        evr_input_queue *queue = queues->all.items[i];
        if (!queue->of_inputs)
            evr_queue_drop_before(queues, queue, evr_moment_for(queue->read_kind, limit));
    }
}

static evr_read_runs runs_at_next_read(const evr_input_queue *queue)
{
    if (queue->read_kind == EVR_READ_BLOB)
        return (evr_read_runs){0};
    evr_read_runs runs = unread_runs(queue);
    while (!runs.run.count && evr_read_runs_next(&runs)) {
    }
    return runs;
}

void evr_queue_take_result(evr_input_queues *queues, evr_input_queue *queue)
{
    if (!queue->run.count) {
        const evr_read_runs runs = runs_at_next_read(queue);
        queue->scanned = queue->first.data.size - runs.scanner.rest.size;
        queue->run = runs.run;
    }
    queue->run.count -= queue->run.count > 0;
    queue->last = result_of(&queue->first, queue->run);
    const evr_record *first = &queue->first;
    const bool is_idle = queue->read_kind == EVR_READ_POLL && queue->run.bits == first->read.idle;
    queues->held_polls -= counts_as_poll(queues, first) && !is_idle;
    if (is_idle || queue->streak_frame != first->frame)
        queue->streak = 0;
    queue->streak += !is_idle;
    queue->streak_frame = first->frame;
    if (++queue->taken >= queue->first.read.count || queue->read_kind == EVR_READ_BLOB)
        evr_queue_drop(queues, queue);
}

evr_read_result evr_queue_peek(const evr_input_queue *queue)
{
    return result_of(&queue->first, runs_at_next_read(queue).run);
}
