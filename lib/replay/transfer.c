/* Both ends are one build of one program, and the loader has validated what it read. So structs go
 * as they are, and nothing is checked again. */
#include "replay/transfer.h"

#include "store/rows/format.h"

#include <stdlib.h>

/* Followed by a name's text with its terminator, or a type's saved layout, as a piece. */
typedef struct definition {
    uint32_t id;
    bool is_type;
    evr_type_use use;
    uint64_t categories;
} definition;

static void add_piece(evr_buffer *out, const void *data, size_t size)
{
    evr_buffer_add(out, &size, sizeof size);
    evr_buffer_add(out, data, size);
}

static void take(evr_bytes *message, void *into, size_t size)
{
    memcpy(into, message->data, size);
    *message = (evr_bytes){message->data + size, message->size - size};
}

static evr_bytes take_piece(evr_bytes *message)
{
    size_t size;
    take(message, &size, sizeof size);
    const evr_bytes piece = {message->data, size};
    *message = (evr_bytes){message->data + size, message->size - size};
    return piece;
}

EVR_NOINLINE void define_name(evr_sent *sent, evr_name_id id, const char *text, evr_buffer *out)
{
    evr_buffer_add(out, &(definition){.id = id}, sizeof(definition));
    add_piece(out, text, strlen(text) + 1);
    out->failed |= !evr_id_set_add(&sent->names, id);
    sent->name_count++;
}

EVR_NOINLINE void define_type(evr_sent *sent, const evr_type_info *type, evr_buffer *out)
{
    evr_buffer saved = {0};
    evr_layout_save(type->layout, &saved);
    evr_buffer_add(out, &(definition){type->id, true, type->use, type->categories},
                   sizeof(definition));
    add_piece(out, saved.data, saved.size);
    out->failed |= saved.failed || !evr_id_set_add(&sent->types, type->id);
    evr_buffer_free(&saved);
}

static inline bool is_new(const evr_sent *sent, evr_name_id id)
{
    return EVR_UNLIKELY(id && !evr_id_set_has(&sent->names, id));
}

/* For a bus or a source. In place of a name that goes with the chunk, the record gets its offset
 * plus one, which no pointer to a name can be. */
EVR_NOINLINE void send_passing_name(evr_sent *sent, evr_name_id id, evr_name **name,
                                    evr_buffer *chunk_names, evr_buffer *out)
{
    const char *text = evr_name_text(*name);
    if (!chunk_names || !*name || sent->name_count < EVR_PASSING_NAMES_MAX) {
        define_name(sent, id, text, out);
        return;
    }
    const size_t at = chunk_names->size, size = strlen(text) + 1;
    uint8_t *room = evr_buffer_extend(chunk_names, evr_list_padded(sizeof **name + size));
    if (room)
        memcpy(mempcpy(room, *name, sizeof **name), text, size);
    out->failed |= !room;
    *name = (evr_name *)(at + 1);
}

static inline evr_name *find_passing_name(const evr_received *received, evr_name_id id,
                                          const evr_name *sent, const evr_buffer *chunk_names)
{
    if (!EVR_UNLIKELY((uintptr_t)sent & 1))
        return received->names.items[id];
    evr_name *name = (void *)(chunk_names->data + (uintptr_t)sent - 1);
    name->text = (const char *)(name + 1);
    return name;
}

void evr_transfer_write_list(evr_sent *sent, evr_buffer *list, evr_buffer *chunk_names,
                             evr_buffer *out)
{
    size_t at = 0;
    for (evr_record *record; (record = evr_list_step(list, &at));) {
        if (is_new(sent, record->bus))
            send_passing_name(sent, record->bus, &record->names.bus, chunk_names, out);
        if (is_new(sent, record->name))
            define_name(sent, record->name, evr_name_text(record->names.name), out);
        if (is_new(sent, record->source))
            send_passing_name(sent, record->source, &record->names.source, chunk_names, out);
        if (is_new(sent, record->site))
            define_name(sent, record->site, record->names.site, out);
        if (record->type && EVR_UNLIKELY(!evr_id_set_has(&sent->types, record->type->id)))
            define_type(sent, record->type, out);
        record->type = (evr_type_info *)(uintptr_t)evr_type_id_of(record->type);
    }
}

void evr_transfer_write_pieces(evr_sent *sent, evr_recording *recording, evr_buffer *pieces,
                               evr_buffer *out)
{
    evr_piece piece;
    evr_chunk lists;
    for (size_t at = 0; evr_pieces_step(pieces, &at, &piece, &lists);) {
        if (is_new(sent, piece.name))
            define_name(sent, piece.name, evr_recording_name(recording, piece.name), out);
        evr_transfer_write_list(sent, &lists.expected, NULL, out);
        evr_transfer_write_list(sent, &lists.given, NULL, out);
    }
}

void evr_transfer_read_list(const evr_received *received, evr_buffer *list,
                            const evr_buffer *chunk_names)
{
    evr_name *const *names = received->names.items;
    size_t at = 0;
    for (evr_record *record; (record = evr_list_step(list, &at));) {
        record->names.bus =
            find_passing_name(received, record->bus, record->names.bus, chunk_names);
        record->names.name = names[record->name];
        record->names.source =
            find_passing_name(received, record->source, record->names.source, chunk_names);
        record->names.site = evr_name_text(names[record->site]);
        record->type = received->types.items[(uintptr_t)record->type];
    }
}

/* A loader that has been restarted sends names again. */
static bool keep_name(evr_received *received, evr_name_id id, evr_bytes text)
{
    if (!EVR_ARRAY_RESERVE(&received->names, (size_t)id + 1))
        return false;
    if (received->names.items[id])
        return true;
    evr_name *name = received->names.items[id] = malloc(sizeof *name + text.size);
    if (name)
        *name = evr_name_of(memcpy(name + 1, text.data, text.size));
    return name;
}

static bool keep_type(evr_received *received, definition type, evr_bytes saved)
{
    return EVR_ARRAY_RESERVE(&received->types, (size_t)type.id + 1) &&
           (received->types.items[type.id] =
                evr_type_info_load(type.id, type.use, type.categories, saved, NULL));
}

bool evr_transfer_read_definitions(evr_received *received, evr_bytes definitions)
{
    /* Number 0 stays NULL. */
    bool kept = EVR_ARRAY_RESERVE(&received->names, 1) && EVR_ARRAY_RESERVE(&received->types, 1);
    while (kept && definitions.size) {
        definition next;
        take(&definitions, &next, sizeof next);
        const evr_bytes body = take_piece(&definitions);
        kept = next.is_type ? keep_type(received, next, body) : keep_name(received, next.id, body);
    }
    return kept;
}

static void add_map(evr_buffer *out, const evr_map *map)
{
    add_piece(out, map->slots, map->capacity * sizeof *map->slots);
}

static bool take_map(evr_bytes *message, evr_map *map)
{
    bool kept = true;
    for (evr_bytes slots = take_piece(message); slots.size;) {
        evr_map_slot slot;
        take(&slots, &slot, sizeof slot);
        kept = kept && (!slot.value || evr_map_put(map, slot.key, slot.value));
    }
    return kept;
}

static const char *take_text(evr_bytes *message, evr_buffer *room)
{
    const evr_bytes text = take_piece(message);
    evr_buffer_add(room, text.data, text.size);
    return evr_buffer_text(room);
}

void evr_transfer_write_outline(evr_sent *sent, const evr_outline *outline, evr_buffer *out)
{
    const evr_setup *setup = &outline->run.setup;
    evr_buffer_add(out, outline, sizeof *outline);
    add_piece(out, setup->command.data, setup->command.size);
    add_piece(out, setup->directory, strlen(setup->directory));
    add_piece(out, setup->build_id, strlen(setup->build_id));
    add_map(out, &outline->selection.checks);
    add_map(out, &outline->selection.reads);
    add_map(out, &outline->selection.types);
    add_map(out, &outline->sides);
    for (size_t i = 0; i < outline->types.count; i++)
        define_type(sent, outline->types.items[i], out);
}

bool evr_transfer_read_outline(evr_received *received, evr_bytes message, const char *ignore)
{
    evr_outline *outline = &received->outline;
    evr_setup *setup = &outline->run.setup;
    evr_selection *selection = &outline->selection;
    take(&message, outline, sizeof *outline);
    const size_t type_count = outline->types.count;
    const bool ignores = selection->ignore.count;
    outline->sides = (evr_map){0};
    memset(&outline->types, 0, sizeof outline->types);
    *selection = (evr_selection){.passes_new_types = selection->passes_new_types,
                                 .is_captured = selection->is_captured};
    outline->comparator.selection = selection;
    setup->command.data = (const uint8_t *)take_text(&message, &received->command);
    setup->directory = take_text(&message, &received->directory);
    setup->build_id = take_text(&message, &received->build_id);
    if (received->command.failed || received->directory.failed || received->build_id.failed ||
        !take_map(&message, &selection->checks) || !take_map(&message, &selection->reads) ||
        !take_map(&message, &selection->types) || !take_map(&message, &outline->sides) ||
        !evr_transfer_read_definitions(received, message) ||
        !evr_selection_set_ignore(selection, ignores ? ignore : NULL, NULL) ||
        !EVR_ARRAY_RESERVE(&outline->types, type_count))
        return false;
    for (; outline->types.count < type_count; outline->types.count++)
        outline->types.items[outline->types.count] =
            received->types.items[outline->types.count + 1];
    return true;
}

void evr_sent_free(evr_sent *sent)
{
    evr_id_set_free(&sent->names);
    evr_id_set_free(&sent->types);
}

void evr_received_free(evr_received *received)
{
    for (size_t id = 0; id < received->names.capacity; id++)
        free(received->names.items[id]);
    for (size_t id = 0; id < received->types.capacity; id++)
        evr_type_info_destroy(received->types.items[id]);
    free(received->names.items);
    free(received->types.items);
    free(received->outline.types.items);
    evr_map_free(&received->outline.sides);
    evr_selection_free(&received->outline.selection);
    evr_buffer_free(&received->command);
    evr_buffer_free(&received->directory);
    evr_buffer_free(&received->build_id);
}
