/* Names, types, routes and shapes, each loaded and checked when it is first wanted. */
#include "store/rows/read/recording_internal.h"

#include "base/compiler.h"
#include "store/rows/unrecorded_rows.h"
#include "stream/site.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    CACHED_CALLS_MAX = 1 << 20
};

/* On the column after the id. */
static inline evr_row_reader row_by_id(evr_recording *recording, evr_definition_table table,
                                       uint64_t id)
{
    evr_row_reader columns = evr_row_find(recording, table, id);
    columns.next = 1;
    return columns;
}

static inline bool checksum_is(evr_row_reader *columns, uint64_t sum)
{
    return (int64_t)evr_column_bits(columns) == evr_checksum_fold(sum) && columns->valid;
}

static void report_damage(evr_recording *recording, const char *what, uint64_t id)
{
    EVR_DAMAGED(&recording->database, "%s %" PRIu64 " is missing or was altered", what, id);
}

static bool is_passing(evr_name_role role)
{
    return role == EVR_ROLE_SOURCE || role == EVR_ROLE_BUS;
}

static evr_loaded_name *keep_name(evr_recording *recording, evr_name_id id, evr_name_role role,
                                  evr_bytes text)
{
    evr_loaded_name *loaded = calloc(1, sizeof *loaded + text.size + 1);
    if (!loaded || !EVR_ARRAY_RESERVE(&recording->names, recording->names.count + 1) ||
        !evr_map_put(&recording->names_by_id, id, recording->names.count + 1)) {
        free(loaded);
        EVR_NO_MEMORY(&recording->database);
        return NULL;
    }
    if (text.size)
        memcpy(loaded->text, text.data, text.size);
    loaded->name = evr_name_of(loaded->text);
    loaded->id = id;
    loaded->role = role;
    recording->passing_names += is_passing(role);
    return recording->names.items[recording->names.count++] = loaded;
}

static evr_loaded_name *keep_site(evr_recording *recording, evr_name_id id, evr_bytes site)
{
    evr_buffer said = {0};
    evr_site_say(&said, site);
    evr_loaded_name *name =
        keep_name(recording, id, EVR_ROLE_SITE, said.failed ? site : evr_buffer_bytes(&said));
    evr_buffer_free(&said);
    return name;
}

/* `kept` may be NULL. */
static evr_name_role read_name(evr_recording *recording, evr_name_id id, evr_loaded_name **kept)
{
    evr_row_reader columns = row_by_id(recording, EVR_TABLE_NAME, id);
    evr_name_role role = (evr_name_role)evr_column_small(&columns, EVR_ROLES - 1);
    const evr_bytes text = evr_column_bytes(&columns);
    if (!checksum_is(&columns, evr_checksum_name(id, role, text))) {
        report_damage(recording, "name", id);
        role = EVR_ROLE_SITE;
    } else if (kept) {
        *kept = role == EVR_ROLE_SITE && evr_sites_have_finder()
                    ? keep_site(recording, id, text)
                    : keep_name(recording, id, role, text);
    }
    evr_row_release(recording, EVR_TABLE_NAME);
    return role;
}

EVR_NOINLINE evr_loaded_name *find_older_name(evr_recording *recording, evr_name_id id)
{
    const uint64_t found = evr_map_get(&recording->names_by_id, id);
    evr_loaded_name *name = found ? recording->names.items[found - 1] : NULL;
    if (!name)
        read_name(recording, id, &name);
    return recording->recent_names[id % EVR_RECENT_NAMES] = name;
}

static inline evr_loaded_name *find_name(evr_recording *recording, evr_name_id id)
{
    if (!id)
        return NULL;
    evr_loaded_name *recent = recording->recent_names[id % EVR_RECENT_NAMES];
    return recent && recent->id == id ? recent : find_older_name(recording, id);
}

static inline evr_name *resolve(evr_recording *recording, evr_name_id id)
{
    evr_loaded_name *loaded = find_name(recording, id);
    return loaded ? &loaded->name : NULL;
}

void evr_recording_resolve(evr_recording *recording, evr_record *record)
{
    record->names.bus = resolve(recording, record->bus);
    record->names.name = resolve(recording, record->name);
    record->names.source = resolve(recording, record->source);
    record->names.site = evr_name_text(resolve(recording, record->site));
}

const char *evr_recording_name(evr_recording *recording, evr_name_id id)
{
    const evr_loaded_name *name = find_name(recording, id);
    return name ? name->text : "";
}

/* Callers go through every name for those of one role, so only the roles are kept. */
evr_name_role evr_recording_name_role(evr_recording *recording, evr_name_id id)
{
    if (!id)
        return EVR_ROLE_SITE;
    if (id <= recording->roles.count)
        return recording->roles.items[id - 1];
    const evr_name_role role = read_name(recording, id, NULL);
    if (id == recording->roles.count + 1 && EVR_ARRAY_RESERVE(&recording->roles, id))
        recording->roles.items[recording->roles.count++] = (uint8_t)role;
    return role;
}

void evr_recording_trim_names(evr_recording *recording)
{
    if (recording->passing_names < EVR_PASSING_NAMES_MAX ||
        recording->passing_names < recording->names.count / 2)
        return;
    const size_t count = recording->names.count;
    recording->names.count = recording->passing_names = 0;
    memset(recording->recent_names, 0, sizeof recording->recent_names);
    evr_map_clear(&recording->names_by_id);
    for (size_t i = 0; i < count; i++) {
        evr_loaded_name *name = recording->names.items[i];
        if (is_passing(name->role)) {
            free(name);
            continue;
        }
        recording->names.items[recording->names.count++] = name;
        if (!evr_map_put(&recording->names_by_id, name->id, recording->names.count))
            EVR_NO_MEMORY(&recording->database);
    }
}

static evr_type_info *keep_type(evr_recording *recording, evr_type_id id, evr_type_use use,
                                uint64_t categories, evr_bytes saved)
{
    evr_error error = {.status = EVR_ERROR_MEMORY};
    evr_type_info *type = evr_type_info_load(id, use, categories, saved, &error);
    if (type && EVR_ARRAY_RESERVE(&recording->types, recording->types.count + 1) &&
        evr_map_put(&recording->types_by_id, id, recording->types.count + 1))
        return recording->types.items[recording->types.count++] = type;
    evr_type_info_destroy(type);
    evr_database_decoded(&recording->database, error.status, "a type");
    return NULL;
}

evr_type_info *evr_recording_type(evr_recording *recording, evr_type_id id)
{
    const uint64_t found = evr_map_get(&recording->types_by_id, id);
    if (found || !id)
        return found ? recording->types.items[found - 1] : NULL;
    evr_row_reader columns = row_by_id(recording, EVR_TABLE_TYPE, id);
    columns.next++; /* the name */
    const evr_type_use use = (evr_type_use)evr_column_small(&columns, EVR_TYPE_OF_SCALAR);
    const uint64_t categories = evr_column_bits(&columns);
    columns.next += 2; /* what only the views use */
    const evr_bytes saved = evr_column_bytes(&columns);
    evr_type_info *type = NULL;
    if (checksum_is(&columns, evr_checksum_type(id, use, categories, saved)))
        type = keep_type(recording, id, use, categories, saved);
    else
        report_damage(recording, "type", id);
    evr_row_release(recording, EVR_TABLE_TYPE);
    return type;
}

/* A live recording's rows may be newer than its count of names. */
static inline evr_name_id column_name(const evr_recording *recording, evr_row_reader *columns)
{
    const evr_run *run = &recording->row.run;
    return evr_column_small(columns, run->live ? INT32_MAX : run->names);
}

static bool read_origin(evr_recording *recording, uint64_t id, evr_origin_row *origin)
{
    const evr_run *run = &recording->row.run;
    evr_row_reader columns = row_by_id(recording, EVR_TABLE_ORIGIN, id);
    origin->thread = evr_column_small(&columns, UINT32_MAX);
    origin->bus = column_name(recording, &columns);
    origin->type = evr_column_small(&columns, run->live ? INT32_MAX : run->types);
    origin->kind = evr_column_small(&columns, EVR_EVENT_POSTED);
    origin->source = column_name(recording, &columns);
    origin->site = column_name(recording, &columns);
    origin->cause_handler = column_name(recording, &columns);
    origin->level = evr_column_small(&columns, EVR_DEPTH_MAX);
    origin->position = evr_column_up_to(&columns, EVR_ID_MAX);
    const bool whole = checksum_is(&columns, evr_checksum_origin(origin) + id);
    evr_row_release(recording, EVR_TABLE_ORIGIN);
    return whole;
}

static bool is_step_of(sqlite3_stmt *row, uint64_t route)
{
    return row && (uint64_t)sqlite3_column_int64(row, 0) == route;
}

/* Routes are mostly wanted in order, so the statement is left where it is. */
static sqlite3_stmt *first_step(evr_recording *recording, uint64_t route)
{
    if (is_step_of(recording->next_step, route))
        return recording->next_step;
    sqlite3_reset(recording->next_step);
    return evr_database_query(&recording->database,
                              "SELECT route, handler, node, phase, outcome FROM _step "
                              "WHERE route >= ? ORDER BY route, position",
                              EVR_CELLS(EVR_INT(route)));
}

/* Appends the route's calls, and returns its checksum with theirs in it. */
static uint64_t read_route_calls(evr_recording *recording, uint64_t id, evr_route_row route,
                                 bool *valid)
{
    evr_database *database = &recording->database;
    uint64_t sum = 0;
    uint32_t count = 0;
    if (!route.calls)
        return evr_checksum_route(sum, route);
    sqlite3_stmt *row = first_step(recording, id);
    for (; count < route.calls && is_step_of(row, id); count++) {
        evr_row_reader columns = evr_columns_of(row);
        evr_route_call *call = EVR_ARRAY_PUSH(&recording->route_calls);
        if (!call) {
            EVR_NO_MEMORY(database);
            break;
        }
        columns.next++;
        call->handler = column_name(recording, &columns);
        call->node = column_name(recording, &columns);
        call->phase = evr_column_small(&columns, EVR_CALL_BUBBLE);
        call->outcome = evr_column_small(&columns, EVR_CALL_ABORTED);
        sum = evr_checksum_route_call(sum, *call);
        *valid &= columns.valid;
        row = evr_database_next(database, row) ? row : NULL;
    }
    recording->next_step = database->access == EVR_ACCESS_FINISHED ? row : NULL;
    if (!recording->next_step)
        sqlite3_reset(row);
    *valid &= count == route.calls;
    return evr_checksum_route(sum, route);
}

static bool find_route(evr_recording *recording, uint64_t id, evr_loaded_route *route)
{
    if (!EVR_ARRAY_RESERVE(&recording->routes, id % EVR_CACHED_SHAPES + 1))
        return EVR_NO_MEMORY(&recording->database);
    evr_loaded_route *kept = &recording->routes.items[id % EVR_CACHED_SHAPES];
    if (id && kept->id == id) {
        *route = *kept;
        return true;
    }
    evr_row_reader columns = row_by_id(recording, EVR_TABLE_ROUTE, id);
    route->id = id;
    route->first_call = recording->route_calls.count;
    route->row.outcome = evr_column_small(&columns, EVR_OUTCOME_UNTRACED);
    route->row.calls = evr_column_small(&columns, EVR_CALLS_MAX);
    const uint64_t sum = read_route_calls(recording, id, route->row, &columns.valid);
    const bool whole = checksum_is(&columns, sum + id);
    evr_row_release(recording, EVR_TABLE_ROUTE);
    if (!whole)
        return false;
    *kept = *route;
    return true;
}

static bool read_shape(evr_recording *recording, uint64_t id, evr_loaded_shape *shape)
{
    evr_row_reader columns = row_by_id(recording, EVR_TABLE_SHAPE, id);
    shape->id = id;
    shape->origin_id = evr_column_bits(&columns);
    const uint64_t route = evr_column_bits(&columns);
    shape->widths = 0;
    for (evr_number number = 0; number < EVR_NUMBERS; number++)
        shape->widths |= evr_column_up_to(&columns, EVR_WIDTH_MAX) << (8 * number);
    const bool whole =
        checksum_is(&columns, evr_checksum_four(id, shape->origin_id, route, shape->widths));
    evr_row_release(recording, EVR_TABLE_SHAPE);
    if (!whole || !read_origin(recording, shape->origin_id, &shape->origin) ||
        !find_route(recording, route, &shape->route))
        return false;
    shape->digit_count = evr_digit_count(shape->widths, shape->route.row.calls);
    shape->type = evr_recording_type(recording, shape->origin.type);
    return shape->type && (shape->origin.level || shape->origin.position <= EVR_CALLS_MAX);
}

static void forget_shapes(evr_recording *recording)
{
    free(recording->shapes.items);
    free(recording->routes.items);
    recording->shapes.items = NULL;
    recording->routes.items = NULL;
    recording->shapes.capacity = recording->routes.capacity = 0;
    recording->route_calls.count = 0;
}

const evr_loaded_shape *evr_catalog_load_shape(evr_recording *recording, uint64_t id)
{
    if (recording->route_calls.count > CACHED_CALLS_MAX)
        forget_shapes(recording);
    if (!EVR_ARRAY_RESERVE(&recording->shapes, id % EVR_CACHED_SHAPES + 1)) {
        EVR_NO_MEMORY(&recording->database);
        return NULL;
    }
    evr_loaded_shape loaded, *kept = &recording->shapes.items[id % EVR_CACHED_SHAPES];
    if (!read_shape(recording, id, &loaded)) {
        report_damage(recording, "shape", id);
        return NULL;
    }
    *kept = loaded;
    return kept;
}

bool evr_recording_unrecorded(evr_recording *recording, evr_unrecorded_list *list)
{
    if (evr_unrecorded_rows_read(&recording->database, list))
        return true;
    list->calls.count = 0;
    return false;
}

void evr_catalog_free(evr_recording *recording)
{
    for (size_t i = 0; i < recording->names.count; i++)
        free(recording->names.items[i]);
    for (size_t i = 0; i < recording->types.count; i++)
        evr_type_info_destroy(recording->types.items[i]);
    free(recording->names.items);
    free(recording->roles.items);
    free(recording->types.items);
    forget_shapes(recording);
    free(recording->route_calls.items);
    evr_map_free(&recording->names_by_id);
    evr_map_free(&recording->types_by_id);
}
