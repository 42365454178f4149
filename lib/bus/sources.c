#include "bus/sources.h"

#include "base/hash.h"
#include "bus/cleanup.h"
#include "bus/failure.h"
#include "bus/listeners.h"
#include "bus/records.h"
#include "bus/timers.h"

#include <stdlib.h>

static evr_source_entry *oldest_of(evr_link *siblings)
{
    return siblings ? EVR_CONTAINER_OF(siblings, evr_source_entry, in_parent) : NULL;
}

static evr_link **children_of(evr_bus *bus, evr_source_entry *parent)
{
    return parent ? &parent->children : &bus->roots;
}

static void attach(evr_bus *bus, evr_source_entry *source, evr_source_entry *parent)
{
    source->parent = parent;
    evr_link_add(children_of(bus, parent), &source->in_parent);
}

static void detach(evr_bus *bus, evr_source_entry *source)
{
    evr_link_remove(children_of(bus, source->parent), &source->in_parent);
}

evr_source_entry *evr_source_by_name(const evr_bus *bus, const char *name)
{
    EVR_EACH_LINK (link, evr_map_pointer(&bus->sources_by_name, evr_hash_text(name))) {
        evr_source_entry *source = EVR_CONTAINER_OF(link, evr_source_entry, in_name);
        if (strcmp(source->text, name) == 0)
            return source;
    }
    return NULL;
}

evr_source_entry *evr_source_next(const evr_bus *bus, const evr_source_entry *source)
{
    if (!source || source->children)
        return oldest_of(source ? source->children : bus->roots);
    for (; source; source = source->parent) {
        evr_link *siblings = source->parent ? source->parent->children : bus->roots;
        evr_link *next = evr_link_next(siblings, &source->in_parent);
        if (next)
            return oldest_of(next);
    }
    return NULL;
}

static evr_source_entry *add_source(evr_bus *bus, const char *name)
{
    const size_t name_size = strlen(name) + 1;
    evr_source_entry *source = calloc(1, sizeof *source + name_size);
    if (!source)
        return NULL;
    source->name = evr_name_of(memcpy(source->text, name, name_size));
    source->id = evr_handles_add(&bus->source_ids, source);
    if (source->id && evr_index_add(&bus->sources_by_name, source->name.hash, &source->in_name))
        return source;
    if (source->id)
        evr_handles_remove(&bus->source_ids, source->id);
    free(source);
    return NULL;
}

evr_source evr_source_create_at(evr_bus *bus, const char *name, evr_source parent, const char *site)
{
    static const char action[] = "create a source";
    EVR_KEEP_ERRNO;
    if (evr_check_bus(bus, action, site) != EVR_OK ||
        evr_check_name(bus, name, action, site) != EVR_OK ||
        evr_check_source(bus, parent, action, site) != EVR_OK)
        return EVR_NO_SOURCE;
    if (evr_source_by_name(bus, name)) {
        evr_bus_fail(bus, EVR_ERROR_CONFLICT, site,
                     "cannot %s: \"%s\" is the name of a live one; names identify sources in "
                     "recordings",
                     action, name);
        return EVR_NO_SOURCE;
    }
    evr_source_entry *source = add_source(bus, name);
    if (!source) {
        (void)EVR_REFUSE_MEMORY(bus, site, action);
        return EVR_NO_SOURCE;
    }
    attach(bus, source, evr_source_by_id(bus, parent.id));
    evr_report_source(evr_current_observer(), bus, source, EVR_SOURCE_CREATED, site);
    return (evr_source){source->id};
}

static evr_status check_live_source(evr_bus *bus, evr_source source, const char *action,
                                    const char *site)
{
    const evr_status status = evr_check_bus(bus, action, site);
    if (status != EVR_OK)
        return status;
    if (!source.id)
        return EVR_REFUSE(bus, EVR_ERROR_HANDLE, site, "cannot %s: none is given", action);
    return evr_check_source(bus, source, action, site);
}

static bool contains(const evr_source_entry *ancestor, const evr_source_entry *source)
{
    while (source && source != ancestor && ancestor->children)
        source = source->parent;
    return source == ancestor;
}

evr_status evr_source_move_at(evr_bus *bus, evr_source source, evr_source parent, const char *site)
{
    static const char action[] = "move a source";
    evr_status status = check_live_source(bus, source, action, site);
    if (status == EVR_OK)
        status = evr_check_source(bus, parent, action, site);
    if (status != EVR_OK)
        return status;
    evr_source_entry *entry = evr_source_by_id(bus, source.id),
                     *new_parent = evr_source_by_id(bus, parent.id);
    if (new_parent && contains(entry, new_parent))
        return EVR_REFUSE(bus, EVR_ERROR_CYCLE, site,
                          "cannot move \"%s\" under \"%s\": it would be its own ancestor",
                          entry->text, new_parent->text);
    detach(bus, entry);
    attach(bus, entry, new_parent);
    evr_report_source(evr_current_observer(), bus, entry, EVR_SOURCE_MOVED, site);
    return EVR_OK;
}

static void destroy_leaf(evr_bus *bus, evr_source_entry *source, const char *site)
{
    EVR_ASSERT(!source->children);
    while (source->listeners)
        evr_listener_remove(bus, EVR_CONTAINER_OF(source->listeners, evr_listener_entry, in_group),
                            EVR_REMOVED_WITH_SOURCE, site);
    while (source->tickets)
        evr_ticket_cancel(bus, EVR_CONTAINER_OF(source->tickets, evr_ticket_entry, in_target),
                          site);
    evr_report_source(evr_current_observer(), bus, source, EVR_SOURCE_DESTROYED, site);
    detach(bus, source);
    evr_index_remove(&bus->sources_by_name, source->name.hash, &source->in_name);
    evr_handles_remove(&bus->source_ids, source->id);
    evr_source_free(source);
}

/* Children first, and without recursion, since a hierarchy can be any depth. */
static void destroy_tree(evr_bus *bus, evr_source_entry *root, const char *site)
{
    const evr_source_entry *const above = root->parent;
    for (evr_source_entry *source = root; source != above;) {
        evr_source_entry *next = source->children ? oldest_of(source->children) : source->parent;
        if (!source->children)
            destroy_leaf(bus, source, site);
        source = next;
    }
}

evr_status evr_source_destroy_at(evr_bus *bus, evr_source source, const char *site)
{
    const evr_status status = check_live_source(bus, source, "destroy a source", site);
    if (status != EVR_OK)
        return status;
    destroy_tree(bus, evr_source_by_id(bus, source.id), site);
    evr_bus_clean_up(bus);
    return EVR_OK;
}

static evr_source handle_of(const evr_source_entry *source)
{
    return (evr_source){source ? source->id : 0};
}

evr_source evr_source_find(const evr_bus *bus, const char *name)
{
    return handle_of(evr_bus_is_mine(bus) && name ? evr_source_by_name(bus, name) : NULL);
}

evr_source evr_source_parent(const evr_bus *bus, evr_source source)
{
    const evr_source_entry *entry = evr_bus_is_mine(bus) ? evr_source_by_id(bus, source.id) : NULL;
    return handle_of(entry ? entry->parent : NULL);
}

const char *evr_source_name(const evr_bus *bus, evr_source source)
{
    const evr_source_entry *entry = evr_bus_is_mine(bus) ? evr_source_by_id(bus, source.id) : NULL;
    return entry ? entry->text : NULL;
}
