#include "viewer/replay/stops.h"

#include "viewer/navigation/cursor.h"

static const run_target beginning = {EVR_UNTIL_NOW, 0, true};

bool is_at_delivery(const player *replay)
{
    return replay->state == RUN_PAUSED && replay->position.kind == EVR_RECORD_DELIVER;
}

static bool is_between_frames(const player *replay)
{
    return replay->state == RUN_PAUSED && replay->position.counts.frames > replay->position.frame;
}

uint64_t upcoming_frame(const player *replay)
{
    return replay->position.counts.frames;
}

run_target target_before_frame(const player *replay, uint64_t frame)
{
    const bool passed = frame <= upcoming_frame(replay) || replay->state == RUN_OVER;
    return frame ? (run_target){EVR_UNTIL_FRAME_END, frame - 1, passed} : beginning;
}

run_target target_one_event_back(const player *replay)
{
    const uint64_t begun = replay->position.deliveries, back = is_at_delivery(replay);
    return begun > back ? (run_target){EVR_UNTIL_DELIVERIES, begun - back, true} : beginning;
}

run_target target_one_frame_back(const player *replay)
{
    const uint64_t frame = upcoming_frame(replay);
    return target_before_frame(replay, frame - (frame && is_between_frames(replay)));
}

/* Reads the logic thread's deliveries that the program has yet to begin. A recording numbers all
 * threads' deliveries together, so if others made any, they must be counted from the start. */
typedef struct lookahead {
    viewer *model;
    evr_trace *trace;
    uint64_t counted;
} lookahead;

static lookahead lookahead_begin(viewer *model)
{
    const uint64_t frame = model->run->side_events ? 0 : upcoming_frame(&model->replay);
    return (lookahead){model, evr_trace_open(model->recording, frame), 0};
}

static const evr_stored_event *lookahead_next(lookahead *scan, uint64_t last_frame)
{
    viewer *const model = scan->model;
    const evr_monitor monitor = viewer_monitor(model, "looking ahead");
    const evr_record *record;
    for (uint64_t read = 1;
         scan->trace && (record = evr_trace_next(scan->trace)) && record->frame <= last_frame;
         read++) {
        const bool delivers = evr_record_opens(record) == EVR_SPAN_DELIVERY && !record->thread;
        if (delivers)
            scan->counted = model->run->side_events ? scan->counted + 1 : record->event->delivery;
        if ((delivers ? scan->counted : read) % 1024 == 0 &&
            !evr_monitor_tick(monitor, record->frame, model->run->frames))
            break;
        if (delivers && scan->counted > model->replay.position.deliveries)
            return record->event;
    }
    return NULL;
}

static run_target target_at_event(viewer *model, uint64_t frame, uint64_t id)
{
    run_target found = {EVR_UNTIL_EVENT, id,
                        model->replay.state == RUN_OVER || frame < upcoming_frame(&model->replay)};
    if (found.passed || frame > upcoming_frame(&model->replay))
        return found;
    lookahead scan = lookahead_begin(model);
    const evr_stored_event *event;
    while ((event = lookahead_next(&scan, frame)) && event->id != id)
        ;
    found.passed = !event;
    evr_trace_close(scan.trace);
    return found;
}

run_target target_at_cursor(viewer *model)
{
    row seen = cursor_row(model);
    row_key delivery;
    if (seen.kind == ROW_FRAME || model->run->origin.lean)
        return target_before_frame(&model->replay, model->cursor.frame);
    if (seen.kind == ROW_CALL && !seen.thread && key_of_event(model, seen.id, &delivery))
        return target_at_event(model, delivery.frame, seen.id);
    for (place at = model->cursor; row_cache_get(&model->flow.rows, at, &seen); at.row++)
        if (seen.kind == ROW_DELIVERY && !seen.thread)
            return target_at_event(model, at.frame, seen.id);
    return target_before_frame(&model->replay, model->cursor.frame + 1);
}

static run_target target_at_matching_frame(viewer *model, const evr_filter *filter)
{
    const evr_range range = evr_filter_frames(filter, model->recording);
    const uint64_t next = upcoming_frame(&model->replay) + 1;
    evr_stored_frame frame;
    for (uint64_t number = next > range.first ? next : range.first;
         number <= range.last && evr_recording_frame(model->recording, number, &frame); number++)
        if (evr_filter_frame(filter, &frame))
            return target_before_frame(&model->replay, number);
    return (run_target){.until = EVR_UNTIL_END};
}

run_target target_at_breakpoint(viewer *model)
{
    evr_filter *const filter = model->replay.breakpoint;
    run_target found = {.until = EVR_UNTIL_END};
    if (!filter)
        return found;
    if (!evr_filter_picks_events(filter))
        return target_at_matching_frame(model, filter);
    lookahead scan = lookahead_begin(model);
    const evr_stored_event *event;
    while ((event = lookahead_next(&scan, UINT64_MAX)) && !evr_filter_event(filter, event))
        ;
    if (event)
        found = (run_target){EVR_UNTIL_EVENT, event->id, false};
    evr_trace_close(scan.trace);
    return found;
}
