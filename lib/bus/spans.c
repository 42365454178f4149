#include "bus/spans.h"

#include "bus/cleanup.h"
#include "bus/queue.h"

#include <unwind.h>

evr_open_span *evr_swap_open(evr_bus *bus, evr_stack_position position, const char *site)
{
    EVR_ASSERT(bus->open_swaps < bus->depth_limit);
    evr_open_span *span = ++bus->top;
    *span = (evr_open_span){.calls.innermost = &bus->top_calls, .bus = bus, .position = position};
    bus->open_swaps++;
    if (!evr_this_thread.first_bus)
        evr_this_thread.first_bus = bus;
    EVR_REPORT(.kind = EVR_RECORD_SWAP, .span = EVR_SPAN_SWAP,
               .names = {.bus = &bus->name, .site = site});
    return span;
}

void evr_swap_close(evr_bus *bus)
{
    bus->top--;
    EVR_REPORT(.kind = EVR_RECORD_END, .span = EVR_SPAN_SWAP, .left = evr_due_count(bus));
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

void evr_spans_abort(evr_bus *bus, const evr_open_span *kept)
{
    while (bus->top > kept)
        abort_innermost(bus);
}

void evr_spans_interrupt(evr_bus *bus)
{
    for (evr_open_span *span = bus->top; span > bus->spans; span--)
        span->calls.left = 0;
}

typedef struct search {
    evr_stack_position position;
    bool found;
} search;

/* The first caller whose stack begins above the wanted frame made the call that is there now. */
static _Unwind_Reason_Code examine(struct _Unwind_Context *caller, void *context)
{
    search *wanted = context;
    if (_Unwind_GetCFA(caller) <= wanted->position.frame)
        return _URC_NO_REASON;
    wanted->found = _Unwind_GetIP(caller) == wanted->position.return_address;
    return _URC_END_OF_STACK;
}

/* Whether the call at `position` is among this thread's callers. It reads only live frames. Where
 * code without unwind tables hides the answer it says yes, since closing a span that is still
 * running would be the worse mistake. */
static bool is_on_stack(evr_stack_position position)
{
    search wanted = {position, true};
    _Unwind_Backtrace(examine, &wanted);
    return wanted.found;
}

void evr_spans_recover(evr_bus *bus)
{
    bus->releasing = bus->releasing && is_on_stack(bus->release_position);
    while (bus->top > bus->spans) {
        const evr_open_span *outer = bus->top->waiting ? bus->top - 1 : bus->top;
        if (is_on_stack(outer->position))
            return;
        evr_spans_abort(bus, outer - 1);
    }
}

void evr_guard_unwind(evr_bus *bus, const evr_open_span *span)
{
    evr_spans_abort(bus, span - 1);
    evr_bus_clean_up(bus);
}
