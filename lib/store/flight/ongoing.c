/* What the records that have left the log have begun and not ended: sources, subscriptions, events
 * that wait or are being delivered, and each thread's open spans and side streams.
 *
 * Each is kept as the entries that made it. Giving those to the builder again, with their own
 * times, puts it in the state from which the rest of the log goes on. */
#include "store/flight/flight_internal.h"

#include "base/hash.h"

#include <stdlib.h>

enum {
    SWEEP_MIN_ITEMS = 512
};

/* The head of all four kinds of item. A logged entry follows for each of its records. In a thread's
 * item, each is followed by an entry_tail. */
typedef struct ongoing_head {
    uint64_t serial;
    uint64_t time_ns;    /* a thread's present */
    uint64_t last_timer; /* the event that a thread's next DELAY belongs to */
    /* An event's. A repeating timer's first firing stays until the timer is cancelled. */
    uint8_t is_stored, repeats, is_running, has_fired;
} ongoing_head;

typedef struct entry_tail {
    uint64_t time_ns;
    uint32_t size; /* of the logged entry and this */
    uint32_t kind; /* of its record */
} entry_tail;

static ongoing_head *head_of(const evr_kept_item *item)
{
    return evr_kept_head(item);
}

static evr_kept_item *find(const evr_flight *flight, evr_kept_kind kind, uint64_t id)
{
    return evr_kept_find(&flight->kept, kind, id, sizeof(ongoing_head));
}

static evr_bytes entries_of(const evr_kept_item *item)
{
    return (evr_bytes){item->bytes.data + sizeof(ongoing_head),
                       item->bytes.size - sizeof(ongoing_head)};
}

/* Takes the next of an item's records off `entries`. */
static bool take_record(evr_flight *flight, const evr_kept_item *item, evr_bytes *entries,
                        evr_decoder *into, int64_t *time_ns)
{
    evr_ring_entry entry;
    uint32_t thread;
    entry_tail tail;
    *into = (evr_decoder){.settings = &flight->settings, .builder = flight->builder};
    if (!entries->size)
        return false;
    if (!evr_logged_take(entries, &entry, &thread) || !evr_decode_record(into, entry, thread))
        return evr_flight_is_invalid(flight);
    *time_ns = into->record.time_ns;
    if (evr_kept_kind_of(item) != EVR_KEPT_THREAD)
        return true;
    evr_ring_entry rest = {.rest = *entries};
    if (!evr_entry_take(&rest, &tail, sizeof tail) || tail.time_ns > EVR_TIME_MAX)
        return evr_flight_is_invalid(flight);
    *entries = rest.rest;
    *time_ns = (int64_t)tail.time_ns;
    return true;
}

bool evr_ongoing_event(evr_flight *flight, uint64_t event_id, evr_decoder *into)
{
    const evr_kept_item *item = find(flight, EVR_KEPT_EVENT, event_id);
    evr_bytes entries = item ? entries_of(item) : (evr_bytes){0};
    int64_t time_ns;
    return (take_record(flight, item, &entries, into, &time_ns) &&
            into->record.kind == EVR_RECORD_EVENT) ||
           evr_flight_is_invalid(flight);
}

static void extend(evr_flight *flight, evr_kept_item *item, const evr_ring_entry *entry,
                   uint32_t thread)
{
    if (!item)
        return;
    evr_kept_touch(&flight->kept, item);
    evr_logged_add(&item->bytes, entry, thread);
    if (item->bytes.failed)
        EVR_NO_MEMORY(flight->database);
}

static evr_kept_item *keep(evr_flight *flight, evr_kept_kind kind, uint64_t id,
                           const evr_ring_entry *entry, uint32_t thread)
{
    evr_kept_item *item = evr_kept_create(&flight->kept, kind, id, sizeof(ongoing_head));
    if (item)
        head_of(item)->serial = ++flight->state.serial;
    extend(flight, item, entry, thread);
    return item;
}

static evr_kept_item *thread_of(evr_flight *flight, uint32_t number)
{
    if (flight->thread && flight->thread->key == evr_kept_key(EVR_KEPT_THREAD, number))
        return flight->thread;
    flight->thread = find(flight, EVR_KEPT_THREAD, number);
    if (!flight->thread)
        flight->thread =
            evr_kept_create(&flight->kept, EVR_KEPT_THREAD, number, sizeof(ongoing_head));
    return flight->thread;
}

static void push(evr_flight *flight, evr_kept_item *thread, const evr_ring_entry *entry,
                 const evr_record *record)
{
    const size_t start = thread->bytes.size;
    evr_logged_add(&thread->bytes, entry, record->thread);
    const entry_tail tail = {head_of(thread)->time_ns,
                             (uint32_t)(thread->bytes.size - start + sizeof tail), record->kind};
    evr_buffer_add(&thread->bytes, &tail, sizeof tail);
    if (thread->bytes.failed)
        EVR_NO_MEMORY(flight->database);
}

static bool is_edge(uint32_t kind)
{
    return kind == EVR_RECORD_THREAD || kind == EVR_RECORD_JOB;
}

/* Takes out the innermost side stream's edge, or else the innermost span with its calls. The two
 * need not nest in each other. Returns the event's id if that span is a waiting event's delivery.
 */
static uint64_t pop(evr_kept_item *thread, bool wants_edge)
{
    evr_buffer *bytes = &thread->bytes;
    entry_tail tail;
    for (size_t end = bytes->size; end >= sizeof(ongoing_head) + sizeof tail; end -= tail.size) {
        memcpy(&tail, bytes->data + end - sizeof tail, sizeof tail);
        if (tail.size < sizeof tail + 2 * sizeof(uint64_t) || tail.size % sizeof(uint64_t) ||
            tail.size > end - sizeof(ongoing_head))
            break;
        if (is_edge(tail.kind) != wants_edge)
            continue;
        uint8_t *start = bytes->data + end - tail.size;
        uint64_t event_id;
        memcpy(&event_id, start + sizeof(uint64_t), sizeof event_id);
        if (end < bytes->size)
            memmove(start, start + tail.size, bytes->size - end);
        bytes->size -= tail.size;
        if (tail.kind != EVR_RECORD_CALL)
            return tail.kind == EVR_RECORD_DELIVER ? event_id : 0;
    }
    return 0;
}

static void forget_event(evr_flight *flight, evr_kept_item *event, uint64_t id)
{
    if (head_of(event)->is_stored && flight->state.phase != EVR_FLIGHT_IN_STRETCH)
        evr_builder_pass_over(flight->builder, id);
    evr_kept_remove(&flight->kept, event);
}

/* For a DELIVER, the END of its delivery, or a CANCEL. A handler may cancel its own timer. */
static void advance_event(evr_flight *flight, uint64_t id, evr_record_kind kind)
{
    evr_kept_item *event = id ? find(flight, EVR_KEPT_EVENT, id) : NULL;
    if (!event)
        return;
    ongoing_head *head = head_of(event);
    evr_kept_touch(&flight->kept, event);
    if (kind == EVR_RECORD_CANCEL)
        head->repeats = false;
    else
        head->is_running = kind == EVR_RECORD_DELIVER;
    head->has_fired |= kind == EVR_RECORD_END;
    if (!head->is_running && !head->repeats)
        forget_event(flight, event, id);
}

static void keep_event(evr_flight *flight, evr_kept_item *thread, const evr_ring_entry *entry,
                       const evr_record *record, bool is_stored)
{
    const evr_kept_item *event =
        keep(flight, EVR_KEPT_EVENT, record->event_id, entry, record->thread);
    if (!event)
        return;
    head_of(event)->is_stored = is_stored;
    head_of(event)->repeats = record->posting.repeats;
    head_of(thread)->last_timer = record->event_id;
}

static void follow_source(evr_flight *flight, const evr_ring_entry *entry, const evr_record *record)
{
    evr_kept_item *source = find(flight, EVR_KEPT_SOURCE, record->source);
    if (record->change == EVR_SOURCE_DESTROYED) {
        evr_kept_remove(&flight->kept, source);
        evr_names_retire(flight, record->source);
    } else {
        keep(flight, EVR_KEPT_SOURCE, record->source, entry, record->thread);
    }
}

/* Two buses share a serial once 65,536 have been made. */
static uint64_t subscription_id(const evr_record *record)
{
    return evr_hash_word(evr_hash_word(record->bus, record->name), record->listener.serial);
}

void evr_ongoing_follow(evr_flight *flight, const evr_ring_entry *entry, const evr_record *record,
                        bool is_stored)
{
    evr_kept_item *thread = thread_of(flight, record->thread);
    if (!thread)
        return;
    evr_kept_touch(&flight->kept, thread);
    if ((uint64_t)record->time_ns > head_of(thread)->time_ns)
        head_of(thread)->time_ns = (uint64_t)record->time_ns;
    if (evr_record_opens(record) || (is_edge(record->kind) && record->edge == EVR_EDGE_BEGIN)) {
        push(flight, thread, entry, record);
        if (record->kind == EVR_RECORD_DELIVER)
            advance_event(flight, record->event_id, record->kind);
        return;
    }
    switch (record->kind) {
    case EVR_RECORD_END:
        advance_event(flight, pop(thread, false), record->kind);
        break;
    case EVR_RECORD_THREAD:
    case EVR_RECORD_JOB:
        pop(thread, true);
        break;
    case EVR_RECORD_EVENT:
        keep_event(flight, thread, entry, record, is_stored);
        break;
    case EVR_RECORD_DELAY:
        extend(flight, find(flight, EVR_KEPT_EVENT, head_of(thread)->last_timer), entry,
               record->thread);
        break;
    case EVR_RECORD_RECEIVE:
        extend(flight, find(flight, EVR_KEPT_EVENT, record->event_id), entry, record->thread);
        break;
    case EVR_RECORD_CANCEL:
        advance_event(flight, record->event_id, record->kind);
        break;
    case EVR_RECORD_SOURCE:
        follow_source(flight, entry, record);
        break;
    case EVR_RECORD_SUBSCRIBE:
        keep(flight, EVR_KEPT_SUBSCRIPTION, subscription_id(record), entry, record->thread);
        break;
    case EVR_RECORD_UNSUBSCRIBE:
        evr_kept_remove(&flight->kept,
                        find(flight, EVR_KEPT_SUBSCRIPTION, subscription_id(record)));
        break;
    default:
        break;
    }
}

static bool has_records(const evr_kept_item *item)
{
    const evr_kept_kind kind = evr_kept_kind_of(item);
    return kind >= EVR_KEPT_SOURCE && kind <= EVR_KEPT_THREAD &&
           item->bytes.size >= sizeof(ongoing_head);
}

static void carry_over(evr_flight *flight, const evr_kept_item *item)
{
    const ongoing_head *head = head_of(item);
    const bool has_history = flight->run->stretch.history == EVR_HISTORY_LEAN;
    if (has_history && head->is_stored)
        return;
    evr_decoder decoder;
    evr_record *record = &decoder.record;
    int64_t time_ns;
    for (evr_bytes entries = entries_of(item);
         take_record(flight, item, &entries, &decoder, &time_ns);) {
        if (has_history && is_edge(record->kind))
            continue;
        if (record->kind == EVR_RECORD_EVENT)
            record->posting.repeats = head->repeats;
        if (record->kind == EVR_RECORD_SOURCE)
            record->change = EVR_SOURCE_CREATED;
        evr_builder_set_time(flight->builder, record->thread, time_ns);
        evr_names_add_record(flight, record);
        if (record->kind == EVR_RECORD_EVENT && head->has_fired)
            evr_builder_pass_over(flight->builder, record->event_id);
    }
    if (evr_kept_kind_of(item) == EVR_KEPT_THREAD && head->time_ns <= EVR_TIME_MAX)
        evr_builder_set_time(flight->builder, (uint32_t)item->key, (int64_t)head->time_ns);
}

/* Threads come last, so that nothing else seems to have happened inside their spans. */
static int by_age(const void *a, const void *b)
{
    const evr_kept_item *const items[] = {*(evr_kept_item *const *)a, *(evr_kept_item *const *)b};
    uint64_t ranks[2];
    for (size_t i = 0; i < 2; i++)
        ranks[i] = evr_kept_kind_of(items[i]) == EVR_KEPT_THREAD ? items[i]->key
                                                                 : head_of(items[i])->serial;
    return (ranks[0] > ranks[1]) - (ranks[0] < ranks[1]);
}

void evr_ongoing_carry_over(evr_flight *flight)
{
    EVR_ARRAY(evr_kept_item *) items = {0};
    if (!EVR_ARRAY_RESERVE(&items, flight->kept.items.count + 1)) {
        EVR_NO_MEMORY(flight->database);
        return;
    }
    size_t at = 0;
    for (evr_kept_item *item; (item = evr_kept_next(&flight->kept, &at));)
        if (has_records(item))
            items.items[items.count++] = item;
    qsort(items.items, items.count, sizeof(evr_kept_item *), by_age);
    for (size_t i = 0; i < items.count && !flight->database->failed; i++)
        carry_over(flight, items.items[i]);
    free(items.items);
}

static bool list_sources(evr_flight *flight, const evr_kept_item *item, evr_map *needed)
{
    evr_decoder decoder;
    int64_t time_ns;
    bool listed = true;
    for (evr_bytes entries = entries_of(item);
         listed && take_record(flight, item, &entries, &decoder, &time_ns);) {
        const evr_record *record = &decoder.record;
        const evr_name_id parent = record->kind == EVR_RECORD_SOURCE ? record->parent : 0;
        listed = evr_map_put(needed, evr_kept_key(EVR_KEPT_NAME, record->source), true) &&
                 evr_map_put(needed, evr_kept_key(EVR_KEPT_NAME, parent), true);
    }
    return listed;
}

static bool is_idle_thread(const evr_flight *flight, const evr_kept_item *item)
{
    return evr_kept_kind_of(item) == EVR_KEPT_THREAD && item != flight->thread &&
           item->key != evr_kept_key(EVR_KEPT_THREAD, 0) &&
           item->bytes.size <= sizeof(ongoing_head);
}

void evr_ongoing_sweep(evr_flight *flight)
{
    evr_kept *kept = &flight->kept;
    if (kept->items.count < flight->state.sweep_from)
        return;
    evr_map needed = {0};
    EVR_ARRAY(evr_kept_item *) unneeded = {0};
    bool listed = EVR_ARRAY_RESERVE(&unneeded, kept->items.count + 1);
    size_t at = 0;
    for (const evr_kept_item *item; listed && (item = evr_kept_next(kept, &at));)
        listed = !has_records(item) || list_sources(flight, item, &needed);
    at = 0;
    for (evr_kept_item *item; listed && (item = evr_kept_next(kept, &at));)
        if (is_idle_thread(flight, item) ||
            (evr_names_is_retired(item) && !evr_map_get(&needed, item->key)))
            unneeded.items[unneeded.count++] = item;
    for (size_t i = 0; i < unneeded.count; i++)
        evr_kept_remove(kept, unneeded.items[i]);
    free(unneeded.items);
    evr_map_free(&needed);
    flight->state.sweep_from = kept->items.count + kept->items.count / 2 + SWEEP_MIN_ITEMS;
}
