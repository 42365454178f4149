#include "viewer/flow/chart.h"

#include "viewer/screen/rect.h"

#include <math.h>
#include <stdlib.h>

enum {
    TRACKS_MAX = 1024,
    FIRST_SLICE_ROWS = 8192,
    SLICE_ROWS = 32768,
    PAGE_COST_ROWS = 16, /* reading even an empty page takes as long as this many rows */
    THREAD_MARKS_READ = 32
};

static void drop_tracks(chart *self)
{
    while (self->tracks.count)
        free(self->tracks.items[--self->tracks.count].cells);
}

void chart_free(chart *self)
{
    drop_tracks(self);
    free(self->tracks.items);
    row_cache_free(&self->rows);
}

interval row_interval(const evr_run *run, const row *shown)
{
    const double from_ns = (double)shown->time_ns;
    const double to_ns =
        shown->unfinished ? (double)run->duration_ns : from_ns + (double)shown->duration_ns;
    return (interval){from_ns, fmax(from_ns, to_ns)};
}

interval page_interval(const evr_run *run, const page *summary)
{
    return (interval){(double)summary->first_ns,
                      (double)(summary->has_unfinished ? run->duration_ns : summary->last_ns)};
}

static double column_at(const chart_viewport *viewport, double time_ns)
{
    return (time_ns - viewport->from_ns) / viewport->span_ns * viewport->width;
}

bool chart_columns(const chart_viewport *viewport, interval at, int *first, int *end)
{
    const double from = column_at(viewport, at.from_ns), to = column_at(viewport, at.to_ns);
    if (to < 0 || from > viewport->width || (to == 0 && from < 0) ||
        (from == viewport->width && to > from))
        return false;
    const bool is_narrow = to - from < 1;
    *first = clamp_int((int)(fmax(from, 0) + (is_narrow ? 0 : 0.5)), 0, viewport->width - 1);
    *end = clamp_int(is_narrow ? 0 : (int)lround(fmin(to, viewport->width)), *first + 1,
                     viewport->width);
    return true;
}

/* It is added if need be. NULL if it cannot be. */
static chart_cell *find_track(chart *self, uint32_t thread, uint32_t level)
{
    size_t low = 0, high = self->tracks.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        const chart_track *const track = &self->tracks.items[middle];
        if (track->thread == thread && track->level == level)
            return track->cells;
        if (track->thread != thread ? track->thread < thread : track->level < level)
            low = middle + 1;
        else
            high = middle;
    }
    const bool has_room =
        self->tracks.count < TRACKS_MAX && EVR_ARRAY_RESERVE(&self->tracks, self->tracks.count + 1);
    chart_cell *const cells = has_room ? calloc((size_t)self->viewport.width, sizeof *cells) : NULL;
    self->lacks_tracks |= !cells;
    if (!cells)
        return NULL;
    chart_track *const added = &self->tracks.items[low];
    memmove(added + 1, added, (self->tracks.count++ - low) * sizeof *added);
    *added = (chart_track){thread, level, cells};
    return cells;
}

static double length_ns(const evr_run *run, const row *shown)
{
    const interval at = row_interval(run, shown);
    return at.to_ns - at.from_ns;
}

static void add_span(chart *self, place at, const row *shown)
{
    const chart_viewport *const viewport = &self->viewport;
    const evr_run *const run = evr_recording_run(self->rows.recording);
    const uint32_t skipped = shown->thread == viewport->deep_thread ? viewport->skipped_levels : 0;
    const interval time = row_interval(run, shown);
    int x, end;
    if ((shown->level && shown->level - skipped - 1 >= viewport->levels) ||
        !chart_columns(viewport, time, &x, &end))
        return;
    chart_cell *const cells = find_track(self, shown->thread, shown->level);
    const double from = column_at(viewport, time.from_ns), to = column_at(viewport, time.to_ns);
    const bool is_block = to - from >= 1;
    end += !is_block && to > end && end < viewport->width;
    for (; cells && x < end; x++) {
        chart_cell *const target = &cells[x];
        target->busy += is_block ? 0 : fmax(0, fmin(to, x + 1) - fmax(from, x));
        if (!target->longest.kind || length_ns(run, &target->longest) < time.to_ns - time.from_ns)
            *target = (chart_cell){*shown, at, target->busy, is_block};
    }
}

static void add_inherited(void *context, const row *shown)
{
    chart *const self = context;
    add_span(self, (place){self->frame, 0}, shown);
}

static void add_page(chart *self, row_cache *rows, const page *summary)
{
    int first, end;
    if (summary->first_ns > summary->last_ns ||
        !chart_columns(&self->viewport, page_interval(evr_recording_run(rows->recording), summary),
                       &first, &end))
        return;
    const uint32_t end_row = summary->first_row + summary->row_count;
    row shown;
    for (place at = {self->frame, summary->first_row};
         at.row < end_row && row_cache_get(rows, at, &shown); at.row++)
        if (shown.is_span)
            add_span(self, at, &shown);
}

/* Returns roughly how many rows that was, or 0 if it was cancelled or failed. */
static uint64_t read_page(chart *self, tree *flow, uint64_t cursor_frame)
{
    row_cache *const rows = self->frame == cursor_frame ? &flow->rows : &self->rows;
    evr_stored_frame stored;
    if (!evr_recording_frame(rows->recording, self->frame, &stored))
        return 0;
    const row frame = row_of_frame(&stored);
    if (!self->page)
        add_span(self, (place){self->frame, 0}, &frame);
    uint64_t matching = self->frame, cost = PAGE_COST_ROWS;
    if (match_set_nearest(&flow->matches, false, self->frame, &matching)) {
        const page *const found = row_cache_page(rows, self->frame, self->page);
        if (!found)
            return 0;
        const page summary = *found;
        add_page(self, rows, &summary);
        cost += summary.record_count;
        if (!summary.ends_frame) {
            self->page++;
            if (summary.first_ns <= summary.last_ns)
                self->read_ns = fmax(self->read_ns, (double)summary.first_ns);
            return cost;
        }
    }
    self->page = 0;
    self->is_reading = self->frame++ < self->last_frame;
    self->read_ns =
        self->is_reading ? (double)frame.time_ns + (double)frame.duration_ns : (double)INFINITY;
    return cost;
}

static void read_slice(chart *self, tree *flow, uint64_t cursor_frame, uint64_t rows)
{
    if (self->version != flow->rows.version)
        row_cache_refresh(&self->rows);
    self->version = flow->rows.version;
    for (uint64_t done = 0; self->is_reading && done < rows;) {
        const uint64_t cost = read_page(self, flow, cursor_frame);
        self->is_reading &= cost > 0;
        done += cost;
    }
    flow->rows.out_of_memory |= self->rows.out_of_memory;
    self->rows.out_of_memory = false;
}

/* A thread with a name has its lane even where it does nothing. */
static void add_named_threads(chart *self)
{
    evr_record mark = {0};
    for (int i = 0; i < THREAD_MARKS_READ &&
                    evr_recording_mark(self->rows.recording, EVR_RECORD_THREAD, mark.id, &mark);
         i++)
        if (mark.thread != self->viewport.deep_thread || !self->viewport.skipped_levels)
            find_track(self, mark.thread, 1);
}

static void begin_reading(chart *self, const tree *flow)
{
    evr_recording *const recording = self->rows.recording = flow->rows.recording;
    const chart_viewport *const viewport = &self->viewport;
    self->rows.monitor = flow->rows.monitor;
    if (self->choices != flow->rows.choices) {
        self->rows.hidden = flow->rows.hidden;
        row_cache_set_filter(&self->rows, flow->rows.filter);
    }
    self->choices = flow->rows.choices;
    drop_tracks(self);
    self->lacks_tracks = false;
    find_track(self, 0, 0);
    add_named_threads(self);
    self->frames =
        (evr_range){evr_frame_at(recording, (uint64_t)viewport->from_ns),
                    evr_frame_at(recording, (uint64_t)(viewport->from_ns + viewport->span_ns - 1))};
    /* Another thread's rows may be listed in the frame next to that of their time. */
    const bool looks_around = self->tracks.count > 1 || evr_recording_run(recording)->side_events;
    self->frame =
        self->frames.first -
        (looks_around && self->frames.first > evr_run_first_frame(evr_recording_run(recording)));
    self->last_frame = self->frames.last +
                       (looks_around && self->frames.last < evr_recording_run(recording)->frames);
    self->page = 0;
    self->read_ns = viewport->from_ns;
    self->is_reading = true;
    page_each_inherited(recording, self->frame, self->rows.filter, &self->rows.hidden,
                        add_inherited, self);
}

static bool same_viewport(const chart_viewport *a, const chart_viewport *b)
{
    return a->from_ns == b->from_ns && a->span_ns == b->span_ns && a->width == b->width &&
           a->levels == b->levels && a->deep_thread == b->deep_thread &&
           a->skipped_levels == b->skipped_levels;
}

void chart_show(chart *self, tree *flow, uint64_t cursor_frame, chart_viewport viewport)
{
    /* A live recording changes several times a second, so a long read would never end. */
    if (same_viewport(&self->viewport, &viewport) && self->choices == flow->rows.choices &&
        (self->version == flow->rows.version || !self->was_quick))
        return;
    self->viewport = viewport;
    begin_reading(self, flow);
    read_slice(self, flow, cursor_frame, FIRST_SLICE_ROWS);
    self->was_quick = !self->is_reading;
}

bool chart_advance(chart *self, tree *flow, uint64_t cursor_frame)
{
    /* The filter that its rows borrow is gone once the flow has another. */
    self->is_reading &= self->choices == flow->rows.choices;
    if (!self->is_reading)
        return false;
    read_slice(self, flow, cursor_frame, SLICE_ROWS);
    return true;
}
