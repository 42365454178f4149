#include "viewer/replay/driver.h"

#include "replay/report.h"
#include "viewer/navigation/cursor.h"
#include "viewer/panes/row_text.h"
#include "viewer/replay/stops.h"

#include <string.h>

static void fail_to_start(player *replay, const evr_error *error)
{
    evr_finding_refuse(&replay->finding, error->message);
    replay->state = RUN_OVER;
    replay->shows_verdict = true;
    replay->playing = false;
}

static void start(viewer *model, stop first)
{
    static char terminal[] = "TERM=" CONSOLE_TERM;
    player *const replay = &model->replay;
    evr_launch_destroy(replay->launch);
    console_reset(&replay->output, PROGRAM_COLUMNS, PROGRAM_ROWS);
    const evr_launch_options options = {.program = model->options.program,
                                        .request = {.mode = EVR_MODE_REPLAY,
                                                    .loose = model->options.loose,
                                                    .hold_at_divergence = true},
                                        .replay_path =
                                            evr_recording_database_path(model->recording),
                                        .shown_path = model->options.name,
                                        .until = first.until,
                                        .until_value = first.value,
                                        .streams = EVR_STREAMS_PTY,
                                        .rows = PROGRAM_ROWS,
                                        .columns = PROGRAM_COLUMNS,
                                        .environment = (char *[]){terminal, NULL}};
    evr_error error;
    replay->launch = evr_launch_start(&options, &error);
    replay->position = (evr_position){0};
    replay->output_flowing = false;
    if (!replay->launch)
        fail_to_start(replay, &error);
}

static void run_to(viewer *model, stop target, bool playing)
{
    player *const replay = &model->replay;
    if (model->cancelled)
        return;
    replay->state = RUN_MOVING;
    replay->playing = playing;
    replay->aims_at_break = playing && target.until != EVR_UNTIL_END;
    replay->shows_verdict = replay->output_scrolled = false;
    replay->tracked = model->cursor;
    if (target.passed) {
        start(model, target);
        return;
    }
    evr_channel *const channel = evr_launch_channel(replay->launch);
    channel->speed = playing ? player_speed(replay) : 0;
    evr_channel_run_until(channel, target.until, target.value);
}

void driver_pause(viewer *model)
{
    player *const replay = &model->replay;
    replay->order_count = 0;
    replay->playing = replay->aims_at_break = false;
    evr_channel_run_until(evr_launch_channel(replay->launch), EVR_UNTIL_NOW, 0);
}

static void show_playhead(viewer *model)
{
    cursor_seek(model, model->replay.playhead);
    model->replay.tracked = model->cursor;
    model->replay.shows_verdict = model->replay.state == RUN_OVER;
}

static void follow_order(viewer *model, action wanted)
{
    player *const replay = &model->replay;
    if (wanted == ACTION_RESTART)
        run_to(model, stop_before_frame(replay, 0), false);
    else if (wanted == ACTION_STEP_BACK)
        run_to(model, stop_one_event_back(replay), false);
    else if (wanted == ACTION_STEP_FRAME_BACK)
        run_to(model, stop_one_frame_back(replay), false);
    else if (wanted == ACTION_RUN_TO_CURSOR)
        run_to(model, stop_at_cursor(model), false);
    else if (replay->state == RUN_OVER)
        viewer_tell(model, "the replay is over: R starts again, and , or < steps back");
    else if (wanted == ACTION_STEP)
        run_to(model, (stop){EVR_UNTIL_DELIVERIES, 1, false}, false);
    else if (wanted == ACTION_STEP_FRAME)
        run_to(model, stop_before_frame(replay, upcoming_frame(replay) + 1), false);
    else
        run_to(model, stop_at_breakpoint(model), true);
}

/* Where to go next depends on where the program is, which is only exact while it is paused. */
void driver_act(viewer *model, action wanted)
{
    player *const replay = &model->replay;
    const bool was_playing = replay->playing;
    if (wanted == ACTION_SHOW_PLAYHEAD) {
        cursor_depart(model);
        show_playhead(model);
    } else if (replay->state == RUN_PAUSED || replay->state == RUN_OVER ||
               wanted == ACTION_RESTART) {
        replay->order_count = 0;
        follow_order(model, wanted);
    } else {
        if (was_playing)
            driver_pause(model);
        if ((wanted != ACTION_PLAY || !was_playing) && replay->order_count < QUEUED_ORDERS_MAX)
            replay->orders[replay->order_count++] = wanted;
    }
}

static anchor frame_anchor(const viewer *model, uint64_t frame)
{
    frame = frame < model->run->frames ? frame : model->run->frames;
    return (anchor){frame, ROW_FRAME, frame, 0};
}

/* The check or read that a finding names, within the event that it names, if it names one. */
static bool find_subject(viewer *model, const evr_finding *finding, anchor *found)
{
    row seen;
    evr_record mark;
    for (place at = {found->frame, 1};
         finding->subject[0] && outline_row(&model->flow.rows, at, &seen); at.row++)
        if (row_mark(model->recording, &seen, &mark) && mark.cause.event == finding->event &&
            strcmp(evr_recording_name(model->recording, mark.name), finding->subject) == 0) {
            *found = row_anchor(at.frame, &seen);
            return true;
        }
    return false;
}

static anchor finding_anchor(viewer *model, const evr_finding *finding)
{
    const bool matched = finding->verdict.result == EVR_MATCHED;
    anchor found = frame_anchor(model, matched ? UINT64_MAX : finding->frame);
    evr_stored_event event;
    if (matched) {
        tree_nearest_frame(&model->flow, true, &found.frame);
        return frame_anchor(model, found.frame);
    }
    if (find_subject(model, finding, &found) || !anchor_of_event(model, finding->event, &found))
        return found;
    /* An event that differs is caught when it is published, which may be frames before it is due.
     */
    if (evr_recording_event(model->recording, finding->event, &event) &&
        event.kind != EVR_EVENT_IMMEDIATE && event.kind != EVR_EVENT_INPUT &&
        model->replay.position.event != event.id)
        found = (anchor){event.frame, ROW_POST, event.id, 0};
    return found;
}

static void conclude(viewer *model, const evr_finding *finding)
{
    player *const replay = &model->replay;
    replay->finding = *finding;
    replay->state = RUN_OVER;
    replay->playing = false;
    replay->order_count = 0;
    replay->playhead = finding_anchor(model, finding);
    show_playhead(model);
    if (model->view == VIEW_OUTPUT && finding->verdict.result == EVR_MATCHED)
        viewer_tell(model, "%s", finding->summary);
    else if (model->view != VIEW_FLOW)
        viewer_show(model, VIEW_FLOW);
}

static void note_pause(viewer *model)
{
    player *const replay = &model->replay;
    replay->state = RUN_PAUSED;
    replay->playing = false;
    if (!is_at_delivery(replay) || model->run->origin.lean ||
        !anchor_of_event(model, replay->position.event, &replay->playhead))
        replay->playhead = frame_anchor(model, upcoming_frame(replay));
    if (replay->aims_at_break)
        viewer_tell(model, "stopped at %s", replay->break_text);
    const action order = replay->order_count ? replay->orders[0] : ACTION_NONE;
    if (order != ACTION_RUN_TO_CURSOR)
        show_playhead(model);
    if (!order)
        return;
    memmove(replay->orders, replay->orders + 1, --replay->order_count * sizeof *replay->orders);
    follow_order(model, order);
}

static void note_motion(viewer *model)
{
    player *const replay = &model->replay;
    uint64_t frame = upcoming_frame(replay);
    if (!replay->playing)
        return;
    replay->playhead = frame_anchor(model, frame);
    if (place_compare(replay->tracked, model->cursor) || frame == model->cursor.frame ||
        !tree_nearest_frame(&model->flow, true, &frame))
        return;
    replay->tracked = (place){frame, 0};
    cursor_jump(model, replay->tracked);
}

static void take_output(player *replay)
{
    evr_buffer *const output = evr_launch_output(replay->launch);
    replay->output_flowing = output->size != 0;
    console_write(&replay->output, evr_buffer_bytes(output));
    evr_buffer_clear(output);
}

bool driver_update(viewer *model)
{
    player *const replay = &model->replay;
    if (replay->state == RUN_NOT_STARTED) {
        run_to(model, stop_before_frame(replay, 0), false);
        return true;
    }
    if (!replay->launch)
        return false;
    /* Asked first, so that what the program wrote before it paused is collected with the pause. */
    const evr_channel *const channel = evr_launch_channel(replay->launch);
    const bool paused = evr_channel_is_paused(channel);
    const run_state before = replay->state;
    const bool ended = before != RUN_OVER && evr_launch_poll(replay->launch);
    const evr_outcome *const outcome = ended ? evr_launch_finish(replay->launch) : NULL;
    take_output(replay);
    if (before == RUN_MOVING)
        replay->position = evr_channel_position(channel);
    if (outcome)
        conclude(model, &outcome->finding);
    else if (before != RUN_OVER && paused && channel->concluded)
        conclude(model, &channel->finding);
    else if (before == RUN_MOVING && paused)
        note_pause(model);
    else if (before == RUN_MOVING)
        note_motion(model);
    return before == RUN_MOVING || replay->state != before || replay->output_flowing;
}
