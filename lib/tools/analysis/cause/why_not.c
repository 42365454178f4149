#include "tools/analysis/cause/why_not.h"

#include "base/map.h"
#include "store/trace.h"
#include "tools/analysis/cause/cause.h"
#include "tools/analysis/suggestion.h"

#include <string.h>

typedef struct inquiry {
    evr_recording *recording;
    evr_stored_event event; /* without its payload and calls */
    evr_why_not *why_not;
    bool out_of_memory;

    /* Where the delivery lies among the marks; only looked up when times do not tell. */
    bool is_placed;
    uint64_t first_frame;
    uint64_t last_mark_before;
    uint64_t last_mark_during;

    evr_map path;   /* the event's source and its ancestors */
    evr_map active; /* serial to mark, for the handler's listeners that the event could reach */
} inquiry;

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

static void place_delivery(inquiry *q)
{
    if (q->is_placed)
        return;
    q->is_placed = true;
    q->first_frame = evr_recording_delivery_frame(q->recording, &q->event);
    evr_trace *trace = evr_trace_open(q->recording, q->first_frame);
    for (const evr_record *record; trace && (record = evr_trace_next(trace));) {
        if (record->id > q->last_mark_during)
            q->last_mark_during = record->id;
        if (record->span != EVR_SPAN_DELIVERY || record->event->id != q->event.id)
            continue;
        if (record->kind == EVR_RECORD_END)
            break;
        q->last_mark_before = q->last_mark_during;
    }
    evr_trace_close(trace);
}

static bool is_before_delivery(inquiry *q, const evr_record *mark)
{
    const int64_t start_ns = q->event.time_ns + q->event.wait_ns;
    if (mark->after_event < q->event.id || q->event.kind == EVR_EVENT_IMMEDIATE)
        return mark->after_event < q->event.id;
    if (mark->time_ns != start_ns)
        return mark->time_ns < start_ns;
    place_delivery(q);
    return mark->frame < q->first_frame || mark->id <= q->last_mark_before;
}

static bool is_after_delivery(inquiry *q, const evr_record *mark)
{
    const int64_t end_ns = q->event.time_ns + q->event.wait_ns + q->event.duration_ns;
    if (q->event.outcome == EVR_OUTCOME_RUNNING || mark->after_event < q->event.id)
        return false;
    if (mark->time_ns != end_ns)
        return mark->time_ns > end_ns;
    place_delivery(q);
    return mark->frame >= q->first_frame && mark->id > q->last_mark_during;
}

static bool next_mark(const inquiry *q, evr_record_kind kind, evr_record *mark)
{
    const bool found = evr_recording_mark(q->recording, kind, mark->id, mark);
    mark->data = (evr_bytes){0};
    return found;
}

static void put(inquiry *q, evr_map *map, uint64_t key, uint64_t value)
{
    q->out_of_memory |= !evr_map_put(map, key, value);
}

static void find_path(inquiry *q)
{
    evr_map parents = {0};
    for (evr_record mark = {0}; q->event.source && next_mark(q, EVR_RECORD_SOURCE, &mark) &&
                                is_before_delivery(q, &mark);) {
        if (mark.parent && mark.change != EVR_SOURCE_DESTROYED)
            put(q, &parents, mark.source, mark.parent);
        else
            evr_map_remove(&parents, mark.source);
    }
    for (uint64_t node = q->event.source; node && !evr_map_get(&q->path, node) && !q->out_of_memory;
         node = evr_map_get(&parents, node))
        put(q, &q->path, node, 1);
    evr_map_free(&parents);
}

/* Why a subscription does not cover the event; UNEXPLAINED when it does. */
static evr_why_not_reason mismatch(const inquiry *q, const evr_record *mark)
{
    if (mark->type && mark->type->name_hash != q->event.type->name_hash)
        return mark->bus == q->event.bus ? EVR_WHY_NOT_OTHER_TYPE : EVR_WHY_NOT_OTHER_BUS;
    if (mark->bus != q->event.bus)
        return EVR_WHY_NOT_OTHER_BUS;
    if (mark->listener.categories && !(mark->listener.categories & q->event.type->categories))
        return EVR_WHY_NOT_OTHER_CATEGORY;
    if (mark->source && !evr_map_get(&q->path, mark->source))
        return EVR_WHY_NOT_OTHER_SOURCE;
    return EVR_WHY_NOT_UNEXPLAINED;
}

static void consider(inquiry *q, evr_why_not_reason reason, const evr_record *subscription)
{
    if (reason <= q->why_not->reason)
        return;
    q->why_not->reason = reason;
    q->why_not->subscription = *subscription;
    q->why_not->ending = (evr_record){0};
}

static void note_subscription(inquiry *q, const evr_record *mark)
{
    const evr_why_not_reason reason = mismatch(q, mark);
    if (reason != EVR_WHY_NOT_UNEXPLAINED)
        consider(q, reason, mark);
    else if (is_before_delivery(q, mark))
        put(q, &q->active, mark->listener.serial, mark->id);
    else
        consider(q, EVR_WHY_NOT_NOT_YET_SUBSCRIBED, mark);
}

static bool read_subscription(const inquiry *q, uint64_t id, evr_record *mark)
{
    mark->id = id - 1;
    return next_mark(q, EVR_RECORD_SUBSCRIBE, mark);
}

/* A removal during the delivery came before the handler's turn, since it never had one. */
static void note_removal(inquiry *q, const evr_record *mark)
{
    const uint64_t subscription = evr_map_get(&q->active, mark->listener.serial);
    if (!subscription || mark->bus != q->event.bus || is_after_delivery(q, mark) ||
        !read_subscription(q, subscription, &q->why_not->subscription))
        return;
    evr_map_remove(&q->active, mark->listener.serial);
    q->why_not->reason = EVR_WHY_NOT_REMOVED;
    q->why_not->ending = *mark;
}

/* In order, since a later bus with the same name uses the same serials again. */
static void follow_subscriptions(inquiry *q)
{
    evr_record added = {0}, removed = {0};
    bool has_added = next_mark(q, EVR_RECORD_SUBSCRIBE, &added);
    bool has_removed = next_mark(q, EVR_RECORD_UNSUBSCRIBE, &removed);
    while (has_added || has_removed) {
        if (has_added && (!has_removed || added.id < removed.id)) {
            if (added.name == q->why_not->handler)
                note_subscription(q, &added);
            has_added = next_mark(q, EVR_RECORD_SUBSCRIBE, &added);
        } else {
            if (removed.name == q->why_not->handler)
                note_removal(q, &removed);
            has_removed = next_mark(q, EVR_RECORD_UNSUBSCRIBE, &removed);
        }
    }
}

/* Why a listener that was in place did not get its turn. */
static evr_why_not_reason missed_turn(const inquiry *q, const evr_record *subscription)
{
    switch (q->event.outcome) {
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
    const bool needs_bubbling = subscription->source && subscription->source != q->event.source &&
                                !subscription->listener.capture;
    return needs_bubbling ? EVR_WHY_NOT_NO_BUBBLE : EVR_WHY_NOT_UNEXPLAINED;
}

static void explain_delivered(inquiry *q)
{
    q->why_not->reason = EVR_WHY_NOT_NEVER_SUBSCRIBED;
    find_path(q);
    follow_subscriptions(q);
    uint64_t oldest = 0;
    for (size_t i = 0; i < q->active.capacity; i++) {
        const uint64_t id = q->active.slots[i].value;
        oldest = id && (!oldest || id < oldest) ? id : oldest;
    }
    evr_record subscription;
    if (oldest && read_subscription(q, oldest, &subscription))
        consider(q, missed_turn(q, &subscription), &subscription);
    if (q->why_not->reason < EVR_WHY_NOT_CONSUMED)
        q->why_not->call = (evr_stored_call){0};
}

static void explain_cancelled(inquiry *q)
{
    q->why_not->reason = EVR_WHY_NOT_CANCELLED;
    for (evr_record mark = {0}; !q->why_not->ending.id && next_mark(q, EVR_RECORD_CANCEL, &mark);)
        if (mark.event_id == q->event.id)
            q->why_not->ending = mark;
}

static void explain(inquiry *q)
{
    const evr_stored_event *event = &q->event;
    for (uint32_t i = 0; i < event->call_count; i++) {
        if (event->calls[i].outcome != EVR_CALL_RETURNED)
            q->why_not->call = event->calls[i];
        if (event->calls[i].handler == q->why_not->handler) {
            q->why_not->call = event->calls[i];
            q->why_not->reason = EVR_WHY_NOT_RAN;
            return;
        }
    }
    if (event->outcome == EVR_OUTCOME_PENDING)
        q->why_not->reason = EVR_WHY_NOT_STILL_QUEUED;
    else if (event->outcome == EVR_OUTCOME_CANCELLED)
        explain_cancelled(q);
    else
        explain_delivered(q);
}

bool evr_why_not_find(evr_recording *recording, uint64_t id, const char *handler,
                      evr_why_not *why_not, evr_error *error)
{
    *why_not = (evr_why_not){.reason = EVR_WHY_NOT_UNTRACED};
    inquiry q = {.recording = recording, .why_not = why_not};
    if (!evr_event_find(recording, id, &q.event, error))
        return false;
    if (q.event.outcome == EVR_OUTCOME_UNTRACED)
        return true;
    const bool is_handler = find_handler(recording, handler, &why_not->handler, error);
    if (is_handler)
        explain(&q);
    evr_map_free(&q.path);
    evr_map_free(&q.active);
    return evr_recording_is_sound(recording, error) && is_handler &&
           (!q.out_of_memory || EVR_FAIL_MEMORY(error));
}
