#include "viewer/flow/tree.h"

#include <stdlib.h>

enum {
    EXCEPTION_FOLDED = 1,
    EXCEPTION_OPEN,
    QUICK_EVENTS = 8192
};

void tree_free(tree *flow)
{
    row_cache_free(&flow->rows);
    match_set_free(&flow->matches);
    evr_map_free(&flow->exceptions);
}

void tree_set_filter(tree *flow, match_set *matches)
{
    row_cache_set_filter(&flow->rows, matches->filter);
    match_set_free(&flow->matches);
    flow->matches = *matches;
    *matches = (match_set){0};
    evr_map_clear(&flow->exceptions);
}

void tree_set_hidden(tree *flow, const hidden_set *hidden)
{
    flow->rows.hidden = *hidden;
    row_cache_set_filter(&flow->rows, flow->matches.filter);
    evr_map_clear(&flow->exceptions);
}

void tree_set_level(tree *flow, fold_level level)
{
    flow->level = level;
    evr_map_clear(&flow->exceptions);
}

static uint64_t exception_key(place at)
{
    return at.frame << 32 | at.row;
}

bool tree_is_folded(const tree *flow, place at, const row *shown)
{
    if (!shown->has_children)
        return false;
    const uint64_t exception = evr_map_get(&flow->exceptions, exception_key(at));
    if (exception)
        return exception == EXCEPTION_FOLDED;
    return (shown->kind == EVR_RECORD_FRAME && flow->level == FOLD_FRAMES) ||
           (shown->kind == EVR_RECORD_DELIVER && flow->level == FOLD_EVENTS);
}

void tree_fold(tree *flow, place at, bool folded)
{
    if (!evr_map_put(&flow->exceptions, exception_key(at),
                     folded ? EXCEPTION_FOLDED : EXCEPTION_OPEN))
        flow->rows.out_of_memory = true;
}

static bool is_frame_folded(const tree *flow, uint64_t frame)
{
    return tree_is_folded(flow, (place){frame, 0},
                          &(row){.kind = EVR_RECORD_FRAME, .has_children = true});
}

place tree_visible(tree *flow, place at)
{
    row shown;
    if (is_frame_folded(flow, at.frame) || !row_cache_get(&flow->rows, at, &shown))
        return (place){at.frame, 0};
    for (place around = {at.frame, shown.parent};
         around.row && row_cache_get(&flow->rows, around, &shown); around.row = shown.parent)
        if (tree_is_folded(flow, around, &shown))
            at = around;
    return at;
}

void tree_reveal(tree *flow, place at)
{
    row shown;
    while (at.row && row_cache_get(&flow->rows, at, &shown)) {
        at.row = shown.parent;
        if (row_cache_get(&flow->rows, at, &shown) && tree_is_folded(flow, at, &shown))
            tree_fold(flow, at, false);
    }
}

/* What follows the last frame's end is a frame too, if anything happened in it. */
static uint64_t last_frame(tree *flow)
{
    const evr_run *run = evr_recording_run(flow->rows.recording);
    const uint64_t last = run->frames;
    if (flow->matches.filter || last == evr_run_first_frame(run))
        return last;
    return row_cache_page_of(&flow->rows, (place){last, 1}) ? last : last - 1;
}

bool tree_nearest_frame(tree *flow, bool backward, uint64_t *frame)
{
    const evr_run *run = evr_recording_run(flow->rows.recording);
    uint64_t last = run->frames;
    if (*frame >= last)
        last = last_frame(flow);
    if (backward && *frame > last)
        *frame = last;
    if (*frame < evr_run_first_frame(run)) {
        if (backward)
            return false;
        *frame = evr_run_first_frame(run);
    }
    return match_set_nearest(&flow->matches, backward, last, frame);
}

/* From a hidden row, passes over the pages that lie wholly inside the row that hides it. */
static uint32_t skip_hidden(tree *flow, place hidden, place fold, bool backward)
{
    row around;
    if (!row_cache_get(&flow->rows, fold, &around))
        return hidden.row;
    for (place next = hidden; next.row > fold.row;) {
        const page *const summary = row_cache_page_of(&flow->rows, next);
        if (!summary || summary->thread != around.thread || summary->least_depth <= around.depth)
            break;
        hidden.row = backward ? summary->first_row : summary->first_row + summary->row_count - 1;
        next.row = backward ? hidden.row - 1 : hidden.row + 1;
    }
    return hidden.row;
}

static bool step_in_frame(tree *flow, bool backward, place *at)
{
    for (place next = *at;;) {
        next.row = backward ? next.row - 1 : next.row + 1;
        if (next.row && !row_cache_page_of(&flow->rows, next))
            return false;
        const place visible = tree_visible(flow, next);
        if (visible.row == next.row || (backward && !visible.row)) {
            *at = visible;
            return true;
        }
        if (!visible.row)
            return false;
        next.row = skip_hidden(flow, next, visible, backward);
    }
}

static bool enter_from_above(tree *flow, uint64_t frame, place *at)
{
    if (!tree_nearest_frame(flow, false, &frame))
        return false;
    *at = (place){frame, 0};
    return true;
}

/* Finding the end of a huge frame takes a while, so one that is only being passed is folded. */
static bool enter_from_below(tree *flow, uint64_t frame, place *at)
{
    if (!tree_nearest_frame(flow, true, &frame))
        return false;
    *at = (place){frame, 0};
    if (is_frame_folded(flow, frame))
        return true;
    evr_stored_frame stored;
    const bool crowded = evr_recording_frame(flow->rows.recording, frame, &stored) &&
                         stored.last_event >= stored.first_event + QUICK_EVENTS &&
                         !flow->matches.filter;
    place end;
    if (!row_cache_last(&flow->rows, frame, crowded ? 0 : QUICK_PAGES, &end)) {
        tree_fold(flow, *at, true);
        return true;
    }
    end.row++;
    if (step_in_frame(flow, true, &end))
        *at = end;
    return true;
}

/* Call it when there is no next row in this frame. That may also be because reading was cancelled
 * or failed, so it first checks that the frame has really ended. */
static bool enter_next_frame(tree *flow, place *at)
{
    place last;
    return row_cache_last(&flow->rows, at->frame, 0, &last) &&
           enter_from_above(flow, at->frame + 1, at);
}

bool tree_first(tree *flow, place *at)
{
    return enter_from_above(flow, 0, at);
}

bool tree_last(tree *flow, place *at)
{
    return enter_from_below(flow, UINT64_MAX, at);
}

bool tree_step(tree *flow, bool backward, place *at)
{
    if (backward)
        return at->row ? step_in_frame(flow, true, at)
                       : at->frame && enter_from_below(flow, at->frame - 1, at);
    if (is_frame_folded(flow, at->frame))
        return enter_from_above(flow, at->frame + 1, at);
    return step_in_frame(flow, false, at) || enter_next_frame(flow, at);
}

int tree_walk(tree *flow, place *at, int distance)
{
    int moved = 0;
    while (moved < abs(distance) && tree_step(flow, distance < 0, at))
        moved++;
    return moved;
}

bool tree_step_unfolded(tree *flow, bool backward, place *at)
{
    if (backward && at->row) {
        at->row--;
        return true;
    }
    if (backward) {
        uint64_t frame = at->frame - 1;
        return at->frame && tree_nearest_frame(flow, true, &frame) &&
               row_cache_last(&flow->rows, frame, SIZE_MAX, at);
    }
    if (row_cache_page_of(&flow->rows, (place){at->frame, at->row + 1})) {
        at->row++;
        return true;
    }
    return enter_next_frame(flow, at);
}
