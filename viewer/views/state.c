/* The state at the end of the cursor's frame, as a tree, with plots of some of its fields. */
#include "viewer/views/state.h"

#include "tools/analysis/state/field_names.h"
#include "types/print.h"
#include "viewer/navigation/cursor.h"
#include "viewer/panes/layout.h"
#include "viewer/panes/panes.h"
#include "viewer/views/view.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    USUAL_COLUMNS = 80, /* until it has been drawn */
    TREE_COLUMNS = 60,
    PLOTS_ROWS_MIN = 3
};

void state_view_init(state_model *state, evr_recording *recording)
{
    state->values.marks.recording = state->plots.marks.recording = recording;
    state->tree.width = state->payload.tree.width = USUAL_COLUMNS;
    state->payload.tree.opens_texts = true;
}

void state_view_free(state_model *state)
{
    evr_frame_state_free(&state->values);
    inspector_free(&state->tree);
    plot_set_free(&state->plots);
    inspector_free(&state->payload.tree);
    evr_buffer_free(&state->payload.bytes);
    evr_buffer_free(&state->name);
}

static inspector *open_tree(viewer *model)
{
    return model->state.payload.is_open ? &model->state.payload.tree : &model->state.tree;
}

static void add_entry(viewer *model, const evr_state_entry *entry)
{
    state_model *const state = &model->state;
    evr_buffer_clear(&state->name);
    evr_add_field_name(&state->name, model->recording, entry->key, "");
    evr_say_key_thread(&state->name, model->recording, entry->key);
    char note[64] = "";
    if (entry->now.frame != state->values.frame)
        snprintf(note, sizeof note, "%s in frame %" PRIu64, entry->is_read ? "read" : "checked",
                 entry->now.frame);
    inspector_add(&state->tree, entry->key, evr_buffer_text(&state->name), note, &entry->now.value,
                  evr_frame_state_before(&state->values, entry));
}

static void refresh_state(viewer *model, list *items)
{
    state_model *const state = &model->state;
    if (state->version != model->flow.rows.version + 1 ||
        state->values.frame != model->cursor.frame) {
        state->version = model->flow.rows.version + 1;
        evr_frame_state_seek(&state->values, model->cursor.frame);
        evr_frame_state_advance(&state->values);
        state->tree.is_stale = true;
    }
    if (!state->tree.is_stale)
        return;
    inspector_begin(&state->tree);
    for (size_t i = 0; i < state->values.entries.count; i++)
        if (state->values.entries.items[i].now.mark)
            add_entry(model, &state->values.entries.items[i]);
    inspector_end(&state->tree, items);
}

/* The rows point into the values, so whatever changes those calls this before it returns. */
static void refresh(viewer *model)
{
    list *const items = &model->lists[VIEW_STATE];
    inspector *const fields = open_tree(model);
    inspector_follow(fields, items);
    (model->state.payload.is_open ? payload_refresh : refresh_state)(model, items);
    model->flow.rows.out_of_memory |= fields->has_failed || fields->chosen_path.failed;
}

static bool has_selection(const viewer *model)
{
    return !model->state.payload.is_open && model->state.tree.chosen_root;
}

static const char *selected_path(viewer *model)
{
    return evr_buffer_text(&model->state.tree.chosen_path);
}

static const char *selected_name(viewer *model)
{
    state_model *const state = &model->state;
    evr_buffer_clear(&state->name);
    evr_add_field_name(&state->name, model->recording, state->tree.chosen_root,
                       selected_path(model));
    return evr_buffer_text(&state->name);
}

const char *state_view_selected_field(viewer *model, uint64_t *frame)
{
    if (model->view != VIEW_STATE)
        return NULL;
    refresh(model);
    const evr_name_id name = evr_state_key_name(model->state.tree.chosen_root);
    if (!has_selection(model) || evr_recording_name_role(model->recording, name) != EVR_ROLE_CHECK)
        return NULL;
    *frame = model->cursor.frame;
    return selected_name(model);
}

static void switch_tree(viewer *model, bool inspects)
{
    list *const items = &model->lists[VIEW_STATE];
    inspector_follow(open_tree(model), items);
    model->state.payload.is_open = inspects;
    items->cursor = open_tree(model)->cursor;
    open_tree(model)->is_stale = true;
}

void state_view_inspect(viewer *model)
{
    model->state.payload.view_before = model->view;
    model->state.payload.stays_open = true;
    viewer_open_view(model, VIEW_STATE);
}

/* From a check or read it opens on that, and at a divergence on the field that differs. */
static void select_at_cursor(viewer *model)
{
    const row here = cursor_row(model);
    evr_record mark;
    if (!row_mark(model->recording, &here, &mark) || !evr_mark_is_state(&mark))
        return;
    const evr_state_key key = evr_state_key_of(model->recording, &mark);
    inspector *const fields = &model->state.tree;
    const char *field = model->replay.shows_verdict ? model->replay.finding.field : "";
    char path[sizeof model->replay.finding.field];
    const char *const detail = strstr(field, ", from byte ");
    snprintf(path, sizeof path, "%.*s", (int)(detail ? (size_t)(detail - field) : strlen(field)),
             field);
    if (*path && mark.type && mark.type->use == EVR_TYPE_OF_CHECK)
        inspector_select(fields, key, path);
    else if (fields->chosen_root != key)
        inspector_select(fields, key, "");
}

static void enter(viewer *model)
{
    inspection *const payload = &model->state.payload;
    switch_tree(model, payload->stays_open);
    payload->stays_open = false;
    if (!payload->is_open)
        select_at_cursor(model);
    refresh(model);
}

bool state_view_is_busy(const viewer *model)
{
    return model->view == VIEW_STATE && !model->state.payload.is_open &&
           !evr_recording_error(model->recording) &&
           (!model->state.values.is_whole || !plot_set_is_done(&model->state.plots));
}

bool state_view_update(viewer *model)
{
    state_model *const state = &model->state;
    if (!state_view_is_busy(model))
        return false;
    refresh(model);
    plot_set_advance(&state->plots);
    if (!state->values.is_whole) {
        evr_frame_state_advance(&state->values);
        state->tree.is_stale = state->values.is_whole;
        refresh(model);
    }
    return true;
}

static void say_item(viewer *model, pen *writer, size_t index)
{
    const inspector *const fields = open_tree(model);
    const inspector_row *const shown = &fields->rows.items[index];
    const plotted *const plot =
        model->state.payload.is_open
            ? NULL
            : plot_set_find(&model->state.plots, shown->root, inspector_path(fields, shown));
    inspector_say(fields, writer, index, plot && plot->is_pinned ? "■" : " ");
}

static void draw_heading(viewer *model, grid *screen, rect *area)
{
    const evr_frame_state *const values = &model->state.values;
    const inspector *const fields = open_tree(model);
    const bool inspects = model->state.payload.is_open;
    pen title = take_heading(screen, area);
    pen_printf(&title, STYLE_HEADING, " %s frame %" PRIu64 " ",
               inspects                 ? "payload in"
               : model->options.program ? "recorded, after"
                                        : "after",
               model->cursor.frame);
    if (!inspects && !values->is_whole)
        pen_printf(&title, STYLE_WARNING, " looking for older values, %d%% ",
                   (int)(100 * (double)values->indexed / (double)values->needed));
    if (fields->cursor >= fields->rows.count)
        return;
    const inspector_row *const here = &fields->rows.items[fields->cursor];
    const evr_leaf *const leaf = evr_part_leaf(&here->now);
    if (!here->depth)
        return;
    pen_printf(&title, STYLE_NAME, " %s ", inspector_path(fields, here));
    if (leaf && here->now.element)
        pen_text(&title, STYLE_FAINT, evr_kind_name(leaf->kind));
    else if (leaf)
        PEN_SAY(&title, STYLE_FAINT, evr_print_leaf_type, leaf);
    pen_text(&title, STYLE_PLAIN, leaf ? " " : "");
}

static const char *why_empty(const viewer *model)
{
    if (model->state.payload.is_open)
        return "This row has no payload. Esc goes back, and { and } go to an event.";
    if (!model->run->checks && !model->run->reads)
        return "This recording has no checks or reads. One EVR_TRACK gives a program's state.";
    return model->state.values.is_whole ? "Nothing has been checked or read by the end of this "
                                          "frame. ] goes to the next."
                                        : "";
}

static void draw(viewer *model, grid *screen, rect area)
{
    inspector *const fields = open_tree(model);
    rect plots = {0};
    if (!model->state.payload.is_open && area.width >= WIDE_COLUMNS) {
        plots = rect_take_right(&area, area.width - TREE_COLUMNS - 1);
        grid_fill(screen, rect_take_right(&area, 1), L'│', STYLE_RULE);
    } else if (!model->state.payload.is_open && area.height / 2 >= PLOTS_ROWS_MIN) {
        plots = rect_take_bottom(&area, area.height * (model->state.plots.count > 2 ? 3 : 2) / 5);
    }
    fields->is_stale |= fields->width != area.width || fields->is_ascii != screen->ascii;
    fields->width = area.width;
    fields->is_ascii = screen->ascii;
    refresh(model);
    if (has_selection(model))
        model->flow.rows.out_of_memory |=
            !plot_set_show(&model->state.plots, fields->chosen_root, selected_path(model));
    draw_heading(model, screen, &area);
    if (fields->rows.count)
        draw_items(model, screen, area, fields->rows.count, say_item);
    else
        draw_notice(screen, area, why_empty(model));
    plots_draw(model, screen, plots);
}

static void toggle_pin(viewer *model)
{
    plot_set *const plots = &model->state.plots;
    plotted *const plot = plot_set_show(plots, model->state.tree.chosen_root, selected_path(model));
    if (!plot)
        viewer_error(model, "out of memory");
    else if (!plot->is_pinned && plots->count > PINS_MAX)
        viewer_error(model, "at most %d fields can be pinned; m on one lets it go", PINS_MAX);
    else
        plot->is_pinned = !plot->is_pinned;
}

static evr_change find_change(viewer *model, evr_series *series, bool backward)
{
    evr_frame_state *const values = &model->state.values;
    const evr_monitor monitor = viewer_monitor(model, "looking for a change");
    if (backward)
        return evr_series_previous_change(series, model->recording, values->frame, monitor);
    const evr_state_entry *entry = evr_frame_state_find(values, series->key);
    if (!entry || !entry->now.mark) {
        model->state.tree.is_stale = true;
        if (!evr_frame_state_complete(values, monitor))
            return (evr_change){0};
        entry = evr_frame_state_find(values, series->key);
    }
    const evr_part value =
        entry ? evr_series_find(series, model->recording, &entry->now.value) : (evr_part){0};
    evr_series_take(series, &value);
    return evr_series_next_change(series, model->recording, values->frame, monitor);
}

static void go_to_change(viewer *model, bool backward)
{
    evr_series series;
    const bool has_memory =
        evr_series_init(&series, model->state.tree.chosen_root, selected_path(model));
    const evr_change change = has_memory ? find_change(model, &series, backward) : (evr_change){0};
    evr_series_free(&series);
    model->flow.rows.out_of_memory |= !has_memory;
    if (change.mark)
        cursor_go_to(model, (row_key){change.frame, change.kind, change.mark, 0});
    else
        viewer_message(model, "%s does not change %s this frame", selected_name(model),
                       backward ? "before" : "after");
}

static void show_in_flow(viewer *model)
{
    const evr_state_entry *const entry =
        evr_frame_state_find(&model->state.values, model->state.tree.chosen_root);
    if (!entry || !entry->now.mark)
        return;
    cursor_go_to(model,
                 (row_key){entry->now.frame, entry->is_read ? EVR_RECORD_READ : EVR_RECORD_CHECK,
                           entry->now.mark, 0});
    viewer_open_view(model, VIEW_FLOW);
}

static bool act_on_field(viewer *model, action wanted)
{
    const inspector *const fields = &model->state.tree;
    const bool is_value =
        fields->cursor < fields->rows.count && !fields->rows.items[fields->cursor].can_fold;
    if (wanted == ACTION_OPEN && is_value && has_selection(model)) {
        show_in_flow(model);
        return true;
    }
    if (wanted != ACTION_PIN && wanted != ACTION_NEXT_CHANGE && wanted != ACTION_PREVIOUS_CHANGE)
        return false;
    if (!has_selection(model)) {
        viewer_message(model, "no field of the state is selected");
        return true;
    }
    model->state.tree.has_chosen = true;
    if (wanted == ACTION_PIN)
        toggle_pin(model);
    else
        go_to_change(model, wanted == ACTION_PREVIOUS_CHANGE);
    return true;
}

static bool act(viewer *model, action wanted)
{
    inspection *const payload = &model->state.payload;
    refresh(model);
    payload->stays_open = payload->is_open && (wanted == ACTION_HELP || wanted == ACTION_BACK);
    if (wanted == ACTION_INSPECT || (wanted == ACTION_CANCEL && payload->is_open)) {
        if (payload->is_open)
            viewer_open_view(model, (view_id)payload->view_before);
        return true;
    }
    /* From inside a frame, going back would otherwise only reach its start. */
    if (wanted == ACTION_PREVIOUS_FRAME || wanted == ACTION_STEP_FRAME_BACK)
        cursor_move(model, (place){model->cursor.frame, 0});
    const bool is_taken = act_on_field(model, wanted) ||
                          inspector_act(open_tree(model), &model->lists[VIEW_STATE], wanted) ||
                          items_act(model, wanted);
    refresh(model);
    return is_taken;
}

const view state_view = {
    .title = "State", .draw = draw, .act = act, .enter = enter, .say_item = say_item};
