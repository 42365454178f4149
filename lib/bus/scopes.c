#include "bus/scopes.h"

#include "bus/lifetime.h"
#include "bus/queue.h"

evr_scope *evr_swap_open(evr_bus *bus, evr_stack_mark mark, const char *site)
{
    evr_scope *scope = ++bus->top;
    *scope = (evr_scope){.calls.innermost = &bus->top_calls, .bus = bus, .mark = mark};
    bus->open_swaps++;
    if (!evr_this_thread.first_bus)
        evr_this_thread.first_bus = bus;
    EVR_REPORT(.kind = EVR_RECORD_SWAP, .span = EVR_SPAN_SWAP,
               .names = {.bus = &bus->name, .site = site});
    return scope;
}

void evr_swap_close(evr_bus *bus)
{
    bus->top--;
    EVR_REPORT(.kind = EVR_RECORD_END, .span = EVR_SPAN_SWAP, .left = evr_queue_due_count(bus));
    if (--bus->open_swaps == 0 && evr_this_thread.first_bus == bus && !evr_this_thread.calls_frame)
        evr_thread_end_frame(true);
}

static void abort_innermost(evr_bus *bus)
{
    bus->top->outcome = EVR_CALL_ABORTED;
    if (bus->top->topic)
        evr_delivery_close(bus, bus->top);
    else
        evr_swap_close(bus);
}

void evr_scopes_abort(evr_bus *bus, const evr_scope *kept)
{
    while (bus->top > kept)
        abort_innermost(bus);
}

void evr_scopes_interrupt(evr_bus *bus)
{
    for (evr_scope *scope = bus->top; scope > bus->scopes; scope--)
        scope->calls.left = 0;
}

void evr_scopes_recover(evr_bus *bus)
{
    bus->releasing = bus->releasing && evr_stack_has(bus->release_mark);
    while (bus->top > bus->scopes) {
        const evr_scope *marked = bus->top->waiting ? bus->top - 1 : bus->top;
        if (evr_stack_has(marked->mark))
            return;
        evr_scopes_abort(bus, marked - 1);
    }
}

void evr_guard_unwind(evr_bus *bus, const evr_scope *scope)
{
    evr_scopes_abort(bus, scope - 1);
    evr_bus_settle(bus);
}
