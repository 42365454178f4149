#include "store/rows/read/stack.h"

#include <inttypes.h>
#include <stdlib.h>

static evr_level *push(evr_stack *stack, evr_recording *recording, evr_span span)
{
    const uint32_t depth = evr_stack_depth(stack);
    if (stack->levels.count == EVR_LEVELS_MAX) {
        EVR_DAMAGED(&recording->database, "its events are nested too deeply");
        return NULL;
    }
    evr_level *level = EVR_ARRAY_PUSH(&stack->levels);
    if (!level) {
        EVR_NO_MEMORY(&recording->database);
        return NULL;
    }
    if (!level->slot && !(level->slot = evr_event_slot_create(recording))) {
        stack->levels.count--;
        return NULL;
    }
    level->span = span;
    level->depth = depth;
    level->position = level->last_delivery = 0;
    return level;
}

/* Moves over `count` of the swap's delivered ids, leaving the last in `last_id`. */
static bool skip_ids(evr_level *level, uint64_t count)
{
    while (count) {
        if (!level->left_in_run) {
            level->last_id += (uint64_t)evr_unzigzag(evr_scan_varint(&level->unread_runs)) - 1;
            level->left_in_run = evr_scan_varint(&level->unread_runs);
            if (!level->left_in_run)
                return false;
        }
        const uint64_t taken = count < level->left_in_run ? count : level->left_in_run;
        level->last_id += taken;
        level->left_in_run -= taken;
        count -= taken;
    }
    return true;
}

static bool load_level(evr_level *level, evr_recording *recording, uint64_t id)
{
    if (level->span == EVR_SPAN_DELIVERY)
        return evr_event_slot_fetch(recording, id, &level->slot) &&
               (level->position <= level->slot->event.call_count ||
                EVR_DAMAGED(&recording->database, "event %" PRIu64 " lacks a call", id));
    if (!evr_swap_load(recording, id, &level->swap, &level->runs))
        return false;
    level->unread_runs = (evr_scanner){.rest = evr_buffer_bytes(&level->runs)};
    level->last_id = level->left_in_run = 0;
    return skip_ids(level, level->position) ||
           EVR_DAMAGED(&recording->database, "swap %" PRIu64 " lacks an event", id);
}

evr_level *evr_stack_open(evr_stack *stack, evr_recording *recording, evr_span span, uint64_t id,
                          uint64_t position)
{
    evr_level *level = push(stack, recording, span);
    if (!level)
        return NULL;
    level->position = position;
    return load_level(level, recording, id) ? level : NULL;
}

evr_level *evr_stack_open_immediate(evr_stack *stack, evr_recording *recording,
                                    evr_event_slot **slot)
{
    evr_level *level = push(stack, recording, EVR_SPAN_DELIVERY);
    if (level) {
        evr_event_slot *const unused = level->slot;
        level->slot = *slot;
        *slot = unused;
    }
    return level;
}

bool evr_stack_reload(evr_stack *stack, evr_recording *recording)
{
    for (size_t i = 0; i < stack->levels.count; i++) {
        evr_level *level = &stack->levels.items[i];
        if (!load_level(level, recording, evr_level_id(level)))
            return false;
    }
    return true;
}

static bool do_not_fit(evr_unfolding *unfolding)
{
    return EVR_DAMAGED(&unfolding->recording->database,
                       "the records of frame %" PRIu64 " do not fit together",
                       unfolding->record.frame);
}

/* The delivery's next call, or else its end. Either closes the call before it. */
static bool unfold_delivery(evr_stack *stack, evr_level *level, evr_unfolding *unfolding)
{
    const evr_stored_event *event = &level->slot->event;
    evr_record *record = &unfolding->record;
    record->event = event;
    if (level->position) {
        record->outcome = event->calls[level->position - 1].outcome;
        if (record->outcome == EVR_CALL_NONE)
            return do_not_fit(unfolding);
    }
    if (level->position < event->call_count) {
        const evr_stored_call *call = &event->calls[level->position++];
        record->kind = EVR_RECORD_CALL;
        record->span = EVR_SPAN_CALL;
        record->call = call;
        record->name = call->handler;
        record->source = call->node;
        record->phase = call->phase;
        record->depth = level->depth + 1;
        record->time_ns = call->start_ns;
        return true;
    }
    record->kind = EVR_RECORD_END;
    record->span = EVR_SPAN_DELIVERY;
    record->type = event->type;
    record->depth = level->depth;
    record->time_ns = event->time_ns + event->wait_ns + event->duration_ns;
    unfolding->frame_sum += level->slot->delivery_sum;
    stack->levels.count--;
    return event->outcome != EVR_OUTCOME_RUNNING || do_not_fit(unfolding);
}

static bool deliver_next(evr_stack *stack, evr_level *level, evr_unfolding *unfolding)
{
    if (!skip_ids(level, 1))
        return do_not_fit(unfolding);
    const uint64_t swap = level->swap.id, id = level->last_id;
    unfolding->frame_sum += evr_checksum_turn(swap, level->position++, id);
    evr_level *inner = evr_stack_open(stack, unfolding->recording, EVR_SPAN_DELIVERY, id, 0);
    if (!inner)
        return false;
    /* This also stops a damaged list from delivering the same few events for ever. */
    evr_level *outer = inner - 1;
    if (inner->slot->event.swap != swap || inner->slot->event.delivery <= outer->last_delivery)
        return do_not_fit(unfolding);
    outer->last_delivery = inner->slot->event.delivery;
    evr_record *record = &unfolding->record;
    record->kind = EVR_RECORD_DELIVER;
    record->span = EVR_SPAN_DELIVERY;
    evr_record_of_event(record, &inner->slot->event);
    record->depth = inner->depth;
    record->time_ns = record->event->time_ns + record->event->wait_ns;
    return true;
}

bool evr_stack_unfold(evr_stack *stack, evr_unfolding *unfolding)
{
    evr_level *level = evr_stack_top(stack);
    evr_record *record = &unfolding->record;
    record->thread = stack->thread;
    if (!level)
        return do_not_fit(unfolding);
    if (level->span == EVR_SPAN_DELIVERY)
        return unfold_delivery(stack, level, unfolding);
    if (level->position < level->swap.delivered)
        return deliver_next(stack, level, unfolding);
    record->kind = EVR_RECORD_END;
    record->span = EVR_SPAN_SWAP;
    record->left = level->swap.left;
    record->swap = &level->swap;
    record->depth = level->depth;
    record->time_ns = level->swap.time_ns + level->swap.duration_ns;
    unfolding->frame_sum += evr_checksum_swap_end(&level->swap);
    stack->levels.count--;
    return level->swap.finished || do_not_fit(unfolding);
}

void evr_stack_free(evr_stack *stack)
{
    for (size_t i = 0; i < stack->levels.capacity; i++) {
        evr_event_slot_destroy(stack->levels.items[i].slot);
        evr_buffer_free(&stack->levels.items[i].runs);
    }
    free(stack->levels.items);
}
