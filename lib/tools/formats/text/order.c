/* A record of the logic's is given at once if nothing that it needs is held. All others are held as
 * entries until the frame ends. An entry waits only for one that the trace had before it, so
 * following those from any stream leads to one that can go on. */
#include "tools/formats/text/order.h"

#include <stdlib.h>

enum {
    HELD_BYTES_MAX = 64 << 20 /* a longer frame is put in order in parts */
};

bool text_order_open(text_order *order, evr_recording *recording)
{
    *order = (text_order){.logic = {.kind = EVR_SENT_BY_LOGIC},
                          .unnamed = {.kind = EVR_SENT_ANONYMOUSLY, .number = 1},
                          .side_count = 1};
    order->stream = &order->logic;
    return evr_streams_open(&order->source, recording, 0, false);
}

void text_order_close(text_order *order)
{
    for (size_t i = 0; i < order->entries.count; i++)
        free(order->entries.items[i].held);
    for (size_t i = 0; i < order->sides.count; i++)
        free(order->sides.items[i]);
    free(order->entries.items);
    free(order->sides.items);
    free(order->given);
    evr_map_free(&order->by_thread);
    evr_map_free(&order->by_name);
    evr_map_free(&order->latest);
    evr_streams_close(&order->source);
}

uint64_t text_order_rank(const text_order *order, const text_stream *job)
{
    uint64_t rank = 1;
    for (size_t i = 0; i < order->sides.count; i++) {
        const text_stream *other = order->sides.items[i];
        rank += other->is_open && other->kind == job->kind && other->name_id == job->name_id &&
                other->key == job->key && other->number < job->number;
    }
    return rank;
}

static bool put(const text_order *order, evr_map *map, uint64_t key, uint64_t value)
{
    return evr_map_put(map, key, value) || evr_recording_lacks_memory(order->source.recording);
}

static text_stream *create_side(text_order *order, const evr_record *mark)
{
    const bool is_job = mark->kind == EVR_RECORD_JOB;
    text_stream *side = malloc(sizeof *side);
    if (!side || !EVR_ARRAY_RESERVE(&order->sides, order->sides.count + 1)) {
        free(side);
        evr_recording_lacks_memory(order->source.recording);
        return NULL;
    }
    *side = (text_stream){.kind = is_job ? EVR_SENT_BY_JOB : EVR_SENT_BY_THREAD,
                          .name = evr_recording_name(order->source.recording, mark->name),
                          .name_id = mark->name,
                          .key = is_job ? mark->number : 0,
                          .number = ++order->side_count,
                          .expects_own_zone = is_job};
    order->sides.items[order->sides.count++] = side;
    return is_job || put(order, &order->by_name, mark->name, (uintptr_t)side) ? side : NULL;
}

static text_stream *begin_side(text_order *order, const evr_record *mark, text_stream *outer)
{
    const bool is_job = mark->kind == EVR_RECORD_JOB;
    if (!is_job && evr_map_get(&order->source.clashes, mark->name))
        return NULL;
    text_stream *side = is_job ? NULL : evr_map_pointer(&order->by_name, mark->name);
    if ((!side && !(side = create_side(order, mark))) || side->is_held)
        return NULL;
    side->outer = outer;
    side->is_held = true;
    side->spans = 0;
    side->segment++;
    return put(order, &order->by_thread, mark->thread, (uintptr_t)side) ? side : NULL;
}

static text_stream *follow_edge(text_order *order, const evr_record *mark, text_stream *side)
{
    if (mark->edge == EVR_EDGE_BEGIN)
        return begin_side(order, mark, side);
    while (mark->edge == EVR_EDGE_CUT && side && side->kind == EVR_SENT_BY_JOB)
        side = side->outer;
    if (!side || (side->kind == EVR_SENT_BY_JOB) != (mark->kind == EVR_RECORD_JOB))
        return NULL;
    if (mark->edge == EVR_EDGE_CUT)
        return side;
    side->is_held = false;
    if (side->outer)
        put(order, &order->by_thread, mark->thread, (uintptr_t)side->outer);
    else
        evr_map_remove(&order->by_thread, mark->thread);
    return side;
}

/* Returns whether the record is given. */
static bool adapt_to_side(const text_order *order, text_stream *side, evr_record *record)
{
    evr_recording *recording = order->source.recording;
    const bool is_lean = evr_recording_run(recording)->setup.lean;
    const bool is_own_zone = side->expects_own_zone && record->kind == EVR_RECORD_ZONE &&
                             strcmp(evr_recording_name(recording, record->name), side->name) == 0;
    side->expects_own_zone = false;
    switch (record->kind) {
    case EVR_RECORD_TURN:
        side->idle_swaps = record->number;
        side->segment++;
        return is_lean;
    case EVR_RECORD_SWAP:
        record->kind = EVR_RECORD_TURN;
        record->number = side->idle_swaps;
        side->spans += !is_lean;
        return !is_lean;
    case EVR_RECORD_READ:
        record->read.segment = side->segment;
        return true;
    case EVR_RECORD_CALL:
        return side->spans;
    case EVR_RECORD_END:
        return side->spans && side->spans--;
    default:
        if (is_own_zone || (record->kind == EVR_RECORD_DELIVER && !side->spans))
            return false;
        side->spans += record->span != EVR_SPAN_NONE;
        return true;
    }
}

/* NULL if the record is left out. */
static text_stream *find_stream(text_order *order, evr_record *record)
{
    const bool is_edge = record->kind == EVR_RECORD_THREAD || record->kind == EVR_RECORD_JOB;
    if (!record->thread)
        return is_edge || record->kind == EVR_RECORD_TURN ? NULL : &order->logic;
    order->has_other_threads = true;
    text_stream *side = evr_map_pointer(&order->by_thread, record->thread);
    if (is_edge)
        return follow_edge(order, record, side);
    if (side)
        return adapt_to_side(order, side, record) ? side : NULL;
    return evr_record_is_post(record) || record->kind == EVR_RECORD_RECEIVE ? &order->unnamed
                                                                            : NULL;
}

/* Records that have the same one keep their order. 0 for none. */
static uint64_t subject_of(const evr_record *record)
{
    switch (record->kind) {
    case EVR_RECORD_EVENT:
        return record->span ? 0 : record->event_id;
    case EVR_RECORD_RECEIVE:
    case EVR_RECORD_DELIVER:
    case EVR_RECORD_CANCEL:
        return record->event_id;
    case EVR_RECORD_JOB:
        return record->edge == EVR_EDGE_BEGIN
                   ? evr_hash_word(evr_hash_word(0, record->name), record->number) | UINT64_C(1)
                                                                                         << 63
                   : 0;
    default:
        return 0;
    }
}

static bool hold(text_order *order, text_stream *stream, const evr_record *record)
{
    evr_held_record *held = evr_record_hold(record);
    text_entry *entry = held ? EVR_ARRAY_PUSH(&order->entries) : NULL;
    if (!entry) {
        free(held);
        return evr_recording_lacks_memory(order->source.recording);
    }
    const uint64_t subject = subject_of(record);
    *entry = (text_entry){held, stream, 0, evr_map_get(&order->latest, subject)};
    *(stream->first ? &order->entries.items[stream->last - 1].next : &stream->first) =
        order->entries.count;
    stream->last = order->entries.count;
    order->held_bytes += held->size;
    return !subject || put(order, &order->latest, subject, order->entries.count);
}

static int by_name_and_key(const void *first, const void *second)
{
    const text_stream *a = *(text_stream *const *)first, *b = *(text_stream *const *)second;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->name_id != b->name_id)
        return strcmp(a->name, b->name);
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static void begin_giving(text_order *order)
{
    if (order->sides.count)
        qsort(order->sides.items, order->sides.count, sizeof(text_stream *), by_name_and_key);
    order->first_unfinished = 0;
    order->stream = &order->logic;
    order->is_giving = true;
}

static void end_giving(text_order *order)
{
    size_t kept = 0;
    for (size_t i = 0; i < order->sides.count; i++) {
        text_stream *side = order->sides.items[i];
        if (side->is_held) {
            order->sides.items[kept++] = side;
            continue;
        }
        if (side->kind == EVR_SENT_BY_THREAD)
            evr_map_remove(&order->by_name, side->name_id);
        free(side);
    }
    order->sides.count = kept;
    order->entries.count = order->held_bytes = 0;
    evr_map_clear(&order->latest);
    order->stream = &order->logic;
    order->is_giving = false;
}

/* The stream with the entry that this one's next must wait for, or NULL. */
static text_stream *awaited_by(const text_order *order, const text_stream *stream)
{
    const size_t after = order->entries.items[stream->first - 1].after;
    const text_entry *entry = after ? &order->entries.items[after - 1] : NULL;
    return entry && entry->held ? entry->stream : NULL;
}

static text_stream *first_unfinished(text_order *order)
{
    if (order->logic.first)
        return &order->logic;
    for (; order->first_unfinished < order->sides.count; order->first_unfinished++)
        if (order->sides.items[order->first_unfinished]->first)
            return order->sides.items[order->first_unfinished];
    return order->unnamed.first ? &order->unnamed : NULL;
}

/* NULL when there are no more. */
static const evr_record *give_entry(text_order *order)
{
    text_stream *stream = order->stream;
    if (!stream->first || awaited_by(order, stream))
        stream = first_unfinished(order);
    if (!stream)
        return NULL;
    for (text_stream *awaited; (awaited = awaited_by(order, stream));)
        stream = awaited;
    text_entry *entry = &order->entries.items[stream->first - 1];
    order->stream = stream;
    order->given = entry->held;
    entry->held = NULL;
    stream->first = entry->next;
    return &order->given->record;
}

/* Returns the trace's next record if it can be given at once. */
static const evr_record *read_record(text_order *order)
{
    evr_record *record = evr_streams_next_in_trace(&order->source);
    order->is_past_trace = !record;
    text_stream *stream = record ? find_stream(order, record) : NULL;
    if (record && !stream)
        return NULL;
    if (record && !order->entries.count && stream == &order->logic)
        return record;
    if (!record || record->kind == EVR_RECORD_FRAME) {
        order->frame = record;
        begin_giving(order);
        return NULL;
    }
    record->thread = stream->number;
    if (stream == &order->logic && !stream->first &&
        !evr_map_get(&order->latest, subject_of(record)))
        return record;
    if (hold(order, stream, record) && order->held_bytes > HELD_BYTES_MAX)
        begin_giving(order);
    return NULL;
}

const evr_record *text_order_next(text_order *order)
{
    free(order->given);
    order->given = NULL;
    const evr_record *record = NULL;
    while (!record && !evr_recording_error(order->source.recording)) {
        if (!order->is_giving) {
            if (order->is_past_trace)
                return NULL;
            record = read_record(order);
        } else if (!(record = give_entry(order))) {
            end_giving(order);
            record = order->frame;
            order->frame = NULL;
        }
    }
    return record;
}
