/* The window onto the flow's tree: one line for each visible row. */
#include "viewer/panes/panes.h"

#include "tools/analysis/wording/wording.h"
#include "viewer/navigation/navigation.h"
#include "viewer/panes/layout.h"
#include "viewer/panes/row_text.h"

#include <inttypes.h>
#include <math.h>

enum {
    SCROLL_MARGIN = 2,
    DURATION_WIDTH = 9,
    NOTE_WIDTH = 10,
    GANTT_FROM_WIDTH = 100
};

/* The cursor's line in the window, or -1. */
static int find_cursor(viewer *model, int height)
{
    place at = model->top;
    for (int line = 0; line < height && place_compare(at, model->cursor) <= 0; line++) {
        if (!place_compare(at, model->cursor))
            return line;
        if (!tree_step(&model->flow, false, &at))
            break;
    }
    return -1;
}

/* Chooses a line of the window for the cursor, and walks back from there to find the top row. */
static void scroll_to_cursor(viewer *model, int height)
{
    const int margin = height > 4 * SCROLL_MARGIN ? SCROLL_MARGIN : 0;
    model->cursor = tree_visible(&model->flow, model->cursor);
    model->top = tree_visible(&model->flow, model->top);
    const int line = find_cursor(model, height);
    int wanted = line < 0 && place_compare(model->cursor, model->top) > 0 ? height : line;
    if (model->jumped && !model->cursor.row)
        wanted = 0;
    else if (model->jumped && line < 0)
        wanted = height / 2;
    else if (model->cursor.row || wanted != 0)
        wanted = clamp_int(wanted, margin, height - 1 - margin);
    model->jumped = false;
    /* The window stays full at the end of the recording. */
    place end = model->cursor;
    const int below = tree_walk(&model->flow, &end, height - 1 - wanted);
    model->top = model->cursor;
    tree_walk(&model->flow, &model->top, -(height - 1 - below));
}

static void say_frame_duration(viewer *model, pen *writer, int64_t duration_ns)
{
    const bool slow = (uint64_t)duration_ns > evr_slow_frame_ns(model->frames.median);
    PEN_SAY_RIGHT(writer, slow ? STYLE_ERROR : STYLE_BOLD, DURATION_WIDTH, evr_say_duration,
                  duration_ns);
    pen_symbols(writer, STYLE_ERROR, L'!', slow);
}

static void say_duration(viewer *model, pen *writer, const row *shown)
{
    const bool timed = viewer_has_times(model) && !shown->unfinished;
    if (shown->kind == EVR_RECORD_FRAME && timed)
        say_frame_duration(model, writer, shown->duration_ns);
    else if (shown->is_span && timed)
        PEN_SAY_RIGHT(writer, shown->kind == EVR_RECORD_SWAP ? STYLE_FAINT : STYLE_PLAIN,
                      DURATION_WIDTH, evr_say_duration, shown->duration_ns);
    else if (shown->is_span && shown->unfinished)
        PEN_SAY_RIGHT(writer, model->run->live ? STYLE_WARNING : STYLE_ERROR, DURATION_WIDTH,
                      evr_buffer_add_text, "running");
}

/* A bar for where the span lies in the busy part of its frame. Finding that part in a frame of
 * several pages would mean reading them all, so there the whole frame is the scale. */
static void draw_gantt(viewer *model, grid *screen, rect area, place at, const row *shown)
{
    const page *const first =
        shown->is_span ? row_cache_page(&model->flow.rows, at.frame, 0) : NULL;
    if (!first || first->last_ns <= first->first_ns || shown->unfinished)
        return;
    evr_stored_frame frame = {.time_ns = first->first_ns,
                              .duration_ns = first->last_ns - first->first_ns};
    if (!first->ends_frame && !evr_recording_frame(model->recording, at.frame, &frame))
        return;
    const double span_ns = frame.duration_ns > 0 ? (double)frame.duration_ns : 1;
    const double start = ((double)shown->time_ns - (double)frame.time_ns) / span_ns;
    pen writer = pen_in(screen, area, 0);
    if (start > 0)
        writer.x += start < 1 ? (int)(start * area.width) : area.width - 1;
    const double length = fmin((double)shown->duration_ns / span_ns, 1) * area.width;
    pen_symbols(&writer, row_colour(shown), length < 0.5 ? L'·' : L'━',
                clamp_int((int)lround(length), 1, pen_room(&writer)));
}

/* Past a third of the line, the depth is written instead of indented. */
static void say_indent(viewer *model, pen *writer, place at, const row *shown)
{
    const uint32_t deepest = (uint32_t)writer->area.width / 6 + 1;
    writer->x += 2 * (int)(shown->depth < deepest ? shown->depth : deepest);
    if (shown->depth > deepest)
        pen_printf(writer, STYLE_FAINT, "%" PRIu32 " ", shown->depth);
    viewer_on_click(model, (rect){writer->x, writer->y, 2, 1}, ACTION_PICK_FOLD,
                    (click_target){.at = at});
    if (tree_is_folded(&model->flow, at, shown))
        pen_text(writer, STYLE_KEY | STYLE_SYMBOL, "▸ ");
    else
        pen_text(writer, STYLE_FAINT | STYLE_SYMBOL, shown->has_children ? "▾ " : "  ");
}

static bool is_playhead(const player *replay, const row *shown)
{
    return replay->launch && shown->kind == replay->playhead.kind &&
           shown->id == replay->playhead.id && shown->call == replay->playhead.call;
}

static void draw_row(viewer *model, grid *screen, rect line, place at, const row *shown)
{
    rect text = line;
    viewer_on_click(model, line, ACTION_PICK_ROW, (click_target){.at = at});
    pen gutter = pen_in(screen, rect_take_left(&text, model->options.program ? 2 : 1), 0);
    gutter.x++;
    if (is_playhead(&model->replay, shown))
        pen_text(&gutter, STYLE_ERROR | STYLE_SYMBOL, "▶");
    if (line.width >= GANTT_FROM_WIDTH && viewer_has_times(model)) {
        rect_take_right(&text, 1);
        draw_gantt(model, screen, rect_take_right(&text, line.width / 6), at, shown);
    }
    pen duration =
        pen_in(screen, rect_take_right(&text, line.width >= 40 ? DURATION_WIDTH + 1 : 0), 0);
    say_duration(model, &duration, shown);

    pen ruler = pen_in(screen, (rect){0, 0, NOTE_WIDTH, 0}, 0);
    row_say_remark(model->recording, &ruler, shown);
    pen remark =
        pen_in(screen, rect_take_right(&text, ruler.x && line.width >= 60 ? ruler.x + 1 : 0), 0);
    remark.x++;
    row_say_remark(model->recording, &remark, shown);

    pen writer = pen_in(screen, text, 0);
    say_indent(model, &writer, at, shown);
    row_say(model->recording, &writer, shown);
}

void rows_draw(viewer *model, grid *screen, rect area)
{
    model->lists[VIEW_FLOW].height = area.height;
    place at;
    if (area.height < 1)
        return;
    if (model->flow.matches.filter && !tree_first(&model->flow, &at)) {
        draw_notice(screen, area,
                    "Nothing passes the filter. Press f to change it, or Esc to clear it.");
        return;
    }
    scroll_to_cursor(model, area.height);
    at = model->top;
    row shown;
    for (int y = 0; y < area.height && row_cache_get(&model->flow.rows, at, &shown); y++) {
        draw_row(model, screen, rect_row(area, y), at, &shown);
        if (!place_compare(at, model->cursor))
            mark_cursor(screen, rect_row(area, y));
        if (y + 1 == area.height || !tree_step(&model->flow, false, &at))
            break;
    }
    search_highlight(model, screen, area);
}
