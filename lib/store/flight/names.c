/* The ring's names. A long run may have millions of sources, so those go into the recording only
 * when a stored record has them. Once its start has been dropped, that holds for all names. */
#include "store/flight/flight_internal.h"

/* The text follows, with its terminator. */
typedef struct name_head {
    uint64_t hash;
    evr_name_id stored_id; /* or 0 */
    uint16_t role;
    uint16_t is_retired;
} name_head;

static evr_kept_item *find(const evr_flight *flight, evr_name_id id)
{
    return evr_kept_find(&flight->kept, EVR_KEPT_NAME, id, sizeof(name_head) + 1);
}

static evr_name_id store(evr_flight *flight, evr_kept_item *item)
{
    name_head *name = evr_kept_head(item);
    if (name->role >= EVR_ROLES || item->bytes.data[item->bytes.size - 1])
        return evr_flight_is_invalid(flight);
    evr_kept_touch(&flight->kept, item);
    return name->stored_id = evr_builder_name(flight->builder, (evr_name_role)name->role,
                                              (const char *)(name + 1));
}

bool evr_names_define(evr_flight *flight, evr_ring_entry entry)
{
    evr_ring_definition definition;
    if (!evr_entry_take(&entry, &definition, sizeof definition) || !entry.rest.size ||
        entry.rest.data[entry.rest.size - 1])
        return evr_flight_is_invalid(flight);
    evr_kept_item *item =
        evr_kept_create(&flight->kept, EVR_KEPT_NAME, definition.id, sizeof(name_head));
    if (!item)
        return false;
    *(name_head *)evr_kept_head(item) = (name_head){
        .hash = evr_hash_text((const char *)entry.rest.data), .role = (uint16_t)entry.small};
    evr_buffer_add(&item->bytes, entry.rest.data, entry.rest.size);
    if (item->bytes.failed)
        return EVR_NO_MEMORY(flight->database);
    /* A lean recording lists what went into its digests. */
    return entry.small == EVR_ROLE_SOURCE || flight->run->stretch.history == EVR_HISTORY_LOST ||
           store(flight, item);
}

uint64_t evr_names_hash(const evr_flight *flight, evr_name_id id)
{
    const evr_kept_item *item = id ? find(flight, id) : NULL;
    return item ? ((const name_head *)evr_kept_head(item))->hash : 0;
}

static inline void translate(evr_flight *flight, evr_name_id *id)
{
    if (!*id)
        return;
    evr_kept_item *item = find(flight, *id);
    const name_head *name = item ? evr_kept_head(item) : NULL;
    if (!name)
        *id = evr_flight_is_invalid(flight);
    else
        *id = name->stored_id ? name->stored_id : store(flight, item);
}

void evr_names_add_record(evr_flight *flight, const evr_record *record)
{
    evr_record stored = *record;
    translate(flight, &stored.bus);
    translate(flight, &stored.name);
    translate(flight, &stored.source);
    translate(flight, &stored.site);
    if (record->kind == EVR_RECORD_SOURCE)
        translate(flight, &stored.parent);
    evr_builder_add(flight->builder, &stored);
}

static name_head *name_in(const evr_kept_item *item)
{
    return item && evr_kept_kind_of(item) == EVR_KEPT_NAME && item->bytes.size > sizeof(name_head)
               ? evr_kept_head(item)
               : NULL;
}

void evr_names_forget_ids(evr_flight *flight)
{
    size_t at = 0;
    for (evr_kept_item *item; (item = evr_kept_next(&flight->kept, &at));) {
        name_head *name = name_in(item);
        if (name && name->stored_id) {
            name->stored_id = 0;
            evr_kept_touch(&flight->kept, item);
        }
    }
}

void evr_names_retire(evr_flight *flight, evr_name_id id)
{
    evr_kept_item *item = find(flight, id);
    name_head *name = name_in(item);
    if (name && name->role == EVR_ROLE_SOURCE) {
        name->is_retired = true;
        evr_kept_touch(&flight->kept, item);
    }
}

bool evr_names_is_retired(const evr_kept_item *item)
{
    const name_head *name = name_in(item);
    return name && name->is_retired;
}
