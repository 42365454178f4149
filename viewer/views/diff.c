/* Two runs' differences side by side, each leading to its row in either run's flow. */
#include "viewer/navigation/cursor.h"
#include "viewer/panes/differences.h"
#include "viewer/panes/layout.h"
#include "viewer/views/view.h"

enum {
    LINES_MAX = 200000
};

static const evr_listing_line *line_at(const viewer *model, size_t index)
{
    return &model->pair->listing.lines.items[index];
}

static void move_to(viewer *model, size_t index)
{
    list *const lines = &model->lists[VIEW_DIFF];
    lines->cursor = index;
    model->detail_lines.top = 0;
    /* A line that was out of sight comes to the middle, with its context around it. */
    const size_t half = (size_t)lines->height / 2;
    if (index < lines->top || index + 2 >= lines->top + (size_t)lines->height)
        lines->top = index > half ? index - half : 0;
}

/* The next difference after `from`, or the one before it. */
static bool find_difference(const viewer *model, size_t from, bool backward, size_t *found)
{
    for (size_t at = from; (at = backward ? at - 1 : at + 1) < model->lists[VIEW_DIFF].count;)
        if (evr_line_differs(line_at(model, at))) {
            *found = at;
            return true;
        }
    return false;
}

static void step(viewer *model, bool backward, bool by_hunk)
{
    const size_t from = model->lists[VIEW_DIFF].cursor;
    size_t at = from;
    bool found;
    do
        found = find_difference(model, at, backward, &at);
    while (found && by_hunk && line_at(model, at)->hunk == line_at(model, from)->hunk);
    if (!found) {
        viewer_message(model, "no %s difference is listed", backward ? "earlier" : "later");
        return;
    }
    for (size_t earlier; by_hunk && find_difference(model, at, true, &earlier) &&
                         line_at(model, earlier)->hunk == line_at(model, at)->hunk;)
        at = earlier;
    move_to(model, at);
}

static uint64_t size_of(const run_pair *pair)
{
    uint64_t size = 1;
    for (size_t i = 0; i < 2; i++) {
        const evr_run *const run = pair->runs[i]->run;
        size += run->events + run->marks + run->frames + !run->live;
    }
    return size;
}

/* Compares again only if a recording has grown, or the last try did not finish. */
static void enter(viewer *model)
{
    run_pair *const pair = model->pair;
    if (pair->compared_size != size_of(pair)) {
        const viewer_options *const wanted = &pair->runs[0]->options;
        run_pair_clear(pair);
        pair->error = (evr_error){0};
        pair->shows_totals = false;
        if (!evr_listing_make(
                &pair->listing,
                (evr_recording *[]){pair->runs[0]->recording, pair->runs[1]->recording},
                &(evr_diff_options){.loose = wanted->loose,
                                    .allowed = wanted->allowed,
                                    .ignore = wanted->ignore,
                                    .monitor = viewer_monitor(model, "comparing")},
                LINES_MAX, &pair->error))
            run_pair_clear(pair);
        pair->compared_size = pair->error.status || model->cancelled ? 0 : size_of(pair);
        model->lists[VIEW_DIFF] = (list){.count = pair->listing.lines.count};
        find_difference(model, 0, false, &model->lists[VIEW_DIFF].cursor);
    }
}

static void toggle_totals(viewer *model)
{
    run_pair *const pair = model->pair;
    model->detail_lines.top = 0;
    pair->shows_totals = !pair->shows_totals && !pair->error.status;
    if (!pair->shows_totals || pair->totals.size)
        return;
    const evr_diff_options *const wanted = &pair->listing.options;
    const evr_changes_options options = {wanted->loose, wanted->ignore,
                                         viewer_monitor(model, "summing up")};
    evr_changes changes = {0};
    evr_error error;
    pair->shows_totals = evr_changes_find(&changes, pair->listing.recordings, &options, &error);
    if (pair->shows_totals)
        evr_changes_describe(&pair->totals, &changes);
    else
        viewer_error(model, "%s", error.message);
    evr_changes_free(&changes);
}

static viewer *bring_to_front(viewer *model, size_t run)
{
    viewer *const front = model->pair->runs[run];
    model->pair->front = run;
    if (front == model)
        return front;
    front->view = VIEW_DIFF;
    front->lists[VIEW_DIFF] = model->lists[VIEW_DIFF];
    front->detail = model->detail;
    front->message[0] = '\0';
    front->cancelled = front->view_opened = false;
    front->request = VIEWER_CONTINUE;
    memcpy(front->search, model->search, sizeof front->search);
    return front;
}

/* In the run that is in front, unless only the other has the record. */
static void show_in_flow(viewer *model)
{
    const evr_listing_line *const line = line_at(model, model->lists[VIEW_DIFF].cursor);
    const bool is_one_sided = line->kind == EVR_LINE_ADDED || line->kind == EVR_LINE_REMOVED;
    const size_t run = is_one_sided ? line->kind == EVR_LINE_ADDED : model->pair->front;
    viewer *const front = bring_to_front(model, run);
    const evr_listed_record *const listed = &line->runs[run];
    const row shown = row_of_listed(listed);
    evr_stored_event event;
    if (line->kind == EVR_LINE_ENDING) {
        cursor_push_history(front);
        cursor_follow(front);
    } else if (!listed->kind || listed->kind == EVR_RECORD_FRAME) {
        cursor_go_to_frame(front, listed->frame);
    } else if (listed->kind == EVR_RECORD_RECEIVE ||
               (listed->kind == EVR_RECORD_EVENT && row_event(front->recording, &shown, &event) &&
                event.kind == EVR_EVENT_INPUT)) {
        cursor_go_to_event(front, listed->id);
    } else {
        cursor_go_to(front, row_key_of(listed->frame, &shown));
    }
}

static void say_lines(pen *writer, const char *text)
{
    for (size_t size; *text; text += size + (text[size] == '\n')) {
        size = strcspn(text, "\n");
        writer->margin =
            writer->area.x + clamp_int((int)strspn(text, " ") + 2, 0, writer->area.width / 2);
        pen_bytes(writer, STYLE_PLAIN, text, size);
        pen_newline(writer);
    }
}

static void say_totals(viewer *model, pen *writer)
{
    pen_text(writer, STYLE_HEADING, "All that differs, from A to B:");
    pen_newline(writer);
    say_lines(writer, evr_buffer_text(&model->pair->totals));
}

/* It wraps, so that what was not compared is in sight too. */
static void draw_verdict(viewer *model, grid *screen, rect *area)
{
    pen ruler = pen_wrapping(screen, (rect){0, 0, area->width - 1, 0}, 0);
    differences_say_verdict(model, &ruler);
    rect lines = rect_take_top(area, clamp_int(ruler.y + 1, 0, area->height / 4));
    rect_take_left(&lines, 1);
    pen writer = pen_wrapping(screen, lines, 0);
    differences_say_verdict(model, &writer);
    if (lines.height && ruler.y >= lines.height)
        grid_put(screen, lines.x + lines.width - 1, lines.y + lines.height - 1, L'…',
                 STYLE_WARNING);
}

static void draw_names(viewer *model, grid *screen, rect line)
{
    pen writer = pen_in(screen, line, 0), halves[2];
    writer.x += 1 + DIFFERENCE_SIGN_COLUMNS;
    split_for_runs(&writer, halves);
    for (size_t run = 0; run < 2; run++) {
        const bool is_front = run == model->pair->front;
        pen_text(&halves[run], STYLE_KEY | STYLE_SYMBOL, is_front ? "▸ " : "  ");
        pen_text(&halves[run], STYLE_BOLD, run ? "B " : "A ");
        pen_name(&halves[run], is_front ? STYLE_BOLD | STYLE_UNDERLINE : STYLE_PLAIN,
                 model->pair->runs[run]->options.name);
        viewer_on_click(model, halves[run].area, run ? ACTION_RIGHT : ACTION_LEFT,
                        (click_target){0});
    }
}

static void draw(viewer *model, grid *screen, rect area)
{
    run_pair *const pair = model->pair;
    const size_t count = pair->listing.lines.count;
    const char *const replayed = pair->runs[0]->options.replay_verdict;
    if (replayed && area.height > 4) {
        pen writer = pen_in(screen, rect_take_top(&area, 1), 0);
        pen_text(&writer, STYLE_FAINT, " the replay ");
        pen_bytes(&writer, STYLE_PLAIN, replayed, strcspn(replayed, "\n"));
    }
    if (pair->error.status) {
        draw_notice(screen, rect_take_top(&area, 4), pair->error.message);
        draw_notice(screen, area, "The runs have not been compared. Press D to try again.");
        return;
    }
    const bool is_text = pair->shows_totals || !count;
    if (count)
        draw_verdict(model, screen, &area);
    if (pair->compared_size != size_of(pair) && area.height > 4) {
        pen note = pen_in(screen, rect_take_top(&area, 1), 0);
        pen_text(&note, STYLE_WARNING,
                 " This is not all of both runs. Press D to compare them again.");
    }
    draw_names(model, screen, rect_take_top(&area, area.height > 2));
    if (is_text) {
        draw_scrolling_text(model, screen, area, &model->detail_lines,
                            pair->shows_totals ? say_totals : differences_say_verdict);
        return;
    }
    const int usual_height = area.height >= 12 ? clamp_int(area.height / 3, 0, 16) : 0;
    const rect pane =
        rect_take_bottom(&area, model->detail == DETAIL_ENLARGED ? area.height - 3 : usual_height);
    draw_items(model, screen, area, count, difference_say);
    if (pane.height)
        difference_draw_details(model, screen, pane);
}

static bool act(viewer *model, action wanted)
{
    const bool has_lines = model->pair->listing.lines.count && !model->pair->shows_totals;
    const bool is_match = wanted == ACTION_NEXT_MATCH || wanted == ACTION_PREVIOUS_MATCH;
    if (wanted == ACTION_LEFT || wanted == ACTION_RIGHT)
        bring_to_front(model, wanted == ACTION_RIGHT);
    else if (wanted == ACTION_SWITCH_TABLE ||
             (wanted == ACTION_CANCEL && model->pair->shows_totals))
        toggle_totals(model);
    else if (wanted == ACTION_DETAIL ||
             (wanted == ACTION_CANCEL && model->detail == DETAIL_ENLARGED))
        model->detail = model->detail == DETAIL_ENLARGED ? DETAIL_BESIDE : DETAIL_ENLARGED;
    else if (!has_lines)
        return list_scroll(&model->detail_lines, wanted) || is_match;
    else if (is_match && !model->search[0])
        step(model, wanted == ACTION_PREVIOUS_MATCH, false);
    else if (wanted == ACTION_NEXT_FRAME || wanted == ACTION_PREVIOUS_FRAME)
        step(model, wanted == ACTION_PREVIOUS_FRAME, true);
    else if (wanted == ACTION_OPEN)
        show_in_flow(model);
    else if (items_act(model, wanted))
        model->detail_lines.top = 0;
    else
        return false;
    return true;
}

const view diff_view = {
    .title = "Diff", .draw = draw, .act = act, .enter = enter, .say_item = difference_say};
