/* The rows with their folds and filter: which of them can be seen, and in what order. A level folds
 * all frames or all deliveries, and single rows are exceptions to it. So folding everything costs
 * nothing, however long the recording. */
#ifndef EVR_VIEWER_TREE_H
#define EVR_VIEWER_TREE_H

#include "base/map.h"
#include "viewer/flow/matches.h"
#include "viewer/flow/row_cache.h"

typedef enum fold_level {
    FOLD_NOTHING,
    FOLD_EVENTS,
    FOLD_FRAMES
} fold_level;

typedef struct tree {
    row_cache rows;
    match_set matches;
    fold_level level;
    evr_map exceptions; /* by place: the rows that were folded or unfolded singly */
} tree;

void tree_free(tree *flow);

/* Takes over `matches`. Rows get new numbers, so the single folds are forgotten. */
void tree_set_filter(tree *flow, match_set *matches);
void tree_set_hidden(tree *flow, const hidden_set *hidden);

/* Whether a filter or hiding leaves out any rows. */
static inline bool tree_leaves_out(const tree *flow)
{
    return flow->matches.filter || flow->rows.hidden.count;
}

void tree_set_level(tree *flow, fold_level level);
bool tree_is_folded(const tree *flow, place at, const row *shown);
void tree_fold(tree *flow, place at, bool folded);

/* Unfolds everything around a row. */
void tree_reveal(tree *flow, place at);

/* The row itself, or the outermost folded one around it. */
place tree_visible(tree *flow, place at);

/* The nearest frame that the filter leaves, from `*frame` itself. */
bool tree_nearest_frame(tree *flow, bool backward, uint64_t *frame);

/* These move `at` and return true, or leave it. */
bool tree_first(tree *flow, place *at);
bool tree_last(tree *flow, place *at);
bool tree_step(tree *flow, bool backward, place *at);
/* The same, as if nothing were folded. */
bool tree_step_unfolded(tree *flow, bool backward, place *at);

/* Moves up to `distance` visible rows, upward if it is negative, and returns how many it did. */
int tree_walk(tree *flow, place *at, int distance);

#endif
