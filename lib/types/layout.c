/* Making and querying layouts. Every layout is made by reading its saved form (saved.c), even that
 * of a live type, which is saved first. So one set of checks covers a program's types and a
 * recording's. */
#include "base/hash.h"
#include "types/layout_internal.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_good_name(const char *name)
{
    return *name && strlen(name) <= EVR_NAME_MAX;
}

/* Where an element's layout stands in the whole. */
typedef struct nesting {
    const char *type_name;
    const evr_leaf *container; /* NULL for the outermost layout */
    unsigned depth;
    size_t *leaves_in_all;
} nesting;

static evr_layout *from_saved(evr_buffer *saved, nesting place, evr_error *error);

/* Of a list, or of a list of pointers. */
static bool is_in_element(const evr_leaf *leaf)
{
    const evr_leaf *container = leaf->container;
    while (container && container->kind == EVR_KIND_OPTIONAL && !*container->name)
        container = container->container;
    return container && container->kind == EVR_KIND_LIST;
}

/* What is wrong with a leaf, or NULL. */
static const char *leaf_fault(const evr_layout *layout, const evr_leaf *leaf)
{
    if (!is_good_name(leaf->path) || !(*leaf->name || evr_layout_is_bare(layout)))
        return "needs a name of 1 to 1024 bytes";
    if (leaf->kind < EVR_KIND_I8 || leaf->kind > EVR_KIND_CASE || leaf->kind == EVR_KIND_STRUCT)
        return "is of no known kind";
    if (leaf->flags & ~(unsigned)(EVR_FIELD_INHERITED | EVR_FIELD_KEY | EVR_FIELD_UNORDERED))
        return "has unknown flags";
    if (leaf->flags & EVR_FIELD_KEY && !is_in_element(leaf))
        return "is a key, which only an element of a list can have";
    if (leaf->flags & EVR_FIELD_UNORDERED && leaf->kind != EVR_KIND_LIST)
        return "is unordered, which only a list can be";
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
        return EVR_FAIL(error, EVR_ERROR_TOO_LARGE,
                        "%.200s has more than %d strings, blobs and containers", self->layout.name,
                        EVR_VARIABLE_LEAVES_MAX);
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
    const char *fault = leaf_fault(layout, leaf);
    if (fault)
        return EVR_FAIL(error, EVR_ERROR_DESCRIPTION, "%.200s: field \"%.200s\" %s", layout->name,
                        leaf->path, fault);
    const uint64_t size = wire_size_of(leaf);
    if (layout->fixed_size + size > EVR_PAYLOAD_MAX)
        return EVR_FAIL(error, EVR_ERROR_TOO_LARGE, "%.200s is larger than %u bytes", layout->name,
                        EVR_PAYLOAD_MAX);
    leaf->wire_offset = layout->fixed_size;
    leaf->wire_size = (uint32_t)size;
    layout->fixed_size += leaf->wire_size;
    layout->has_unstored |= !evr_leaf_is_stored(leaf);
    layout->has_key |= leaf->flags & EVR_FIELD_KEY && evr_leaf_is_stored(leaf);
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
                            sorted[i]->path);
    }
    return true;
}

/* Gives each leaf what it takes from the container that it is in. */
static bool inherit(evr_layout_private *self, const evr_leaf *container, evr_error *error)
{
    evr_leaf *const leaves = self->leaves.items, *const end = leaves + self->leaves.count;
    for (const evr_leaf *leaf = leaves; container && leaf < end; leaf++) {
        evr_buffer_printf(&self->paths, "%s%s%s%s", container->path,
                          container->kind == EVR_KIND_LIST ? "[*]" : "",
                          evr_path_separator(leaf->name), leaf->name);
        evr_buffer_add(&self->paths, "", 1);
    }
    if (self->paths.failed)
        return EVR_FAIL_MEMORY(error);
    const char *path = (const char *)self->paths.data;
    for (evr_leaf *leaf = leaves; leaf < end; leaf++) {
        leaf->path = container ? path : leaf->name;
        leaf->container = container;
        if (container) {
            leaf->flags |= container->flags & EVR_FIELD_INHERITED;
            path += strlen(path) + 1;
        }
    }
    return true;
}

static bool load_element(evr_layout *layout, evr_leaf *leaf, evr_bytes saved, nesting outer,
                         evr_error *error)
{
    if (outer.depth == EVR_CONTAINER_DEPTH_MAX)
        return EVR_FAIL(error, EVR_ERROR_TOO_LARGE,
                        "%.200s: field \"%.200s\" is nested more than %d containers deep",
                        layout->name, leaf->path, EVR_CONTAINER_DEPTH_MAX);
    evr_buffer copy = {0};
    evr_buffer_add(&copy, saved.data, saved.size);
    leaf->element = from_saved(
        &copy, (nesting){layout->name, leaf, outer.depth + 1, outer.leaves_in_all}, error);
    layout->has_unstored |= leaf->element && leaf->element->has_unstored;
    return leaf->element != NULL;
}

/* `after` is the leaf that follows all of this layout's. Returns the first of them. */
static const evr_leaf *link_leaves(const evr_layout *layout, const evr_leaf *after)
{
    evr_leaf *leaves = evr_layout_private_of(layout)->leaves.items;
    for (uint32_t i = layout->leaf_count; i-- > 0; after = &leaves[i])
        leaves[i].next = leaves[i].element ? link_leaves(leaves[i].element, after) : after;
    return after;
}

static bool build_layout(evr_layout_private *self, evr_saved_elements *elements, nesting place,
                         evr_error *error)
{
    if (self->saved.failed)
        return EVR_FAIL_MEMORY(error);
    if (!evr_saved_read(self, elements, error))
        return false;
    if (place.container)
        self->layout.name = place.type_name;
    if ((*place.leaves_in_all += self->leaves.count) > EVR_LEAVES_MAX)
        return EVR_FAIL(error, EVR_ERROR_TOO_LARGE, "%.200s has more than %d fields",
                        self->layout.name, EVR_LEAVES_MAX);
    if (!check_names(self, error) || !inherit(self, place.container, error))
        return false;
    for (size_t i = 0, containers = 0; i < self->leaves.count; i++) {
        evr_leaf *leaf = &self->leaves.items[i];
        if (!place_leaf(self, leaf, error) ||
            (evr_kind_is_container(leaf->kind) &&
             !load_element(&self->layout, leaf, elements->items[containers++], place, error)))
            return false;
    }
    if (!place.container)
        link_leaves(&self->layout, NULL);
    return index_names(self, error);
}

/* Takes over `saved`. */
static evr_layout *from_saved(evr_buffer *saved, nesting place, evr_error *error)
{
    evr_layout_private *self = calloc(1, sizeof *self);
    if (!self) {
        evr_buffer_free(saved);
        (void)EVR_FAIL_MEMORY(error);
        return NULL;
    }
    static _Atomic uint64_t made;
    self->layout.serial = ++made;
    self->saved = *saved;
    evr_saved_elements elements = {0};
    const bool built = build_layout(self, &elements, place, error);
    free(elements.items);
    if (built)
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
    return from_saved(&saved, (nesting){.leaves_in_all = &(size_t){0}}, error);
}

evr_layout *evr_layout_load(evr_bytes saved, evr_error *error)
{
    evr_buffer copy = {0};
    evr_buffer_add(&copy, saved.data, saved.size);
    evr_layout *layout = from_saved(&copy, (nesting){.leaves_in_all = &(size_t){0}}, error);
    if (!layout && error && error->status != EVR_ERROR_MEMORY)
        error->status = EVR_ERROR_FORMAT;
    return layout;
}

void evr_layout_destroy(evr_layout *layout)
{
    evr_layout_private *self = (evr_layout_private *)layout;
    if (!self)
        return;
    for (size_t i = 0; i < self->leaves.count; i++)
        evr_layout_destroy((evr_layout *)(uintptr_t)self->leaves.items[i].element);
    evr_members_free(&self->members);
    evr_buffer_free(&self->paths);
    evr_buffer_free(&self->saved);
    free(self->leaves.items);
    free(self->enums.items);
    free(self->enumerators.items);
    free(self->by_name.items);
    free(self->variable.items);
    free(self->encoding.items);
    free(self->digesting.items);
    free(self->wire_steps.items);
    free(self->digest_steps.items);
    free(self->digest_guards.items);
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
        const evr_leaf *first = &a->leaves[i], *second = &b->leaves[i];
        if (first->native_offset != second->native_offset ||
            (first->element && !evr_layout_equal(first->element, second->element)))
            return false;
    }
    return evr_members_equal(&evr_layout_private_of(a)->members,
                             &evr_layout_private_of(b)->members);
}

bool evr_layout_is_checked_text(const evr_layout *layout)
{
    const evr_leaf *leaf = layout->leaves;
    return layout->leaf_count == 1 &&
           (leaf->kind == EVR_KIND_STRING || leaf->kind == EVR_KIND_BLOB) &&
           !strcmp(leaf->name, "value") &&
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

static bool has_name_starting(const evr_leaf_list *sorted, const char *start)
{
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(sorted->items[middle]->name, start) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < sorted->count && strncmp(sorted->items[low]->name, start, strlen(start)) == 0;
}

bool evr_layout_has_under(const evr_layout *layout, const char *path)
{
    char start[EVR_NAME_MAX + 2];
    for (const char *separator = ".["; *separator; separator++) {
        snprintf(start, sizeof start, "%s%c", path, *separator);
        if (has_name_starting(&evr_layout_private_of(layout)->by_name, start))
            return true;
    }
    return evr_layout_find(layout, path) != NULL;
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
