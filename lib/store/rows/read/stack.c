#include "store/rows/read/stack.h"

#include <inttypes.h>
#include <stdlib.h>

static evr_level *push(evr_stack *stack, evr_recording *recording, bool is_swap)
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
    level->is_swap = is_swap;
    level->announced = level->in_call = false;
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
    if (!level->is_swap)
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

evr_level *evr_stack_open(evr_stack *stack, evr_recording *recording, bool is_swap, uint64_t id,
                          uint64_t position)
{
    evr_level *level = push(stack, recording, is_swap);
    if (!level)
        return NULL;
    level->position = position;
    level->announced = true;
    level->in_call = !is_swap && position;
    return load_level(level, recording, id) ? level : NULL;
}

evr_level *evr_stack_open_immediate(evr_stack *stack, evr_recording *recording,
                                    evr_event_slot **slot)
{
    evr_level *level = push(stack, recording, false);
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
        if (!load_level(level, recording, level->is_swap ? level->swap.id : level->slot->event.id))
            return false;
    }
    return true;
}

static bool out_of_step(evr_unfolding *unfolding)
{
    return EVR_DAMAGED(&unfolding->recording->database,
                       "the records of frame %" PRIu64 " do not fit together",
                       unfolding->record.frame);
}

static bool step_in_delivery(evr_stack *stack, evr_level *level, evr_unfolding *unfolding)
{
    const evr_stored_event *event = &level->slot->event;
    evr_record *record = &unfolding->record;
    record->event = event;
    record->depth = level->depth;
    record->time_ns = event->time_ns + event->wait_ns;
    if (!level->announced) {
        level->announced = true;
        record->kind = EVR_RECORD_DELIVER;
        return event->delivery || out_of_step(unfolding);
    }
    if (level->in_call || level->position < event->call_count) {
        level->position += !level->in_call;
        level->in_call = !level->in_call;
        record->kind = level->in_call ? EVR_RECORD_CALL : EVR_RECORD_RETURN;
        record->call = &event->calls[level->position - 1];
        record->depth++;
        record->time_ns = record->call->start_ns + (level->in_call ? 0 : record->call->duration_ns);
        return level->in_call || record->call->outcome != EVR_CALL_NONE || out_of_step(unfolding);
    }
    record->kind = EVR_RECORD_DONE;
    record->time_ns += event->duration_ns;
    unfolding->frame_sum += level->slot->delivery_sum;
    stack->levels.count--;
    return event->outcome != EVR_OUTCOME_RUNNING || out_of_step(unfolding);
}

static bool deliver_next(evr_stack *stack, evr_level *level, evr_unfolding *unfolding)
{
    if (!skip_ids(level, 1))
        return out_of_step(unfolding);
    const uint64_t swap = level->swap.id, id = level->last_id;
    unfolding->frame_sum += evr_checksum_turn(swap, level->position++, id);
    evr_level *inner = evr_stack_open(stack, unfolding->recording, false, id, 0);
    if (!inner)
        return false;
    /* This also stops a damaged list from delivering the same few events for ever. */
    evr_level *outer = inner - 1;
    if (inner->slot->event.swap != swap || inner->slot->event.delivery <= outer->last_delivery)
        return out_of_step(unfolding);
    outer->last_delivery = inner->slot->event.delivery;
    inner->announced = false;
    return step_in_delivery(stack, inner, unfolding);
}

bool evr_stack_step(evr_stack *stack, evr_unfolding *unfolding)
{
    evr_level *level = evr_stack_top(stack);
    evr_record *record = &unfolding->record;
    record->thread = stack->thread;
    if (!level)
        return out_of_step(unfolding);
    if (!level->is_swap)
        return step_in_delivery(stack, level, unfolding);
    if (level->position < level->swap.delivered)
        return deliver_next(stack, level, unfolding);
    record->kind = EVR_RECORD_SWAP_END;
    record->swap = &level->swap;
    record->depth = level->depth;
    record->time_ns = level->swap.time_ns + level->swap.duration_ns;
    unfolding->frame_sum += evr_checksum_swap_end(&level->swap);
    stack->levels.count--;
    return level->swap.finished || out_of_step(unfolding);
}

void evr_stack_free(evr_stack *stack)
{
    for (size_t i = 0; i < stack->levels.capacity; i++) {
        evr_event_slot_destroy(stack->levels.items[i].slot);
        evr_buffer_free(&stack->levels.items[i].runs);
    }
    free(stack->levels.items);
}
