/* Follows what each thread is inside of, and folds a delivery's many records into its one row. */
#include "store/rows/write/shapes.h"

#include <stdlib.h>

static evr_open_level *top_level(const evr_open_thread *thread)
{
    return thread->levels.count ? &thread->levels.items[thread->levels.count - 1] : NULL;
}

static evr_open_delivery *top_delivery(const evr_open_thread *thread)
{
    evr_open_level *level = top_level(thread);
    return level && !level->is_swap ? &level->delivery : NULL;
}

static evr_open_swap *top_swap(const evr_open_thread *thread)
{
    evr_open_level *level = top_level(thread);
    return level && level->is_swap ? &level->swap : NULL;
}

static evr_open_level *push_level(evr_builder *builder, bool is_swap)
{
    if (builder->thread->levels.count == EVR_LEVELS_MAX) {
        EVR_MISFIT(builder, "events are nested more than %d deep", EVR_LEVELS_MAX);
        return NULL;
    }
    evr_open_level *level = EVR_ARRAY_PUSH(&builder->thread->levels);
    if (level)
        level->is_swap = is_swap;
    else
        EVR_NO_MEMORY(&builder->database);
    return level;
}

bool evr_flow_select_thread(evr_builder *builder, uint32_t number)
{
    evr_open_thread *unused = NULL;
    for (size_t i = 0; i < builder->threads.count; i++) {
        builder->thread = &builder->threads.items[i];
        if (builder->thread->number == number)
            return true;
        if (i && !builder->thread->levels.count)
            unused = builder->thread;
    }
    if (!unused && !(unused = EVR_ARRAY_PUSH(&builder->threads)))
        return EVR_NO_MEMORY(&builder->database);
    unused->number = number;
    unused->now_ns = 0;
    builder->thread = unused;
    return true;
}

void evr_builder_at(evr_builder *builder, uint32_t thread, int64_t time_ns)
{
    if (builder->thread->number != thread && !evr_flow_select_thread(builder, thread))
        return;
    if (time_ns <= builder->thread->now_ns || time_ns > EVR_TIME_MAX)
        return;
    builder->thread->now_ns = time_ns;
    if (time_ns > builder->row.run.duration_ns)
        builder->row.run.duration_ns = time_ns;
}

evr_place evr_flow_place(const evr_builder *builder, evr_name_id *handler)
{
    const evr_open_thread *thread = builder->thread;
    const evr_open_level *level = top_level(thread);
    *handler = 0;
    if (!level)
        return (evr_place){0};
    if (level->is_swap)
        return (evr_place){0, (uint32_t)thread->levels.count, level->swap.row.delivered};
    const size_t begun = thread->calls.count - level->delivery.first_call;
    if (begun)
        *handler = thread->calls.items[thread->calls.count - 1].step.handler;
    return (evr_place){level->delivery.event.id, 0, begun};
}

static void begin_delivery(evr_builder *builder, const evr_unfinished *event, uint64_t swap)
{
    evr_open_level *level = push_level(builder, false);
    if (!level)
        return;
    evr_open_thread *thread = builder->thread;
    if (thread->now_ns < event->time_ns)
        evr_builder_at(builder, thread->number, event->time_ns);
    evr_open_delivery *delivery = &level->delivery;
    delivery->event = *event;
    delivery->swap = swap;
    delivery->number = ++builder->delivery_count;
    delivery->start_ns = thread->now_ns;
    delivery->first_call = thread->calls.count;
    delivery->first_effect = delivery->last_effect = 0;
}

static void count_event(evr_builder *builder, const evr_new_event *event)
{
    evr_run *run = &builder->row.run;
    run->events++;
    builder->frame.events++;
    builder->steps++;
    run->side_events += builder->thread->number != 0;
    evr_summary *published = evr_totals_find(builder, EVR_SUMMARY_PUBLISHED, event->type);
    if (published)
        published->count++;
    if (event->kind != EVR_EVENT_INPUT)
        return;
    run->inputs++;
    const evr_built_type *type = &builder->types.items[event->type - 1];
    if (!run->unrebuildable_input && !builder->thread->number && type->layout->has_unstored &&
        type->use != EVR_TYPE_OF_AWAITED)
        run->unrebuildable_input = run->events;
}

/* Notes the event as an effect of the delivery that it was published in. Returns its lineage. */
static uint32_t join_lineage(evr_builder *builder, const evr_unfinished *event, evr_event_kind kind)
{
    evr_open_delivery *parent = top_delivery(builder->thread);
    if (parent) {
        parent->first_effect = parent->first_effect ? parent->first_effect : event->id;
        parent->last_effect = event->id;
    }
    if (kind == EVR_EVENT_INPUT)
        return evr_lineage_start(builder, event);
    const uint32_t lineage = parent ? parent->event.lineage : 0;
    if (lineage)
        builder->lineages.items[lineage - 1].holders++;
    return lineage;
}

static void find_origin(evr_builder *builder, const evr_new_event *event,
                        evr_unfinished *unfinished)
{
    evr_name_id handler;
    const evr_place place = evr_flow_place(builder, &handler);
    const evr_origin_row origin = {builder->thread->number, event->bus,  event->type, event->kind,
                                   event->source,           event->site, handler,     place.level,
                                   place.position};
    unfinished->origin = evr_shapes_find_origin(builder, &origin);
    const evr_pending_event *first =
        event->first_ticket && place.level ? evr_pending_find(builder, event->first_ticket) : NULL;
    const uint64_t cause = first ? first->event.id : place.event;
    unfinished->cause = cause ? unfinished->id - cause : 0;
}

uint64_t evr_builder_event(evr_builder *builder, const evr_new_event *event)
{
    if (builder->database.failed)
        return 0;
    if (!event->type || event->type > builder->types.count || event->payload.size > EVR_PAYLOAD_MAX)
        return EVR_MISFIT(builder, "an event has no type, or is too large");
    const int64_t now_ns = builder->thread->now_ns;
    const int64_t waited_ns = event->waited_ns < 0 ? 0 : event->waited_ns;
    count_event(builder, event);
    evr_unfinished unfinished = {.id = builder->row.run.events,
                                 .type = event->type,
                                 .time_ns = waited_ns < now_ns ? now_ns - waited_ns : 0,
                                 .payload_size = (uint32_t)event->payload.size};
    find_origin(builder, event, &unfinished);
    builder->row.frame_sum +=
        evr_checksum_publish(unfinished.id, unfinished.origin, unfinished.cause,
                             builder->frame.number, unfinished.time_ns, event->payload);
    if (!evr_batch_add(builder, unfinished.time_ns - builder->frame.time_ns, event->payload))
        return 0;
    if (event->kind == EVR_EVENT_INPUT && !event->ticket)
        return evr_pack_undelivered(builder, &unfinished, EVR_OUTCOME_UNTRACED) ? unfinished.id : 0;
    unfinished.lineage = join_lineage(builder, &unfinished, event->kind);
    if (event->kind == EVR_EVENT_IMMEDIATE) {
        begin_delivery(builder, &unfinished, 0);
        return unfinished.id;
    }
    evr_pending_event *waiting = evr_pending_add(builder, event->ticket);
    if (!waiting)
        return 0;
    waiting->event = unfinished;
    waiting->repeats = event->repeats;
    return unfinished.id;
}

static void add_run(evr_buffer *runs, const evr_open_swap *swap)
{
    if (!swap->run_length)
        return;
    evr_varint_add(runs, evr_zigzag((int64_t)(swap->run_first - swap->written)));
    evr_varint_add(runs, swap->run_length);
}

void evr_builder_deliver(evr_builder *builder, uint64_t ticket)
{
    evr_open_swap *swap = top_swap(builder->thread);
    evr_pending_event *waiting = evr_pending_find(builder, ticket);
    if (builder->database.failed || !swap || !waiting || waiting->fired) {
        EVR_MISFIT(builder, "an event is delivered outside a swap, or is not waiting");
        return;
    }
    const evr_unfinished event = waiting->event;
    if (waiting->repeats) {
        waiting->fired = true;
        waiting->event.lineage = 0;
    } else {
        evr_pending_remove(builder, waiting);
    }
    if (event.id != swap->run_first + swap->run_length) {
        add_run(&builder->thread->runs, swap);
        swap->written = swap->run_length ? swap->run_first + swap->run_length - 1 : 0;
        swap->run_first = event.id;
        swap->run_length = 0;
    }
    swap->run_length++;
    builder->steps++;
    builder->row.frame_sum += evr_checksum_turn(swap->row.id, swap->row.delivered++, event.id);
    begin_delivery(builder, &event, swap->row.id);
}

/* Ends the delivery's latest call, if it has one. */
static bool end_call(evr_builder *builder, const evr_open_delivery *delivery,
                     evr_call_outcome outcome)
{
    if (builder->database.failed || !delivery || outcome > EVR_CALL_ABORTED)
        return EVR_MISFIT(builder, "a handler is called outside a delivery");
    const evr_open_thread *thread = builder->thread;
    builder->steps++;
    if (thread->calls.count == delivery->first_call)
        return true;
    evr_open_call *call = &thread->calls.items[thread->calls.count - 1];
    const int64_t began_ns = call->end_ns;
    call->step.outcome = outcome == EVR_CALL_NONE ? EVR_CALL_RETURNED : outcome;
    call->end_ns = thread->now_ns - delivery->start_ns;
    const int64_t duration_ns = call->end_ns - began_ns;
    evr_totals_add(builder, EVR_SUMMARY_HANDLER, call->step.handler, duration_ns,
                   duration_ns - call->nested_ns, delivery->event.id);
    return true;
}

void evr_builder_call(evr_builder *builder, evr_name_id handler, evr_name_id node,
                      evr_call_phase phase, evr_call_outcome previous)
{
    evr_open_thread *thread = builder->thread;
    const evr_open_delivery *delivery = top_delivery(thread);
    if (!end_call(builder, delivery, previous))
        return;
    const size_t begun = thread->calls.count - delivery->first_call;
    const int64_t began_ns = begun ? thread->now_ns - delivery->start_ns : 0;
    evr_open_call *call = begun < EVR_CALLS_MAX ? EVR_ARRAY_PUSH(&thread->calls) : NULL;
    if (!call) {
        EVR_NO_MEMORY(&builder->database);
        return;
    }
    /* Until the call ends, its end is its start. */
    *call = (evr_open_call){{handler, node, phase, EVR_CALL_NONE}, began_ns, 0};
    builder->row.run.calls++;
}

static void count_delivery(evr_builder *builder, const evr_open_delivery *delivery,
                           const evr_open_call *calls, uint32_t count)
{
    const evr_unfinished *event = &delivery->event;
    const int64_t duration_ns = count ? calls[count - 1].end_ns : 0;
    int64_t self_ns = duration_ns;
    for (uint32_t i = 0; i < count; i++)
        self_ns -= calls[i].nested_ns;
    evr_totals_add(builder, EVR_SUMMARY_DELIVERY, event->type, duration_ns, self_ns, event->id);
    if (delivery->swap)
        evr_totals_add(builder, EVR_SUMMARY_WAIT, event->type, delivery->start_ns - event->time_ns,
                       0, event->id);
    if (event->lineage) {
        evr_lineage *lineage = &builder->lineages.items[event->lineage - 1];
        if (lineage->last_end_ns < delivery->start_ns + duration_ns)
            lineage->last_end_ns = delivery->start_ns + duration_ns;
        evr_lineage_release(builder, event->lineage);
    }
    /* The call before this delivery's first is the one that it is nested in. */
    evr_open_call *outer =
        delivery->first_call ? &builder->thread->calls.items[delivery->first_call - 1] : NULL;
    if (outer)
        outer->nested_ns += duration_ns;
}

void evr_builder_done(evr_builder *builder, evr_call_outcome last)
{
    evr_open_thread *thread = builder->thread;
    evr_open_delivery *delivery = top_delivery(thread);
    if (!end_call(builder, delivery, last))
        return;
    const uint32_t count = (uint32_t)(thread->calls.count - delivery->first_call);
    const evr_open_call *calls = count ? &thread->calls.items[delivery->first_call] : NULL;
    evr_pack_delivery(builder, delivery, calls, count, true);
    count_delivery(builder, delivery, calls, count);
    thread->calls.count = delivery->first_call;
    thread->levels.count--;
}

void evr_builder_swap(evr_builder *builder, evr_name_id bus, uint32_t ordinal, evr_name_id site)
{
    const evr_open_thread *thread = builder->thread;
    if (!thread->number)
        evr_marks_close_groups(builder);
    const uint64_t id = ++builder->row.run.swaps;
    evr_builder_mark(
        builder, &(evr_stored_mark){.kind = EVR_MARK_SWAP, .bus = bus, .site = site, .swap = id});
    evr_open_level *level = push_level(builder, true);
    if (!level)
        return;
    level->swap = (evr_open_swap){.row = {.id = id,
                                          .frame = builder->frame.number,
                                          .thread = thread->number,
                                          .bus = bus,
                                          .ordinal = ordinal,
                                          .time_ns = thread->now_ns},
                                  .first_byte = thread->runs.size};
    builder->row.frame_sum += evr_checksum_swap_begin(&level->swap.row);
}

bool evr_flow_write_swap(evr_builder *builder, const evr_open_thread *thread,
                         const evr_open_swap *swap, size_t last_byte)
{
    const evr_stored_swap *row = &swap->row;
    evr_buffer *runs = &builder->scratch;
    evr_buffer_clear(runs);
    if (last_byte > swap->first_byte)
        evr_buffer_add(runs, thread->runs.data + swap->first_byte, last_byte - swap->first_byte);
    add_run(runs, swap);
    if (runs->failed || thread->runs.failed)
        return EVR_NO_MEMORY(&builder->database);
    return evr_database_run(
        &builder->database, "REPLACE INTO _swap VALUES (?,?,?,?,?,?,?,?,?,?)",
        EVR_CELLS(EVR_INT(row->id), EVR_INT(row->frame), EVR_INT(row->thread), EVR_INT(row->bus),
                  EVR_INT(row->ordinal), EVR_INT(row->time_ns),
                  EVR_INT_IF(row->finished, row->duration_ns), EVR_INT(row->delivered),
                  EVR_INT(row->left), EVR_BLOB_CELL(evr_buffer_bytes(runs))));
}

void evr_builder_swap_end(evr_builder *builder, uint64_t left)
{
    evr_open_thread *thread = builder->thread;
    evr_open_swap *swap = top_swap(thread);
    if (builder->database.failed || !swap || left > EVR_ID_MAX) {
        EVR_MISFIT(builder, "a swap ends that is not open");
        return;
    }
    swap->row.finished = true;
    swap->row.duration_ns = thread->now_ns - swap->row.time_ns;
    swap->row.left = left;
    builder->steps++;
    builder->row.frame_sum += evr_checksum_swap_end(&swap->row);
    evr_flow_write_swap(builder, thread, swap, thread->runs.size);
    thread->runs.size = swap->first_byte;
    thread->levels.count--;
}

void evr_builder_cancel(evr_builder *builder, evr_name_id bus, uint64_t ticket, evr_name_id site)
{
    evr_pending_event *waiting =
        builder->database.failed ? NULL : evr_pending_find(builder, ticket);
    evr_stored_mark mark = {.kind = EVR_MARK_CANCEL, .bus = bus, .site = site};
    if (waiting && !waiting->fired) {
        mark.cancelled = waiting->event.id;
        evr_pack_undelivered(builder, &waiting->event, EVR_OUTCOME_CANCELLED);
        evr_lineage_release(builder, waiting->event.lineage);
    }
    if (waiting)
        evr_pending_remove(builder, waiting);
    evr_builder_mark(builder, &mark);
}

void evr_flow_free(evr_builder *builder)
{
    for (size_t i = 0; i < builder->threads.count; i++) {
        free(builder->threads.items[i].levels.items);
        free(builder->threads.items[i].calls.items);
        evr_buffer_free(&builder->threads.items[i].runs);
    }
    free(builder->threads.items);
}
