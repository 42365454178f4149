/* Searching the text of rows. Each row is written by the same code that draws it, but with a pen
 * that collects the text in a buffer, so a search finds exactly what the screen would show. */
#include "viewer/navigation/navigation.h"

#include "viewer/navigation/cursor.h"
#include "viewer/panes/row_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct text_search {
    grid scratch;
    evr_buffer text;
    const char *wanted;
    bool case_sensitive;
    bool wrapped;
} text_search;

static bool has_capital(const char *text)
{
    while (*text && !isupper((unsigned char)*text))
        text++;
    return *text != '\0';
}

static pen next_line(text_search *search)
{
    evr_buffer_clear(&search->text);
    pen writer = pen_measuring(&search->scratch);
    writer.transcript = &search->text;
    return writer;
}

static bool line_matches(text_search *search)
{
    return (search->case_sensitive ? strstr : strcasestr)(evr_buffer_text(&search->text),
                                                          search->wanted) != NULL;
}

static bool search_list(viewer *model, text_search *search, item_writer *say_item, bool backward)
{
    list *const items = &model->lists[model->view];
    for (size_t step = 1; step <= items->count; step++) {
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
            (at.row % 256 == 0 && !evr_monitor_tick(monitor, passed, frames)) ||
            !row_cache_get(&flow->rows, at, &seen))
            return false;
        pen writer = next_line(search);
        row_say(model->recording, &writer, &seen);
        row_say_remark(model->recording, &writer, &seen);
        if (line_matches(search)) {
            *found = at;
            return true;
        }
    }
}

/* Looks again with no filter, and keeps what it finds for the next press. */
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
    viewer_error(
        model, "the filter hides every match for %s; n clears it and goes to one in frame %" PRIu64,
        model->search, at.frame);
    return true;
}

static bool search_flow(viewer *model, text_search *search, bool backward)
{
    if (model->hidden_match_press && model->hidden_match_press + 1 == model->presses)
        return cursor_go_to(model, model->hidden_match);
    place at = model->cursor;
    if (!find_row(model, &model->flow, search, backward, &at))
        return model->flow.matches.filter && !model->cancelled &&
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
    text_search search = {.wanted = model->search, .case_sensitive = has_capital(model->search)};
    const bool found = say_item ? search_list(model, &search, say_item, backward)
                                : search_flow(model, &search, backward);
    const bool is_filtered = model->view == VIEW_STATS && model->flow.matches.filter;
    if (!found)
        viewer_error(model, "not found%s: %s", is_filtered ? " in what the filter leaves" : "",
                     model->search);
    evr_buffer_free(&search.text);
    grid_free(&search.scratch);
}

/* How many cells from here on spell the text, or 0. */
static int cells_matching(const cell *cells, int count, const wchar_t *text, bool case_sensitive)
{
    int used = 0;
    for (; *text && used < count; used++)
        for (const wchar_t *shown = cells[used].characters; *shown && *text; shown++, text++)
            if (*shown != *text &&
                (case_sensitive || *shown > L'~' || (wchar_t)tolower((int)*shown) != *text))
                return 0;
    return *text ? 0 : used;
}

void search_highlight(const viewer *model, grid *screen, rect area)
{
    wchar_t text[256];
    const size_t length = mbstowcs(text, model->search, EVR_COUNT_OF(text));
    if (!length || length >= EVR_COUNT_OF(text))
        return;
    const bool case_sensitive = has_capital(model->search);
    for (int y = area.y; y < area.y + area.height; y++) {
        cell *const cells = grid_cell(screen, area.x, y);
        for (int x = 0; cells && x < area.width; x++)
            for (int i = cells_matching(cells + x, area.width - x, text, case_sensitive); i--;)
                cells[x + i].style =
                    (cells[x + i].style & STYLE_REVERSE ? STYLE_REVERSE : STYLE_YELLOW) |
                    STYLE_BOLD | STYLE_UNDERLINE;
    }
}
