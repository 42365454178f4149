/* The lint rules for how a program is wired: unheard events, idle listeners, failed calls and
 * missing checks. */
#include "base/escape.h"
#include "tools/analysis/lint/lint_internal.h"
#include "tools/analysis/wording/wording.h"

#include <stdlib.h>

static uint64_t pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* Unheard events. One that is sent to a source with no listeners is ordinary routing, as long as
 * its type is heard somewhere. */

typedef struct type_heard {
    bool heard;
    evr_lint_finding unheard[2]; /* all of them, and the ones with no source */
} type_heard;

/* Indexed by type, up to the capacity. */
typedef EVR_ARRAY(type_heard) types_heard;

static void count_unheard(evr_lint_finding *finding, const evr_stored_event *event)
{
    if (!finding->count)
        *finding = evr_lint_at_event(EVR_LINT_UNHEARD, event);
    finding->count++;
}

static bool visit_unheard(evr_linter *linter, void *state, const evr_record *record)
{
    (void)linter;
    types_heard *all = state;
    const evr_stored_event *event = record->event;
    if (!EVR_ARRAY_RESERVE(all, (size_t)event->type->id + 1))
        return false;
    type_heard *type = &all->items[event->type->id];
    type->heard |= event->call_count > 0;
    if (event->outcome != EVR_OUTCOME_UNHEARD)
        return true;
    count_unheard(&type->unheard[0], event);
    if (!event->source)
        count_unheard(&type->unheard[1], event);
    return true;
}

static bool finish_unheard(evr_linter *linter, void *state)
{
    const types_heard *all = state;
    for (size_t id = 0; id < all->capacity; id++) {
        const type_heard *type = &all->items[id];
        if (!type->unheard[type->heard].count)
            continue;
        evr_buffer_add_text(&linter->message,
                            type->heard ? "nobody heard this " : "nobody ever heard ");
        evr_linter_say_type(linter, (evr_type_id)id);
        if (type->heard)
            evr_buffer_add_text(&linter->message, ", though others were heard");
        if (!evr_linter_report(linter, id, type->unheard[type->heard]))
            return false;
    }
    return true;
}

static void free_unheard(void *state)
{
    free(((types_heard *)state)->items);
}

const evr_lint_detector evr_lint_unheard = {.kinds = 1u << EVR_RECORD_EVENT,
                                            .state_size = sizeof(types_heard),
                                            .visit = visit_unheard,
                                            .finish = finish_unheard,
                                            .free_state = free_unheard};

/* Listeners that are never called. All subscriptions of a handler to one type count as one. */

typedef struct listener {
    evr_record subscription; /* its first */
    uint64_t count;
} listener;

typedef struct listener_state {
    EVR_ARRAY(listener) listeners;
    evr_map listener_by_pair;
    evr_map called; /* a handler with each type that it was called for, and with type 0 */
    evr_map first_event_by_type;
    EVR_ARRAY(uint64_t) latest_route_by_type; /* whose calls are in `called` */
} listener_state;

static uint64_t key_of(const evr_record *subscription)
{
    return pair(subscription->name, evr_type_id_of(subscription->type));
}

static bool add_subscription(listener_state *seen, const evr_record *mark)
{
    const uint64_t key = key_of(mark);
    const uint64_t place = evr_map_get(&seen->listener_by_pair, key);
    if (place) {
        seen->listeners.items[place - 1].count++;
        return true;
    }
    listener *added = EVR_ARRAY_PUSH(&seen->listeners);
    if (!added)
        return false;
    *added = (listener){*mark, 1};
    added->subscription.data = (evr_bytes){0};
    return evr_map_put(&seen->listener_by_pair, key, seen->listeners.count);
}

static bool add_calls(listener_state *seen, const evr_stored_event *event)
{
    const evr_type_id type = event->type->id;
    if (!EVR_ARRAY_RESERVE(&seen->latest_route_by_type, (size_t)type + 1))
        return false;
    if (event->route && seen->latest_route_by_type.items[type] == event->route)
        return true;
    seen->latest_route_by_type.items[type] = event->route;
    if (!evr_map_get(&seen->first_event_by_type, type) &&
        !evr_map_put(&seen->first_event_by_type, type, event->id))
        return false;
    for (uint32_t i = 0; i < event->call_count; i++) {
        const evr_name_id handler = event->calls[i].handler;
        if (!evr_map_get(&seen->called, pair(handler, type)) &&
            !(evr_map_put(&seen->called, pair(handler, type), 1) &&
              evr_map_put(&seen->called, pair(handler, 0), 1)))
            return false;
    }
    return true;
}

static bool visit_listeners(evr_linter *linter, void *state, const evr_record *record)
{
    (void)linter;
    if (record->kind == EVR_RECORD_EVENT)
        return add_calls(state, record->event);
    return add_subscription(state, record);
}

static bool report_listener(evr_linter *linter, const listener_state *seen, const listener *idle)
{
    const evr_record *mark = &idle->subscription;
    evr_lint_finding finding = {.rule = EVR_LINT_NEVER_CALLED,
                                .event = mark->after_event ? mark->after_event : 1,
                                .frame = mark->frame,
                                .site = mark->site,
                                .count = idle->count};
    evr_stored_event missed;
    const bool published = evr_recording_event(
        linter->recording, evr_map_get(&seen->first_event_by_type, evr_type_id_of(mark->type)),
        &missed);
    if (published) {
        finding.event = missed.id;
        finding.frame = missed.frame;
    } else if (!linter->run->events) {
        finding.event = 0;
    }
    evr_say_name(&linter->message, linter->recording, mark->name);
    evr_buffer_add_text(&linter->message, " listens to ");
    evr_say_interest(&linter->message, linter->recording, mark);
    const char *const unpublished =
        mark->type ? ", which was never published" : ", but was never called";
    evr_buffer_add_text(&linter->message, published ? ", but none reached it" : unpublished);
    return evr_linter_report(linter, key_of(mark), finding);
}

static bool finish_listeners(evr_linter *linter, void *state)
{
    const listener_state *seen = state;
    for (size_t i = 0; i < seen->listeners.count; i++) {
        const listener *one = &seen->listeners.items[i];
        if (!evr_map_get(&seen->called, key_of(&one->subscription)) &&
            !report_listener(linter, seen, one))
            return false;
    }
    return true;
}

static void free_listeners(void *state)
{
    listener_state *seen = state;
    free(seen->listeners.items);
    free(seen->latest_route_by_type.items);
    evr_map_free(&seen->listener_by_pair);
    evr_map_free(&seen->called);
    evr_map_free(&seen->first_event_by_type);
}

const evr_lint_detector evr_lint_never_called = {.kinds = 1u << EVR_RECORD_EVENT |
                                                          1u << EVR_RECORD_SUBSCRIBE,
                                                 .state_size = sizeof(listener_state),
                                                 .visit = visit_listeners,
                                                 .finish = finish_listeners,
                                                 .free_state = free_listeners};

/* Failed calls, grouped by site and status. */

static bool visit_failure(evr_linter *linter, void *state, const evr_record *mark)
{
    (void)state;
    const bool reported_as_loop =
        mark->failure == EVR_ERROR_DEPTH && !(linter->options.skipped >> EVR_LINT_LOOP & 1);
    const uint64_t subject = pair(mark->site, (uint32_t)mark->failure);
    if (reported_as_loop || evr_linter_repeats(linter, EVR_LINT_FAILED_CALL, subject))
        return true;
    if (mark->name) {
        evr_say_name(&linter->message, linter->recording, mark->name);
        evr_buffer_add_text(&linter->message, ": ");
    }
    evr_escape(&linter->message,
               mark->data.size ? mark->data : evr_text_bytes(evr_status_message(mark->failure)));
    return evr_linter_report(linter, subject, evr_lint_at_mark(EVR_LINT_FAILED_CALL, mark));
}

const evr_lint_detector evr_lint_failed_calls = {.kinds = 1u << EVR_RECORD_FAILURE,
                                                 .visit = visit_failure};

/* A recording with no check that a replay compares. The state is whether one has been seen. */

static bool visit_check(evr_linter *linter, void *state, const evr_record *check)
{
    *(bool *)state |= evr_linter_is_in_stream(linter, check->thread);
    return true;
}

static bool finish_checks(evr_linter *linter, void *state)
{
    if (*(const bool *)state)
        return true;
    evr_stored_event last = {.frame = linter->run->frames};
    evr_recording_event(linter->recording, linter->run->events, &last);
    evr_buffer_add_text(&linter->message,
                        linter->run->checks
                            ? "no check is on the logic thread, on a named thread or in a job"
                            : "the recording has no checks");
    evr_buffer_add_text(&linter->message, ", so replay cannot see state drift");
    return evr_linter_report(linter, 0,
                             (evr_lint_finding){.rule = EVR_LINT_NO_CHECKS, .frame = last.frame});
}

const evr_lint_detector evr_lint_no_checks = {.kinds = 1u << EVR_RECORD_CHECK,
                                              .state_size = sizeof(bool),
                                              .visit = visit_check,
                                              .finish = finish_checks};
