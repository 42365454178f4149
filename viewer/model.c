#include "viewer/model.h"

#include "base/assertion.h"
#include "viewer/views/diff.h"

#include <stdarg.h>
#include <stdio.h>

viewer *viewer_front(viewer *model)
{
    return model->pair ? model->pair->runs[model->pair->front] : model;
}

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
    return (evr_monitor){report_progress, model};
}

/* After a cancel, any message would only say that the work did not finish, so it is replaced. */
EVR_PRINTF(3, 0)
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
    set_message(viewer_front(model), STYLE_ERROR, format, arguments);
    va_end(arguments);
}

void viewer_open_view(viewer *model, view_id wanted)
{
    EVR_ASSERT(wanted < VIEWS);
    if (wanted == VIEW_HELP && model->view != VIEW_HELP)
        model->view_before_help = model->view;
    model->view = wanted;
    model->view_opened = true;
}

static void add_hotspot(viewer *model, hotspot spot)
{
    hotspot *const added = EVR_ARRAY_PUSH(&model->hotspots);
    if (added)
        *added = spot;
}

void viewer_on_click(viewer *model, rect area, action does, click_target target)
{
    add_hotspot(model, (hotspot){area, PRESS_CLICK, does, target});
}

void viewer_on_wheel(viewer *model, rect area, action up, action down)
{
    add_hotspot(model, (hotspot){area, PRESS_WHEEL_UP, up, {0}});
    add_hotspot(model, (hotspot){area, PRESS_WHEEL_DOWN, down, {0}});
}
