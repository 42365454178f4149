/* The lint rules for too much work: storms, growing queues and slow frames. */
#include "tools/analysis/lint/lint_internal.h"
#include "tools/analysis/stats/workload.h"
#include "tools/analysis/wording/wording.h"

#include <stdlib.h>

/* Storms. A recording with no frames is judged one outermost delivery at a time. */

typedef struct type_burst {
    uint64_t burst; /* which one the rest describes */
    uint64_t count;
    evr_lint_finding first;
} type_burst;

typedef struct storm_watch {
    uint64_t burst;
    uint64_t events;
    evr_type_id commonest;
    EVR_ARRAY(type_burst) types;
} storm_watch;

static bool count_in_burst(storm_watch *watch, const evr_stored_event *event)
{
    if (!EVR_ARRAY_RESERVE(&watch->types, (size_t)event->type->id + 1))
        return false;
    type_burst *type = &watch->types.items[event->type->id];
    if (type->burst != watch->burst || !type->count)
        *type = (type_burst){.burst = watch->burst,
                             .first = {.rule = EVR_LINT_STORM,
                                       .event = event->id,
                                       .frame = event->frame,
                                       .site = event->site}};
    type->count++;
    if (!watch->events++ || type->count > watch->types.items[watch->commonest].count)
        watch->commonest = event->type->id;
    return true;
}

static bool report_storm(evr_linter *linter, const storm_watch *watch, uint64_t events,
                         uint64_t frame)
{
    const evr_type_id type = linter->run->origin.lean ? 0 : watch->commonest;
    if (evr_linter_repeats(linter, EVR_LINT_STORM, type))
        return true;
    evr_say_counted(&linter->message, events, "event");
    evr_buffer_add_text(&linter->message, linter->run->frames ? " in one frame" : " in one burst");
    if (!type)
        return evr_linter_report(linter, 0,
                                 (evr_lint_finding){.rule = EVR_LINT_STORM, .frame = frame});
    evr_buffer_add_text(&linter->message, ", ");
    evr_say_count(&linter->message, watch->types.items[type].count);
    evr_buffer_add_text(&linter->message, " of them ");
    evr_linter_say_type(linter, type);
    return evr_linter_report(linter, type, watch->types.items[type].first);
}

static bool end_burst(evr_linter *linter, storm_watch *watch, uint64_t events, uint64_t frame)
{
    const bool ok =
        events <= linter->options.storm_events || report_storm(linter, watch, events, frame);
    watch->burst++;
    watch->events = 0;
    return ok;
}

static bool see_storm(evr_linter *linter, void *state, const evr_record *record)
{
    storm_watch *watch = state;
    if (record->kind == EVR_RECORD_FRAME)
        return end_burst(linter, watch,
                         linter->run->origin.lean ? record->ended->events : watch->events,
                         record->frame);
    if (record->thread)
        return true;
    if (!linter->run->frames && !record->depth && !end_burst(linter, watch, watch->events, 0))
        return false;
    return count_in_burst(watch, record->event);
}

static bool conclude_storm(evr_linter *linter, void *state)
{
    storm_watch *watch = state;
    return end_burst(linter, watch, watch->events, linter->run->frames);
}

static void release_storm(void *state)
{
    free(((storm_watch *)state)->types.items);
}

const evr_lint_check evr_lint_storms = {1u << EVR_RECORD_EVENT | 1u << EVR_RECORD_FRAME,
                                        sizeof(storm_watch), see_storm, conclude_storm,
                                        release_storm};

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
    evr_lint_finding stranded; /* queued events that no later frame delivered */
} queue_trend;

/* Indexed by the bus's name. */
typedef EVR_ARRAY(queue_trend) queue_trends;

static queue_trend *trend_of(queue_trends *trends, evr_name_id bus)
{
    if (!EVR_ARRAY_RESERVE(trends, (size_t)bus + 1))
        return NULL;
    trends->count = bus < trends->count ? trends->count : (size_t)bus + 1;
    return &trends->items[bus];
}

static void see_waiting(const evr_linter *linter, queue_trend *trend, const evr_stored_event *event)
{
    trend->newest_event = event->id;
    trend->newest_site = event->site;
    if (event->outcome != EVR_OUTCOME_PENDING || event->kind != EVR_EVENT_QUEUED ||
        (linter->run->swaps && event->frame + 2 > linter->run->frames))
        return;
    if (!trend->stranded.count)
        trend->stranded = (evr_lint_finding){.rule = EVR_LINT_GROWING_QUEUE,
                                             .event = event->id,
                                             .frame = event->frame,
                                             .site = event->site};
    trend->stranded.count++;
}

static bool see_depth(evr_linter *linter, queue_trend *trend, const evr_stored_swap *swap)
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

static bool see_queue(evr_linter *linter, void *state, const evr_record *record)
{
    const bool is_swap = record->kind == EVR_RECORD_SWAP;
    if (is_swap ? !record->swap->finished : record->event->kind == EVR_EVENT_IMMEDIATE)
        return true;
    queue_trend *trend = trend_of(state, is_swap ? record->swap->bus : record->event->bus);
    if (!trend)
        return false;
    if (is_swap)
        return see_depth(linter, trend, record->swap);
    see_waiting(linter, trend, record->event);
    return true;
}

static bool conclude_queues(evr_linter *linter, void *state)
{
    const queue_trends *trends = state;
    for (size_t bus = 0; bus < trends->count; bus++) {
        evr_lint_finding finding = trends->items[bus].stranded;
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

static void release_queues(void *state)
{
    free(((queue_trends *)state)->items);
}

const evr_lint_check evr_lint_growing_queues = {1u << EVR_RECORD_EVENT | 1u << EVR_RECORD_SWAP,
                                                sizeof(queue_trends), see_queue, conclude_queues,
                                                release_queues};

/* Slow frames. They are grouped by the handler that took most of each. */

static bool judge_frame(evr_linter *linter, evr_workload *workload, const evr_stored_frame *frame)
{
    evr_frame_profile profile = {0};
    evr_workload_end_frame(workload, &profile);
    const evr_lint_options *options = &linter->options;
    const bool long_frame = options->frame_budget_ns && frame->finished &&
                            frame->duration_ns > options->frame_budget_ns;
    const evr_frame_share *top = &profile.shares[0];
    if ((!long_frame && profile.handlers_ns <= (uint64_t)options->busy_budget_ns) ||
        evr_linter_repeats(linter, EVR_LINT_SLOW_FRAME, top->handler))
        return true;

    evr_buffer *message = &linter->message;
    evr_buffer_add_text(message, long_frame ? "the frame took " : "handlers took ");
    evr_say_duration(message, long_frame ? frame->duration_ns : (int64_t)profile.handlers_ns);
    evr_buffer_add_text(message, " of a budget of ");
    evr_say_duration(message, long_frame ? options->frame_budget_ns : options->busy_budget_ns);
    if (top->handler) {
        evr_buffer_add_text(message, ", ");
        evr_say_duration(message, (int64_t)top->self_ns);
        evr_buffer_add_text(message, " in ");
        evr_say_name(message, linter->recording, top->handler);
    }
    return evr_linter_report(linter, top->handler,
                             (evr_lint_finding){.rule = EVR_LINT_SLOW_FRAME,
                                                .event = top->event,
                                                .frame = frame->number});
}

static bool see_frame(evr_linter *linter, void *state, const evr_record *record)
{
    return record->kind == EVR_RECORD_FRAME ? judge_frame(linter, state, record->ended)
                                            : evr_workload_see(state, record);
}

static void release_frames(void *state)
{
    evr_workload_free(state);
}

const evr_lint_check evr_lint_slow_frames = {.kinds = 1u << EVR_RECORD_CALL | 1u << EVR_RECORD_END |
                                                      1u << EVR_RECORD_SWAP |
                                                      1u << EVR_RECORD_FRAME,
                                             .state_size = sizeof(evr_workload),
                                             .see = see_frame,
                                             .release = release_frames};
