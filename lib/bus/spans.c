#include "bus/spans.h"

#include "bus/cleanup.h"
#include "bus/loop.h"
#include "bus/queue.h"
#include "platform/unwinding.h"

#include <stdlib.h>

static evr_open_span *set_up(evr_bus *bus, evr_open_span *span, evr_open_span *below)
{
    *span = (evr_open_span){.calls.innermost = &bus->top_calls,
                            .bus = bus,
                            .below = below,
                            .level = below ? below->level + 1 : 0,
                            .stops_fast_path = true};
    evr_span_put_to_rest(span);
    return span;
}

void evr_spans_init(evr_bus *bus, evr_open_span *spans)
{
    bus->top = bus->spans = set_up(bus, spans, NULL);
}

static void update_fast_path(const evr_bus *bus, evr_open_span *span)
{
    span->stops_fast_path =
        bus->defers || span->level >= bus->depth_limit || span->above != span + 1;
}

evr_open_span *evr_spans_extend(evr_bus *bus)
{
    evr_open_span *top = bus->top;
    EVR_ASSERT(!top->above && top->level < 2 * bus->depth_limit);
    top->above = set_up(bus, &bus->spans[top->level + 1], top);
    update_fast_path(bus, top);
    return top->above;
}

void evr_spans_follow_deferral(evr_bus *bus)
{
    for (evr_open_span *span = bus->spans; span; span = span->above)
        update_fast_path(bus, span);
}

evr_open_span *evr_swap_open(evr_bus *bus, evr_stack_position position, const char *site)
{
    EVR_ASSERT(bus->open_swaps < bus->depth_limit);
    if (EVR_UNLIKELY(bus->loop.is_used))
        evr_loop_swap_begins(bus, site);
    evr_open_span *span = bus->top = evr_span_above(bus);
    span->topic = NULL;
    span->position = position;
    bus->open_swaps++;
    if (!evr_this_thread.first_bus)
        evr_this_thread.first_bus = bus;
    EVR_REPORT(.kind = EVR_RECORD_SWAP, .span = EVR_SPAN_SWAP,
               .names = {.bus = &bus->name, .site = site});
    return span;
}

void evr_swap_close(evr_bus *bus)
{
    bus->top = bus->top->below;
    EVR_REPORT(.kind = EVR_RECORD_END, .span = EVR_SPAN_SWAP, .left = evr_due_count(bus));
    if (--bus->open_swaps == 0 && evr_this_thread.first_bus == bus && !evr_this_thread.calls_frame)
        evr_thread_end_frame(true);
    if (EVR_UNLIKELY(bus->loop.is_used))
        evr_loop_swap_ended(bus);
}

static void abort_innermost(evr_bus *bus)
{
    if (bus->top->topic) {
        bus->top->outcome = EVR_CALL_ABORTED;
        evr_delivery_close(bus, bus->top);
    } else {
        evr_swap_close(bus);
    }
}

static evr_stack_position position_of(const evr_open_span *span)
{
    return span->waiting && !span->is_abandoned ? span->below->position : span->position;
}

static bool may_resume(const evr_open_span *span)
{
    return !evr_is_on_threads_own_stack(position_of(span).frame) ||
           !evr_is_on_threads_own_stack((uintptr_t)__builtin_frame_address(0));
}

static bool reserve_spare(evr_bus *bus)
{
    EVR_KEEP_ERRNO;
    evr_open_span *fresh = bus->spare_spans ? NULL : calloc(1, sizeof *fresh);
    if (fresh) {
        fresh->next_allocated = bus->allocated_spans;
        bus->allocated_spans = bus->spare_spans = fresh;
    }
    return bus->spare_spans;
}

/* Puts a spare in the place of a span that has been closed. */
static void replace(evr_bus *bus, const evr_open_span *span)
{
    evr_open_span *spare = bus->spare_spans;
    bus->spare_spans = spare->next_outside;
    evr_open_span *const next_allocated = spare->next_allocated;
    *spare = *span;
    spare->next_allocated = next_allocated;
    span->below->above = spare;
    if (span->above)
        span->above->below = spare;
    span->below->stops_fast_path = spare->stops_fast_path = true;
}

/* Two running calls never share a frame, so a longjmp has left the earlier one. */
static void forget_calls_in_same_frame(const evr_bus *bus, const evr_open_span *span)
{
    const evr_open_span *call = span->waiting ? span->below : span;
    for (evr_open_span *each = call->below; each != bus->spans; each = each->below)
        if (each->position.frame == call->position.frame)
            each->position.frame = 0;
}

static void abandon_innermost(evr_bus *bus)
{
    evr_open_span *span = bus->top;
    evr_waiting *const waiting = span->waiting;
    const uint64_t target = span->target;
    forget_calls_in_same_frame(bus, span);
    span->position = position_of(span);
    span->waiting = NULL;
    abort_innermost(bus);
    replace(bus, span);
    span->waiting = waiting;
    span->target = target;
    span->is_abandoned = span->stopped = true;
    span->outcome = EVR_CALL_CONSUMED;
    span->calls.left = 0;
    span->next_outside = bus->abandoned;
    bus->abandoned = span;
}

void evr_spans_abort(evr_bus *bus, const evr_open_span *kept)
{
    while (!kept->is_abandoned && bus->top->level > kept->level) {
        if (!bus->closing && may_resume(bus->top) && reserve_spare(bus))
            abandon_innermost(bus);
        else
            abort_innermost(bus);
    }
}

static void free_abandoned(evr_bus *bus, evr_open_span *span)
{
    evr_open_span **place = &bus->abandoned;
    while (*place != span)
        place = &(*place)->next_outside;
    *place = span->next_outside;
    if (span->waiting)
        evr_waiting_destroy(&bus->arena, span->waiting);
    span->next_outside = bus->spare_spans;
    bus->spare_spans = span;
}

evr_status evr_span_resume(evr_bus *bus, evr_open_span *span)
{
    EVR_ASSERT(span->is_abandoned);
    if (span->topic)
        evr_bus_fail(bus, EVR_ERROR_STATE, NULL,
                     "cannot finish delivering %s: its handler %s switched fibers, and one that "
                     "began earlier returned first; let handlers return in reverse order, or give "
                     "each fiber its own bus",
                     span->topic->layout->name, evr_running(span)->text);
    free_abandoned(bus, span);
    return EVR_ERROR_STATE;
}

void evr_spans_interrupt(evr_bus *bus)
{
    for (evr_open_span *span = bus->top; span != bus->spans; span = span->below) {
        span->calls.left = 0;
        if (span->topic && span->newest == UINT64_MAX)
            span->newest = bus->subscriptions;
    }
}

typedef struct search {
    evr_stack_position position;
    bool found;
    uintptr_t callers_stack; /* where that begins, or 0 */
} search;

/* The first caller whose stack begins above the wanted frame made the call that is there now. */
static _Unwind_Reason_Code examine(struct _Unwind_Context *caller, void *context)
{
    search *wanted = context;
    if (_Unwind_GetCFA(caller) <= wanted->position.frame)
        return _URC_NO_REASON;
    wanted->callers_stack = _Unwind_GetCFA(caller);
    wanted->found = _Unwind_GetIP(caller) == wanted->position.return_address;
    return _URC_END_OF_STACK;
}

/* Whether the call at `position` is among this fiber's callers. It reads only live frames. Code
 * without unwind tables may hide the answer, which is then `if_unknown`. */
static bool is_on_stack(evr_stack_position position, bool if_unknown)
{
    search wanted = {position, if_unknown, 0};
    evr_unwind(examine, &wanted);
    return wanted.found;
}

/* Stricter: one that a longjmp left can lie within the frame of a running call of the same
 * function. Only on x86-64 is a frame at a known distance from its caller's stack. */
static bool is_running_here(evr_stack_position position, bool if_unknown)
{
    search wanted = {position, if_unknown, 0};
    evr_unwind(examine, &wanted);
#ifdef __x86_64__
    if (wanted.callers_stack && wanted.callers_stack != position.frame + 2 * sizeof(void *))
        return false;
#endif
    return wanted.found;
}

/* Closing a span that is still running would be the worse mistake. */
void evr_spans_recover(evr_bus *bus)
{
    bus->releasing = bus->releasing && is_on_stack(bus->release_position, true);
    while (bus->top != bus->spans) {
        const evr_open_span *outer = bus->top->waiting ? bus->top->below : bus->top;
        if (is_on_stack(outer->position, true))
            break;
        evr_spans_abort(bus, outer->below);
    }
    bus->may_have_left_spans = bus->top != bus->spans && may_resume(bus->top);
}

void evr_spans_drop_abandoned(evr_bus *bus)
{
    for (evr_open_span *span = bus->abandoned, *next; span; span = next) {
        next = span->next_outside;
        if (!is_on_stack(span->position, false))
            free_abandoned(bus, span);
    }
}

/* Stacks grow downwards and do not overlap, so the caller's is the nearest frame above its own. */
evr_open_span *evr_span_search_for_caller(const evr_bus *bus)
{
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    evr_open_span *nearest = bus->top;
    uintptr_t nearest_frame = UINTPTR_MAX;
    for (evr_open_span *span = bus->top; span != bus->spans; span = span->below) {
        const uintptr_t frame = position_of(span).frame;
        if (frame >= here && frame < nearest_frame &&
            (!bus->may_have_left_spans || is_running_here(position_of(span), true))) {
            nearest = span;
            nearest_frame = frame;
        }
    }
    /* One that a longjmp left may lie in between. */
    for (evr_open_span *span = bus->abandoned; span; span = span->next_outside) {
        const uintptr_t frame = span->position.frame;
        if (span->topic && frame >= here && frame < nearest_frame &&
            is_running_here(span->position, false)) {
            nearest = span;
            nearest_frame = frame;
        }
    }
    return nearest;
}

/* The delivery that a swap was making is the same call's, and so goes with it. */
void evr_guard_unwind(evr_open_span *span)
{
    evr_bus *bus = span->bus;
    if (span->is_abandoned) {
        for (evr_open_span *each = bus->abandoned, *next; each; each = next) {
            next = each->next_outside;
            if (each == span || (each->waiting && each->below == span))
                free_abandoned(bus, each);
        }
    } else {
        evr_spans_abort(bus, bus->top != span && span->above->waiting ? span->above : span);
        while (bus->top != span->below)
            abort_innermost(bus);
    }
    evr_bus_clean_up(bus);
}
