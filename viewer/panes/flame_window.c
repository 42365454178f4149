/* Which stretch of time the flame chart shows. */
#include "viewer/panes/flame.h"

#include "viewer/navigation/cursor.h"

#include <math.h>
#include <stdlib.h>

enum {
    NARROWEST_NS = 40
};

static interval whole_run(const viewer *model)
{
    evr_stored_frame first = {0};
    if (model->run->stretch.history == EVR_HISTORY_LOST)
        evr_recording_frame_extent(model->recording, model->run->stretch.frame, &first);
    const double from_ns = (double)first.time_ns;
    return (interval){
        from_ns,
        fmin(fmax((double)model->run->duration_ns, from_ns + (double)NARROWEST_NS), 0x1p62)};
}

static interval cursor_frame(viewer *model)
{
    row frame = {0};
    row_cache_get(&model->flow.rows, (place){model->cursor.frame, 0}, &frame);
    return row_interval(model->run, &frame);
}

static double length_of(interval time)
{
    return time.to_ns - time.from_ns;
}

static void set_window(viewer *model, double from_ns, double span_ns)
{
    chart_viewport *const viewport = &model->chart.wanted;
    const interval run = whole_run(model);
    viewport->span_ns = fmin(fmax(span_ns, NARROWEST_NS), length_of(run));
    viewport->from_ns = fmax(run.from_ns, fmin(from_ns, run.to_ns - viewport->span_ns));
}

/* A wide window on the end of a live recording would move on before it had been read. */
static void fit(viewer *model, interval time)
{
    set_window(model, time.from_ns, length_of(time));
    model->chart.is_wide = length_of(time) > fmax(length_of(cursor_frame(model)), NARROWEST_NS);
    model->following &= !model->chart.is_wide;
}

/* Most of a frame is usually sleep, so the window starts on the part that is not. */
static void fit_frame(viewer *model)
{
    const interval frame = cursor_frame(model);
    interval busy = {INFINITY, -INFINITY};
    const page *summary;
    for (size_t i = 0; !model->chart.whole_frame &&
                       (summary = row_cache_page(&model->flow.rows, model->cursor.frame, i));
         i++)
        if (summary->first_ns <= summary->last_ns)
            busy = (interval){fmin(busy.from_ns, page_interval(model->run, summary).from_ns),
                              fmax(busy.to_ns, page_interval(model->run, summary).to_ns)};
    busy = (interval){fmax(busy.from_ns, frame.from_ns), fmin(busy.to_ns, frame.to_ns)};
    fit(model, busy.from_ns <= busy.to_ns ? busy : frame);
}

void flame_follow_cursor(viewer *model)
{
    flame *const self = &model->chart;
    const chart_viewport *const viewport = &self->wanted;
    const bool has_moved = place_compare(self->followed, model->cursor);
    if (viewport->span_ns <= 0 || (self->followed.frame != model->cursor.frame && !self->is_wide) ||
        (model->following && (self->is_wide || self->followed_version != model->flow.rows.version)))
        fit_frame(model);
    self->followed = model->cursor;
    self->followed_version = model->flow.rows.version;
    const row here = cursor_row(model);
    const interval at = row_interval(model->run, &here);
    if (has_moved && (here.is_span || self->is_wide) &&
        (at.to_ns < viewport->from_ns || at.from_ns > viewport->from_ns + viewport->span_ns))
        set_window(model, at.from_ns - viewport->span_ns / 4, viewport->span_ns);
}

/* The middle of what can be seen of the selection moves halfway to the window's. A window that is
 * inside the frame stays there, until it is wider. */
static void zoom(viewer *model, interval selected, double factor)
{
    const chart_viewport *const viewport = &model->chart.wanted;
    const interval frame = cursor_frame(model);
    const interval old = {viewport->from_ns, viewport->from_ns + viewport->span_ns};
    const double seen_from_ns = fmax(selected.from_ns, old.from_ns);
    const double seen_to_ns = fmin(selected.to_ns, old.to_ns);
    const double pivot_ns =
        (seen_from_ns <= seen_to_ns ? seen_from_ns + seen_to_ns : old.from_ns + old.to_ns) / 2;
    const double span_ns = fmax(viewport->span_ns * factor, NARROWEST_NS);
    double from_ns = pivot_ns - ((pivot_ns - old.from_ns) / viewport->span_ns + 0.5) / 2 * span_ns;
    if (old.from_ns >= frame.from_ns && old.to_ns <= frame.to_ns && span_ns <= length_of(frame))
        from_ns = fmax(frame.from_ns, fmin(from_ns, frame.to_ns - span_ns));
    fit(model, (interval){from_ns, from_ns + span_ns});
}

static const chart_cell *nearest_cell(const chart *cells, const chart_track *track, int x)
{
    const chart_cell *found = NULL;
    for (int i = 0; i < cells->viewport.width; i++)
        if (track->cells[i].at.row && (!found || abs(i - x) < abs((int)(found - track->cells) - x)))
            found = &track->cells[i];
    return found;
}

/* To the span that is nearest in time, in the next lane that shows one. */
static void go_to_next_lane(viewer *model, const row *here)
{
    const chart *const cells = &model->chart.cells;
    const size_t count = cells->choices == model->flow.rows.choices ? cells->tracks.count : 0;
    size_t first = 0;
    int x = 0, end;
    while (first < count && cells->tracks.items[first].thread <= here->thread)
        first++;
    if (count)
        chart_columns(&cells->viewport, row_interval(model->run, here), &x, &end);
    for (size_t i = 0; i < count; i++) {
        const chart_track *const track = &cells->tracks.items[(first + i) % count];
        const chart_cell *const found = nearest_cell(cells, track, x);
        if (found && track->thread != here->thread) {
            cursor_jump(model, found->at);
            model->chart.followed = model->cursor;
            return;
        }
    }
    viewer_message(model, "no other thread begins anything here; - zooms out");
}

bool flame_act(viewer *model, action wanted)
{
    if (wanted < ACTION_ZOOM_IN || wanted > ACTION_PAN_RIGHT)
        return false;
    flame_follow_cursor(model);
    const chart_viewport *const viewport = &model->chart.wanted;
    const row here = cursor_row(model);
    const interval selected = row_interval(model->run, &here);
    if (wanted == ACTION_ZOOM_IN || wanted == ACTION_ZOOM_OUT) {
        zoom(model, selected, wanted == ACTION_ZOOM_IN ? 0.5 : 2);
    } else if (wanted == ACTION_PAN_LEFT || wanted == ACTION_PAN_RIGHT) {
        set_window(model,
                   viewport->from_ns + viewport->span_ns / (wanted == ACTION_PAN_LEFT ? -4 : 4),
                   viewport->span_ns);
    } else if (wanted == ACTION_NEXT_LANE) {
        go_to_next_lane(model, &here);
    } else if (wanted == ACTION_ZOOM_RUN) {
        fit(model, whole_run(model));
    } else if (wanted == ACTION_ZOOM_SPAN && here.is_span) {
        fit(model, selected);
    } else {
        model->chart.whole_frame = wanted == ACTION_ZOOM_FRAME && !model->chart.whole_frame;
        fit_frame(model);
    }
    return true;
}
