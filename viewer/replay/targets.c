#include "viewer/replay/targets.h"

#include "store/threads.h"
#include "viewer/navigation/cursor.h"
#include "viewer/replay/lookahead.h"

static const run_target beginning = {EVR_UNTIL_NOW, 0, true, 0};

bool is_at_delivery(const player *replay)
{
    return replay->state == RUN_PAUSED && replay->position.kind == EVR_RECORD_DELIVER;
}

static bool is_between_frames(const player *replay)
{
    return replay->state == RUN_PAUSED && !is_at_delivery(replay) &&
           replay->position.counts.frames > replay->position.frame;
}

uint64_t upcoming_frame(const player *replay)
{
    return is_at_delivery(replay) ? replay->position.frame : replay->position.counts.frames;
}

run_target target_before_frame(const player *replay, uint64_t frame)
{
    const bool passed = frame <= upcoming_frame(replay) || replay->state == RUN_OVER;
    return frame ? (run_target){EVR_UNTIL_FRAME_END, frame - 1, passed, frame} : beginning;
}

static run_target target_at_delivery(viewer *model, uint64_t event, bool passed)
{
    row_key delivery;
    return (run_target){EVR_UNTIL_EVENT, event, passed,
                        key_of_event(model, event, &delivery) ? delivery.frame : 0};
}

/* The logic thread's last delivery before the playhead, or 0. */
static uint64_t previous_logic_delivery(viewer *model)
{
    place at;
    row seen;
    if (!row_cache_find(&model->flow.rows, model->replay.playhead, &at))
        return 0;
    while (tree_step_unfolded(&model->flow, true, &at) &&
           row_cache_get(&model->flow.rows, at, &seen))
        if (seen.kind == EVR_RECORD_DELIVER && !seen.thread)
            return seen.id;
    return 0;
}

/* A pause at another thread's delivery would let the one that failed run on to its failure. So this
 * is one of that thread's own, where that is known, and else one further back each time. */
static run_target target_before_failure(viewer *model)
{
    const player *const replay = &model->replay;
    const bool diverged = replay->finding.kind == EVR_FOUND_DIVERGENCE;
    const uint64_t begun = replay->position.deliveries;
    uint64_t event = diverged ? replay->position.event : 0;
    if (diverged && !event && !replay->finding.stream)
        event = previous_logic_delivery(model);
    if (event)
        return target_at_delivery(model, event, true);
    return begun > 1 ? (run_target){EVR_UNTIL_DELIVERIES, begun - 1, true, upcoming_frame(replay)}
                     : beginning;
}

run_target target_one_event_back(viewer *model)
{
    const player *const replay = &model->replay;
    if (replay->state == RUN_OVER && evr_found_failure(replay->finding.kind) && replay->launch &&
        evr_launch_channel(replay->launch)->sides_used)
        return target_before_failure(model);
    const uint64_t begun = replay->position.deliveries, back = is_at_delivery(replay);
    return begun > back
               ? (run_target){EVR_UNTIL_DELIVERIES, begun - back, true, upcoming_frame(replay)}
               : beginning;
}

run_target target_one_frame_back(const player *replay)
{
    const uint64_t frame = upcoming_frame(replay);
    return target_before_frame(replay, frame - (frame && is_between_frames(replay)));
}

static uint64_t look_ahead(viewer *model, uint64_t last_frame, uint64_t event, evr_filter *filter)
{
    return lookahead_find(&(lookahead){.recording = model->recording,
                                       .monitor = viewer_monitor(model, "looking ahead"),
                                       .frames = {upcoming_frame(&model->replay), last_frame},
                                       .begun = model->replay.position.deliveries,
                                       .event = event,
                                       .filter = filter});
}

/* Within the current frame, only reading ahead tells whether the delivery is still to come. */
static run_target target_at_event(viewer *model, uint64_t frame, uint64_t id)
{
    run_target found = {EVR_UNTIL_EVENT, id,
                        model->replay.state == RUN_OVER || frame < upcoming_frame(&model->replay),
                        frame};
    if (found.passed || frame > upcoming_frame(&model->replay))
        return found;
    /* A last stretch does not say how many deliveries came before it. */
    found.passed = model->run->setup.lean ? !is_between_frames(&model->replay)
                                          : !look_ahead(model, frame, id, NULL);
    return found;
}

/* Whether the row is of a delivery that a replay follows. */
static bool can_pause_at(viewer *model, const row *shown)
{
    evr_stored_event event;
    if (!row_event(model->recording, shown, &event) || shown->kind == EVR_RECORD_EVENT)
        return false;
    const evr_actor deliverer = evr_deliverer_of(model->recording, &event);
    return model->run->setup.lean ? !deliverer.thread : evr_actor_is_replayed(deliverer);
}

run_target target_at_cursor(viewer *model)
{
    row seen = cursor_row(model);
    row_key delivery;
    if (seen.kind == EVR_RECORD_FRAME ||
        model->cursor.frame < evr_run_first_compared_frame(model->run))
        return target_before_frame(&model->replay, model->cursor.frame);
    if (seen.kind == EVR_RECORD_CALL && can_pause_at(model, &seen) &&
        key_of_event(model, seen.id, &delivery))
        return target_at_event(model, delivery.frame, seen.id);
    for (place at = model->cursor; row_cache_get(&model->flow.rows, at, &seen); at.row++)
        if (seen.kind == EVR_RECORD_DELIVER && can_pause_at(model, &seen))
            return target_at_event(model, at.frame, seen.id);
    return target_before_frame(&model->replay, model->cursor.frame + 1);
}

static run_target target_at_matching_frame(viewer *model, const evr_filter *filter)
{
    const evr_range range = evr_filter_frames(filter, model->recording);
    const uint64_t next = upcoming_frame(&model->replay) + 1;
    evr_stored_frame frame;
    for (uint64_t number = next > range.first ? next : range.first;
         number <= range.last && evr_recording_frame_extent(model->recording, number, &frame);
         number++)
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
    const evr_record mark =
        lookahead_find_mark(&(lookahead){.recording = model->recording,
                                         .monitor = viewer_monitor(model, "looking ahead"),
                                         .frames = {upcoming_frame(&model->replay), UINT64_MAX},
                                         .filter = filter});
    model->replay.break_mark = (row_key){mark.frame, mark.kind, mark.id, 0};
    if (!evr_filter_picks_events(filter) && !evr_filter_picks_state(filter))
        return target_at_matching_frame(model, filter);
    /* A program pauses only at a delivery or a frame's end. */
    if (mark.id)
        found = target_before_frame(&model->replay, mark.frame + 1);
    const uint64_t event = evr_filter_picks_events(filter)
                               ? look_ahead(model, mark.id ? mark.frame : UINT64_MAX, 0, filter)
                               : 0;
    if (event)
        found = target_at_delivery(model, event, false);
    return found;
}
