/* Finding the id of an origin or a shape, and writing its row if it is new. Each gives 0 on
 * failure. */
#ifndef EVR_STORE_ROWS_WRITE_SHAPES_H
#define EVR_STORE_ROWS_WRITE_SHAPES_H

#include "store/rows/write/builder_internal.h"

typedef struct evr_new_shape {
    const evr_unfinished *event;
    evr_route_row route;
    uint64_t route_hash;
    const evr_open_call *calls;
    evr_widths widths;
} evr_new_shape;

uint64_t evr_shapes_add_origin(evr_builder *builder, const evr_origin_row *origin);
/* The origin that is like that one, but has this source. */
uint64_t evr_shapes_aim_origin(evr_builder *builder, uint64_t origin, evr_name_id source);
uint64_t evr_shapes_add(evr_builder *builder, const evr_new_shape *shape);
void evr_shapes_free(evr_known_rows *known);

static inline uint64_t evr_shapes_origin_key(const evr_origin_row *origin)
{
    return evr_checksum_word(((uint64_t)origin->type << 32 | origin->site) * 0xd6e8feb86659fd93u +
                                 ((uint64_t)origin->source << 32 | origin->cause_handler),
                             (origin->position << 40) + ((uint64_t)origin->thread << 28) +
                                 ((uint64_t)origin->bus << 8) + (origin->level << 2) +
                                 origin->kind);
}

static inline uint64_t evr_shapes_find_origin(evr_builder *builder, const evr_origin_row *origin)
{
    const uint64_t found =
        evr_map_get(&builder->known.origins_by_hash, evr_shapes_origin_key(origin));
    if (!found)
        return evr_shapes_add_origin(builder, origin);
    const evr_known_origin *known = &builder->known.origins.items[found - 1];
    const evr_origin_row *row = &known->row;
    const bool same = row->type == origin->type && row->site == origin->site &&
                      row->bus == origin->bus && row->kind == origin->kind &&
                      row->source == origin->source && row->thread == origin->thread &&
                      row->cause_handler == origin->cause_handler && row->level == origin->level &&
                      row->position == origin->position;
    return same ? known->id : evr_shapes_add_origin(builder, origin);
}

static inline bool evr_shapes_same_route(const evr_known_rows *known, const evr_known_route *route,
                                         const evr_new_shape *shape)
{
    if (route->row.outcome != shape->route.outcome || route->row.calls != shape->route.calls)
        return false;
    for (uint32_t i = 0; i < shape->route.calls; i++) {
        const evr_route_call *a = &known->route_calls.items[route->first_call + i],
                             *b = &shape->calls[i].row;
        if (a->handler != b->handler || a->node != b->node || a->phase != b->phase ||
            a->outcome != b->outcome)
            return false;
    }
    return true;
}

static inline uint64_t evr_shapes_key(const evr_new_shape *shape)
{
    return shape->route_hash + shape->event->origin * 0xd6e8feb86659fd93u +
           evr_checksum_word(shape->widths, 0) * 0xbf58476d1ce4e5b9u;
}

static inline uint64_t evr_shapes_find(evr_builder *builder, const evr_new_shape *shape)
{
    const uint64_t found = evr_map_get(&builder->known.shapes_by_hash, evr_shapes_key(shape));
    if (!found)
        return evr_shapes_add(builder, shape);
    const evr_known_shape *known = &builder->known.shapes.items[found - 1];
    const bool same = known->origin == shape->event->origin && known->widths == shape->widths &&
                      evr_shapes_same_route(&builder->known, &known->route, shape);
    return same ? known->id : evr_shapes_add(builder, shape);
}

#endif
