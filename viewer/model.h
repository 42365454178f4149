/* The viewer's state, and the few calls that all of its parts need. The parts form layers, and each
 * calls only those before it:
 *
 *     screen/, input/, flow/, model.c, navigation/, replay/, panes/, views/,
 *     viewer.c, dispatch.c and draw.c, loop.c */
#ifndef EVR_VIEWER_MODEL_H
#define EVR_VIEWER_MODEL_H

#include "tools/analysis/lint/lint.h"
#include "tools/analysis/stats/stats.h"
#include "viewer/flow/overview.h"
#include "viewer/flow/tree.h"
#include "viewer/input/actions.h"
#include "viewer/input/completion.h"
#include "viewer/panes/flame.h"
#include "viewer/panes/list.h"
#include "viewer/panes/shown.h"
#include "viewer/replay/player.h"
#include "viewer/screen/pen.h"
#include "viewer/viewer.h"
#include "viewer/views/lines.h"
#include "viewer/views/results.h"
#include "viewer/views/state.h"

#include <limits.h>

typedef enum view_id {
    VIEW_FLOW,
    VIEW_TIMELINE,
    VIEW_STATS,
    VIEW_LINT,
    VIEW_SQL,
    VIEW_STATE,
    VIEW_OUTPUT,
    VIEW_DIFF,
    VIEW_HELP,
    VIEW_LINES,
    VIEWS
} view_id;

_Static_assert(IN_HELP == 1 << VIEW_HELP && ACTION_HELP - ACTION_VIEW_FLOW == VIEW_HELP,
               "input/actions.h lists the views in the same order");

/* What the mouse points at. The action says which member it needs. */
typedef union click_target {
    uint64_t number; /* a frame, an event's id, or the index of an item or a column */
    place at;
} click_target;

/* Writes one item of a list, for drawing or for searching. */
typedef void item_writer(viewer *model, pen *writer, size_t index);

/* What the mouse does in part of the screen. Each draw lists these afresh, and later ones win. */
typedef struct hotspot {
    rect area;
    int32_t trigger; /* PRESS_CLICK or a turn of the wheel */
    action does;
    click_target target;
} hotspot;

typedef struct history_entry {
    row_key cursor;
    view_id view;
} history_entry;

typedef enum detail_size {
    DETAIL_BESIDE,
    DETAIL_ENLARGED,
    DETAIL_HIDDEN,
    DETAIL_SIZES
} detail_size;

enum {
    PROMPTS = ACTION_ASK_BREAK - ACTION_ASK_FRAME + 1,
    HISTORY_MAX = 256
};

typedef enum stats_table {
    STATS_OF_HANDLERS,
    STATS_OF_TYPES,
    STATS_OF_ZONES
} stats_table;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by meaning */
struct viewer {
    evr_recording *recording;
    const evr_run *run;
    viewer_options options;
    viewer_request request;
    struct run_pair *pair; /* NULL unless two runs are compared; see views/diff.h */

    view_id view, view_before_help;
    list lists[VIEWS];
    EVR_ARRAY(hotspot) hotspots;
    click_target picked; /* the target of the hotspot being acted on */
    char message[1200];
    cell_style message_style;
    action prompting; /* the ACTION_ASK_ whose prompt is open, or ACTION_NONE */
    prompt prompts[PROMPTS];
    completion offered; /* in the open one */
    evr_buffer copied;
    char search[PROMPT_CAPACITY];
    uint64_t presses;
    row_key hidden_match;        /* of a search that found nothing else */
    uint64_t hidden_match_press; /* the press after this one may go there */

    const char *activity; /* what the progress line calls the work under way */
    bool cancelled;       /* until the press is handled; while drawing, until the next press */
    bool view_opened;     /* during this press, so the view's `enter` is still to be called */

    tree flow;
    place cursor;
    place top;      /* the first row in the window */
    bool jumped;    /* so the window has to be placed afresh */
    bool following; /* the cursor stays at the end of a live recording */
    detail_size detail;
    history_entry history[HISTORY_MAX];
    size_t history_count;
    list detail_lines;
    evr_frame_profile profile;
    uint64_t profile_version; /* the row cache's when it was read, plus 1; 0 for never */
    int64_t refreshed_ns;

    overview frames;
    flame chart;
    shown_screen shown;

    struct {
        evr_stats figures;
        uint64_t version; /* the row cache's when they were computed, plus 1; 0 for never */
        uint64_t frames;  /* that the recording had then */
        int64_t computed_ns;
        int name_width;
        stats_table table;
        bool reversed;
        evr_stats_key key;
    } stats;
    evr_lint_findings findings;
    uint64_t linted_size; /* changes as a live recording grows; 0 until it is linted */
    size_t finding_shown; /* the index of the last one jumped to, plus 1 */
    place finding_place;  /* where that put the cursor */
    results query;
    state_model state;
    lines_model lines;
    player replay;
    bool has_printed; /* the program, in this run of it or an earlier one */

    struct {
        char script[PATH_MAX], line[24], path[PATH_MAX];
        char *arguments[7];
    } editor;
};

/* A message in place of the footer, until the next press. */
void viewer_message(viewer *model, const char *format, ...) EVR_PRINTF(2, 3);

/* The monitor for some long work, which the progress line then names. */
evr_monitor viewer_monitor(viewer *model, const char *activity);

/* Its `enter` (views/view.h) is called once the press has been handled. */
void viewer_open_view(viewer *model, view_id wanted);

/* While drawing: adds a hotspot. If memory runs out, the mouse does nothing there. */
void viewer_on_click(viewer *model, rect area, action does, click_target target);
void viewer_on_wheel(viewer *model, rect area, action up, action down);

#define NO_PROGRAM_MESSAGE "there is no program; to replay one: evr view FILE -- PROGRAM"

static inline bool viewer_has_tab(const viewer *model, view_id id)
{
    if (id == VIEW_DIFF)
        return model->pair;
    return id < VIEW_OUTPUT || (id == VIEW_OUTPUT && model->options.program);
}

/* Of two runs' viewers, the one that is on the screen; otherwise `model` itself. */
viewer *viewer_front(viewer *model);

/* The open view, or the one that the help or the source lines cover. */
static inline view_id viewer_current_tab(const viewer *model)
{
    const view_id open = model->view == VIEW_HELP ? model->view_before_help : model->view;
    return open == VIEW_LINES ? (view_id)model->lines.view_before : open;
}

static inline bool viewer_has_times(const viewer *model)
{
    return !model->run->setup.untimed;
}

#endif
