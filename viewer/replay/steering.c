/* The program replays in another process, and can only run forward. The viewer tells it through the
 * channel (replay/channel.h) where to pause next, and each update polls for that pause, for its
 * output and for its verdict.
 *
 * Each key becomes a target (targets.c). One that the program has passed is reached from a
 * checkpoint (rewind.c), or else by starting it again. Keys that are pressed while it runs are
 * queued, because a target depends on where it pauses. */
#include "viewer/replay/steering.h"

#include "replay/finding.h"
#include "replay/suspects.h"
#include "viewer/navigation/cursor.h"
#include "viewer/replay/playhead.h"
#include "viewer/replay/targets.h"

#include <string.h>

static void fail_to_start(player *replay, const evr_error *error)
{
    evr_finding_refuse(&replay->finding, error->message);
    replay->state = RUN_OVER;
    replay->shows_verdict = true;
    replay->playing = false;
}

evr_launch_options steering_launch_options(const viewer *model)
{
    static char terminal[] = "TERM=" CONSOLE_TERM;
    static char *const environment[] = {terminal, NULL};
    return (evr_launch_options){.program = model->options.program,
                                .ignore = model->options.ignore,
                                .request = {.mode = EVR_MODE_REPLAY,
                                            .loose = model->options.loose,
                                            .allowed = model->options.allowed},
                                .replay_path = evr_recording_database_path(model->recording),
                                .shown_path = model->options.name,
                                .environment = environment};
}

static void start(viewer *model, evr_destination first)
{
    player *const replay = &model->replay;
    const evr_checkpoint_limits *const limits =
        rewind_is_trusted(&replay->rewind) ? model->options.checkpoints : NULL;
    rewind_end(&replay->rewind);
    evr_launch_destroy(replay->launch);
    console_reset(&replay->output, PROGRAM_COLUMNS, PROGRAM_ROWS);
    evr_launch_options options = steering_launch_options(model);
    options.request.hold_at_divergence = true;
    options.until = first.until;
    options.until_value = first.value;
    options.streams = EVR_STREAMS_PTY;
    options.rows = PROGRAM_ROWS;
    options.columns = PROGRAM_COLUMNS;
    options.checkpoints = limits;
    evr_error error;
    replay->launch = evr_launch_start(&options, &error);
    rewind_begin(&replay->rewind, replay->launch, limits, &replay->output);
    replay->position = (evr_position){0};
    replay->journey.began_ns = 0;
    replay->had_output = false;
    if (!replay->launch)
        fail_to_start(replay, &error);
}

static void start_again(viewer *model, evr_destination goal, const char *reason)
{
    player *const replay = &model->replay;
    replay->state = RUN_RUNNING;
    replay->playing &= goal.until != EVR_UNTIL_FRAME_END && player_speed(replay) == 0;
    replay->runs_to_breakpoint &= replay->playing;
    replay->says_why_it_reruns = *reason;
    if (*reason)
        viewer_message(model, "going back by running again from the start: %s", reason);
    start(model, goal);
}

static void begin_running(viewer *model, run_target target, bool playing)
{
    player *const replay = &model->replay;
    replay->state = RUN_RUNNING;
    replay->playing = playing;
    replay->runs_to_breakpoint = playing && target.until != EVR_UNTIL_END;
    replay->shows_verdict = replay->output_scrolled = replay->says_why_it_reruns = false;
    replay->tracked = model->cursor;
    replay->journey.goal = target.until == EVR_UNTIL_END ? model->run->frames : target.frame;
    replay->journey.began_ns = 0;
}

/* The program may have been rebuilt, so nothing that is known of it holds. */
static void restart(viewer *model)
{
    const run_target first = target_before_frame(&model->replay, 0);
    begin_running(model, first, false);
    model->replay.rewind.failures = 0;
    start(model, (evr_destination){.until = first.until});
}

static void run_to(viewer *model, run_target target, bool playing)
{
    player *const replay = &model->replay;
    const evr_destination goal = {target.until, target.value, target.frame};
    evr_error reason = {0};
    if (model->cancelled)
        return;
    begin_running(model, target, playing);
    if (target.passed) {
        if (!replay->launch || !rewind_go_back(&replay->rewind, goal, &reason))
            start_again(model, goal, reason.message);
        else if (*reason.message)
            viewer_message(model, "going back from the last checkpoint that could be taken: %s",
                           reason.message);
    } else if (playing || !rewind_skip_ahead(&replay->rewind, goal)) {
        evr_channel *const channel = rewind_channel(&replay->rewind);
        channel->speed = playing ? player_speed(replay) : 0;
        evr_channel_run_until(channel, target.until, target.value);
    }
}

void steering_pause(viewer *model)
{
    player *const replay = &model->replay;
    replay->queued_count = 0;
    replay->playing = replay->runs_to_breakpoint = false;
    evr_channel_run_until(rewind_channel(&replay->rewind), EVR_UNTIL_NOW, 0);
}

static void show_playhead(viewer *model)
{
    cursor_seek(model, model->replay.playhead);
    model->replay.tracked = model->cursor;
    model->replay.shows_verdict = model->replay.state == RUN_OVER;
}

static void run_action(viewer *model, action wanted)
{
    player *const replay = &model->replay;
    /* A captured program may have no events, and then a step would go to the run's far end. */
    if (!model->run->events && !model->run->setup.lean && wanted == ACTION_STEP)
        wanted = ACTION_STEP_FRAME;
    else if (!model->run->events && !model->run->setup.lean && wanted == ACTION_STEP_BACK)
        wanted = ACTION_STEP_FRAME_BACK;
    if (wanted == ACTION_RESTART)
        restart(model);
    else if (wanted == ACTION_STEP_BACK)
        run_to(model, target_one_event_back(model), false);
    else if (wanted == ACTION_STEP_FRAME_BACK)
        run_to(model, target_one_frame_back(replay), false);
    else if (wanted == ACTION_RUN_TO_CURSOR)
        run_to(model, target_at_cursor(model), false);
    else if (replay->state == RUN_OVER)
        viewer_message(model, "the replay is over: R starts again, and , or < steps back");
    else if (wanted == ACTION_STEP)
        run_to(model, (run_target){EVR_UNTIL_DELIVERIES, 1, false, 0}, false);
    else if (wanted == ACTION_STEP_FRAME)
        run_to(model, target_before_frame(replay, upcoming_frame(replay) + 1), false);
    else
        run_to(model, target_at_breakpoint(model), true);
}

/* Where to go next depends on where the program is, which is only exact while it is paused. */
void steering_act(viewer *model, action wanted)
{
    player *const replay = &model->replay;
    const bool was_playing = replay->playing;
    if (wanted == ACTION_SHOW_PLAYHEAD) {
        cursor_push_history(model);
        show_playhead(model);
    } else if (replay->state == RUN_PAUSED || replay->state == RUN_OVER ||
               wanted == ACTION_RESTART) {
        replay->queued_count = 0;
        run_action(model, wanted);
    } else {
        if (was_playing)
            steering_pause(model);
        if ((wanted != ACTION_PLAY || !was_playing) && replay->queued_count < QUEUED_ACTIONS_MAX)
            replay->queued[replay->queued_count++] = wanted;
    }
}

static void show_verdict(viewer *model, const evr_finding *finding)
{
    player *const replay = &model->replay;
    replay->finding = *finding;
    replay->state = RUN_OVER;
    replay->playing = false;
    replay->queued_count = 0;
    /* What was taken for a checkpoint's fault may have been the program's after all. */
    if (replay->says_why_it_reruns && evr_found_failure(finding->kind))
        model->message[0] = '\0';
    rewind_prepare(&replay->rewind);
    replay->playhead = key_of_finding(model, finding);
    show_playhead(model);
    if (model->view == VIEW_OUTPUT && finding->verdict.result == EVR_MATCHED &&
        !finding->verdict.gap_count)
        viewer_message(model, "%s", finding->summary);
    else if (model->view != VIEW_FLOW && model->view != VIEW_DIFF)
        viewer_open_view(model, VIEW_FLOW);
}

static void show_held_verdict(viewer *model, evr_finding finding)
{
    evr_finding_name_sites(&finding);
    show_verdict(model, &finding);
}

static void on_pause(viewer *model)
{
    player *const replay = &model->replay;
    replay->state = RUN_PAUSED;
    replay->playing = false;
    if (!is_at_delivery(replay) ||
        upcoming_frame(replay) < evr_run_first_compared_frame(model->run) ||
        !key_of_event(model, replay->position.event, &replay->playhead))
        replay->playhead = key_of_frame(model, upcoming_frame(replay));
    if (replay->runs_to_breakpoint && replay->break_mark.id && !is_at_delivery(replay))
        replay->playhead = replay->break_mark;
    if (replay->runs_to_breakpoint)
        viewer_message(model, "stopped at %s", replay->break_text);
    rewind_prepare(&replay->rewind);
    const action next = replay->queued_count ? replay->queued[0] : ACTION_NONE;
    if (next != ACTION_RUN_TO_CURSOR)
        show_playhead(model);
    if (!next)
        return;
    memmove(replay->queued, replay->queued + 1, --replay->queued_count * sizeof *replay->queued);
    run_action(model, next);
}

static void on_progress(viewer *model, int64_t now_ns)
{
    player *const replay = &model->replay;
    uint64_t frame = upcoming_frame(replay);
    if (!replay->journey.began_ns || frame < replay->journey.reached) {
        replay->journey.began_ns = now_ns;
        replay->journey.first = frame;
    }
    replay->journey.looked_ns = now_ns;
    replay->journey.reached = frame;
    if (!replay->playing)
        return;
    replay->playhead = key_of_frame(model, frame);
    if (place_compare(replay->tracked, model->cursor) || frame == model->cursor.frame ||
        !tree_nearest_frame(&model->flow, true, &frame))
        return;
    replay->tracked = (place){frame, 0};
    cursor_jump(model, replay->tracked);
}

static void take_output(player *replay)
{
    evr_buffer *const output = evr_launch_output(replay->launch);
    replay->had_output |= output->size != 0;
    console_write(&replay->output, evr_buffer_bytes(output));
    evr_buffer_clear(output);
}

/* `paused` is as the run was before its output was taken. */
static void follow_run(viewer *model, bool paused, int64_t now_ns)
{
    if (model->replay.state != RUN_RUNNING)
        return;
    model->replay.position = evr_channel_position(rewind_channel(&model->replay.rewind));
    if (paused)
        on_pause(model);
    else
        on_progress(model, now_ns);
}

static void follow_launched_run(viewer *model, bool paused, int64_t now_ns)
{
    player *const replay = &model->replay;
    const evr_channel *const channel = evr_launch_channel(replay->launch);
    const bool is_over = replay->state == RUN_OVER;
    const bool ended = !is_over && evr_launch_poll(replay->launch);
    const evr_outcome *const outcome = ended ? evr_launch_finish(replay->launch) : NULL;
    const bool is_held = !is_over && paused && channel->concluded;
    evr_destination goal;
    take_output(replay);
    if (ended || is_held)
        replay->position = evr_channel_position(channel);
    if (ended && rewind_ended_launch(&replay->rewind, &goal))
        start_again(model, goal, replay->rewind.failure.message);
    else if (ended)
        show_verdict(model, &outcome->finding);
    else if (is_held)
        show_held_verdict(model, channel->finding);
    else
        follow_run(model, paused, now_ns);
}

bool steering_update(viewer *model, int64_t now_ns)
{
    player *const replay = &model->replay;
    const run_state before = replay->state;
    if (before == RUN_NOT_STARTED)
        restart(model);
    if (before == RUN_NOT_STARTED || !replay->launch)
        return before == RUN_NOT_STARTED;
    /* Asked first, so that what the program wrote before it paused is collected with the pause. */
    const bool paused = evr_channel_is_paused(rewind_channel(&replay->rewind));
    evr_destination goal;
    const rewind_news news = rewind_update(&replay->rewind, &replay->had_output, &goal);
    if (news == REWIND_SHOWS_LAUNCHED)
        follow_launched_run(model, paused, now_ns);
    else if (news == REWIND_SHOWS_RESUMED)
        follow_run(model, paused, now_ns);
    else if (news == REWIND_WAITS)
        replay->state = RUN_RUNNING;
    else
        start_again(model, goal, replay->rewind.failure.message);
    return before == RUN_RUNNING || replay->state != before || replay->had_output;
}
