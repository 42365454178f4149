#include "viewer/flow/plot_set.h"

#include <stdlib.h>

enum {
    SLICE_COST = 4096,
    PROBE_BITS = 8,
    PROBES = 1 << PROBE_BITS,
    PROBES_PER_SLICE = 2, /* each unpacks thousands of rows of a lean recording */
    PROBE_COST = 64
};

static void destroy(plotted *one)
{
    evr_series_free(&one->series);
    free(one);
}

void plot_set_free(plot_set *plots)
{
    while (plots->count)
        destroy(plots->items[--plots->count]);
    evr_mark_reader_free(&plots->marks);
    evr_samples_free(&plots->samples);
}

plotted *plot_set_find(const plot_set *plots, evr_state_key key, const char *path)
{
    for (size_t i = 0; i < plots->count; i++)
        if (plots->items[i]->series.key == key && strcmp(plots->items[i]->series.path, path) == 0)
            return plots->items[i];
    return NULL;
}

static void add_mark(plot_set *plots, plotted *one, const evr_record *mark, bool is_in_order)
{
    evr_recording *const recording = plots->marks.recording;
    if (!evr_mark_is_state(mark) || evr_state_key_of(recording, mark) != one->series.key)
        return;
    for (evr_samples_begin(&plots->samples, mark); evr_samples_next(&plots->samples);) {
        const evr_part value = evr_series_find(&one->series, recording, &plots->samples.value);
        if (is_in_order)
            evr_plot_add(&one->plot, mark->frame, &value, evr_series_take(&one->series, &value));
        else
            evr_plot_add_early(&one->plot, mark->frame, &value);
    }
    if (plots->samples.text.failed)
        evr_recording_lacks_memory(recording);
}

/* With its bits reversed, each probe falls in the middle of the widest gap that is left. */
static void probe(plot_set *plots, plotted *one)
{
    uint64_t place = 0;
    for (unsigned bit = 0; bit < PROBE_BITS; bit++)
        place = place << 1 | (one->probes >> bit & 1);
    one->probes++;
    plots->marks.last = evr_recording_run(plots->marks.recording)->marks;
    plots->marks.next = 1 + plots->marks.last / PROBES * place;
    const evr_record *mark;
    for (uint64_t cost = 0; cost < PROBE_COST && (mark = evr_mark_reader_next(&plots->marks));
         cost += evr_mark_cost(mark))
        add_mark(plots, one, mark, false);
}

/* It goes on from the plot that is furthest behind, and the others join in as it reaches them. */
static void read_in_order(plot_set *plots, const plotted *hindmost)
{
    plots->marks.next = hindmost->marks_read + 1;
    plots->marks.last = evr_recording_run(plots->marks.recording)->marks;
    const evr_record *mark;
    for (uint64_t cost = 0; cost < SLICE_COST && (mark = evr_mark_reader_next(&plots->marks));
         cost += evr_mark_cost(mark))
        for (size_t i = 0; i < plots->count; i++) {
            plotted *const one = plots->items[i];
            if (one->marks_read + 1 != mark->id)
                continue;
            add_mark(plots, one, mark, true);
            one->marks_read = mark->id;
            one->added_before = mark->frame;
        }
}

bool plot_set_is_done(const plot_set *plots)
{
    for (size_t i = 0; i < plots->count; i++)
        if (!plot_is_exact(plots, plots->items[i]))
            return evr_recording_error(plots->marks.recording);
    return true;
}

bool plot_set_advance(plot_set *plots)
{
    const evr_run *const run = evr_recording_run(plots->marks.recording);
    plotted *hindmost = NULL, *unsampled = NULL;
    for (size_t i = 0; i < plots->count; i++) {
        plotted *const one = plots->items[i];
        evr_plot_reach(&one->plot, run->frames);
        if (!hindmost || one->marks_read < hindmost->marks_read)
            hindmost = one;
        if (!one->marks_read && one->probes < PROBES && run->marks > SLICE_COST)
            unsampled = one;
    }
    if (!hindmost || plot_set_is_done(plots))
        return false;
    for (int i = 0; unsampled && i < PROBES_PER_SLICE; i++)
        probe(plots, unsampled);
    if (!unsampled)
        read_in_order(plots, hindmost);
    return true;
}

plotted *plot_set_show(plot_set *plots, evr_state_key key, const char *path)
{
    plotted *shown = plot_set_find(plots, key, path);
    size_t kept = 0;
    for (size_t i = 0; i < plots->count; i++) {
        if (plots->items[i]->is_pinned)
            plots->items[kept++] = plots->items[i];
        else if (plots->items[i] != shown)
            destroy(plots->items[i]);
    }
    plots->count = kept;
    if (shown && !shown->is_pinned)
        plots->items[plots->count++] = shown;
    if (shown || !(shown = calloc(1, sizeof *shown)))
        return shown;
    if (!evr_series_init(&shown->series, key, path)) {
        destroy(shown);
        return NULL;
    }
    shown->plot.first_frame = evr_run_first_frame(evr_recording_run(plots->marks.recording));
    plots->items[plots->count++] = shown;
    plot_set_advance(plots);
    return shown;
}
