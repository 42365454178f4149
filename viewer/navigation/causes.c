/* Following causes and effects from the cursor. */
#include "viewer/navigation/navigation.h"

#include "tools/analysis/wording/wording.h"
#include "viewer/navigation/cursor.h"

#include <inttypes.h>

uint64_t next_effect(viewer *model, const row *of, uint64_t after)
{
    evr_stored_event event, effect;
    if (!row_event(model->recording, of, &event))
        return 0;
    for (; evr_recording_effect(model->recording, &event, after, &effect); after = effect.id) {
        if (of->kind != EVR_RECORD_CALL || (effect.cause.handler && effect.cause.call == of->call))
            return effect.id;
        if (effect.cause.call > of->call)
            break;
    }
    return 0;
}

static evr_cause cause_of(viewer *model, const row *here)
{
    evr_stored_event event;
    evr_record mark;
    if (row_event(model->recording, here, &event))
        return event.cause;
    return row_mark(model->recording, here, &mark) ? mark.cause : (evr_cause){0};
}

static uint64_t next_sibling(viewer *model, const row *here)
{
    const row cause = {.kind = EVR_RECORD_DELIVER, .id = cause_of(model, here).event};
    return row_has_event(here) && cause.id ? next_effect(model, &cause, here->id) : 0;
}

static bool was_delivered_later(viewer *model, const row *here)
{
    evr_stored_event event;
    return here->kind == EVR_RECORD_EVENT &&
           evr_recording_event(model->recording, here->id, &event) && event.delivery;
}

/* An event that no handler caused still has a place where it was posted. */
static void explain_root(viewer *model, const row *here)
{
    evr_stored_event event;
    if (!row_event(model->recording, here, &event)) {
        viewer_message(model, "no handler caused this");
        return;
    }
    if (evr_event_is_carried_over(model->run, &event)) {
        viewer_message(
            model, "#%" PRIu64 " was published before the last stretch, so its cause is not kept",
            event.id);
        return;
    }
    if (event.kind == EVR_EVENT_INPUT) {
        viewer_message(model, "#%" PRIu64 " is an input: it came from outside the program",
                       event.id);
        return;
    }
    if (event.kind != EVR_EVENT_IMMEDIATE && here->kind != EVR_RECORD_EVENT)
        cursor_go_to(model,
                     (row_key){.frame = event.frame, .kind = EVR_RECORD_EVENT, .id = event.id});
    const evr_actor publisher = evr_publisher_of(model->recording, &event);
    evr_buffer where = {0};
    evr_buffer_add_text(&where, publisher.job ? "by " : "outside any handler");
    if (publisher.thread) {
        evr_buffer_add_text(&where, publisher.job ? "" : ", on ");
        evr_say_actor(&where, model->recording, publisher);
    }
    viewer_message(model, "#%" PRIu64 " was published %s%s%s", event.id, evr_buffer_text(&where),
                   event.site ? ", at " : "", evr_recording_name(model->recording, event.site));
    evr_buffer_free(&where);
}

static void go_to_cause(viewer *model, const row *here)
{
    const evr_cause cause = cause_of(model, here);
    row_key wanted;
    if (!cause.event)
        explain_root(model, here);
    else if (key_of_call(model, cause.event, cause.handler ? cause.call : UINT32_MAX, &wanted))
        cursor_go_to(model, wanted);
}

static void go_to_effect(viewer *model, uint64_t effect, const char *otherwise)
{
    if (effect)
        cursor_go_to_event(model, effect);
    else
        viewer_message(model, "%s", otherwise);
}

bool causes_act(viewer *model, action wanted)
{
    if (wanted != ACTION_CAUSE && wanted != ACTION_EFFECT && wanted != ACTION_NEXT_EFFECT)
        return false;
    const row here = cursor_row(model);
    if (wanted == ACTION_CAUSE)
        go_to_cause(model, &here);
    else if (wanted == ACTION_NEXT_EFFECT)
        go_to_effect(model, next_sibling(model, &here), "its cause has no further effects");
    else if (was_delivered_later(model, &here))
        cursor_go_to_event(model, here.id);
    else
        go_to_effect(model, next_effect(model, &here, 0), "this published no events");
    return true;
}

unsigned cursor_context(viewer *model)
{
    if (model->view != VIEW_FLOW && model->view != VIEW_TIMELINE)
        return model->view == VIEW_LINT && model->findings.list.count ? WITH_SITE : 0;
    const row here = cursor_row(model);
    unsigned now = here.has_children ? WITH_CHILDREN : 0;
    now |= here.kind != EVR_RECORD_FRAME && here.kind != EVR_RECORD_SWAP ? WITH_SITE : 0;
    now |= cause_of(model, &here).event ? WITH_CAUSE : 0;
    now |= next_sibling(model, &here) ? WITH_SIBLING : 0;
    return now |
           (was_delivered_later(model, &here) || next_effect(model, &here, 0) ? WITH_EFFECT : 0);
}
