/* The text of the row at the cursor, for the terminal to put on the clipboard. */
#include "viewer/navigation/navigation.h"

#include "tools/analysis/wording/wording.h"
#include "viewer/navigation/cursor.h"
#include "viewer/panes/row_text.h"

enum {
    COPIED_BYTES_MAX = 700000 /* in base64, nearly the most that tmux takes */
};

static void say_cursor_row(viewer *model, pen *writer)
{
    const row here = cursor_row(model);
    row_say(model->recording, writer, &here);
    pen_text(writer, STYLE_PLAIN, " ");
    row_say_remark(model->recording, writer, &here);
    if (!viewer_has_times(model) || here.unfinished ||
        (!here.is_span && here.kind != EVR_RECORD_FRAME))
        return;
    const evr_buffer *const text = writer->transcript;
    pen_text(writer, STYLE_PLAIN, text->size && text->data[text->size - 1] == ' ' ? "" : " ");
    PEN_SAY(writer, STYLE_PLAIN, evr_say_duration, here.duration_ns);
}

void copy_row(viewer *model, item_writer *say_item)
{
    const list *const items = &model->lists[model->view];
    grid scratch = {0};
    evr_buffer text = {0};
    pen writer = pen_measuring(&scratch);
    writer.transcript = &text;
    if (say_item && items->cursor < items->count)
        say_item(model, &writer, items->cursor);
    else if (model->view == VIEW_FLOW || model->view == VIEW_TIMELINE)
        say_cursor_row(model, &writer);
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    const char *const whole = evr_buffer_text(&text);
    evr_buffer_clear(&model->copied);
    evr_escape_text(&model->copied, whole + strspn(whole, " "));
    if (text.failed || scratch.draft.failed || model->copied.failed) {
        viewer_error(model, "out of memory");
    } else if (!model->copied.size) {
        viewer_message(model, "there is no row to copy");
    } else if (model->copied.size > COPIED_BYTES_MAX) {
        viewer_error(model, "this row has %zu bytes, and at most %d can be copied; use evr dump",
                     model->copied.size, COPIED_BYTES_MAX);
    } else {
        viewer_message(model, "sent %zu bytes to the terminal's clipboard", model->copied.size);
        model->request = VIEWER_COPY;
    }
    evr_buffer_free(&text);
    grid_free(&scratch);
}

const char *viewer_copied_text(viewer *model)
{
    return evr_buffer_text(&viewer_front(model)->copied);
}
