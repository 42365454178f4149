/* Handlers, types and zones as sortable tables, with a histogram of the selected one. */
#include "tools/analysis/wording/wording.h"
#include "viewer/navigation/cursor.h"
#include "viewer/panes/layout.h"
#include "viewer/panes/panes.h"
#include "viewer/views/view.h"

#include <inttypes.h>
#include <string.h>

enum {
    FIGURE_WIDTH = 9,
    COUNT_WIDTH = 11,
    NAME_WIDTH_MIN = 12,
    NAME_WIDTH_USUAL = 32,
    FIGURES_WIDTH = COUNT_WIDTH + (EVR_STATS_KEYS - 2) * FIGURE_WIDTH,
    RECOUNT_MS = 2000,
    RECOUNTED_ROWS_MAX = 200000, /* a larger live recording is counted again only on request */
    BINS_MAX = 24,
    EXACT_EVENTS_MAX = 200000
};

static const struct {
    const char *subject, *histogram;
    cell_style style;
} tables[] = {[STATS_OF_HANDLERS] = {"handler", ": calls by duration ", STYLE_HANDLER},
              [STATS_OF_TYPES] = {"type", ": deliveries by duration ", STYLE_BLUE},
              [STATS_OF_ZONES] = {"zone", ": times by duration ", STYLE_ZONE}};

static evr_stats_table *shown_table(viewer *model)
{
    if (model->stats.table == STATS_OF_ZONES)
        return &model->stats.figures.zones;
    return model->stats.table == STATS_OF_TYPES ? &model->stats.figures.types
                                                : &model->stats.figures.handlers;
}

static const evr_stats_row *selected_row(viewer *model)
{
    const size_t index = model->lists[VIEW_STATS].cursor;
    return index < shown_table(model)->count ? &shown_table(model)->items[index] : NULL;
}

static void sort(viewer *model)
{
    evr_stats_sort(&model->stats.figures.handlers, model->stats.key, model->stats.reversed);
    evr_stats_sort(&model->stats.figures.types, model->stats.key, model->stats.reversed);
    evr_stats_sort(&model->stats.figures.zones, model->stats.key, model->stats.reversed);
    model->lists[VIEW_STATS].count = shown_table(model)->count;
}

static void select_row(viewer *model, uint32_t id)
{
    for (size_t i = 0; i < shown_table(model)->count; i++)
        if (shown_table(model)->items[i].id == id)
            model->lists[VIEW_STATS].cursor = i;
}

static void compute(viewer *model)
{
    if (model->stats.version == model->flow.rows.version + 1)
        return;
    const evr_stats_options options = {.filter = model->flow.matches.filter,
                                       .quick = model->run->events > EXACT_EVENTS_MAX,
                                       .monitor = viewer_monitor(model, "counting")};
    const uint32_t selected = selected_row(model) ? selected_row(model)->id : 0;
    evr_error error;
    evr_stats_free(&model->stats.figures);
    model->stats.version = model->flow.rows.version + 1;
    model->stats.frames = model->run->frames;
    if (!evr_stats_compute(model->recording, &options, &model->stats.figures, &error)) {
        evr_stats_free(&model->stats.figures);
        model->stats.version = 0;
        viewer_error(model, "%s", error.message);
    }
    /* A program may have zones and no events. */
    if (!model->stats.figures.types.count && model->stats.figures.zones.count)
        model->stats.table = STATS_OF_ZONES;
    sort(model);
    select_row(model, selected);
}

/* Counting holds up the keys, so it repeats by itself only while it is quick, and never once it has
 * been cancelled. */
static bool recounts_itself(const viewer *model)
{
    const evr_run *const run = model->run;
    return model->stats.version && !model->flow.matches.filter &&
           run->events + run->marks + run->frames <= RECOUNTED_ROWS_MAX;
}

void stats_view_catch_up(viewer *model, int64_t now_ns)
{
    const bool is_due = now_ns - model->stats.computed_ns >= RECOUNT_MS * INT64_C(1000000);
    if (!recounts_itself(model) || (model->run->live && !is_due))
        return;
    model->stats.computed_ns = now_ns;
    compute(model);
}

static unsigned column_count(const viewer *model)
{
    return viewer_has_times(model) ? EVR_STATS_KEYS : EVR_STATS_BY_COUNT + 1;
}

static int column_width(const viewer *model, const pen *writer, evr_stats_key key)
{
    if (key == EVR_STATS_BY_NAME)
        return clamp_int(writer->area.width - 2 - FIGURES_WIDTH, NAME_WIDTH_MIN,
                         model->stats.name_width);
    return key == EVR_STATS_BY_COUNT ? COUNT_WIDTH : FIGURE_WIDTH;
}

static int widest_name(viewer *model, const grid *screen)
{
    int widest = NAME_WIDTH_USUAL;
    for (size_t i = 0; i < shown_table(model)->count; i++) {
        const char *const name = shown_table(model)->items[i].name;
        widest = clamp_int(pen_measure(screen, STYLE_PLAIN, name, strlen(name)), widest, INT16_MAX);
    }
    return widest;
}

/* Where a name first differs from the one that is most like it. */
static size_t telling_byte(viewer *model, const char *name)
{
    size_t telling = 0;
    for (size_t i = 0; i < shown_table(model)->count; i++) {
        const char *const other = shown_table(model)->items[i].name;
        size_t at = 0;
        while (other != name && name[at] && name[at] == other[at])
            at++;
        telling = at > telling ? at : telling;
    }
    return telling;
}

static double largest_self_ns(viewer *model)
{
    uint64_t most = 1;
    for (size_t i = 0; i < shown_table(model)->count; i++)
        if (shown_table(model)->items[i].run.sum.self_ns > most)
            most = shown_table(model)->items[i].run.sum.self_ns;
    return (double)most;
}

static void say_item(viewer *model, pen *writer, size_t index)
{
    const evr_stats_row *const item = &shown_table(model)->items[index];
    const evr_timing *const run = &item->run;
    const uint64_t figures_ns[] = {run->sum.total_ns, run->sum.self_ns, run->p50_ns, run->p99_ns,
                                   run->sum.max_ns};
    pen name = pen_column(writer, column_width(model, writer, EVR_STATS_BY_NAME));
    pen_name_showing(&name, tables[model->stats.table].style, item->name,
                     writer->transcript ? 0 : telling_byte(model, item->name));
    PEN_SAY_RIGHT(writer, STYLE_PLAIN, COUNT_WIDTH, evr_say_count, item->count);
    if (!run->sum.count || !viewer_has_times(model))
        return;
    for (size_t i = 0; i < EVR_COUNT_OF(figures_ns); i++)
        PEN_SAY_RIGHT(writer, model->stats.key == EVR_STATS_BY_TOTAL + i ? STYLE_BOLD : STYLE_PLAIN,
                      FIGURE_WIDTH, evr_say_duration, (int64_t)figures_ns[i]);
    writer->x += 2;
    if (pen_room(writer) > 4 && !writer->transcript)
        pen_bar(writer, STYLE_CYAN, (double)run->sum.self_ns / largest_self_ns(model),
                pen_room(writer) - 1);
}

static void draw_header(viewer *model, grid *screen, rect line)
{
    pen writer = pen_in(screen, line, 0);
    writer.x++;
    const char *const first_title = tables[model->stats.table].subject;
    for (evr_stats_key key = 0; key < column_count(model); key++) {
        const char *const title = key == EVR_STATS_BY_NAME ? first_title : evr_stats_key_names[key];
        const bool sorted = key == model->stats.key, rising = model->stats.reversed != !key;
        pen column = pen_column(&writer, column_width(model, &writer, key));
        viewer_on_click(model, column.area, ACTION_PICK_COLUMN, (click_target){.number = key});
        if (key)
            column.x += clamp_int(column.area.width - (int)strlen(title) - sorted, 0, line.width);
        pen_symbols(&column, STYLE_KEY, rising ? L'▲' : L'▼', sorted);
        pen_text(&column, (sorted ? STYLE_KEY : STYLE_HEADING) | STYLE_UNDERLINE, title);
    }
}

static void say_percentiles(pen *writer, const char *label, const evr_timing *timing)
{
    pen_printf(writer, STYLE_FAINT, " %s p50 ", label);
    PEN_SAY(writer, STYLE_PLAIN, evr_say_duration, (int64_t)timing->p50_ns);
    pen_text(writer, STYLE_FAINT, ", p99 ");
    PEN_SAY(writer, STYLE_PLAIN, evr_say_duration, (int64_t)timing->p99_ns);
    pen_text(writer, STYLE_FAINT, ", max ");
    PEN_SAY(writer, STYLE_PLAIN, evr_say_duration, (int64_t)timing->sum.max_ns);
}

static void draw_percentiles(grid *screen, rect *area, const char *label, const evr_timing *timing)
{
    if (!timing->sum.count)
        return;
    pen writer = pen_in(screen, rect_take_top(area, 1), 0);
    say_percentiles(&writer, label, timing);
}

static void draw_histogram(grid *screen, rect area, const evr_timing *timing)
{
    evr_histogram_bin bins[BINS_MAX];
    const size_t count =
        area.height > 0
            ? evr_timing_histogram(timing, bins, (size_t)clamp_int(area.height, 1, BINS_MAX))
            : 0;
    uint64_t most = 1;
    for (size_t i = 0; i < count; i++)
        most = bins[i].count > most ? bins[i].count : most;
    for (size_t i = 0; i < count; i++) {
        pen writer = pen_in(screen, area, (int)i);
        PEN_SAY_RIGHT(&writer, STYLE_FAINT, FIGURE_WIDTH, evr_say_duration,
                      (int64_t)bins[i].from_ns);
        PEN_SAY_RIGHT(&writer, bins[i].count ? STYLE_PLAIN : STYLE_FAINT, COUNT_WIDTH,
                      evr_say_count, bins[i].count);
        writer.x++;
        pen_bar(&writer, STYLE_CYAN, (double)bins[i].count / (double)most, pen_room(&writer) - 1);
    }
}

static void draw_selected_row(viewer *model, grid *screen, rect pane)
{
    const evr_stats_row *const item = selected_row(model);
    pen title = take_heading(screen, &pane);
    if (!item)
        return;
    pen_text(&title, STYLE_PLAIN, " ");
    pen_name(&title, STYLE_HEADING, item->name);
    pen_text(&title, STYLE_FAINT, tables[model->stats.table].histogram);
    draw_percentiles(screen, &pane, "queue wait", &item->wait);
    draw_percentiles(screen, &pane, "to last effect", &item->latency);
    draw_histogram(screen, pane, &item->run);
}

static const char *why_empty(const viewer *model)
{
    if (!model->stats.version)
        return "The figures were not computed. Press 3 to try again.";
    if (!evr_run_is_traced(model->run))
        return "A lean recording has no handler calls. To get them, replay it with evr replay "
               "--record.";
    return "There is nothing to count.";
}

static void draw(viewer *model, grid *screen, rect area)
{
    filter_line_draw(model, screen, &area);
    pen summary = pen_in(screen, rect_take_top(&area, area.height > 8), 0);
    const bool is_stale =
        model->stats.version && model->stats.version != model->flow.rows.version + 1;
    if (is_stale && !recounts_itself(model))
        pen_printf(&summary, STYLE_WARNING,
                   " up to frame %" PRIu64 "; 3 counts again:", model->stats.frames);
    pen_text(&summary, STYLE_PLAIN, " ");
    PEN_SAY(&summary, STYLE_PLAIN, evr_say_counted, model->stats.figures.calls, "call");
    if (viewer_has_times(model) && model->stats.figures.frames.sum.count) {
        pen_text(&summary, STYLE_FAINT, ";");
        say_percentiles(&summary, "frames", &model->stats.figures.frames);
    }
    if (!shown_table(model)->count) {
        draw_notice(screen, area, why_empty(model));
        return;
    }
    model->stats.name_width = widest_name(model, screen);
    const int table_width = 2 + model->stats.name_width + FIGURES_WIDTH;
    const int pane_height = area.height * 9 / 20;
    rect pane = {0};
    /* Long names need the width more than the histogram does. */
    if (viewer_has_times(model) && model->stats.name_width > NAME_WIDTH_USUAL &&
        table_width >= area.width - second_pane_width(area))
        pane = rect_take_bottom(&area, pane_height);
    else if (viewer_has_times(model))
        pane = take_second_pane(screen, &area, pane_height);
    draw_header(model, screen, rect_take_top(&area, 1));
    draw_items(model, screen, area, shown_table(model)->count, say_item);
    if (pane.height)
        draw_selected_row(model, screen, pane);
}

static void go_to_zone(viewer *model, uint64_t id)
{
    evr_record zone;
    if (!evr_recording_mark(model->recording, EVR_RECORD_ZONE, id - 1, &zone))
        return;
    const uint64_t job = evr_job_timed_by(model->recording, &zone);
    evr_record mark;
    if (job && evr_recording_mark(model->recording, EVR_RECORD_JOB, job - 1, &mark))
        cursor_go_to(model, (row_key){.frame = mark.frame, .kind = EVR_RECORD_JOB, .id = job});
    else
        cursor_go_to(model, (row_key){.frame = zone.frame, .kind = EVR_RECORD_ZONE, .id = id});
}

static stats_table next_table(const viewer *model)
{
    if (model->stats.table == STATS_OF_HANDLERS)
        return STATS_OF_TYPES;
    const bool has_zones = model->stats.figures.zones.count;
    return model->stats.table == STATS_OF_TYPES && has_zones ? STATS_OF_ZONES : STATS_OF_HANDLERS;
}

static void go_to_slowest(viewer *model)
{
    const evr_stats_row *const item = selected_row(model);
    if (!item || !item->run.sum.count)
        viewer_message(model, "there is no finished call to go to");
    else if (model->stats.table == STATS_OF_ZONES)
        go_to_zone(model, item->run.sum.max_event);
    else if (model->stats.table == STATS_OF_TYPES)
        cursor_go_to_event(model, item->run.sum.max_event);
    else
        cursor_go_to_handler(model, item->run.sum.max_event, item->name);
}

static bool act(viewer *model, action wanted)
{
    const evr_stats_key key = model->stats.key;
    if (wanted == ACTION_OPEN) {
        go_to_slowest(model);
        return true;
    }
    if (wanted == ACTION_SWITCH_TABLE)
        model->stats.table = next_table(model);
    else if (wanted == ACTION_REVERSE ||
             (wanted == ACTION_PICK_COLUMN && model->picked.number == key))
        model->stats.reversed = !model->stats.reversed;
    else if (wanted == ACTION_PICK_COLUMN)
        model->stats.key = (evr_stats_key)model->picked.number;
    else if (wanted == ACTION_LEFT || wanted == ACTION_RIGHT)
        model->stats.key =
            (key + (wanted == ACTION_LEFT ? column_count(model) - 1 : 1)) % column_count(model);
    else
        return items_act(model, wanted);
    model->lists[VIEW_STATS].cursor = 0;
    sort(model);
    return true;
}

const view stats_view = {
    .title = "Stats", .draw = draw, .act = act, .enter = compute, .say_item = say_item};
