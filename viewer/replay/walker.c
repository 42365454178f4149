#include "viewer/replay/walker.h"

#include "viewer/navigation/cursor.h"
#include "viewer/navigation/jumps.h"

#include <math.h>

enum {
    ROWS_PER_UPDATE = 20000
};

/* A recording with no times plays at 60 frames a second. */
static double row_time_ns(const viewer *model, place at, const row *shown)
{
    return viewer_has_times(model) ? (double)shown->time_ns : (double)at.frame * 1e9 / 60;
}

static void set_clock(viewer *model)
{
    const row here = cursor_row(model);
    model->replay.played = model->cursor;
    model->replay.clock_ns = row_time_ns(model, model->cursor, &here);
    model->replay.ticked_ns = 0;
}

void play_cursor_act(viewer *model, action wanted)
{
    static const action jumps[] = {[ACTION_STEP] = ACTION_NEXT_EVENT,
                                   [ACTION_STEP_BACK] = ACTION_PREVIOUS_EVENT,
                                   [ACTION_STEP_FRAME] = ACTION_NEXT_FRAME,
                                   [ACTION_STEP_FRAME_BACK] = ACTION_PREVIOUS_FRAME};
    model->replay.playing = wanted == ACTION_PLAY && !model->replay.playing;
    if (wanted == ACTION_PLAY)
        viewer_open_view(model, model->view == VIEW_TIMELINE ? VIEW_TIMELINE : VIEW_FLOW);
    else if (wanted == ACTION_RESTART)
        cursor_visit_frame(model, 0);
    else if (wanted < EVR_COUNT_OF(jumps))
        jumps_act(model, jumps[wanted]);
    else
        viewer_message(model, "there is no program; to replay one: evr view FILE -- PROGRAM");
    set_clock(model);
}

static bool is_breakpoint(viewer *model, place at, const row *shown)
{
    evr_filter *const filter = model->replay.breakpoint;
    evr_stored_frame frame;
    evr_stored_event event;
    if (!filter)
        return false;
    if (!evr_filter_picks_events(filter))
        return !at.row && evr_recording_frame(model->recording, at.frame, &frame) &&
               evr_filter_frame(filter, &frame);
    return (shown->kind == ROW_DELIVERY || (shown->kind == ROW_POST && model->run->origin.lean)) &&
           evr_recording_event(model->recording, shown->id, &event) &&
           evr_filter_event(filter, &event);
}

static void advance_clock(viewer *model, int64_t now_ns)
{
    player *const replay = &model->replay;
    if (place_compare(replay->tracked, model->cursor) && replay->ticked_ns)
        set_clock(model);
    if (replay->ticked_ns)
        replay->clock_ns += (double)(now_ns - replay->ticked_ns) * player_speed(replay);
    replay->ticked_ns = now_ns;
}

bool play_cursor_update(viewer *model, int64_t now_ns)
{
    player *const replay = &model->replay;
    if (!replay->playing)
        return false;
    advance_clock(model, now_ns);
    const place before = replay->played;
    bool at_break = false;
    row seen;
    for (int count = 0; count < ROWS_PER_UPDATE && replay->playing; count++) {
        place next = replay->played;
        if (!tree_step_unfolded(&model->flow, false, &next) ||
            !row_cache_get(&model->flow.rows, next, &seen)) {
            replay->playing = model->run->live;
            break;
        }
        if (player_speed(replay) > 0 && row_time_ns(model, next, &seen) > replay->clock_ns)
            break;
        replay->clock_ns = fmax(replay->clock_ns, row_time_ns(model, next, &seen));
        replay->played = next;
        at_break = is_breakpoint(model, next, &seen);
        replay->playing = !at_break;
    }
    if (at_break)
        cursor_jump(model, replay->played);
    else
        cursor_move(model, tree_visible(&model->flow, replay->played));
    replay->tracked = model->cursor;
    if (!replay->playing)
        viewer_message(model, "%s%s", at_break ? "stopped at " : "reached the end",
                       at_break ? replay->break_text : "");
    return !replay->playing || place_compare(before, replay->played);
}
