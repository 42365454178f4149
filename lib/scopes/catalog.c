#include "scopes/catalog.h"

#include "bus/modules.h"
#include "bus/topics.h"
#include "types/scope.h"

#include <stdlib.h>

/* Under the lock. Nothing here is ever freed. */
static struct {
    evr_map texts;       /* by their hash */
    evr_map first_types; /* by the hash of a type's name, that of its first qualified name */
    evr_map layouts;     /* by the description's address and evr_unloads */
} shared;

/* Takes over `object`, which may be NULL. Returns it, or NULL when memory runs out. */
static void *keep(evr_map *map, uint64_t key, void *object)
{
    if (object && evr_map_put(map, key, (uintptr_t)object))
        return object;
    free(object);
    return NULL;
}

static evr_name *add_name(evr_scope_thread *self, uint64_t key, evr_name_role role, evr_name name)
{
    evr_scopes_lock();
    const char *kept = evr_map_pointer(&shared.texts, name.hash);
    name.text = kept ? kept : keep(&shared.texts, name.hash, strdup(name.text));
    evr_scopes_unlock();
    name.is_dispatcher = role == EVR_ROLE_BUS;
    evr_name *added = name.text ? keep(&self->names, key, malloc(sizeof *added)) : NULL;
    if (added)
        *added = name;
    return added;
}

evr_name *evr_scope_name(evr_scope_thread *self, evr_name_role role, const char *text,
                         const char *site)
{
    const evr_name wanted = evr_name_of(text);
    const uint64_t key =
        evr_hash_word(wanted.hash + role, role == EVR_ROLE_HANDLER ? (uintptr_t)site : 0);
    evr_name *name = evr_map_pointer(&self->names, key);
    return name ? name : add_name(self, key, role, wanted);
}

/* As on a bus, of C++ types with one name the first has that name, and the others have their
 * qualified names. */
static evr_layout *create_layout(const evr_type *type, evr_error *error)
{
    char qualified[EVR_NAME_MAX + 1];
    evr_type_qualified_name(type, qualified);
    const uint64_t name = evr_hash_text(type->name), own = evr_hash_text(qualified) | 1;
    const uint64_t first = evr_map_get(&shared.first_types, name);
    if (!first && !evr_map_put(&shared.first_types, name, own)) {
        (void)EVR_FAIL_MEMORY(error);
        return NULL;
    }
    return evr_layout_create_as(type, first && first != own ? qualified : type->name, error);
}

static evr_layout *find_layout(const evr_type *type, uint64_t unloads, evr_error *error)
{
    const uint64_t key = evr_hash_word(unloads, (uintptr_t)type);
    evr_layout *layout = evr_map_pointer(&shared.layouts, key);
    if (layout)
        return layout;
    layout = create_layout(type, error);
    if (!layout || evr_map_put(&shared.layouts, key, (uintptr_t)layout))
        return layout;
    evr_layout_destroy(layout);
    (void)EVR_FAIL_MEMORY(error);
    return NULL;
}

evr_type_info *evr_scope_type_of_layout(evr_scope_thread *self, evr_layout *layout)
{
    evr_type_info *info = evr_map_pointer(&self->types_by_layout, (uintptr_t)layout);
    if (info)
        return info;
    info = keep(&self->types_by_layout, (uintptr_t)layout, malloc(sizeof *info));
    if (info)
        *info = evr_type_info_of(layout, EVR_TYPE_OF_EVENT, 0);
    return info;
}

evr_type_info *evr_scope_type(evr_scope_thread *self, const evr_type *type, evr_error *error)
{
    const uint64_t unloads = evr_unloads;
    if (self->unloads != unloads)
        evr_map_clear(&self->types_by_address);
    self->unloads = unloads;
    evr_type_info *info = evr_map_pointer(&self->types_by_address, (uintptr_t)type);
    if (info)
        return info;
    if (!type || !type->name) {
        evr_error_set(error, EVR_ERROR_ARGUMENT, "the type or its name is NULL");
        return NULL;
    }
    evr_scopes_lock();
    evr_layout *layout = find_layout(type, unloads, error);
    evr_scopes_unlock();
    info = layout ? evr_scope_type_of_layout(self, layout) : NULL;
    if (layout && !info)
        (void)EVR_FAIL_MEMORY(error);
    /* Without room here, the next call only takes the lock again. */
    if (info)
        evr_map_put(&self->types_by_address, (uintptr_t)type, (uintptr_t)info);
    return info;
}
