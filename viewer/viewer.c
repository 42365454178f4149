/* Creating and destroying the viewer, and the work that it does between presses. */
#include "viewer/navigation/cursor.h"
#include "viewer/views/diff.h"
#include "viewer/views/view.h"

#include <stdlib.h>

enum {
    REFRESH_MS = 200,
    OVERVIEW_FIRST_FRAMES = 256,
    OVERVIEW_SLICE_FRAMES = 4096
};

const view *const views[VIEWS] = {&flow_view, &timeline_view, &stats_view,  &lint_view,
                                  &sql_view,  &state_view,    &output_view, &diff_view,
                                  &help_view, &lines_view};

static viewer *create_one(evr_recording *recording, const viewer_options *options)
{
    viewer *const model = calloc(1, sizeof *model);
    if (!model)
        return NULL;
    model->recording = model->flow.rows.recording = recording;
    model->run = evr_recording_run(recording);
    model->options = *options;
    model->flow.rows.monitor = viewer_monitor(model, "reading");
    evr_recording_watch(recording, model->flow.rows.monitor.tick, model);
    model->replay.playhead.kind = EVR_RECORD_FRAME;
    model->stats.key = viewer_has_times(model) ? EVR_STATS_BY_TOTAL : EVR_STATS_BY_COUNT;
    overview_advance(&model->frames, recording, OVERVIEW_FIRST_FRAMES);
    state_view_init(&model->state, recording);
    cursor_init(model);
    return model;
}

static void destroy_one(viewer *model)
{
    if (!model)
        return;
    evr_recording_watch(model->recording, NULL, NULL);
    player_free(&model->replay);
    results_free(&model->query);
    lines_view_free(&model->lines);
    state_view_free(&model->state);
    evr_lint_findings_free(&model->findings);
    evr_stats_free(&model->stats.figures);
    flame_free(&model->chart);
    evr_screen_free(&model->shown.text);
    overview_free(&model->frames);
    tree_free(&model->flow);
    for (int i = 0; i < PROMPTS; i++)
        prompt_free(&model->prompts[i]);
    completion_clear(&model->offered);
    evr_buffer_free(&model->copied);
    free(model->hotspots.items);
    free(model);
}

viewer *viewer_create(evr_recording *recording, const viewer_options *options)
{
    viewer *const model = create_one(recording, options);
    if (!model || !options->other)
        return model;
    viewer *const other =
        create_one(options->other, &(viewer_options){.name = options->other_name,
                                                     .progress = options->progress,
                                                     .context = options->context});
    if (!other || !(model->pair = other->pair = calloc(1, sizeof *model->pair))) {
        destroy_one(other);
        destroy_one(model);
        return NULL;
    }
    *model->pair = (run_pair){.runs = {model, other}};
    model->view = VIEW_DIFF;
    diff_view.enter(model);
    model->cancelled = false;
    return model;
}

void viewer_destroy(viewer *model)
{
    if (model && model->pair) {
        run_pair_clear(model->pair);
        destroy_one(model->pair->runs[1]);
        free(model->pair);
    }
    destroy_one(model);
}

static bool catch_up(viewer *model, int64_t now_ns)
{
    if (!model->run->live || now_ns - model->refreshed_ns < REFRESH_MS * INT64_C(1000000))
        return false;
    model->refreshed_ns = now_ns;
    const row_key here = cursor_key(model);
    if (!evr_recording_refresh(model->recording))
        return false;
    model->cancelled = false;
    row_cache_refresh(&model->flow.rows);
    evr_error error;
    if (!match_set_extend(&model->flow.matches, model->recording,
                          viewer_monitor(model, "filtering"), &error))
        viewer_error(model, "%s", error.message);
    cursor_after_refresh(model, here);
    if (model->view == VIEW_STATS)
        stats_view_catch_up(model, now_ns);
    return true;
}

static bool update_one(viewer *model, int64_t now_ns)
{
    model->activity = "reading";
    bool changed = catch_up(model, now_ns);
    changed |= player_update(model, now_ns);
    changed |= overview_advance(&model->frames, model->recording, OVERVIEW_SLICE_FRAMES);
    changed |= state_view_update(model);
    if (model->chart.is_shown)
        changed |= chart_advance(&model->chart.cells, &model->flow, model->cursor.frame);
    return changed;
}

/* The run that is out of sight goes on too, since its program must be attended to. */
bool viewer_update(viewer *model, int64_t now_ns)
{
    const bool changed = update_one(model, now_ns);
    return (model->pair && update_one(model->pair->runs[1], now_ns)) || changed;
}

static int timeout_of_one_ms(const viewer *model)
{
    if (!overview_is_done(&model->frames, model->recording) || state_view_is_busy(model) ||
        (model->chart.is_shown && model->chart.cells.is_reading))
        return 0;
    const int player_ms = player_timeout_ms(&model->replay);
    return player_ms < 0 && model->run->live ? REFRESH_MS : player_ms;
}

int viewer_timeout_ms(const viewer *model)
{
    const int own_ms = timeout_of_one_ms(model);
    const int other_ms = model->pair ? timeout_of_one_ms(model->pair->runs[1]) : -1;
    return own_ms < 0 || (other_ms >= 0 && other_ms < own_ms) ? other_ms : own_ms;
}
