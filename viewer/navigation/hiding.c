/* Hiding the sort of row that the cursor is on, and showing it again. */
#include "viewer/navigation/navigation.h"

#include "tools/analysis/wording/wording.h"
#include "viewer/navigation/cursor.h"

void hiding_say(evr_buffer *out, evr_recording *recording, row_sort sort)
{
    const evr_type_info *const type =
        sort.kind == EVR_RECORD_EVENT ? evr_recording_type(recording, sort.id) : NULL;
    evr_escape_text(out, type ? type->layout->name : evr_traits[sort.kind].word);
    if (!type)
        evr_say_named(out, " ", recording, sort.id);
}

static bool sort_at_cursor(viewer *model, row_sort *sort)
{
    const row here = cursor_row(model);
    evr_stored_event event;
    evr_record record = {.kind = here.kind};
    if (row_event(model->recording, &here, &event))
        record.event = &event;
    else if (here.kind != EVR_RECORD_SWAP && !row_mark(model->recording, &here, &record))
        return false;
    *sort = sort_of_record(&record);
    return true;
}

/* The cursor keeps its row, or else goes to the one that has taken its place. */
static void hide(viewer *model, const hidden_set *hidden)
{
    const row_key before = cursor_key(model);
    tree_set_hidden(&model->flow, hidden);
    place found;
    if (model->following) {
        cursor_follow(model);
        return;
    }
    if (!row_cache_find(&model->flow.rows, before, &found)) {
        found = model->cursor;
        if (!row_cache_page_of(&model->flow.rows, found) &&
            !row_cache_last(&model->flow.rows, found.frame, SIZE_MAX, &found))
            found.row = 0;
    }
    cursor_jump(model, found);
}

bool hiding_act(viewer *model, action wanted)
{
    if (wanted != ACTION_HIDE && wanted != ACTION_UNHIDE)
        return false;
    hidden_set hidden = model->flow.rows.hidden;
    if (wanted == ACTION_UNHIDE && !hidden.count) {
        viewer_message(model, "nothing is hidden");
    } else if (wanted == ACTION_UNHIDE) {
        hidden.count--;
        hide(model, &hidden);
    } else if (hidden.count == HIDDEN_SORTS_MAX) {
        viewer_error(model, "at most %d things can be hidden; f sets a filter", HIDDEN_SORTS_MAX);
    } else if (sort_at_cursor(model, &hidden.sorts[hidden.count++])) {
        hide(model, &hidden);
    } else {
        viewer_message(model, "a frame cannot be hidden; choose a row in it");
    }
    return true;
}

void hiding_clear(viewer *model)
{
    hide(model, &(hidden_set){0});
}
