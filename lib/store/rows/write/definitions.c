/* The rows of _name and _type. */
#include "store/rows/write/builder_internal.h"

#include "base/hash.h"

#include <stdlib.h>

static uint64_t remember(evr_builder *builder, evr_map *map, uint64_t hash, uint64_t id)
{
    if (!evr_map_put(map, hash, id))
        EVR_NO_MEMORY(&builder->database);
    return builder->database.failed ? 0 : id;
}

evr_name_id evr_builder_name(evr_builder *builder, evr_name_role role, const char *text)
{
    const evr_bytes bytes = evr_text_bytes(text);
    const uint64_t hash = evr_hash_bytes(role, bytes.data, bytes.size);
    const uint64_t known = evr_map_get(&builder->names_by_hash, hash);
    if (known || builder->database.failed)
        return (evr_name_id)known;
    const evr_name_id id = ++builder->row.run.names;
    const bool written = evr_write_definition(
        &builder->tables, EVR_TABLE_NAME,
        EVR_CELLS(EVR_INT(id), EVR_INT(role), EVR_TEXT_CELL(bytes),
                  EVR_INT(evr_checksum_fold(evr_checksum_name(id, role, bytes)))));
    if (role == EVR_ROLE_SOURCE)
        return written ? id : 0;
    return (evr_name_id)remember(builder, &builder->names_by_hash, hash, id);
}

static void write_fields(evr_builder *builder, const evr_layout *layout, evr_type_id id)
{
    for (uint32_t i = 0; i < layout->leaf_count; i++) {
        const evr_leaf *leaf = &layout->leaves[i];
        evr_database_run(
            &builder->database, "INSERT INTO _field VALUES (?,?,?,?,?,?,?)",
            EVR_CELLS(EVR_INT(id), EVR_INT(i), EVR_TEXT_CELL(evr_text_bytes(leaf->name)),
                      EVR_TEXT_CELL(evr_text_bytes(evr_kind_name(leaf->kind))),
                      EVR_INT(leaf->count), EVR_INT(leaf->flags), EVR_REAL(leaf->tolerance)));
    }
}

static bool keep_type(evr_builder *builder, evr_type_use use, uint64_t categories, evr_bytes saved)
{
    evr_error error;
    const evr_type_id id = (evr_type_id)builder->types.count + 1;
    if (!EVR_ARRAY_RESERVE(&builder->types, id))
        return EVR_NO_MEMORY(&builder->database);
    evr_type_info *type = evr_type_info_load(id, use, categories, saved, &error);
    if (!type)
        return evr_database_decoded(&builder->database, error.status, "a type");
    builder->types.items[builder->types.count++] = type;
    return true;
}

static void write_type(evr_builder *builder, const evr_layout *layout, evr_type_use use,
                       uint64_t categories, evr_bytes saved)
{
    const evr_type_id id = ++builder->row.run.types;
    evr_buffer view = {0};
    if (use != EVR_TYPE_OF_SCALAR)
        evr_type_view_name(builder, layout, use, &view);
    evr_database_run(
        &builder->database, "INSERT INTO _type VALUES (?,?,?,?,?,?,?,?)",
        EVR_CELLS(EVR_INT(id), EVR_TEXT_CELL(evr_text_bytes(layout->name)), EVR_INT(use),
                  EVR_INT(categories), EVR_INT(layout->partial),
                  EVR_TEXT_CELL(evr_buffer_bytes(&view)), EVR_BLOB_CELL(saved),
                  EVR_INT(evr_checksum_fold(evr_checksum_type(id, use, categories, saved)))));
    evr_buffer_free(&view);
    write_fields(builder, layout, id);
    evr_type_view_offer(builder, evr_builder_find_type(builder, id));
}

evr_type_info *evr_builder_find_type(const evr_builder *builder, evr_type_id id)
{
    return id && id <= builder->types.count ? builder->types.items[id - 1] : NULL;
}

evr_type_info *evr_builder_type(evr_builder *builder, const evr_layout *layout, evr_type_use use,
                                uint64_t categories)
{
    const uint64_t hash = evr_hash_word(evr_hash_word(evr_layout_hash(layout), use), categories);
    const uint64_t known = evr_map_get(&builder->types_by_hash, hash);
    if (known || builder->database.failed)
        return evr_builder_find_type(builder, (evr_type_id)known);
    evr_buffer *saved = &builder->scratch;
    evr_buffer_clear(saved);
    evr_layout_save(layout, saved);
    if (saved->failed)
        EVR_NO_MEMORY(&builder->database);
    else if (keep_type(builder, use, categories, evr_buffer_bytes(saved)))
        write_type(builder, layout, use, categories, evr_buffer_bytes(saved));
    const uint64_t id = remember(builder, &builder->types_by_hash, hash, builder->row.run.types);
    return evr_builder_find_type(builder, (evr_type_id)id);
}

evr_type_info *evr_builder_saved_type(evr_builder *builder, evr_bytes saved, evr_type_use use,
                                      uint64_t categories)
{
    evr_error error;
    evr_layout *layout = evr_layout_load(saved, &error);
    if (!layout) {
        evr_database_decoded(&builder->database, error.status, "a type");
        return NULL;
    }
    evr_type_info *type = evr_builder_type(builder, layout, use, categories);
    evr_layout_destroy(layout);
    return type;
}

bool evr_definitions_reload_types(evr_builder *builder)
{
    evr_database *database = &builder->database;
    sqlite3_stmt *row = evr_database_query(
        database, "SELECT use, categories, layout, view FROM _type ORDER BY id", NULL, 0);
    for (bool more = row != NULL; more; more = evr_database_next(database, row)) {
        evr_row_reader columns = evr_columns_of(row);
        const evr_type_use use = (evr_type_use)evr_column_small(&columns, EVR_TYPE_OF_SCALAR);
        const uint64_t categories = evr_column_bits(&columns);
        keep_type(builder, use, categories, evr_column_bytes(&columns));
        evr_type_view_reserve(builder, evr_column_bytes(&columns));
    }
    return !database->failed && (builder->types.count == builder->row.run.types ||
                                 EVR_DAMAGED(database, "a type is missing"));
}

void evr_definitions_free(evr_builder *builder)
{
    for (size_t i = 0; i < builder->types.count; i++)
        evr_type_info_destroy(builder->types.items[i]);
    free(builder->types.items);
    evr_map_free(&builder->names_by_hash);
    evr_map_free(&builder->types_by_hash);
    evr_map_free(&builder->view_names);
    evr_id_set_free(&builder->viewed_types);
}
