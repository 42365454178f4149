/* Rows of _origin, _route and _shape, which many events share. Each is written when it is first
 * needed, and remembered so that later events can use its id. A hash finds the candidate, which is
 * then compared in full. */
#include "store/rows/write/shapes.h"

#include <stdlib.h>

/* Past these, forgetting what was written costs only some repeated rows. */
enum {
    KNOWN_MAX = 1 << 15,
    KNOWN_CALLS_MAX = 1 << 19
};

/* Remembers where the array's newest item is. */
static bool index_newest(evr_builder *builder, const void *item, evr_map *map, uint64_t key,
                         size_t count)
{
    return (item && evr_map_put(map, key, count)) || EVR_NO_MEMORY(&builder->database);
}

uint64_t evr_shapes_add_origin(evr_builder *builder, const evr_origin_row *origin)
{
    evr_known_rows *known = &builder->known;
    const uint64_t id = ++builder->origin_count;
    evr_type_view_create(builder, evr_builder_find_type(builder, origin->type));
    evr_write_definition(
        &builder->tables, EVR_TABLE_ORIGIN,
        EVR_CELLS(EVR_INT(id), EVR_INT(origin->thread), EVR_INT(origin->bus), EVR_INT(origin->type),
                  EVR_INT(origin->kind), EVR_INT(origin->source), EVR_INT(origin->site),
                  EVR_INT(origin->cause_handler), EVR_INT(origin->level), EVR_INT(origin->position),
                  EVR_INT(evr_checksum_fold(evr_checksum_origin(origin) + id))));
    if (known->origins.count == KNOWN_MAX) {
        known->origins.count = 0;
        evr_map_clear(&known->origins_by_hash);
    }
    evr_known_origin *kept = EVR_ARRAY_PUSH(&known->origins);
    if (!index_newest(builder, kept, &known->origins_by_hash, evr_shapes_origin_key(origin),
                      known->origins.count))
        return 0;
    *kept = (evr_known_origin){id, *origin};
    return id;
}

uint64_t evr_shapes_aim_origin(evr_builder *builder, uint64_t origin, evr_name_id source)
{
    evr_table_writer *tables = &builder->tables;
    evr_held_rows_write(&builder->database, &tables->bulk, &tables->held[EVR_TABLE_ORIGIN]);
    sqlite3_stmt *row = evr_database_query(
        &builder->database,
        "SELECT thread, bus, type, kind, site, cause_handler, level, position FROM _origin "
        "WHERE id = ?",
        EVR_CELLS(EVR_INT(origin)));
    if (!row)
        return origin;
    const evr_origin_row aimed = {.thread = (uint32_t)sqlite3_column_int64(row, 0),
                                  .bus = (evr_name_id)sqlite3_column_int64(row, 1),
                                  .type = (evr_type_id)sqlite3_column_int64(row, 2),
                                  .kind = (uint32_t)sqlite3_column_int64(row, 3),
                                  .source = source,
                                  .site = (evr_name_id)sqlite3_column_int64(row, 4),
                                  .cause_handler = (evr_name_id)sqlite3_column_int64(row, 5),
                                  .level = (uint32_t)sqlite3_column_int64(row, 6),
                                  .position = (uint64_t)sqlite3_column_int64(row, 7)};
    sqlite3_reset(row);
    return evr_shapes_find_origin(builder, &aimed);
}

static const evr_known_route *add_route(evr_builder *builder, const evr_new_shape *shape)
{
    evr_known_rows *known = &builder->known;
    const uint64_t id = ++builder->route_count;
    evr_known_route *kept =
        EVR_ARRAY_RESERVE(&known->route_calls, known->route_calls.count + shape->route.calls)
            ? EVR_ARRAY_PUSH(&known->routes)
            : NULL;
    if (!index_newest(builder, kept, &known->routes_by_hash, shape->route_hash,
                      known->routes.count))
        return NULL;
    *kept = (evr_known_route){id, shape->route, known->route_calls.count};
    evr_write_definition(&builder->tables, EVR_TABLE_ROUTE,
                         EVR_CELLS(EVR_INT(id), EVR_INT(shape->route.outcome),
                                   EVR_INT(shape->route.calls),
                                   EVR_INT(evr_checksum_fold(shape->route_hash + id))));
    for (uint32_t i = 0; i < shape->route.calls; i++) {
        const evr_route_call call = known->route_calls.items[known->route_calls.count++] =
            shape->calls[i].row;
        evr_write_definition(&builder->tables, EVR_TABLE_STEP,
                             EVR_CELLS(EVR_INT(id), EVR_INT(i), EVR_INT(call.handler),
                                       EVR_INT(call.node), EVR_INT(call.phase),
                                       EVR_INT(call.outcome)));
    }
    return kept;
}

static const evr_known_route *find_route(evr_builder *builder, const evr_new_shape *shape)
{
    const evr_known_rows *known = &builder->known;
    const uint64_t found = evr_map_get(&known->routes_by_hash, shape->route_hash);
    if (found && evr_shapes_same_route(known, &known->routes.items[found - 1], shape))
        return &known->routes.items[found - 1];
    return add_route(builder, shape);
}

static void write_shape(evr_builder *builder, const evr_known_shape *shape, evr_type_id type)
{
    evr_cell cells[EVR_NUMBERS + 5] = {EVR_INT(shape->id), EVR_INT(shape->origin),
                                       EVR_INT(shape->route.id)};
    for (evr_number number = 0; number < EVR_NUMBERS; number++)
        cells[3 + number] = EVR_INT(evr_width_of(shape->widths, number));
    cells[EVR_NUMBERS + 3] = EVR_INT(evr_checksum_fold(
        evr_checksum_four(shape->id, shape->origin, shape->route.id, shape->widths)));
    cells[EVR_NUMBERS + 4] = EVR_INT(type);
    evr_write_definition(&builder->tables, EVR_TABLE_SHAPE, cells, EVR_COUNT_OF(cells));
}

uint64_t evr_shapes_add(evr_builder *builder, const evr_new_shape *shape)
{
    evr_known_rows *known = &builder->known;
    if (known->shapes.count == KNOWN_MAX || known->route_calls.count > KNOWN_CALLS_MAX) {
        known->shapes.count = known->routes.count = known->route_calls.count = 0;
        evr_map_clear(&known->shapes_by_hash);
        evr_map_clear(&known->routes_by_hash);
    }
    const evr_known_route *route = find_route(builder, shape);
    evr_known_shape *kept = route ? EVR_ARRAY_PUSH(&known->shapes) : NULL;
    if (!index_newest(builder, kept, &known->shapes_by_hash, evr_shapes_key(shape),
                      known->shapes.count))
        return 0;
    *kept = (evr_known_shape){++builder->shape_count, shape->event->origin, shape->widths, *route};
    write_shape(builder, kept, shape->event->type);
    return kept->id;
}

void evr_shapes_free(evr_known_rows *known)
{
    free(known->origins.items);
    free(known->routes.items);
    free(known->shapes.items);
    free(known->route_calls.items);
    evr_map_free(&known->origins_by_hash);
    evr_map_free(&known->routes_by_hash);
    evr_map_free(&known->shapes_by_hash);
}
