/* The whole payload of the cursor's row, for the State view's inspector. */
#include "viewer/views/state.h"

#include "viewer/navigation/cursor.h"
#include "viewer/views/view.h"

#include <inttypes.h>
#include <stdio.h>

/* The recording keeps a payload only until it is next read, and a read's results are made up one by
 * one. So all are copied before any row points to them. */
static void add_mark(viewer *model, const evr_record *mark)
{
    inspection *const payload = &model->state.payload;
    const char *const name =
        mark->name ? evr_recording_name(model->recording, mark->name) : evr_traits[mark->kind].word;
    evr_samples samples = {0};
    for (evr_samples_begin(&samples, mark); evr_samples_next(&samples);)
        evr_buffer_add(&payload->bytes, samples.value.wire.data, samples.value.wire.size);
    payload->bytes.failed |= samples.text.failed || !evr_buffer_extend(&payload->bytes, 0);
    size_t at = 0;
    for (evr_samples_begin(&samples, mark); !payload->bytes.failed && evr_samples_next(&samples);
         at += samples.value.wire.size) {
        char note[32] = "";
        if (samples.count > 1)
            snprintf(note, sizeof note, "%" PRIu64 " times", samples.count);
        evr_part value = samples.value;
        value.wire.data = payload->bytes.data + at;
        inspector_add(&payload->tree, at, name, note, &value, &value);
    }
    evr_samples_free(&samples);
}

static void add_event(inspection *payload, const evr_stored_event *event)
{
    evr_buffer_add(&payload->bytes, event->payload.data, event->payload.size);
    if (payload->bytes.failed)
        return;
    const evr_part value =
        evr_part_of_payload(event->type->layout, evr_buffer_bytes(&payload->bytes));
    char name[EVR_NAME_MAX + 32];
    snprintf(name, sizeof name, "#%" PRIu64 " %s", event->id, event->type->layout->name);
    inspector_add(&payload->tree, event->type->id, name, "", &value, &value);
}

void payload_refresh(viewer *model, list *items)
{
    inspection *const payload = &model->state.payload;
    const row here = cursor_row(model);
    if (!payload->tree.is_stale && here.kind == payload->shown.kind && here.id == payload->shown.id)
        return;
    payload->shown = row_key_of(model->cursor.frame, &here);
    evr_buffer_clear(&payload->bytes);
    inspector_begin(&payload->tree);
    evr_stored_event event;
    evr_record mark;
    if (row_event(model->recording, &here, &event))
        add_event(payload, &event);
    else if (row_mark(model->recording, &here, &mark))
        add_mark(model, &mark);
    payload->tree.has_failed |= payload->bytes.failed;
    inspector_end(&payload->tree, items);
}
