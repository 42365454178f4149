#include "viewer/panes/inspector.h"

#include "base/escape.h"
#include "base/hash.h"
#include "base/quantity.h"

#include <stdlib.h>

enum {
    FOLDED = 1,
    OPEN,
    USUAL_CHILDREN_MAX = 24,
    SIGN_COLUMNS = 3, /* the cursor's, a change's and the owner's */
    INDENT = 2,
    DEPTH_SHOWN_MAX = 12,
    BYTES_PER_COLUMN = 4,
    NARROWEST_LINE = 16
};

void inspector_free(inspector *self)
{
    free(self->rows.items);
    evr_buffer_free(&self->text);
    evr_buffer_free(&self->path);
    evr_buffer_free(&self->chosen_path);
    evr_map_free(&self->folds);
}

static uint64_t id_of(uint64_t root, const evr_buffer *path)
{
    return evr_hash_bytes(root, path->data, path->size);
}

static void choose(inspector *self, uint64_t root, const char *path)
{
    self->chosen_root = root;
    evr_buffer_clear(&self->chosen_path);
    evr_buffer_add_text(&self->chosen_path, path);
}

static void choose_row(inspector *self, size_t index)
{
    const inspector_row *const shown = &self->rows.items[index];
    choose(self, shown->root, inspector_path(self, shown));
    self->cursor = index;
}

void inspector_follow(inspector *self, const list *items)
{
    if (items->cursor == self->cursor || items->cursor >= self->rows.count)
        return;
    choose_row(self, items->cursor);
    self->has_chosen = true;
}

void inspector_select(inspector *self, uint64_t root, const char *path)
{
    choose(self, root, path);
    self->has_chosen = self->is_stale = true;
}

static size_t keep_text(inspector *self, const void *text, size_t size)
{
    const size_t at = self->text.size;
    evr_buffer_add(&self->text, text, size);
    evr_buffer_add(&self->text, "", 1);
    return at;
}

static bool push_row(inspector *self, const inspector_row *made)
{
    inspector_row *const added = self->text.failed ? NULL : EVR_ARRAY_PUSH(&self->rows);
    if (added)
        *added = *made;
    self->has_failed |= !added;
    return added;
}

static int measure(const inspector *self, const char *text, size_t size)
{
    return pen_measure(&(grid){.ascii = self->is_ascii}, STYLE_PLAIN, text, size);
}

static int indent_of(int depth)
{
    return INDENT * (clamp_int(depth, 0, DEPTH_SHOWN_MAX) + 1);
}

/* A line ends where the text has a newline, and never inside a character or its escape. */
static size_t line_size(const inspector *self, evr_bytes text, int room)
{
    size_t size = 0;
    while (size < text.size) {
        const char *const at = (const char *)text.data + size;
        uint32_t code;
        size_t length = evr_utf8_decode((evr_bytes){text.data + size, text.size - size}, &code);
        if (*at == '\\' && size + 1 < text.size)
            length = at[1] == 'x' && size + 3 < text.size ? 4 : 2;
        length += !length;
        room -= measure(self, at, length);
        if (room < 0 && size)
            break;
        size += length;
        if (length == 2 && at[0] == '\\' && at[1] == 'n')
            break;
    }
    return size;
}

static void add_lines(inspector *self, size_t parent)
{
    inspector_row line = self->rows.items[parent];
    line.parent = parent;
    line.depth++;
    line.is_line = true;
    line.can_fold = line.has_changed = false;
    const int room = self->width - SIGN_COLUMNS - indent_of(line.depth);
    evr_buffer whole = {0};
    evr_part_print(&whole, line.now.layout ? &line.now : &line.before, 0);
    self->has_failed |= whole.failed;
    for (size_t at = 0, size; at < whole.size && !self->has_failed; at += size) {
        size = line_size(self, (evr_bytes){whole.data + at, whole.size - at},
                         room > NARROWEST_LINE ? room : NARROWEST_LINE);
        line.label = keep_text(self, whole.data + at, size);
        push_row(self, &line);
    }
    evr_buffer_free(&whole);
}

/* The names take at most half the width, so the rest is sure to be there. */
static bool is_long(inspector *self, const evr_part *value)
{
    uint64_t bits;
    if (evr_part_number(value, &bits))
        return false;
    const size_t start = self->text.size;
    evr_part_print(&self->text, value, (size_t)(self->width + 1) * BYTES_PER_COLUMN);
    const int width = measure(self, evr_buffer_text(&self->text) + start,
                              self->text.failed ? 0 : self->text.size - start);
    self->text.size = start;
    return width > self->width / 2;
}

static bool holds_selection(const inspector *self, uint64_t root)
{
    const evr_buffer *const path = &self->path, *const chosen = &self->chosen_path;
    if (!self->has_chosen || root != self->chosen_root || chosen->size <= path->size)
        return false;
    return !path->size || (memcmp(chosen->data, path->data, path->size) == 0 &&
                           (chosen->data[path->size] == '.' || chosen->data[path->size] == '['));
}

/* An element of a list starts as one row, so that the list can be taken in at a glance. */
static bool is_open(const inspector *self, const inspector_row *shown, uint32_t children)
{
    const uint64_t fold = evr_map_get(&self->folds, shown->id);
    if (children && holds_selection(self, shown->root))
        return true;
    if (fold || self->level != SHOW_USUAL)
        return fold ? fold == OPEN : self->level == SHOW_ALL;
    if (!children)
        return self->opens_texts;
    return !shown->depth ||
           (children <= USUAL_CHILDREN_MAX && self->text.data[shown->label] != '[');
}

typedef struct branch {
    inspector *owner;
    size_t parent;
    size_t path_size; /* the parent's */
} branch;

static bool add_child(void *context, const evr_part *now, const evr_part *before);

static bool add_row(inspector *self, inspector_row made)
{
    const evr_part *const value = made.now.layout ? &made.now : &made.before;
    const uint32_t children = evr_part_size(value);
    made.id = id_of(made.root, &self->path);
    made.has_changed = (made.now.wire.data != made.before.wire.data || !made.before.layout) &&
                       evr_part_digest(&made.now) != evr_part_digest(&made.before);
    made.can_fold = children || is_long(self, value);
    made.is_open = !self->text.failed && made.can_fold && is_open(self, &made, children);
    if (!push_row(self, &made))
        return false;
    const size_t index = self->rows.count - 1;
    const char *const label = (const char *)self->text.data + made.label;
    const int width = indent_of(made.depth) + measure(self, label, strlen(label));
    self->label_width = width > self->label_width ? width : self->label_width;
    if (made.is_open && !children)
        add_lines(self, index);
    else if (made.is_open)
        self->has_failed |=
            !evr_part_each_child(&made.now, made.has_changed ? &made.before : &(evr_part){0},
                                 &self->path, add_child, &(branch){self, index, self->path.size});
    return !self->has_failed;
}

static bool add_child(void *context, const evr_part *now, const evr_part *before)
{
    const branch *const from = context;
    inspector *const self = from->owner;
    const inspector_row *const parent = &self->rows.items[from->parent];
    const size_t path = keep_text(self, self->path.data, self->path.size);
    const bool has_dot = from->path_size && from->path_size < self->path.size &&
                         self->path.data[from->path_size] == '.';
    return add_row(self, (inspector_row){.now = *now,
                                         .before = parent->has_changed ? *before : *now,
                                         .root = parent->root,
                                         .path = path,
                                         .label = path + from->path_size + has_dot,
                                         .parent = from->parent,
                                         .depth = parent->depth + 1});
}

void inspector_begin(inspector *self)
{
    self->rows.count = 0;
    self->label_width = 0;
    self->is_stale = self->has_failed = false;
    evr_buffer_clear(&self->text);
    keep_text(self, "", 0); /* for every path and note that is empty */
}

void inspector_add(inspector *self, uint64_t root, const char *name, const char *note,
                   const evr_part *now, const evr_part *before)
{
    evr_buffer_clear(&self->path);
    inspector_row made = {.now = *now, .before = *before, .root = root, .parent = self->rows.count};
    made.label = keep_text(self, name, strlen(name));
    made.note = keep_text(self, note, strlen(note));
    add_row(self, made);
}

static size_t find_selection(const inspector *self)
{
    const inspector_row *const rows = self->rows.items;
    const uint64_t id = id_of(self->chosen_root, &self->chosen_path);
    if (self->has_chosen && self->cursor < self->rows.count && rows[self->cursor].id == id)
        return self->cursor;
    uint64_t bits;
    for (size_t i = 0; i < self->rows.count; i++)
        if (self->has_chosen ? rows[i].id == id : evr_part_number(&rows[i].now, &bits))
            return i;
    return self->cursor < self->rows.count ? self->cursor : self->rows.count - 1;
}

void inspector_end(inspector *self, list *items)
{
    self->label_width = clamp_int(self->label_width + 2, 0, self->width / 2 - SIGN_COLUMNS);
    items->count = self->rows.count;
    items->cursor = self->cursor = self->rows.count ? find_selection(self) : 0;
    if (!self->has_chosen && self->rows.count)
        choose_row(self, self->cursor);
}

static void say_value(pen *writer, cell_style style, const evr_part *value)
{
    const int room = pen_room(writer) > 0 ? pen_room(writer) : 0;
    PEN_SAY(writer, style, evr_part_print, value,
            writer->transcript ? 0 : (size_t)(room + 2) * BYTES_PER_COLUMN);
}

static void say_contents(pen *writer, const inspector_row *shown, cell_style style)
{
    const evr_part *const value = shown->now.layout ? &shown->now : &shown->before;
    const uint32_t elements = evr_part_leaf(value) ? evr_part_size(value) : 0;
    if (elements) {
        PEN_SAY(writer, STYLE_FAINT, evr_say_counted, elements, "element");
        pen_text(writer, STYLE_PLAIN, "  ");
    }
    if (shown->is_open)
        return;
    say_value(writer, shown->can_fold && !shown->has_changed ? STYLE_FAINT : style, value);
    pen_text(writer, STYLE_PLAIN, "  ");
    if (shown->has_changed && shown->now.layout && shown->before.layout && !shown->can_fold) {
        pen_text(writer, STYLE_FAINT, "was ");
        say_value(writer, STYLE_FAINT, &shown->before);
    }
}

void inspector_say(const inspector *self, pen *writer, size_t index, const char *sign)
{
    const inspector_row *const shown = &self->rows.items[index];
    const char *const text = (const char *)self->text.data;
    const char *change = shown->has_changed ? "*" : " ";
    cell_style style = shown->has_changed ? STYLE_WARNING : STYLE_PLAIN;
    if (shown->has_changed && (!shown->now.layout || !shown->before.layout)) {
        change = shown->now.layout ? "+" : "-";
        style = shown->now.layout ? STYLE_GREEN | STYLE_BOLD : STYLE_RED;
    }
    if (!writer->transcript) {
        pen_text(writer, style, change);
        pen_text(writer, STYLE_KEY | STYLE_SYMBOL, shown->is_line ? " " : sign);
    }
    if (shown->is_line) {
        pen_symbols(writer, STYLE_PLAIN, L' ', indent_of(shown->depth));
        pen_text(writer, STYLE_PLAIN, text + shown->label);
        return;
    }
    pen name = pen_column(writer, writer->transcript ? 0 : self->label_width - 1);
    pen_symbols(&name, STYLE_PLAIN, L' ', indent_of(shown->depth) - INDENT);
    pen_symbols(&name, STYLE_FAINT, !shown->can_fold ? L' ' : shown->is_open ? L'▾' : L'▸', 1);
    pen_symbols(&name, STYLE_PLAIN, L' ', 1);
    pen_name(&name, shown->depth ? STYLE_NAME : STYLE_NAME | STYLE_BOLD, text + shown->label);
    pen_text(writer, STYLE_PLAIN, " ");
    say_contents(writer, shown, style);
    pen_text(writer, STYLE_FAINT, text + shown->note);
}

static void change_level(inspector *self, int step)
{
    self->level = (inspector_level)clamp_int((int)self->level + step, SHOW_ROOTS, SHOW_ALL);
    evr_map_clear(&self->folds);
    if (self->level == SHOW_ROOTS)
        self->chosen_path.size = 0;
    self->is_stale = true;
}

bool inspector_act(inspector *self, list *items, action wanted)
{
    if (wanted == ACTION_FOLD_ALL || wanted == ACTION_UNFOLD_ALL) {
        change_level(self, wanted == ACTION_FOLD_ALL ? -1 : 1);
        return true;
    }
    if (wanted != ACTION_LEFT && wanted != ACTION_RIGHT && wanted != ACTION_OPEN)
        return false;
    if (items->cursor >= self->rows.count)
        return true;
    const inspector_row *const here = &self->rows.items[items->cursor];
    if (wanted == ACTION_LEFT && (!here->can_fold || !here->is_open)) {
        items->cursor = here->parent;
    } else if (wanted == ACTION_RIGHT && here->can_fold && here->is_open) {
        list_move(items, ACTION_DOWN);
    } else if (here->can_fold) {
        choose_row(self, items->cursor);
        self->has_chosen = self->is_stale = true;
        self->has_failed |= !evr_map_put(&self->folds, here->id, here->is_open ? FOLDED : OPEN);
    }
    return true;
}
