/* The lint rules for too much work: storms, growing queues and slow frames. */
#include "tools/analysis/lint/lint_internal.h"
#include "tools/analysis/stats/profiler.h"
#include "tools/analysis/wording/wording.h"

#include <stdlib.h>

/* Storms: too many events in one burst. A burst is a frame or, in a recording with no frames, an
 * outermost delivery. */

typedef struct type_burst {
    uint64_t burst; /* which one the rest describes */
    uint64_t count;
    evr_lint_finding first;
} type_burst;

typedef struct storm_state {
    uint64_t burst;
    uint64_t events;
    evr_type_id commonest;
    uint32_t outer_zones; /* those that are open outside any swap or delivery */
    EVR_ARRAY(type_burst) types;
} storm_state;

static bool count_in_burst(storm_state *seen, const evr_stored_event *event)
{
    if (!EVR_ARRAY_RESERVE(&seen->types, (size_t)event->type->id + 1))
        return false;
    type_burst *type = &seen->types.items[event->type->id];
    if (type->burst != seen->burst || !type->count)
        *type =
            (type_burst){.burst = seen->burst, .first = evr_lint_at_event(EVR_LINT_STORM, event)};
    type->count++;
    if (!seen->events++ || type->count > seen->types.items[seen->commonest].count)
        seen->commonest = event->type->id;
    return true;
}

static bool report_storm(evr_linter *linter, const storm_state *seen, uint64_t events,
                         uint64_t frame)
{
    const evr_type_id type = linter->run->setup.lean ? 0 : seen->commonest;
    if (evr_linter_repeats(linter, EVR_LINT_STORM, type))
        return true;
    evr_say_counted(&linter->message, events, "event");
    evr_buffer_add_text(&linter->message, linter->run->frames ? " in one frame" : " in one burst");
    if (!type)
        return evr_linter_report(linter, 0,
                                 (evr_lint_finding){.rule = EVR_LINT_STORM, .frame = frame});
    evr_buffer_add_text(&linter->message, ", ");
    evr_say_count(&linter->message, seen->types.items[type].count);
    evr_buffer_add_text(&linter->message, " of them ");
    evr_linter_say_type(linter, type);
    return evr_linter_report(linter, type, seen->types.items[type].first);
}

static bool end_burst(evr_linter *linter, storm_state *seen, uint64_t events, uint64_t frame)
{
    const bool ok =
        events <= linter->options.storm_events || report_storm(linter, seen, events, frame);
    seen->burst++;
    seen->events = 0;
    return ok;
}

static bool visit_storm(evr_linter *linter, void *state, const evr_record *record)
{
    storm_state *seen = state;
    if (record->kind == EVR_RECORD_FRAME)
        return end_burst(linter, seen,
                         linter->run->setup.lean ? record->ended->events : seen->events,
                         record->frame);
    if (record->thread)
        return true;
    if (record->kind != EVR_RECORD_EVENT) {
        if (record->span == EVR_SPAN_ZONE && record->depth <= seen->outer_zones)
            seen->outer_zones = record->depth + (record->kind == EVR_RECORD_ZONE);
        return true;
    }
    if (!linter->run->frames && record->depth == seen->outer_zones &&
        !end_burst(linter, seen, seen->events, 0))
        return false;
    return count_in_burst(seen, record->event);
}

static bool finish_storm(evr_linter *linter, void *state)
{
    storm_state *seen = state;
    return end_burst(linter, seen, seen->events, linter->run->frames);
}

static void free_storm(void *state)
{
    free(((storm_state *)state)->types.items);
}

const evr_lint_detector evr_lint_storms = {.kinds = 1u << EVR_RECORD_EVENT |
                                                    1u << EVR_RECORD_FRAME | 1u << EVR_RECORD_ZONE |
                                                    1u << EVR_RECORD_END,
                                           .state_size = sizeof(storm_state),
                                           .visit = visit_storm,
                                           .finish = finish_storm,
                                           .free_state = free_storm};

/* Growing queues. One burst is not growth, and nor is noise around a steady depth: the depth must
 * pass its last peak by a twentieth several times, without falling to half of it in between. */

enum {
    RISES_MIN = 8
};

typedef struct queue_trend {
    uint64_t start_depth;
    uint64_t swaps;
    uint64_t peak;
    uint64_t rises;
    uint64_t newest_event; /* of those that had to wait on this bus */
    evr_name_id newest_site;
    evr_lint_finding undelivered; /* queued events that no later frame delivered */
} queue_trend;

/* Indexed by the bus's name, up to the capacity. */
typedef EVR_ARRAY(queue_trend) queue_trends;

static void add_waiting(const evr_linter *linter, queue_trend *trend, const evr_stored_event *event)
{
    trend->newest_event = event->id;
    trend->newest_site = event->site;
    if (event->outcome != EVR_OUTCOME_PENDING ||
        (event->kind != EVR_EVENT_QUEUED && event->kind != EVR_EVENT_POSTED) ||
        (linter->run->swaps && event->frame + 2 > linter->run->frames))
        return;
    if (!trend->undelivered.count)
        trend->undelivered = evr_lint_at_event(EVR_LINT_GROWING_QUEUE, event);
    trend->undelivered.count++;
}

static bool add_depth(evr_linter *linter, queue_trend *trend, const evr_stored_swap *swap)
{
    const uint64_t depth = swap->delivered + swap->left;
    if (!trend->swaps || depth <= trend->peak / 2) {
        trend->start_depth = trend->peak = depth;
        trend->swaps = trend->rises = 0;
    } else if (depth > trend->peak + trend->peak / 20) {
        trend->peak = depth;
        trend->rises++;
    }
    trend->swaps++;
    if (trend->rises < RISES_MIN || depth <= linter->options.queue_depth ||
        evr_map_get(&linter->finding_by_subject[EVR_LINT_GROWING_QUEUE], swap->bus))
        return true;
    evr_buffer_add_text(&linter->message, "the queue of ");
    evr_say_name(&linter->message, linter->recording, swap->bus);
    evr_buffer_add_text(&linter->message, " grew from ");
    evr_say_count(&linter->message, trend->start_depth);
    evr_say_counted_after(&linter->message, " to ", depth, "event");
    evr_say_counted_after(&linter->message, " over ", trend->swaps, "swap");
    return evr_linter_report(linter, swap->bus,
                             (evr_lint_finding){.rule = EVR_LINT_GROWING_QUEUE,
                                                .event = trend->newest_event,
                                                .frame = swap->frame,
                                                .site = trend->newest_site});
}

static bool visit_queue(evr_linter *linter, void *state, const evr_record *record)
{
    queue_trends *trends = state;
    /* An idle swap found the queue empty, and is only counted. */
    if (record->kind == EVR_RECORD_TURN) {
        if (record->number && record->bus < trends->capacity)
            trends->items[record->bus].swaps = 0;
        return true;
    }
    const bool is_swap = record->kind == EVR_RECORD_SWAP;
    if (is_swap ? !record->swap->finished : record->event->kind == EVR_EVENT_IMMEDIATE)
        return true;
    const evr_name_id bus = is_swap ? record->swap->bus : record->event->bus;
    if (!EVR_ARRAY_RESERVE(trends, (size_t)bus + 1))
        return false;
    queue_trend *trend = &trends->items[bus];
    if (is_swap)
        return add_depth(linter, trend, record->swap);
    add_waiting(linter, trend, record->event);
    return true;
}

static bool finish_queues(evr_linter *linter, void *state)
{
    const queue_trends *trends = state;
    for (size_t bus = 0; bus < trends->capacity; bus++) {
        evr_lint_finding finding = trends->items[bus].undelivered;
        if (finding.count <= linter->options.queue_depth ||
            evr_map_get(&linter->finding_by_subject[EVR_LINT_GROWING_QUEUE], bus))
            continue;
        evr_say_counted(&linter->message, finding.count, "event");
        evr_buffer_add_text(&linter->message, " piled up on ");
        evr_say_name(&linter->message, linter->recording, (evr_name_id)bus);
        evr_buffer_add_text(&linter->message, ", and no dispatch delivered them");
        finding.count = 1;
        if (!evr_linter_report(linter, bus, finding))
            return false;
    }
    return true;
}

static void free_queues(void *state)
{
    free(((queue_trends *)state)->items);
}

const evr_lint_detector evr_lint_growing_queues = {
    .kinds = 1u << EVR_RECORD_EVENT | 1u << EVR_RECORD_SWAP | 1u << EVR_RECORD_TURN,
    .state_size = sizeof(queue_trends),
    .visit = visit_queue,
    .finish = finish_queues,
    .free_state = free_queues};

/* Slow frames. They are grouped by the handler or zone that took most of each. */

static bool end_frame(evr_linter *linter, evr_profiler *profiler, const evr_stored_frame *frame)
{
    evr_frame_profile profile = {0};
    evr_profiler_end_frame(profiler, &profile);
    /* The spans that are carried over into a last stretch began before that frame did. */
    if (linter->run->stretch.history && frame->number == linter->run->stretch.frame)
        return true;
    const evr_lint_options *options = &linter->options;
    const bool long_frame = options->frame_budget_ns && frame->finished &&
                            frame->duration_ns > options->frame_budget_ns;
    const evr_frame_share *top = &profile.shares[0];
    if ((!long_frame && profile.handlers_ns <= (uint64_t)options->busy_budget_ns) ||
        evr_linter_repeats(linter, EVR_LINT_SLOW_FRAME, top->name))
        return true;

    evr_buffer *message = &linter->message;
    evr_buffer_add_text(message, long_frame ? "the frame took " : "handlers took ");
    evr_say_duration(message, long_frame ? frame->duration_ns : (int64_t)profile.handlers_ns);
    evr_buffer_add_text(message, " of a budget of ");
    evr_say_duration(message, long_frame ? options->frame_budget_ns : options->busy_budget_ns);
    if (top->name) {
        evr_buffer_add_text(message, ", ");
        evr_say_duration(message, (int64_t)top->self_ns);
        evr_buffer_add_text(message, top->is_zone ? " in zone " : " in ");
        evr_say_name(message, linter->recording, top->name);
    }
    return evr_linter_report(linter, top->name,
                             (evr_lint_finding){.rule = EVR_LINT_SLOW_FRAME,
                                                .event = top->event,
                                                .frame = frame->number});
}

static bool visit_frame(evr_linter *linter, void *state, const evr_record *record)
{
    return evr_profiler_add(state, linter->trace, record) &&
           (record->kind != EVR_RECORD_FRAME || end_frame(linter, state, record->ended));
}

static bool visit_frame_calls(void *state, const evr_stored_event *event)
{
    return evr_profiler_add_calls(state, event);
}

static void free_frames(void *state)
{
    evr_profiler_free(state);
}

const evr_lint_detector evr_lint_slow_frames = {
    .kinds = 1u << EVR_RECORD_CALL | 1u << EVR_RECORD_END | 1u << EVR_RECORD_SWAP |
             1u << EVR_RECORD_EVENT | 1u << EVR_RECORD_DELIVER | 1u << EVR_RECORD_ZONE |
             1u << EVR_RECORD_FRAME,
    .state_size = sizeof(evr_profiler),
    .visit = visit_frame,
    .visit_calls = visit_frame_calls,
    .free_state = free_frames,
};
