/* Searching the text of rows. Each row is written by the same code that draws it, but with a pen
 * that collects the text in a buffer, so a search finds what an endless line would show. */
#include "viewer/navigation/navigation.h"

#include "viewer/navigation/cursor.h"
#include "viewer/navigation/pattern.h"
#include "viewer/panes/row_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONG_ROW_BYTES = 4096
};

typedef struct text_search {
    grid scratch;
    evr_buffer text;
    pattern wanted;
    bool wrapped;
} text_search;

static pen next_line(text_search *search)
{
    evr_buffer_clear(&search->text);
    pen writer = pen_measuring(&search->scratch);
    writer.transcript = &search->text;
    return writer;
}

static bool line_matches(text_search *search)
{
    const char *const line = evr_buffer_text(&search->text);
    return pattern_find(&search->wanted, line + strspn(line, " "), 0, &(pattern_match){0});
}

static bool search_list(viewer *model, text_search *search, item_writer *say_item, bool backward)
{
    list *const items = &model->lists[model->view];
    const evr_monitor monitor = viewer_monitor(model, "searching");
    for (size_t step = 1; step <= items->count && evr_monitor_tick(monitor, step, items->count);
         step++) {
        const size_t index =
            (items->cursor + (backward ? items->count - step : step)) % items->count;
        pen writer = next_line(search);
        say_item(model, &writer, index);
        if (line_matches(search)) {
            items->cursor = index;
            return true;
        }
    }
    return false;
}

static bool wrap_round(viewer *model, tree *flow, bool backward, place *at)
{
    uint64_t last = UINT64_MAX;
    if (model->cancelled)
        return false;
    if (!backward)
        return tree_first(flow, at);
    return tree_nearest_frame(flow, true, &last) && row_cache_last(&flow->rows, last, SIZE_MAX, at);
}

/* Moves `found` to the next row that matches, going round the end if need be. */
static bool find_row(viewer *model, tree *flow, text_search *search, bool backward, place *found)
{
    const evr_monitor monitor = viewer_monitor(model, "searching");
    const place start = *found;
    const uint64_t frames = model->run->frames + 1;
    search->wrapped = false;
    for (place at = start;;) {
        if (!tree_step_unfolded(flow, backward, &at)) {
            if (search->wrapped || !wrap_round(model, flow, backward, &at))
                return false;
            search->wrapped = true;
        }
        const uint64_t passed = (backward ? start.frame - at.frame : at.frame - start.frame) +
                                (search->wrapped ? frames : 0);
        row seen;
        if ((search->wrapped && place_compare(at, start) == (backward ? -1 : 1)) ||
            ((at.row % 256 == 0 || search->text.size > LONG_ROW_BYTES) &&
             !evr_monitor_tick(monitor, passed, frames)) ||
            !row_cache_get(&flow->rows, at, &seen))
            return false;
        pen writer = next_line(search);
        row_say(model->recording, &writer, &seen);
        pen_text(&writer, STYLE_PLAIN, "\n");
        row_say_remark(model->recording, &writer, &seen);
        if (line_matches(search)) {
            *found = at;
            return true;
        }
    }
}

/* Looks again with no filter and nothing hidden, and keeps what it finds for the next press. */
static bool offer_hidden_row(viewer *model, text_search *search, bool backward)
{
    tree *const everything = calloc(1, sizeof *everything);
    if (!everything)
        return false;
    everything->rows.recording = model->recording;
    everything->rows.monitor = model->flow.rows.monitor;
    place at = {model->cursor.frame, 0};
    row seen;
    const bool found = find_row(model, everything, search, backward, &at) &&
                       row_cache_get(&everything->rows, at, &seen);
    tree_free(everything);
    free(everything);
    if (!found)
        return false;
    model->hidden_match = row_key_of(at.frame, &seen);
    model->hidden_match_press = model->presses;
    viewer_error(model, "%s every match for %s; n shows all and goes to one in frame %" PRIu64,
                 model->flow.matches.filter ? "the filter hides" : "you have hidden", model->search,
                 at.frame);
    return true;
}

static bool search_flow(viewer *model, text_search *search, bool backward)
{
    if (model->hidden_match_press && model->hidden_match_press + 1 == model->presses)
        return cursor_go_to(model, model->hidden_match);
    place at = model->cursor;
    if (!find_row(model, &model->flow, search, backward, &at))
        return tree_leaves_out(&model->flow) && !model->cancelled &&
               offer_hidden_row(model, search, backward);
    cursor_push_history(model);
    cursor_jump(model, at);
    if (search->wrapped)
        viewer_message(model, "the search went on from the %s", backward ? "end" : "start");
    return true;
}

void search_next(viewer *model, item_writer *say_item, bool backward)
{
    if (!model->search[0]) {
        viewer_message(model, "press / to search");
        return;
    }
    text_search search = {0};
    pattern_compile(&search.wanted, model->search);
    const bool found = say_item ? search_list(model, &search, say_item, backward)
                                : search_flow(model, &search, backward);
    const bool is_filtered = model->view == VIEW_STATS && model->flow.matches.filter;
    if (search.wanted.problem[0] && (!found || !model->message[0]))
        (found ? viewer_message
               : viewer_error)(model, "%s as plain text; as a regular expression: %s",
                               found ? "found" : "not found", search.wanted.problem);
    else if (!found)
        viewer_error(model, "not found%s: %s", is_filtered ? " in what the filter leaves" : "",
                     model->search);
    pattern_free(&search.wanted);
    evr_buffer_free(&search.text);
    grid_free(&search.scratch);
}

static size_t cell_bytes(const cell *shown)
{
    const size_t size = wcstombs(NULL, shown->characters, 0);
    return size == (size_t)-1 ? 0 : size;
}

/* The line starts after its indentation and signs, so that ^ means what it did to the search. */
static void highlight_line(const pattern *wanted, cell *cells, int count, evr_buffer *text)
{
    int x = 0;
    while (x < count && (cells[x].characters[0] == L' ' || cells[x].style & STYLE_SYMBOL ||
                         (!x && cells[x].style & STYLE_REVERSE)))
        x++;
    evr_buffer_clear(text);
    for (int i = x; i < count; i++)
        if (cell_bytes(&cells[i]))
            evr_buffer_printf(text, "%ls", cells[i].characters);
    const char *const line = evr_buffer_text(text);
    pattern_match match = {0};
    for (size_t at = 0; !text->failed && pattern_find(wanted, line, match.end, &match);)
        for (; x < count && at < match.end; at += cell_bytes(&cells[x++]))
            if (at >= match.start)
                cells[x].style = (cells[x].style & STYLE_REVERSE ? STYLE_REVERSE : STYLE_YELLOW) |
                                 STYLE_BOLD | STYLE_UNDERLINE;
}

void search_highlight(const viewer *model, grid *screen, rect area)
{
    pattern wanted;
    pattern_compile(&wanted, model->search);
    for (int y = area.y; model->search[0] && y < area.y + area.height; y++)
        if (grid_cell(screen, area.x, y))
            highlight_line(&wanted, grid_cell(screen, area.x, y), area.width, &screen->draft);
    pattern_free(&wanted);
}
