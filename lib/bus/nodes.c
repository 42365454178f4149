#include "bus/nodes.h"
#include "bus/records.h"

#include "base/hash.h"
#include "bus/failure.h"
#include "bus/lifetime.h"
#include "bus/roster.h"
#include "bus/subscribers.h"
#include "bus/timers.h"

#include <stdlib.h>

static evr_node *oldest_of(evr_link *siblings)
{
    return siblings ? EVR_HOLDER(siblings, evr_node, in_parent) : NULL;
}

static evr_link **children_of(evr_bus *bus, evr_node *parent)
{
    return parent ? &parent->children : &bus->roots;
}

static void attach(evr_bus *bus, evr_node *node, evr_node *parent)
{
    node->parent = parent;
    evr_ring_add(children_of(bus, parent), &node->in_parent);
}

static void detach(evr_bus *bus, evr_node *node)
{
    evr_ring_remove(children_of(bus, node->parent), &node->in_parent);
}

evr_node *evr_node_named(const evr_bus *bus, const char *name)
{
    EVR_RING_EACH (link, evr_map_pointer(&bus->nodes_by_name, evr_hash_text(name))) {
        evr_node *node = EVR_HOLDER(link, evr_node, in_name);
        if (strcmp(node->text, name) == 0)
            return node;
    }
    return NULL;
}

evr_node *evr_node_next(const evr_bus *bus, const evr_node *node)
{
    if (!node || node->children)
        return oldest_of(node ? node->children : bus->roots);
    for (; node; node = node->parent) {
        const evr_node *parent = node->parent;
        if (node->in_parent.next != (parent ? parent->children : bus->roots))
            return oldest_of(node->in_parent.next);
    }
    return NULL;
}

static evr_node *add_node(evr_bus *bus, const char *name)
{
    const size_t name_size = strlen(name) + 1;
    evr_node *node = calloc(1, sizeof *node + name_size);
    if (!node)
        return NULL;
    node->name = evr_name_of(memcpy(node->text, name, name_size));
    node->id = evr_handles_add(&bus->sources, node);
    if (node->id && evr_index_add(&bus->nodes_by_name, node->name.hash, &node->in_name))
        return node;
    if (node->id)
        evr_handles_remove(&bus->sources, node->id);
    free(node);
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
    if (evr_node_named(bus, name)) {
        evr_bus_report(bus, EVR_ERROR_CONFLICT, site,
                       "cannot %s: \"%s\" is the name of a live one; names identify sources in "
                       "recordings",
                       action, name);
        return EVR_NO_SOURCE;
    }
    evr_node *node = add_node(bus, name);
    if (!node) {
        (void)EVR_REFUSE_MEMORY(bus, site, action);
        return EVR_NO_SOURCE;
    }
    attach(bus, node, evr_node_find(bus, parent.id));
    evr_report_source(evr_current_observer(), bus, node, EVR_SOURCE_CREATED, site);
    return (evr_source){node->id};
}

static evr_status check_node(evr_bus *bus, evr_source source, const char *action, const char *site)
{
    const evr_status status = evr_check_bus(bus, action, site);
    if (status != EVR_OK)
        return status;
    if (!source.id)
        return EVR_REFUSE(bus, EVR_ERROR_HANDLE, site, "cannot %s: none is given", action);
    return evr_check_source(bus, source, action, site);
}

static bool contains(const evr_node *ancestor, const evr_node *node)
{
    while (node && node != ancestor && ancestor->children)
        node = node->parent;
    return node == ancestor;
}

evr_status evr_source_move_at(evr_bus *bus, evr_source source, evr_source parent, const char *site)
{
    static const char action[] = "move a source";
    evr_status status = check_node(bus, source, action, site);
    if (status == EVR_OK)
        status = evr_check_source(bus, parent, action, site);
    if (status != EVR_OK)
        return status;
    evr_node *node = evr_node_find(bus, source.id), *new_parent = evr_node_find(bus, parent.id);
    if (new_parent && contains(node, new_parent))
        return EVR_REFUSE(bus, EVR_ERROR_CYCLE, site,
                          "cannot move \"%s\" under \"%s\": it would be its own ancestor",
                          node->text, new_parent->text);
    detach(bus, node);
    attach(bus, node, new_parent);
    evr_report_source(evr_current_observer(), bus, node, EVR_SOURCE_MOVED, site);
    return EVR_OK;
}

static void destroy_leaf(evr_bus *bus, evr_node *node, const char *site)
{
    while (node->subscribers)
        evr_subscriber_remove(bus, EVR_HOLDER(node->subscribers, evr_subscriber, in_place),
                              EVR_REMOVED_WITH_SOURCE, site);
    while (node->appointments)
        evr_appointment_cancel(bus, EVR_HOLDER(node->appointments, evr_appointment, in_target),
                               site);
    if (!bus->closing)
        evr_report_source(evr_current_observer(), bus, node, EVR_SOURCE_DESTROYED, site);
    while (node->rosters) {
        evr_node_roster *roster = node->rosters;
        node->rosters = roster->next;
        evr_roster_free(&roster->roster);
        free(roster);
    }
    detach(bus, node);
    evr_index_remove(&bus->nodes_by_name, node->name.hash, &node->in_name);
    evr_handles_remove(&bus->sources, node->id);
    free(node);
}

/* Children first, and without recursion, since a hierarchy can be any depth. */
static void destroy_tree(evr_bus *bus, evr_node *root, const char *site)
{
    const evr_node *const above = root->parent;
    for (evr_node *node = root; node != above;) {
        evr_node *next = node->children ? oldest_of(node->children) : node->parent;
        if (!node->children)
            destroy_leaf(bus, node, site);
        node = next;
    }
}

evr_status evr_source_destroy_at(evr_bus *bus, evr_source source, const char *site)
{
    const evr_status status = check_node(bus, source, "destroy a source", site);
    if (status != EVR_OK)
        return status;
    destroy_tree(bus, evr_node_find(bus, source.id), site);
    evr_bus_settle(bus);
    return EVR_OK;
}

void evr_nodes_free(evr_bus *bus)
{
    while (bus->roots)
        destroy_tree(bus, oldest_of(bus->roots), NULL);
    evr_map_free(&bus->nodes_by_name);
    free(bus->sources.slots.items);
}

static evr_source handle_of(const evr_node *node)
{
    return (evr_source){node ? node->id : 0};
}

evr_source evr_source_find(const evr_bus *bus, const char *name)
{
    return handle_of(evr_bus_is_mine(bus) && name ? evr_node_named(bus, name) : NULL);
}

evr_source evr_source_parent(const evr_bus *bus, evr_source source)
{
    const evr_node *node = evr_bus_is_mine(bus) ? evr_node_find(bus, source.id) : NULL;
    return handle_of(node ? node->parent : NULL);
}

const char *evr_source_name(const evr_bus *bus, evr_source source)
{
    const evr_node *node = evr_bus_is_mine(bus) ? evr_node_find(bus, source.id) : NULL;
    return node ? node->text : NULL;
}
