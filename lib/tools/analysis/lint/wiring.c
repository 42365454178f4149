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

typedef struct type_audience {
    bool heard;
    evr_lint_finding unheard[2]; /* all of them, and the ones with no source */
} type_audience;

/* Indexed by type. */
typedef EVR_ARRAY(type_audience) audiences;

static void count_unheard(evr_lint_finding *finding, const evr_stored_event *event)
{
    if (!finding->count)
        *finding = (evr_lint_finding){.rule = EVR_LINT_UNHEARD,
                                      .event = event->id,
                                      .frame = event->frame,
                                      .site = event->site};
    finding->count++;
}

static bool see_audience(evr_linter *linter, void *state, const evr_record *record)
{
    (void)linter;
    audiences *all = state;
    const evr_stored_event *event = record->event;
    const size_t needed = (size_t)event->type->id + 1;
    if (!EVR_ARRAY_RESERVE(all, needed))
        return false;
    all->count = needed > all->count ? needed : all->count;
    type_audience *type = &all->items[event->type->id];
    type->heard |= event->call_count > 0;
    if (event->outcome != EVR_OUTCOME_UNHEARD)
        return true;
    count_unheard(&type->unheard[0], event);
    if (!event->source)
        count_unheard(&type->unheard[1], event);
    return true;
}

static bool conclude_audiences(evr_linter *linter, void *state)
{
    const audiences *all = state;
    for (size_t id = 0; id < all->count; id++) {
        const type_audience *type = &all->items[id];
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

static void release_audiences(void *state)
{
    free(((audiences *)state)->items);
}

const evr_lint_check evr_lint_unheard = {1u << EVR_RECORD_EVENT, sizeof(audiences), see_audience,
                                         conclude_audiences, release_audiences};

/* Listeners that are never called. All subscriptions of one handler to one type are one listener.
 */

typedef struct listener {
    evr_record subscription; /* its first */
    uint64_t count;
} listener;

typedef struct listener_watch {
    EVR_ARRAY(listener) listeners;
    evr_map listener_by_pair;
    evr_map called; /* a handler with each type that it was called for, and with type 0 */
    evr_map first_event_by_type;
} listener_watch;

static uint64_t key_of(const evr_record *subscription)
{
    return pair(subscription->name, evr_type_id_of(subscription->type));
}

static bool see_subscription(listener_watch *watch, const evr_record *mark)
{
    const uint64_t key = key_of(mark);
    const uint64_t place = evr_map_get(&watch->listener_by_pair, key);
    if (place) {
        watch->listeners.items[place - 1].count++;
        return true;
    }
    listener *added = EVR_ARRAY_PUSH(&watch->listeners);
    if (!added)
        return false;
    *added = (listener){*mark, 1};
    added->subscription.data = (evr_bytes){0};
    return evr_map_put(&watch->listener_by_pair, key, watch->listeners.count);
}

static bool see_calls(listener_watch *watch, const evr_stored_event *event)
{
    const evr_type_id type = event->type->id;
    if (!evr_map_get(&watch->first_event_by_type, type) &&
        !evr_map_put(&watch->first_event_by_type, type, event->id))
        return false;
    for (uint32_t i = 0; i < event->call_count; i++) {
        const evr_name_id handler = event->calls[i].handler;
        if (!evr_map_get(&watch->called, pair(handler, type)) &&
            !(evr_map_put(&watch->called, pair(handler, type), 1) &&
              evr_map_put(&watch->called, pair(handler, 0), 1)))
            return false;
    }
    return true;
}

static bool see_listeners(evr_linter *linter, void *state, const evr_record *record)
{
    (void)linter;
    if (record->kind == EVR_RECORD_EVENT)
        return see_calls(state, record->event);
    return see_subscription(state, record);
}

static bool report_listener(evr_linter *linter, const listener_watch *watch, const listener *idle)
{
    const evr_record *mark = &idle->subscription;
    evr_lint_finding finding = {.rule = EVR_LINT_NEVER_CALLED,
                                .event = mark->after_event ? mark->after_event : 1,
                                .frame = mark->frame,
                                .site = mark->site,
                                .count = idle->count};
    evr_stored_event missed;
    const bool published = evr_recording_event(
        linter->recording, evr_map_get(&watch->first_event_by_type, evr_type_id_of(mark->type)),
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
    evr_buffer_add_text(&linter->message, published    ? ", but none reached it"
                                          : mark->type ? ", which was never published"
                                                       : ", but was never called");
    return evr_linter_report(linter, key_of(mark), finding);
}

static bool conclude_listeners(evr_linter *linter, void *state)
{
    const listener_watch *watch = state;
    for (size_t i = 0; i < watch->listeners.count; i++) {
        const listener *one = &watch->listeners.items[i];
        if (!evr_map_get(&watch->called, key_of(&one->subscription)) &&
            !report_listener(linter, watch, one))
            return false;
    }
    return true;
}

static void release_listeners(void *state)
{
    listener_watch *watch = state;
    free(watch->listeners.items);
    evr_map_free(&watch->listener_by_pair);
    evr_map_free(&watch->called);
    evr_map_free(&watch->first_event_by_type);
}

const evr_lint_check evr_lint_never_called = {1u << EVR_RECORD_EVENT | 1u << EVR_RECORD_SUBSCRIBE,
                                              sizeof(listener_watch), see_listeners,
                                              conclude_listeners, release_listeners};

/* Failed calls, grouped by site and status. */

static bool see_failure(evr_linter *linter, void *state, const evr_record *mark)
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
    return evr_linter_report(linter, subject,
                             (evr_lint_finding){.rule = EVR_LINT_FAILED_CALL,
                                                .event = mark->cause.event,
                                                .frame = mark->frame,
                                                .site = mark->site});
}

const evr_lint_check evr_lint_failed_calls = {.kinds = 1u << EVR_RECORD_FAILURE,
                                              .see = see_failure};

static bool conclude_checks(evr_linter *linter, void *state)
{
    (void)state;
    if (linter->run->checks > linter->run->side_checks)
        return true;
    evr_stored_event last = {.frame = linter->run->frames};
    evr_recording_event(linter->recording, linter->run->events, &last);
    evr_buffer_add_text(&linter->message, linter->run->checks ? "no check is on the logic thread"
                                                              : "the recording has no checks");
    evr_buffer_add_text(&linter->message, ", so replay cannot see state drift");
    return evr_linter_report(linter, 0,
                             (evr_lint_finding){.rule = EVR_LINT_NO_CHECKS, .frame = last.frame});
}

const evr_lint_check evr_lint_no_checks = {.conclude = conclude_checks};
