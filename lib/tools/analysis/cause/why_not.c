/* A recording holds only the calls that happened, so a missing one is explained by working out
 * which listeners the handler had when the delivery began.
 *
 * The source marks give the event's path through the tree of sources. The handler's subscriptions
 * and removals are then followed in order. Each subscription that could not get the event yields a
 * reason, and the one that came closest to running is kept. If one could get it and was still in
 * place, the answer is in how the delivery ended. */
#include "tools/analysis/cause/why_not.h"

#include "base/map.h"
#include "store/trace.h"
#include "tools/analysis/cause/cause.h"
#include "tools/analysis/suggestion.h"

#include <string.h>

typedef struct why_not_search {
    evr_recording *recording;
    evr_stored_event event; /* without its payload and calls */
    evr_why_not *why_not;
    bool out_of_memory;

    /* Where the delivery lies among the marks. It takes a read of the trace, so it is looked up
     * only for a mark with the very same time. */
    bool is_located;
    uint64_t first_frame;
    uint64_t last_mark_before;
    uint64_t last_mark_during;

    evr_map path;   /* the event's source and its ancestors */
    evr_map active; /* by serial, the mark of each of its listeners that the event could reach */
} why_not_search;

static bool find_handler(evr_recording *recording, const char *handler, evr_name_id *found,
                         evr_error *error)
{
    evr_suggestion suggestion = {.nearest.wanted = handler};
    const uint32_t names = evr_recording_run(recording)->names;
    for (evr_name_id id = 1; id <= names && !evr_recording_error(recording); id++) {
        if (evr_recording_name_role(recording, id) != EVR_ROLE_HANDLER)
            continue;
        *found = id;
        if (strcmp(evr_recording_name(recording, id), handler) == 0)
            return true;
        evr_suggestion_offer(&suggestion, evr_recording_name(recording, id));
    }
    return evr_suggestion_fail(&suggestion, "handler", error);
}

static void locate_delivery(why_not_search *search)
{
    if (search->is_located)
        return;
    search->is_located = true;
    search->first_frame = evr_recording_delivery_frame(search->recording, &search->event);
    evr_trace *trace = evr_trace_open(search->recording, search->first_frame);
    for (const evr_record *record; trace && (record = evr_trace_next(trace));) {
        if (record->id > search->last_mark_during)
            search->last_mark_during = record->id;
        if (record->span != EVR_SPAN_DELIVERY || record->event->id != search->event.id)
            continue;
        if (record->kind == EVR_RECORD_END)
            break;
        search->last_mark_before = search->last_mark_during;
    }
    evr_trace_close(trace);
}

static bool is_before_delivery(why_not_search *search, const evr_record *mark)
{
    const int64_t start_ns = search->event.time_ns + search->event.wait_ns;
    if (mark->after_event < search->event.id || search->event.kind == EVR_EVENT_IMMEDIATE)
        return mark->after_event < search->event.id;
    if (mark->time_ns != start_ns)
        return mark->time_ns < start_ns;
    locate_delivery(search);
    return mark->frame < search->first_frame || mark->id <= search->last_mark_before;
}

static bool is_after_delivery(why_not_search *search, const evr_record *mark)
{
    const int64_t end_ns =
        search->event.time_ns + search->event.wait_ns + search->event.duration_ns;
    if (search->event.outcome == EVR_OUTCOME_RUNNING || mark->after_event < search->event.id)
        return false;
    if (mark->time_ns != end_ns)
        return mark->time_ns > end_ns;
    locate_delivery(search);
    return mark->frame >= search->first_frame && mark->id > search->last_mark_during;
}

static bool next_mark(const why_not_search *search, evr_record_kind kind, evr_record *mark)
{
    const bool found = evr_recording_mark(search->recording, kind, mark->id, mark);
    mark->data = (evr_bytes){0};
    return found;
}

static void put(why_not_search *search, evr_map *map, uint64_t key, uint64_t value)
{
    search->out_of_memory |= !evr_map_put(map, key, value);
}

static void find_path(why_not_search *search)
{
    evr_map parents = {0};
    for (evr_record mark = {0}; search->event.source &&
                                next_mark(search, EVR_RECORD_SOURCE, &mark) &&
                                is_before_delivery(search, &mark);) {
        if (mark.parent && mark.change != EVR_SOURCE_DESTROYED)
            put(search, &parents, mark.source, mark.parent);
        else
            evr_map_remove(&parents, mark.source);
    }
    for (uint64_t node = search->event.source;
         node && !evr_map_get(&search->path, node) && !search->out_of_memory;
         node = evr_map_get(&parents, node))
        put(search, &search->path, node, 1);
    evr_map_free(&parents);
}

/* Why a subscription does not cover the event; UNEXPLAINED when it does. */
static evr_why_not_reason mismatch(const why_not_search *search, const evr_record *mark)
{
    if (mark->type && mark->type->name_hash != search->event.type->name_hash)
        return mark->bus == search->event.bus ? EVR_WHY_NOT_OTHER_TYPE : EVR_WHY_NOT_OTHER_BUS;
    if (mark->bus != search->event.bus)
        return EVR_WHY_NOT_OTHER_BUS;
    if (mark->listener.categories && !(mark->listener.categories & search->event.type->categories))
        return EVR_WHY_NOT_OTHER_CATEGORY;
    if (mark->source && !evr_map_get(&search->path, mark->source))
        return EVR_WHY_NOT_OTHER_SOURCE;
    return EVR_WHY_NOT_UNEXPLAINED;
}

static void keep_if_closer(why_not_search *search, evr_why_not_reason reason,
                           const evr_record *subscription)
{
    if (reason <= search->why_not->reason)
        return;
    search->why_not->reason = reason;
    search->why_not->subscription = *subscription;
    search->why_not->ending = (evr_record){0};
}

static void add_subscription(why_not_search *search, const evr_record *mark)
{
    const evr_why_not_reason reason = mismatch(search, mark);
    if (reason != EVR_WHY_NOT_UNEXPLAINED)
        keep_if_closer(search, reason, mark);
    else if (is_before_delivery(search, mark))
        put(search, &search->active, mark->listener.serial, mark->id);
    else
        keep_if_closer(search, EVR_WHY_NOT_NOT_YET_SUBSCRIBED, mark);
}

static bool read_subscription(const why_not_search *search, uint64_t id, evr_record *mark)
{
    mark->id = id - 1;
    return next_mark(search, EVR_RECORD_SUBSCRIBE, mark);
}

/* A removal during the delivery came before the handler's turn, since it never had one. */
static void add_removal(why_not_search *search, const evr_record *mark)
{
    const uint64_t subscription = evr_map_get(&search->active, mark->listener.serial);
    if (!subscription || mark->bus != search->event.bus || is_after_delivery(search, mark) ||
        !read_subscription(search, subscription, &search->why_not->subscription))
        return;
    evr_map_remove(&search->active, mark->listener.serial);
    search->why_not->reason = EVR_WHY_NOT_REMOVED;
    search->why_not->ending = *mark;
}

/* In order, since a later bus with the same name uses the same serials again. */
static void follow_subscriptions(why_not_search *search)
{
    evr_record added = {0}, removed = {0};
    bool has_added = next_mark(search, EVR_RECORD_SUBSCRIBE, &added);
    bool has_removed = next_mark(search, EVR_RECORD_UNSUBSCRIBE, &removed);
    while (has_added || has_removed) {
        if (has_added && (!has_removed || added.id < removed.id)) {
            if (added.name == search->why_not->handler)
                add_subscription(search, &added);
            has_added = next_mark(search, EVR_RECORD_SUBSCRIBE, &added);
        } else {
            if (removed.name == search->why_not->handler)
                add_removal(search, &removed);
            has_removed = next_mark(search, EVR_RECORD_UNSUBSCRIBE, &removed);
        }
    }
}

/* Why a listener that was in place did not get its turn. */
static evr_why_not_reason missed_turn(const why_not_search *search, const evr_record *subscription)
{
    switch (search->event.outcome) {
    case EVR_OUTCOME_CONSUMED:
        return EVR_WHY_NOT_CONSUMED;
    case EVR_OUTCOME_STOPPED:
        return EVR_WHY_NOT_STOPPED;
    case EVR_OUTCOME_ABORTED:
        return EVR_WHY_NOT_ABORTED;
    case EVR_OUTCOME_RUNNING:
        return EVR_WHY_NOT_UNFINISHED;
    default:
        break;
    }
    const bool needs_bubbling = subscription->source &&
                                subscription->source != search->event.source &&
                                !subscription->listener.capture;
    return needs_bubbling ? EVR_WHY_NOT_NO_BUBBLE : EVR_WHY_NOT_UNEXPLAINED;
}

static bool gets_others_like_it(const why_not_search *search)
{
    evr_stored_event other;
    for (uint64_t id = 1; evr_recording_event(search->recording, id, &other); id++) {
        const bool is_alike = other.type == search->event.type && other.bus == search->event.bus;
        for (uint32_t i = 0; is_alike && i < other.call_count; i++)
            if (other.calls[i].handler == search->why_not->handler)
                return true;
    }
    return false;
}

/* A program's own dispatcher reports no subscriptions, so only the handler's other calls show that
 * it listens. */
static void explain_without_subscription(why_not_search *search)
{
    static const evr_record none;
    const evr_why_not_reason reason = missed_turn(search, &none);
    if (reason != EVR_WHY_NOT_UNEXPLAINED && gets_others_like_it(search))
        keep_if_closer(search, reason, &none);
}

static void explain_delivered(why_not_search *search)
{
    search->why_not->reason = EVR_WHY_NOT_NEVER_SUBSCRIBED;
    find_path(search);
    follow_subscriptions(search);
    uint64_t oldest = 0;
    for (size_t i = 0; i < search->active.capacity; i++) {
        const uint64_t id = search->active.slots[i].value;
        oldest = id && (!oldest || id < oldest) ? id : oldest;
    }
    evr_record subscription;
    if (oldest && read_subscription(search, oldest, &subscription))
        keep_if_closer(search, missed_turn(search, &subscription), &subscription);
    if (search->why_not->reason == EVR_WHY_NOT_NEVER_SUBSCRIBED)
        explain_without_subscription(search);
    if (search->why_not->reason < EVR_WHY_NOT_CONSUMED)
        search->why_not->call = (evr_stored_call){0};
}

static void explain_cancelled(why_not_search *search)
{
    search->why_not->reason = EVR_WHY_NOT_CANCELLED;
    for (evr_record mark = {0};
         !search->why_not->ending.id && next_mark(search, EVR_RECORD_CANCEL, &mark);)
        if (mark.event_id == search->event.id)
            search->why_not->ending = mark;
}

static void explain(why_not_search *search)
{
    const evr_stored_event *event = &search->event;
    for (uint32_t i = 0; i < event->call_count; i++) {
        if (event->calls[i].outcome != EVR_CALL_RETURNED)
            search->why_not->call = event->calls[i];
        if (event->calls[i].handler == search->why_not->handler) {
            search->why_not->call = event->calls[i];
            search->why_not->reason = EVR_WHY_NOT_RAN;
            return;
        }
    }
    if (event->outcome == EVR_OUTCOME_PENDING)
        search->why_not->reason = EVR_WHY_NOT_STILL_QUEUED;
    else if (event->outcome == EVR_OUTCOME_CANCELLED)
        explain_cancelled(search);
    else
        explain_delivered(search);
}

bool evr_why_not_find(evr_recording *recording, uint64_t id, const char *handler,
                      evr_why_not *why_not, evr_error *error)
{
    *why_not = (evr_why_not){.reason = EVR_WHY_NOT_UNTRACED};
    why_not_search search = {.recording = recording, .why_not = why_not};
    if (!evr_event_find(recording, id, &search.event, error))
        return false;
    if (search.event.outcome == EVR_OUTCOME_UNTRACED)
        return true;
    const bool is_handler = find_handler(recording, handler, &why_not->handler, error);
    if (is_handler)
        explain(&search);
    evr_map_free(&search.path);
    evr_map_free(&search.active);
    return evr_recording_is_sound(recording, error) && is_handler &&
           (!search.out_of_memory || EVR_FAIL_MEMORY(error));
}
