/* The viewer's life, and what goes on in it without a key being pressed. */
#include "viewer/model.h"
#include "viewer/navigation/cursor.h"
#include "viewer/navigation/filtering.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    REFRESH_MS = 200,
    RECOMPUTE_MS = 2000,
    OVERVIEW_FIRST_FRAMES = 256,
    OVERVIEW_SLICE_FRAMES = 4096
};

const view *const views[VIEWS] = {&flow_view, &timeline_view, &stats_view, &lint_view,
                                  &sql_view,  &output_view,   &help_view};

static bool report_progress(void *context, uint64_t done, uint64_t total)
{
    viewer *const model = context;
    const viewer_options *const options = &model->options;
    if (!model->cancelled && options->progress &&
        !options->progress(options->context, model->activity, done, total)) {
        model->cancelled = true;
        viewer_message(model, "cancelled");
    }
    return !model->cancelled;
}

evr_monitor viewer_monitor(viewer *model, const char *activity)
{
    model->activity = activity;
    return model->monitor;
}

viewer *viewer_create(evr_recording *recording, const viewer_options *options)
{
    viewer *const model = calloc(1, sizeof *model);
    if (!model)
        return NULL;
    model->recording = model->flow.rows.recording = recording;
    model->run = evr_recording_run(recording);
    model->options = *options;
    model->monitor = model->flow.rows.monitor = (evr_monitor){report_progress, model};
    model->activity = "reading";
    model->stats.key = viewer_has_times(model) ? EVR_STATS_BY_TOTAL : EVR_STATS_BY_COUNT;
    overview_advance(&model->frames, recording, OVERVIEW_FIRST_FRAMES);
    cursor_open(model);
    return model;
}

void viewer_destroy(viewer *model)
{
    if (!model)
        return;
    player_free(&model->replay);
    results_free(&model->query);
    evr_lint_findings_free(&model->findings);
    evr_stats_free(&model->stats.figures);
    flame_free(&model->chart);
    overview_free(&model->frames);
    tree_free(&model->flow);
    for (int i = 0; i < PROMPTS; i++)
        prompt_free(&model->prompts[i]);
    free(model->hotspots.items);
    free(model);
}

/* What cancelled work has to say about not finishing is of no interest. */
static void set_message(viewer *model, cell_style style, const char *format, va_list arguments)
    EVR_PRINTF(3, 0);
static void set_message(viewer *model, cell_style style, const char *format, va_list arguments)
{
    if (model->cancelled)
        snprintf(model->message, sizeof model->message, "cancelled");
    else
        vsnprintf(model->message, sizeof model->message, format, arguments);
    model->message_style = model->cancelled ? STYLE_PLAIN : style;
}

void viewer_message(viewer *model, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(model, STYLE_PLAIN, format, arguments);
    va_end(arguments);
}

void viewer_error(viewer *model, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(model, STYLE_ERROR, format, arguments);
    va_end(arguments);
}

void viewer_open_view(viewer *model, view_id wanted)
{
    if (wanted == VIEW_HELP && model->view != VIEW_HELP)
        model->view_before_help = model->view;
    model->view = wanted;
    if (views[wanted]->enter)
        views[wanted]->enter(model);
}

static void add_hotspot(viewer *model, hotspot spot)
{
    hotspot *const added = EVR_ARRAY_PUSH(&model->hotspots);
    if (added)
        *added = spot;
}

void viewer_on_click(viewer *model, rect area, action does, place target)
{
    add_hotspot(model, (hotspot){area, PRESS_CLICK, does, target});
}

void viewer_on_wheel(viewer *model, rect area, action up, action down)
{
    add_hotspot(model, (hotspot){area, PRESS_WHEEL_UP, up, {0}});
    add_hotspot(model, (hotspot){area, PRESS_WHEEL_DOWN, down, {0}});
}

static bool is_due(int64_t *last_ns, int64_t now_ns, int interval_ms)
{
    if (now_ns - *last_ns < interval_ms * INT64_C(1000000))
        return false;
    *last_ns = now_ns;
    return true;
}

static bool catch_up(viewer *model, int64_t now_ns)
{
    if (!model->run->live || !is_due(&model->refreshed_ns, now_ns, REFRESH_MS))
        return false;
    const row_key here = cursor_key(model);
    if (!evr_recording_refresh(model->recording))
        return false;
    model->cancelled = false;
    row_cache_refresh(&model->flow.rows);
    filtering_extend(model);
    cursor_after_refresh(model, here);
    /* With a filter the figures take a scan, so they wait to be asked for. */
    if (model->view == VIEW_STATS && !model->flow.matches.filter &&
        (is_due(&model->stats.computed_ns, now_ns, RECOMPUTE_MS) || !model->run->live))
        viewer_open_view(model, VIEW_STATS);
    return true;
}

bool viewer_update(viewer *model, int64_t now_ns)
{
    model->activity = "reading";
    bool changed = catch_up(model, now_ns);
    changed |= player_update(model, now_ns);
    changed |= overview_advance(&model->frames, model->recording, OVERVIEW_SLICE_FRAMES);
    return changed;
}

int viewer_timeout_ms(const viewer *model)
{
    if (!overview_is_done(&model->frames, model->recording))
        return 0;
    const int player_ms = player_timeout_ms(&model->replay);
    return player_ms < 0 && model->run->live ? REFRESH_MS : player_ms;
}
