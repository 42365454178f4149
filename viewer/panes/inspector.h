/* Values as a tree that folds, with marks on what has changed. Nothing is out of reach: a text that
 * is too long for its row unfolds into lines.
 *
 * The owner builds the rows again whenever its values change or `is_stale` is set. Folds and the
 * selection go by path, so they outlast that. */
#ifndef EVR_VIEWER_PANES_INSPECTOR_H
#define EVR_VIEWER_PANES_INSPECTOR_H

#include "base/map.h"
#include "tools/analysis/state/parts.h"
#include "viewer/panes/list.h"
#include "viewer/screen/pen.h"

typedef struct inspector_row {
    evr_part now, before; /* borrowed from the owner */
    uint64_t root;
    uint64_t id;              /* a hash of the root and the path */
    size_t path, label, note; /* where each is in the inspector's `text` */
    size_t parent;
    int depth;
    bool has_changed, can_fold, is_open;
    bool is_line; /* of its parent's text, and that is its label */
} inspector_row;

typedef enum inspector_level {
    SHOW_ROOTS = -1,
    SHOW_USUAL,
    SHOW_ALL
} inspector_level;

/* Zero is empty. */
typedef struct inspector {
    EVR_ARRAY(inspector_row) rows;
    evr_buffer text, path;
    int width, label_width;
    bool is_ascii;
    bool opens_texts; /* long ones start unfolded */
    bool is_stale;
    bool has_failed; /* memory ran out, so rows are missing */

    inspector_level level;
    evr_map folds; /* by id: the rows that were folded or unfolded singly */

    /* The selection stays while its row is gone. Until one is made, it is the first number. */
    uint64_t chosen_root;
    evr_buffer chosen_path;
    bool has_chosen;
    size_t cursor; /* the list's, when the selection was last taken from it */
} inspector;

void inspector_free(inspector *self);

/* Takes the selection from the list, if something has moved its cursor. */
void inspector_follow(inspector *self, const list *items);
/* The next rows that are built show it. */
void inspector_select(inspector *self, uint64_t root, const char *path);

/* Building: each root has a number of the owner's. `before` may be `now`, and `note` "". */
void inspector_begin(inspector *self);
void inspector_add(inspector *self, uint64_t root, const char *name, const char *note,
                   const evr_part *now, const evr_part *before);
void inspector_end(inspector *self, list *items);

static inline const char *inspector_path(const inspector *self, const inspector_row *shown)
{
    return (const char *)self->text.data + shown->path;
}

/* `sign` is one column of the owner's, before the name. */
void inspector_say(const inspector *self, pen *writer, size_t index, const char *sign);

/* Folding and unfolding. False for any other action. */
bool inspector_act(inspector *self, list *items, action wanted);

#endif
