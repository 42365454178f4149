#include "viewer/navigation/filtering.h"

#include "viewer/navigation/cursor.h"

/* The cursor keeps its row if the filter does, or goes to the nearest match. */
static void place_cursor(viewer *model, anchor before)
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
        frame == before.frame && (before.kind != ROW_FRAME || !model->flow.chosen.filter);
    if (!kept || !outline_find(&model->flow.rows, before, &found))
        found = (place){frame, outline_page_of(&model->flow.rows, (place){frame, 1}) != NULL};
    cursor_jump(model, found);
    model->top = found;
}

bool filtering_set(viewer *model, const char *text)
{
    selection chosen;
    evr_error error;
    if (!selection_create(&chosen, model->recording, text, viewer_begin(model, "filtering"),
                          &error)) {
        selection_free(&chosen);
        viewer_complain(model, "%s", error.message);
        return false;
    }
    const anchor before = cursor_anchor(model);
    tree_select(&model->flow, &chosen);
    place_cursor(model, before);
    if (evr_filter_warning(model->flow.chosen.filter))
        viewer_tell(model, "%s", evr_filter_warning(model->flow.chosen.filter));
    viewer_show(model, model->view == VIEW_STATS || model->view == VIEW_TIMELINE ? model->view
                                                                                 : VIEW_FLOW);
    return true;
}

void filtering_extend(viewer *model)
{
    evr_error error;
    if (!selection_extend(&model->flow.chosen, model->recording, viewer_begin(model, "filtering"),
                          &error))
        viewer_complain(model, "%s", error.message);
}
