/* The viewer's state, and what its parts ask of one another. */
#ifndef EVR_VIEWER_MODEL_H
#define EVR_VIEWER_MODEL_H

#include "tools/analysis/lint/lint.h"
#include "tools/analysis/stats/stats.h"
#include "viewer/flow/overview.h"
#include "viewer/flow/tree.h"
#include "viewer/input/actions.h"
#include "viewer/input/prompt.h"
#include "viewer/panes/flame.h"
#include "viewer/panes/list.h"
#include "viewer/replay/player.h"
#include "viewer/screen/pen.h"
#include "viewer/viewer.h"
#include "viewer/views/results.h"

#include <limits.h>

typedef enum view_id {
    VIEW_FLOW,
    VIEW_TIMELINE,
    VIEW_STATS,
    VIEW_LINT,
    VIEW_SQL,
    VIEW_OUTPUT,
    VIEW_HELP,
    VIEWS
} view_id;

typedef struct view {
    const char *title;
    void (*draw)(viewer *model, grid *screen, rect area);
    bool (*act)(viewer *model, action wanted); /* false leaves it to the rest of the viewer */
    void (*enter)(viewer *model);              /* may be NULL */
    /* A view that is a list has this, and so can be searched. */
    void (*say_item)(viewer *model, pen *writer, size_t index);
} view;

extern const view flow_view, timeline_view, stats_view, lint_view, sql_view, output_view, help_view;
extern const view *const views[VIEWS];

/* Each is false, after a complaint, if it has nothing to show. */
bool sql_view_run(viewer *model, const char *sql);
bool lint_view_find(viewer *model);

/* What the mouse does in part of the screen. */
typedef struct hotspot {
    rect area;
    int32_t trigger;
    action does;
    place target; /* `frame` alone holds an event's id or an index */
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

struct viewer {
    evr_recording *recording;
    const evr_run *run;
    viewer_options options;
    viewer_request request;

    view_id view, view_before_help;
    list lists[VIEWS];
    EVR_ARRAY(hotspot) hotspots;
    place picked; /* the target of the hotspot being acted on */
    char message[1200];
    cell_style message_style;
    action prompting; /* the one that opened the prompt, if one is open */
    prompt prompts[PROMPTS];
    char search[PROMPT_CAPACITY];

    evr_monitor monitor;
    const char *activity;
    bool cancelled; /* long work stays cancelled until the next press */

    tree flow;
    place cursor, top;
    bool jumped; /* so the window has to be placed afresh */
    history_entry history[HISTORY_MAX];
    size_t history_count;
    detail_size detail;
    list detail_lines;
    evr_frame_profile profile;
    uint64_t profile_version; /* the outline's when it was read, plus 1 */
    bool following;
    int64_t refreshed_ns;

    overview frames;
    flame chart;

    struct {
        evr_stats figures;
        uint64_t version; /* the outline's when they were computed, plus 1 */
        int64_t computed_ns;
        bool by_type, reversed;
        evr_stats_key key;
    } stats;
    evr_lint_findings findings;
    uint64_t linted_size; /* changes as a live recording grows; 0 until it is linted */
    size_t finding_shown; /* plus 1 */
    place finding_place;
    results query;
    player replay;

    struct {
        char script[PATH_MAX], line[24], path[PATH_MAX];
        char *arguments[7];
    } editor;
};

/* A message in place of the footer, until the next press. */
void viewer_message(viewer *model, const char *format, ...) EVR_PRINTF(2, 3);

/* The monitor for some long work, which the progress line then names. */
evr_monitor viewer_monitor(viewer *model, const char *activity);

void viewer_open_view(viewer *model, view_id wanted);
void viewer_on_click(viewer *model, rect area, action does, place target);
void viewer_on_wheel(viewer *model, rect area, action up, action down);

static inline bool viewer_has_times(const viewer *model)
{
    return !model->run->origin.untimed;
}

#endif
