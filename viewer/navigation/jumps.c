/* Going to frames, events, times and slow frames. */
#include "viewer/navigation/navigation.h"

#include "tools/analysis/wording/wording.h"
#include "viewer/navigation/cursor.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    OVERVIEW_TICK_FRAMES = 4096,
    NS_PER_US = 1000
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

/* Adds up the parts of "1h 02m 3.5 s" or of "1:02:03.5". A bare number is seconds. */
static bool parse_time(const char *text, double *time_ns)
{
    for (*time_ns = 0; *text;) {
        const size_t digits = strspn(text, "0123456789.");
        const char *const unit = text + digits + strspn(text + digits, " ");
        const size_t letters = strspn(unit, "numsh");
        char part[64];
        uint64_t part_ns;
        snprintf(part, sizeof part, "%.*s%.*s", (int)digits, text, (int)letters, unit);
        if (digits + letters >= sizeof part || !evr_parse_duration_ns(part, &part_ns))
            return false;
        *time_ns += (double)part_ns;
        text = unit + letters + strspn(unit + letters, " ");
        if (*text == ':' && !letters) {
            *time_ns *= 60;
            text++;
        } else if (*text && !letters) {
            return false;
        }
    }
    return true;
}

/* Threads' rows are not in the order of their times, so this reads on up to a page that begins
 * later. */
static place row_at_time(viewer *model, uint64_t frame, int64_t time_ns)
{
    place found = {frame, 0};
    int64_t found_ns = INT64_MIN;
    const page *summary;
    for (size_t i = 0; (summary = row_cache_page(&model->flow.rows, frame, i)); i++) {
        if (i && summary->first_ns <= summary->last_ns && summary->first_ns > time_ns)
            break;
        const uint32_t end = summary->first_row + summary->row_count;
        row seen;
        for (place at = {frame, summary->first_row};
             at.row < end && row_cache_get(&model->flow.rows, at, &seen); at.row++)
            if (seen.time_ns <= time_ns && seen.time_ns >= found_ns) {
                found = at;
                found_ns = seen.time_ns;
            }
    }
    return found;
}

static bool refuse_time(viewer *model, const char *reason, int64_t limit_ns)
{
    evr_buffer limit = {0};
    evr_say_time(&limit, limit_ns);
    viewer_error(model, "%s at %s", reason, evr_buffer_text(&limit));
    evr_buffer_free(&limit);
    return false;
}

bool jump_to_time(viewer *model, const char *text)
{
    text += strspn(text, " ");
    const int sign = (*text == '+') - (*text == '-');
    double time_ns;
    if (!*text)
        return true;
    if (!viewer_has_times(model)) {
        viewer_error(model, "this recording has no times");
        return true;
    }
    if (!parse_time(text + abs(sign), &time_ns)) {
        viewer_error(model, "give a time such as 8.5, 250ms or 1:30, or a step such as +2s");
        return false;
    }
    const int64_t start_ns = model->run->duration_ns - evr_run_recorded_ns(model->run);
    if (sign)
        time_ns = fmax((double)start_ns, (double)cursor_row(model).time_ns + sign * time_ns);
    if (time_ns > (double)model->run->duration_ns || time_ns >= 0x1p62)
        return refuse_time(model, "the recording ends", model->run->duration_ns);
    /* Times are shown in whole microseconds, and one that is typed back must lead to its row. */
    if (!sign && (int64_t)time_ns % NS_PER_US == 0)
        time_ns += NS_PER_US - 1;
    if (time_ns < (double)start_ns)
        return refuse_time(model, "the start was dropped, and what is kept begins", start_ns);
    const uint64_t frame = evr_frame_at(model->recording, (uint64_t)time_ns);
    cursor_push_history(model);
    jump_near_frame(model, frame);
    /* A last frame that is empty has no row. */
    if (model->cursor.frame <= frame)
        cursor_jump(model, row_at_time(model, model->cursor.frame, (int64_t)time_ns));
    if (model->cursor.frame != frame && model->flow.matches.filter)
        viewer_message(model, "the filter hides frame %" PRIu64 ", which has that time", frame);
    return true;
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
        !model->run->calls || model->cursor.frame < model->run->stretch.frame ? EVR_RECORD_EVENT
                                                                              : EVR_RECORD_DELIVER;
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
