/* The lint rule for events that cause themselves.
 *
 * Each event's chain of causes is one hop longer than its cause's. When a chain first passes the
 * limit, the rule walks back along it until the same handler is called for the same type again. The
 * hops in between are the cycle that it reports. */
#include "base/hash.h"
#include "tools/analysis/lint/lint_internal.h"
#include "tools/analysis/wording/wording.h"

enum {
    /* Chain lengths are kept for this many of the newest events, so that memory is constant. */
    WINDOW = 1 << 21,
    CYCLE_MAX = 256,
    CYCLE_SHOWN = 6
};

typedef struct loop_state {
    uint32_t hops[WINDOW];
} loop_state;

/* A handler was called for an event of this type, and published the next. */
typedef struct hop {
    evr_type_id type;
    evr_name_id handler;
} hop;

/* The hops are newest first. */
typedef struct cycle {
    hop hops[CYCLE_MAX];
    size_t first;
    size_t end;
} cycle;

/* Walks back until a hop comes again. False if none does. */
static bool find_cycle(evr_recording *recording, evr_cause cause, cycle *found)
{
    evr_stored_event event;
    for (found->end = 0; found->end < CYCLE_MAX && cause.handler &&
                         evr_recording_event(recording, cause.event, &event);
         found->end++) {
        const hop here = {event.type->id, cause.handler};
        for (found->first = 0; found->first < found->end; found->first++)
            if (found->hops[found->first].type == here.type &&
                found->hops[found->first].handler == here.handler)
                return true;
        found->hops[found->end] = here;
        cause = event.cause;
    }
    return false;
}

/* The same wherever the cycle is entered. */
static uint64_t cycle_identity(const cycle *loop)
{
    uint64_t sum = 0;
    for (size_t i = loop->first; i < loop->end; i++)
        sum += evr_hash_word(loop->hops[i].type, (uint64_t)loop->hops[i].handler << 32);
    return sum;
}

static void say_cycle(evr_linter *linter, const cycle *loop)
{
    for (size_t i = loop->end; i-- > loop->first;) {
        if (loop->end - i > CYCLE_SHOWN) {
            evr_buffer_add_text(&linter->message, "... -> ");
            break;
        }
        evr_linter_say_type(linter, loop->hops[i].type);
        evr_buffer_add_text(&linter->message, " -> ");
        evr_say_name(&linter->message, linter->recording, loop->hops[i].handler);
        evr_buffer_add_text(&linter->message, " -> ");
    }
    evr_linter_say_type(linter, loop->hops[loop->end - 1].type);
}

static bool visit_event(evr_linter *linter, loop_state *seen, const evr_stored_event *event)
{
    /* A timer waits on purpose, so it begins a new chain. */
    const bool chained = event->cause.handler && event->kind != EVR_EVENT_TIMER &&
                         event->id - event->cause.event < WINDOW;
    const uint32_t hops = chained ? seen->hops[event->cause.event % WINDOW] + 1 : 0;
    seen->hops[event->id % WINDOW] = hops;
    if (!hops || hops - 1 != linter->options.loop_hops)
        return true;

    const evr_lint_finding finding = evr_lint_at_event(EVR_LINT_LOOP, event);
    cycle loop;
    if (!find_cycle(linter->recording, event->cause, &loop) ||
        evr_linter_repeats(linter, EVR_LINT_LOOP, cycle_identity(&loop)))
        return true;
    say_cycle(linter, &loop);
    evr_say_counted_after(&linter->message, " went on for more than ", linter->options.loop_hops,
                          "hop");
    return evr_linter_report(linter, cycle_identity(&loop), finding);
}

static bool visit_depth_failure(evr_linter *linter, const evr_record *mark)
{
    const evr_lint_finding finding = evr_lint_at_mark(EVR_LINT_LOOP, mark);
    cycle loop;
    const bool cyclic = find_cycle(linter->recording, mark->cause, &loop);
    const uint64_t subject = cyclic ? cycle_identity(&loop) : finding.site;
    if (evr_linter_repeats(linter, EVR_LINT_LOOP, subject))
        return true;
    if (cyclic)
        say_cycle(linter, &loop);
    else
        evr_buffer_add_text(&linter->message, "events");
    evr_buffer_add_text(&linter->message, " nested to the bus's depth limit");
    return evr_linter_report(linter, subject, finding);
}

static bool visit(evr_linter *linter, void *state, const evr_record *record)
{
    if (record->kind == EVR_RECORD_EVENT)
        return visit_event(linter, state, record->event);
    return record->failure != EVR_ERROR_DEPTH || visit_depth_failure(linter, record);
}

const evr_lint_detector evr_lint_loops = {.kinds =
                                              1u << EVR_RECORD_EVENT | 1u << EVR_RECORD_FAILURE,
                                          .state_size = sizeof(loop_state),
                                          .visit = visit};
