/* Making and querying layouts. Every layout is made by reading its saved form (saved.c), even that
 * of a live type, which is saved first. So one set of checks covers a program's types and a
 * recording's. */
#include "base/hash.h"
#include "types/layout_internal.h"

#include <float.h>
#include <stdlib.h>

static bool is_good_name(const char *name)
{
    return *name && strlen(name) <= EVR_NAME_MAX;
}

/* What is wrong with a leaf, or NULL. */
static const char *leaf_fault(const evr_leaf *leaf)
{
    if (!is_good_name(leaf->name))
        return "needs a name of 1 to 1024 bytes";
    if (leaf->kind < EVR_KIND_I8 || leaf->kind > EVR_KIND_POINTER)
        return "is of no known kind";
    if (leaf->flags & ~(unsigned)(EVR_FIELD_IGNORED | EVR_FIELD_SECRET))
        return "has unknown flags";
    if (leaf->kind == EVR_KIND_CHARS && !leaf->count)
        return "is a char array with no room";
    if (leaf->kind > EVR_KIND_CHARS && leaf->count)
        return "cannot have a count";
    if (!(leaf->tolerance >= 0 && leaf->tolerance <= DBL_MAX))
        return "needs a tolerance that is finite and not negative";
    if (leaf->tolerance > 0 && !evr_kind_is_float(leaf->kind))
        return "has a tolerance, which only a float can have";
    if (leaf->names && !evr_kind_is_integer(leaf->kind))
        return "has enumerators, which only an integer can have";
    return NULL;
}

static bool check_names(const evr_layout_private *self, evr_error *error)
{
    if (!is_good_name(self->layout.name))
        return EVR_FAIL(error, EVR_ERROR_DESCRIPTION, "a type needs a name of 1 to %u bytes",
                        EVR_NAME_MAX);
    for (size_t i = 0; i < self->enumerators.count; i++) {
        if (!is_good_name(self->enumerators.items[i].name))
            return EVR_FAIL(error, EVR_ERROR_DESCRIPTION,
                            "%.200s: an enumerator needs a name of 1 to %u bytes",
                            self->layout.name, EVR_NAME_MAX);
    }
    return true;
}

static uint64_t wire_size_of(const evr_leaf *leaf)
{
    if (!evr_leaf_is_stored(leaf))
        return 0;
    if (evr_leaf_is_variable(leaf))
        return sizeof(uint32_t);
    if (leaf->kind == EVR_KIND_CHARS)
        return leaf->count;
    return (uint64_t)evr_kind_size(leaf->kind) * evr_leaf_elements(leaf);
}

static bool list_variable(evr_layout_private *self, const evr_leaf *leaf, evr_error *error)
{
    if (self->variable.count == EVR_VARIABLE_LEAVES_MAX)
        return EVR_FAIL(error, EVR_ERROR_TOO_LARGE, "%.200s has more than %d strings and blobs",
                        self->layout.name, EVR_VARIABLE_LEAVES_MAX);
    const evr_leaf **slot = EVR_ARRAY_PUSH(&self->variable);
    if (!slot)
        return EVR_FAIL_MEMORY(error);
    *slot = leaf;
    self->layout.has_variable = true;
    return true;
}

static bool place_leaf(evr_layout_private *self, evr_leaf *leaf, evr_error *error)
{
    evr_layout *layout = &self->layout;
    const char *fault = leaf_fault(leaf);
    if (fault)
        return EVR_FAIL(error, EVR_ERROR_DESCRIPTION, "%.200s: field \"%.200s\" %s", layout->name,
                        leaf->name, fault);
    const uint64_t size = wire_size_of(leaf);
    if (layout->fixed_size + size > EVR_PAYLOAD_MAX)
        return EVR_FAIL(error, EVR_ERROR_TOO_LARGE, "%.200s is larger than %u bytes", layout->name,
                        EVR_PAYLOAD_MAX);
    leaf->wire_offset = layout->fixed_size;
    leaf->wire_size = (uint32_t)size;
    layout->fixed_size += leaf->wire_size;
    layout->has_unstored |= !evr_leaf_is_stored(leaf);
    return !evr_leaf_is_variable(leaf) || list_variable(self, leaf, error);
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const evr_leaf *const *)a)->name, (*(const evr_leaf *const *)b)->name);
}

static bool index_names(evr_layout_private *self, evr_error *error)
{
    const size_t count = self->leaves.count;
    if (!count)
        return true;
    if (!EVR_ARRAY_RESERVE(&self->by_name, count))
        return EVR_FAIL_MEMORY(error);
    const evr_leaf **sorted = self->by_name.items;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &self->leaves.items[i];
    self->by_name.count = count;
    qsort(sorted, count, sizeof *sorted, by_name);
    for (size_t i = 1; i < count; i++) {
        if (by_name(&sorted[i - 1], &sorted[i]) == 0)
            return EVR_FAIL(error, EVR_ERROR_DESCRIPTION,
                            "%.200s: field \"%.200s\" is listed twice", self->layout.name,
                            sorted[i]->name);
    }
    return true;
}

static bool build_layout(evr_layout_private *self, evr_error *error)
{
    if (self->saved.failed)
        return EVR_FAIL_MEMORY(error);
    if (!evr_saved_read(self, error) || !check_names(self, error))
        return false;
    for (size_t i = 0; i < self->leaves.count; i++) {
        if (!place_leaf(self, &self->leaves.items[i], error))
            return false;
    }
    return index_names(self, error);
}

/* Takes over `saved`. */
static evr_layout *from_saved(evr_buffer *saved, evr_error *error)
{
    evr_layout_private *self = calloc(1, sizeof *self);
    if (!self) {
        evr_buffer_free(saved);
        (void)EVR_FAIL_MEMORY(error);
        return NULL;
    }
    self->saved = *saved;
    if (build_layout(self, error))
        return &self->layout;
    evr_layout_destroy(&self->layout);
    return NULL;
}

evr_layout *evr_layout_from_leaves(const char *name, bool partial, const evr_leaf *leaves,
                                   size_t leaf_count, evr_error *error)
{
    if (leaf_count > EVR_LEAVES_MAX) {
        evr_error_set(error, EVR_ERROR_TOO_LARGE, "%.200s has more than %d fields",
                      name ? name : "a type", EVR_LEAVES_MAX);
        return NULL;
    }
    const evr_layout described = {
        .name = name, .partial = partial, .leaves = leaves, .leaf_count = (uint32_t)leaf_count};
    return evr_layout_complete(&described, error);
}

evr_layout *evr_layout_complete(const evr_layout *described, evr_error *error)
{
    evr_buffer saved = {0};
    evr_saved_write(&saved, described);
    return from_saved(&saved, error);
}

evr_layout *evr_layout_load(evr_bytes saved, evr_error *error)
{
    evr_buffer copy = {0};
    evr_buffer_add(&copy, saved.data, saved.size);
    evr_layout *layout = from_saved(&copy, error);
    if (!layout && error && error->status != EVR_ERROR_MEMORY)
        error->status = EVR_ERROR_FORMAT;
    return layout;
}

void evr_layout_destroy(evr_layout *layout)
{
    evr_layout_private *self = (evr_layout_private *)layout;
    if (!self)
        return;
    evr_buffer_free(&self->saved);
    free(self->leaves.items);
    free(self->enums.items);
    free(self->enumerators.items);
    free(self->by_name.items);
    free(self->variable.items);
    free(self->encoding.items);
    free(self->digesting.items);
    free(self);
}

void evr_layout_save(const evr_layout *layout, evr_buffer *out)
{
    const evr_buffer *saved = &evr_layout_private_of(layout)->saved;
    evr_buffer_add(out, saved->data, saved->size);
}

bool evr_layout_equal(const evr_layout *a, const evr_layout *b)
{
    const evr_buffer *saved_a = &evr_layout_private_of(a)->saved,
                     *saved_b = &evr_layout_private_of(b)->saved;
    if (a->native_size != b->native_size || a->native_alignment != b->native_alignment ||
        saved_a->size != saved_b->size || memcmp(saved_a->data, saved_b->data, saved_a->size) != 0)
        return false;
    for (uint32_t i = 0; i < a->leaf_count; i++) {
        if (a->leaves[i].native_offset != b->leaves[i].native_offset)
            return false;
    }
    return true;
}

bool evr_layout_is_checked_text(const evr_layout *layout)
{
    const evr_leaf *leaf = layout->leaves;
    return layout->leaf_count == 1 && evr_leaf_is_variable(leaf) && !strcmp(leaf->name, "value") &&
           !strcmp(layout->name, leaf->kind == EVR_KIND_BLOB ? "text" : "string");
}

const evr_leaf *evr_layout_find(const evr_layout *layout, const char *name)
{
    const evr_leaf_list *sorted = &evr_layout_private_of(layout)->by_name;
    if (!sorted->count)
        return NULL;
    const evr_leaf *wanted = &(evr_leaf){.name = name};
    const evr_leaf *const *found =
        bsearch(&wanted, sorted->items, sorted->count, sizeof wanted, by_name);
    return found ? *found : NULL;
}

bool evr_take_former_name(const char **list, char name[EVR_NAME_MAX + 1])
{
    if (!*list || !**list)
        return false;
    const size_t size = strcspn(*list, "\n"), kept = size <= EVR_NAME_MAX ? size : 0;
    memcpy(name, *list, kept);
    name[kept] = '\0';
    *list += size + ((*list)[size] != '\0');
    return true;
}

bool evr_layout_was_named(const evr_layout *layout, const char *name)
{
    char former[EVR_NAME_MAX + 1];
    for (const char *list = layout->former_names; evr_take_former_name(&list, former);)
        if (strcmp(former, name) == 0)
            return true;
    return false;
}
