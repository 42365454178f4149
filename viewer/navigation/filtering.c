/* Changing the filter, and finding the cursor a row that passes it. */
#include "viewer/navigation/navigation.h"

#include "viewer/navigation/cursor.h"

/* The cursor keeps its row if the filter does, or goes to the nearest match. */
static void place_cursor(viewer *model, row_key before)
{
    place found = {before.frame, 0};
    if (model->following) {
        cursor_follow(model);
        return;
    }
    if (!tree_nearest_frame(&model->flow, false, &found.frame))
        tree_nearest_frame(&model->flow, true, &found.frame);
    const uint64_t frame = found.frame;
    const bool kept =
        frame == before.frame && (before.kind != EVR_RECORD_FRAME || !model->flow.matches.filter);
    if (!kept || !row_cache_find(&model->flow.rows, before, &found))
        found = (place){frame, row_cache_page_of(&model->flow.rows, (place){frame, 1}) != NULL};
    cursor_jump(model, found);
    model->top = found;
}

bool filtering_set(viewer *model, const char *text)
{
    match_set matches;
    evr_error error;
    if (!match_set_create(&matches, model->recording, text, viewer_monitor(model, "filtering"),
                          &error)) {
        match_set_free(&matches);
        viewer_error(model, "%s", error.message);
        return false;
    }
    const row_key before = cursor_key(model);
    tree_set_filter(&model->flow, &matches);
    place_cursor(model, before);
    if (evr_filter_warning(model->flow.matches.filter))
        viewer_message(model, "%s", evr_filter_warning(model->flow.matches.filter));
    if (model->view == VIEW_STATS)
        viewer_open_view(model, VIEW_STATS); /* to count again */
    else
        cursor_show(model);
    return true;
}
