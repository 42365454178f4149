#include "viewer/replay/player.h"

#include "viewer/model.h"
#include "viewer/panes/program.h"
#include "viewer/replay/steering.h"
#include "viewer/replay/walker.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOWEST_STEP = -6,
    FLAT_OUT_STEP = 5,
    RUNNING_POLL_MS = 10,
    PAUSED_POLL_MS = 100
};

void player_free(player *replay)
{
    evr_launch_destroy(replay->launch);
    evr_filter_destroy(replay->breakpoint);
    free(replay->break_text);
    console_free(&replay->output);
}

double player_speed(const player *replay)
{
    return replay->speed_step == FLAT_OUT_STEP ? 0 : ldexp(1, replay->speed_step);
}

static void say_speed(evr_buffer *out, const player *replay)
{
    if (replay->speed_step == FLAT_OUT_STEP)
        evr_buffer_add_text(out, "max");
    else
        evr_buffer_printf(out, "%s%dx", replay->speed_step < 0 ? "1/" : "",
                          1 << abs(replay->speed_step));
}

static void change_speed(viewer *model, int step)
{
    player *const replay = &model->replay;
    replay->speed_step = clamp_int(replay->speed_step + step, SLOWEST_STEP, FLAT_OUT_STEP);
    if (replay->launch && replay->playing)
        evr_launch_channel(replay->launch)->speed = player_speed(replay);
    evr_buffer speed = {0};
    say_speed(&speed, replay);
    viewer_message(model, "speed %s", evr_buffer_text(&speed));
    evr_buffer_free(&speed);
}

bool player_act(viewer *model, action wanted)
{
    if (wanted < ACTION_PLAY || wanted > ACTION_SHOW_PLAYHEAD)
        return false;
    if (wanted == ACTION_SLOWER || wanted == ACTION_FASTER)
        change_speed(model, wanted == ACTION_SLOWER ? -1 : 1);
    else
        (model->options.program ? steering_act : play_cursor_act)(model, wanted);
    return true;
}

bool player_break_on(viewer *model, const char *text)
{
    player *const replay = &model->replay;
    evr_error error = {.message = "out of memory"};
    evr_filter *filter = evr_filter_from_line(model->recording, text, &error);
    char *const copy = filter ? strdup(text) : NULL;
    if (!copy ||
        (model->run->origin.lean && model->options.program && evr_filter_picks_events(filter))) {
        viewer_error(model, "%s",
                     copy ? "a lean recording can break only on frame and time terms"
                          : error.message);
        evr_filter_destroy(filter);
        free(copy);
        return false;
    }
    if (evr_filter_is_empty(filter)) {
        evr_filter_destroy(filter);
        filter = NULL;
    }
    evr_filter_destroy(replay->breakpoint);
    free(replay->break_text);
    replay->breakpoint = filter;
    replay->break_text = copy;
    viewer_message(model, filter ? "playing will stop at %s" : "there is no breakpoint now%s",
                   text);
    /* A program that is playing is heading for the old breakpoint. */
    for (int presses = replay->playing && replay->launch ? 2 : 0; presses; presses--)
        steering_act(model, ACTION_PLAY);
    return true;
}

bool player_cancel(viewer *model)
{
    player *const replay = &model->replay;
    if (replay->state == RUN_RUNNING)
        steering_pause(model);
    else if (replay->playing || (replay->shows_verdict && model->view == VIEW_FLOW))
        replay->playing = replay->shows_verdict = false;
    else
        return false;
    return true;
}

bool player_update(viewer *model, int64_t now_ns)
{
    return model->options.program ? steering_update(model) : play_cursor_update(model, now_ns);
}

int player_timeout_ms(const player *replay)
{
    if (replay->had_output)
        return 0;
    if (replay->playing || replay->state == RUN_RUNNING)
        return RUNNING_POLL_MS;
    return replay->launch ? PAUSED_POLL_MS : -1;
}

bool player_say_state(viewer *model, pen *writer)
{
    const player *const replay = &model->replay;
    if (replay->breakpoint)
        pen_text(writer, STYLE_YELLOW, " break");
    if (replay->playing) {
        pen_text(writer, STYLE_GREEN | STYLE_BOLD, " playing ");
        PEN_SAY(writer, STYLE_GREEN | STYLE_BOLD, say_speed, replay);
    } else if (replay->state == RUN_OVER) {
        pen_printf(writer, verdict_style(&replay->finding), " %s", verdict_word(&replay->finding));
    } else if (model->options.program) {
        pen_text(writer, STYLE_WARNING, replay->state == RUN_PAUSED ? " paused" : " running");
    }
    return replay->playing || model->options.program;
}

bool player_is_at(const player *replay, row_key shown)
{
    return replay->launch && shown.kind == replay->playhead.kind &&
           shown.id == replay->playhead.id && shown.call == replay->playhead.call;
}
