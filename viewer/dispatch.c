/* From a press to an action, and from an action to the part of the viewer that performs it. */
#include "base/assertion.h"
#include "base/escape.h"
#include "viewer/navigation/navigation.h"
#include "viewer/views/view.h"

#include <stdio.h>

enum {
    WHEEL_LINES = 3
};

/* The prompts for the filter and the breakpoint start with the text that is in force. */
static void open_prompt(viewer *model, action wanted)
{
    const char *text = "";
    if (wanted == ACTION_ASK_FILTER)
        text = model->flow.matches.text;
    else if (wanted == ACTION_ASK_BREAK)
        text = model->replay.break_text;
    model->prompting = wanted;
    prompt_begin(&model->prompts[wanted - ACTION_ASK_FRAME], text);
}

/* False leaves the prompt open, under the error message, for the text to be corrected. */
static bool accept_prompt(viewer *model, const char *text)
{
    switch (model->prompting) {
    case ACTION_ASK_FRAME:
    case ACTION_ASK_EVENT:
        return jump_to_typed(model, text, model->prompting == ACTION_ASK_EVENT);
    case ACTION_ASK_TIME:
        return jump_to_time(model, text);
    case ACTION_ASK_SEARCH:
        if (*text) /* empty text repeats the last search */
            snprintf(model->search, sizeof model->search, "%s", text);
        search_next(model, views[model->view]->say_item, false);
        return true;
    case ACTION_ASK_FILTER:
        return filtering_set(model, text);
    case ACTION_ASK_SQL:
        return sql_view_run(model, text);
    default:
        EVR_ASSERT(model->prompting == ACTION_ASK_BREAK);
        return player_break_on(model, text);
    }
}

static void press_in_prompt(viewer *model, int32_t key)
{
    prompt *const line = &model->prompts[model->prompting - ACTION_ASK_FRAME];
    if (key == PRESS_TAB || key == PRESS_BACK_TAB) {
        complete_prompt(model, line, key == PRESS_BACK_TAB);
        return;
    }
    completion_clear(&model->offered);
    const prompt_result result = prompt_press(line, key);
    if (result == PROMPT_CANCELLED ||
        (result == PROMPT_ACCEPTED && (accept_prompt(model, line->text) || model->cancelled)))
        model->prompting = ACTION_NONE;
}

static void cycle_view(viewer *model, bool backward)
{
    view_id next = viewer_current_tab(model);
    do
        next = (view_id)((next + (backward ? VIEWS - 1 : 1)) % VIEWS);
    while (!viewer_has_tab(model, next));
    viewer_open_view(model, next);
}

/* What Esc does: it closes or clears one thing, the first of these that applies. */
static void cancel(viewer *model)
{
    if (model->view == VIEW_HELP)
        viewer_open_view(model, model->view_before_help);
    else if (player_cancel(model))
        return;
    else if (model->view == VIEW_FLOW && model->detail == DETAIL_ENLARGED)
        model->detail = DETAIL_BESIDE;
    else if (model->search[0])
        model->search[0] = '\0';
    else if (model->flow.matches.filter)
        filtering_set(model, "");
    else if (model->flow.rows.hidden.count &&
             (model->view == VIEW_FLOW || model->view == VIEW_TIMELINE))
        hiding_clear(model);
    else
        viewer_open_view(model, VIEW_FLOW);
}

static bool act_on_viewer(viewer *model, action wanted)
{
    if (model->view == VIEW_HELP && (wanted == ACTION_HELP || wanted == ACTION_QUIT))
        wanted = ACTION_CANCEL;
    if (wanted >= ACTION_ASK_FRAME && wanted <= ACTION_ASK_BREAK)
        open_prompt(model, wanted);
    else if (wanted == ACTION_VIEW_OUTPUT && !model->options.program)
        viewer_message(model, NO_PROGRAM_MESSAGE);
    else if (wanted == ACTION_VIEW_DIFF && !model->pair)
        viewer_message(model, "there is no other run; to compare two: evr view A B");
    else if (wanted >= ACTION_VIEW_FLOW && wanted <= ACTION_HELP)
        viewer_open_view(model, (view_id)(wanted - ACTION_VIEW_FLOW));
    else if (wanted == ACTION_NEXT_VIEW || wanted == ACTION_PREVIOUS_VIEW)
        cycle_view(model, wanted == ACTION_PREVIOUS_VIEW);
    else if (wanted == ACTION_NEXT_MATCH || wanted == ACTION_PREVIOUS_MATCH)
        search_next(model, views[model->view]->say_item, wanted == ACTION_PREVIOUS_MATCH);
    else if (wanted == ACTION_NEXT_FINDING || wanted == ACTION_PREVIOUS_FINDING)
        lint_view_step(model, wanted == ACTION_PREVIOUS_FINDING);
    else if (wanted == ACTION_CANCEL)
        cancel(model);
    else if (wanted == ACTION_INSPECT)
        state_view_inspect(model);
    else if (wanted == ACTION_EDIT)
        editor_open(model);
    else if (wanted == ACTION_COPY)
        copy_row(model, views[model->view]->say_item);
    else if (wanted == ACTION_REPAINT)
        model->request = VIEWER_REPAINT;
    else if (wanted == ACTION_SUSPEND)
        model->request = VIEWER_SUSPEND;
    else if (wanted == ACTION_QUIT)
        model->request = VIEWER_QUIT;
    else
        return false;
    return true;
}

/* Offers the action to each part of the viewer in turn, until one takes it. */
static void perform(viewer *model, action wanted)
{
    (void)(views[model->view]->act(model, wanted) || act_on_viewer(model, wanted) ||
           jumps_act(model, wanted) || causes_act(model, wanted) || hiding_act(model, wanted) ||
           lines_view_open(model, wanted) || player_act(model, wanted));
}

static void use_mouse(viewer *model, press pressed)
{
    for (size_t i = model->hotspots.count; i--;) {
        const hotspot spot = model->hotspots.items[i];
        if (spot.trigger != pressed.key || !rect_contains(spot.area, pressed.x, pressed.y))
            continue;
        model->picked = spot.target;
        const bool by_lines = spot.does == ACTION_UP || spot.does == ACTION_DOWN;
        for (int turn = 0; turn < (by_lines && pressed.key != PRESS_CLICK ? WHEEL_LINES : 1);
             turn++)
            perform(model, spot.does);
        return;
    }
}

viewer_request viewer_press(viewer *model, press pressed)
{
    if (!pressed.key)
        return VIEWER_CONTINUE;
    model = viewer_front(model);
    model->presses++;
    model->request = VIEWER_CONTINUE;
    model->message[0] = '\0';
    model->cancelled = false;
    model->view_opened = false;
    model->activity = "reading";
    if (model->prompting)
        press_in_prompt(model, pressed.key);
    else if (pressed.key >= PRESS_CLICK)
        use_mouse(model, pressed);
    else
        perform(model, action_for_key(pressed.key, 1u << model->view));
    if (model->view_opened && views[model->view]->enter)
        views[model->view]->enter(model);
    /* What was cancelled may have pushed the window's rows out of the cache. */
    model->cancelled = false;
    return model->request;
}

viewer_request viewer_type(viewer *model, const char *keys)
{
    uint32_t key;
    viewer_request request = VIEWER_CONTINUE;
    for (size_t size; (size = evr_utf8_decode(evr_text_bytes(keys), &key)); keys += size)
        request = viewer_press(model, (press){.key = (int32_t)key});
    return request;
}
