/* Going to frames, events and slow frames. */
#include "viewer/navigation/navigation.h"

#include "tools/analysis/wording/wording.h"
#include "viewer/navigation/cursor.h"

#include <ctype.h>

enum {
    OVERVIEW_TICK_FRAMES = 4096
};

bool jump_to_typed(viewer *model, const char *text, bool is_event)
{
    uint64_t number = 0;
    bool has_digits = false;
    for (const char *at = text; *at; at++) {
        if (*at == '#' && !has_digits) {
            is_event = true;
        } else if (isdigit((unsigned char)*at) && number < UINT64_MAX / 100) {
            number = number * 10 + (uint64_t)(*at - '0');
            has_digits = true;
        } else if (*at != ',' && *at != ' ') {
            viewer_error(model, "give a frame number such as 120, or an event id such as #45");
            return false;
        }
    }
    return !has_digits || (is_event ? cursor_go_to_event : cursor_go_to_frame)(model, number);
}

static void step_frame(viewer *model, bool backward)
{
    const place from = model->cursor;
    uint64_t frame = backward ? from.frame - (!from.row && from.frame) : from.frame + 1;
    cursor_show(model);
    if (tree_nearest_frame(&model->flow, backward, &frame) && (frame != from.frame || from.row))
        cursor_jump(model, (place){frame, 0});
    else
        viewer_message(model, "this is the %s frame", backward ? "first" : "last");
}

/* A lean recording has no deliveries, only inputs. */
static void step_event(viewer *model, bool backward)
{
    const evr_monitor monitor = viewer_monitor(model, "looking for an event");
    const evr_record_kind wanted =
        model->run->setup.lean || !model->run->calls ? EVR_RECORD_EVENT : EVR_RECORD_DELIVER;
    cursor_show(model);
    row seen;
    for (place at = model->cursor; tree_step_unfolded(&model->flow, backward, &at) &&
                                   evr_monitor_tick(monitor, at.frame, model->run->frames);)
        if (at.row && row_cache_get(&model->flow.rows, at, &seen) &&
            (seen.kind == wanted || seen.kind == EVR_RECORD_DELIVER)) {
            cursor_jump(model, at);
            return;
        }
    viewer_message(model, "there is no %s event", backward ? "earlier" : "later");
}

static void step_slow_frame(viewer *model, bool backward)
{
    if (!viewer_has_times(model)) {
        viewer_message(model, "this recording has no times");
        return;
    }
    const evr_monitor monitor = viewer_monitor(model, "timing frames");
    while (evr_monitor_tick(monitor, model->frames.next, model->run->frames) &&
           overview_advance(&model->frames, model->recording, OVERVIEW_TICK_FRAMES))
        ;
    const uint64_t slow_ns = evr_slow_frame_ns(model->frames.median);
    uint64_t frame;
    evr_buffer limit = {0};
    evr_say_duration(&limit, (int64_t)slow_ns);
    if (!model->cancelled && evr_next_slow_frame(model->recording, model->cursor.frame, backward,
                                                 slow_ns, monitor, &frame))
        cursor_go_to_frame(model, frame);
    else
        viewer_message(model, "no %s frame took more than %s", backward ? "earlier" : "later",
                       evr_buffer_text(&limit));
    evr_buffer_free(&limit);
}

void jump_near_frame(viewer *model, uint64_t frame)
{
    if (tree_nearest_frame(&model->flow, false, &frame) ||
        tree_nearest_frame(&model->flow, true, &frame))
        cursor_jump(model, (place){frame, 0});
}

static void pick_row(viewer *model)
{
    tree_reveal(&model->flow, model->picked.at);
    cursor_move(model, model->picked.at);
}

static void toggle_following(viewer *model)
{
    cursor_show(model);
    if (!model->run->live)
        viewer_message(model, "nothing is writing this recording");
    else if (model->following)
        model->following = false;
    else
        cursor_follow(model);
}

bool jumps_act(viewer *model, action wanted)
{
    if (wanted == ACTION_NEXT_FRAME || wanted == ACTION_PREVIOUS_FRAME)
        step_frame(model, wanted == ACTION_PREVIOUS_FRAME);
    else if (wanted == ACTION_NEXT_EVENT || wanted == ACTION_PREVIOUS_EVENT)
        step_event(model, wanted == ACTION_PREVIOUS_EVENT);
    else if (wanted == ACTION_NEXT_SLOW || wanted == ACTION_PREVIOUS_SLOW)
        step_slow_frame(model, wanted == ACTION_PREVIOUS_SLOW);
    else if (wanted == ACTION_BACK)
        cursor_back(model);
    else if (wanted == ACTION_FOLLOW)
        toggle_following(model);
    else if (wanted == ACTION_PICK_ROW)
        pick_row(model);
    else if (wanted == ACTION_PICK_FRAME)
        jump_near_frame(model, model->picked.number);
    else if (wanted == ACTION_PICK_EVENT)
        cursor_go_to_event(model, model->picked.number);
    else if (wanted == ACTION_DETAIL_DOWN || wanted == ACTION_DETAIL_UP)
        list_scroll(&model->detail_lines, wanted == ACTION_DETAIL_UP ? ACTION_UP : ACTION_DOWN);
    else
        return false;
    return true;
}
