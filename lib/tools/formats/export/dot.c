/* Who publishes what to whom, for Graphviz. One pass over the events counts the edges from each
 * publisher to a type, and from a type to each handler. Nodes and edges are then written in order
 * of id, so that one recording always gives the same text. */
#include "base/escape.h"
#include "base/map.h"
#include "tools/analysis/wording/wording.h"
#include "tools/formats/export/export.h"

#include <inttypes.h>
#include <stdlib.h>

/* A node is one of these, or the name of a handler, thread or job plus ORIGINS. */
enum {
    OUTSIDE,
    MAIN_LOOP,
    REPEAT,
    OTHER_THREAD,
    ORIGINS
};

/* Each map holds counts. An edge's key is a type and a node. */
typedef struct graph {
    evr_map types;
    evr_map nodes;
    evr_map published_now;
    evr_map published_for_later;
    evr_map calls;
} graph;

static bool count(evr_map *map, uint64_t key)
{
    return evr_map_put(map, key, evr_map_get(map, key) + 1);
}

static bool count_edge(graph *g, evr_map *edges, const evr_stored_event *event, uint32_t node)
{
    return count(edges, (uint64_t)event->type->id << 32 | node) && count(&g->nodes, node);
}

static uint32_t publisher_of(evr_recording *recording, const evr_stored_event *event)
{
    if (event->kind == EVR_EVENT_INPUT)
        return OUTSIDE;
    if (event->cause.handler)
        return event->cause.handler + ORIGINS;
    if (event->cause.event)
        return REPEAT;
    const evr_actor actor = evr_publisher_of(recording, event);
    if (actor.job || actor.thread_name)
        return (actor.job ? actor.job : actor.thread_name) + ORIGINS;
    return actor.thread ? OTHER_THREAD : MAIN_LOOP;
}

static bool count_event(graph *g, const evr_export *request, const evr_stored_event *event)
{
    evr_map *published =
        event->kind == EVR_EVENT_IMMEDIATE ? &g->published_now : &g->published_for_later;
    if (!count(&g->types, event->type->id) ||
        !count_edge(g, published, event, publisher_of(request->recording, event)))
        return false;
    for (uint32_t i = 0; i < event->call_count; i++)
        if (evr_filter_call(request->filter, &event->calls[i]) &&
            !count_edge(g, &g->calls, event, event->calls[i].handler + ORIGINS))
            return false;
    return true;
}

static int compare_slots(const void *left, const void *right)
{
    const evr_map_slot *a = left, *b = right;
    if (!a->value != !b->value)
        return a->value ? -1 : 1;
    return (a->key > b->key) - (a->key < b->key);
}

/* Puts the entries first, in order of key. It is no longer a map afterwards. */
static const evr_map_slot *in_order(evr_map *map)
{
    if (map->count)
        qsort(map->slots, map->capacity, sizeof *map->slots, compare_slots);
    return map->slots;
}

/* In a label, Graphviz acts on backslashes and on HTML entities. */
static void say_label(evr_buffer *out, const char *name)
{
    evr_buffer escaped = {0};
    evr_escape_text(&escaped, name);
    for (const char *at = evr_buffer_text(&escaped); *at; at++) {
        if (*at == '"' || *at == '\\')
            evr_buffer_add_text(out, "\\");
        evr_buffer_add(out, at, 1);
        if (*at == '&')
            evr_buffer_add_text(out, "amp;");
    }
    out->failed |= escaped.failed;
    evr_buffer_free(&escaped);
}

static void say_types(evr_buffer *out, evr_recording *recording, evr_map *types)
{
    const evr_map_slot *slots = in_order(types);
    for (size_t i = 0; i < types->count; i++) {
        evr_buffer_printf(out, "    t%" PRIu64 " [label=\"", slots[i].key);
        say_label(out, evr_recording_type(recording, (evr_type_id)slots[i].key)->layout->name);
        evr_buffer_add_text(out, "\", style=filled, fillcolor=lightblue];\n");
    }
}

static void say_nodes(evr_buffer *out, evr_recording *recording, evr_map *nodes)
{
    static const char *const origins[ORIGINS] = {"outside", "main loop", "repeating timer",
                                                 "other thread"};
    const evr_map_slot *slots = in_order(nodes);
    for (size_t i = 0; i < nodes->count; i++) {
        const uint32_t node = (uint32_t)slots[i].key;
        const evr_name_role role =
            node < ORIGINS ? EVR_ROLE_HANDLER : evr_recording_name_role(recording, node - ORIGINS);
        evr_buffer_printf(out, "    n%" PRIu32 " [label=\"", node);
        if (role == EVR_ROLE_THREAD || role == EVR_ROLE_JOB)
            evr_buffer_add_text(out, role == EVR_ROLE_JOB ? "job " : "thread ");
        say_label(out,
                  node < ORIGINS ? origins[node] : evr_recording_name(recording, node - ORIGINS));
        evr_buffer_printf(out, "\", shape=%s];\n",
                          node < ORIGINS || role == EVR_ROLE_THREAD ? "plaintext" : "box");
    }
}

static void say_edges(evr_buffer *out, evr_map *edges, bool from_type, const char *style)
{
    const evr_map_slot *slots = in_order(edges);
    for (size_t i = 0; i < edges->count; i++) {
        const uint32_t type = (uint32_t)(slots[i].key >> 32), node = (uint32_t)slots[i].key;
        if (from_type)
            evr_buffer_printf(out, "    t%" PRIu32 " -> n%" PRIu32, type, node);
        else
            evr_buffer_printf(out, "    n%" PRIu32 " -> t%" PRIu32, node, type);
        evr_buffer_add_text(out, " [label=\"");
        evr_say_count(out, slots[i].value);
        evr_buffer_printf(out, "\"%s];\n", style);
    }
}

static void write_graph(graph *g, evr_recording *recording, evr_page *page)
{
    evr_buffer *out = &page->line;
    evr_buffer_add_text(out, "digraph events {\n"
                             "    rankdir=LR;\n"
                             "    node [fontname=\"sans-serif\"];\n"
                             "    edge [fontname=\"sans-serif\", fontsize=10];\n");
    say_types(out, recording, &g->types);
    say_nodes(out, recording, &g->nodes);
    say_edges(out, &g->published_now, false, "");
    say_edges(out, &g->published_for_later, false, ", style=dashed");
    say_edges(out, &g->calls, true, "");
    evr_page_line(page, EVR_EMPHASIS_NONE, "}");
}

bool evr_export_dot(const evr_export *request, evr_error *error)
{
    graph g = {0};
    evr_search search = evr_search_begin(request->recording, request->filter, request->monitor);
    evr_stored_event event;
    bool ok = true;
    while (ok && evr_search_next(&search, &event))
        ok = count_event(&g, request, &event);
    if (ok && !evr_recording_error(request->recording))
        write_graph(&g, request->recording, request->page);
    evr_map *const maps[] = {&g.types, &g.nodes, &g.published_now, &g.published_for_later,
                             &g.calls};
    for (size_t i = 0; i < EVR_COUNT_OF(maps); i++)
        evr_map_free(maps[i]);
    return ok || EVR_FAIL_MEMORY(error);
}
