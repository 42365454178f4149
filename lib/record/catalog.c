#include "record/catalog.h"

#include "base/hash.h"
#include "record/observers.h"

/* The logic thread has a copy of the ids that it has used, so that it needs no lock for them. */
static uint32_t own_id(const evr_lane *lane, uint64_t key)
{
    return evr_lane_is_main(lane) ? (uint32_t)evr_map_get(&evr_the_recorder.own_ids, key) : 0;
}

static void remember(evr_map *map, uint64_t key, uint32_t id)
{
    if (id && !evr_map_put(map, key, id))
        evr_recorder_give_up(EVR_CUT_NO_MEMORY);
}

static uint32_t define(evr_lane *side, evr_ring_kind kind, uint32_t small, evr_bytes data,
                       evr_ring_definition definition)
{
    evr_lane_write(side, kind, small, &definition, sizeof definition, data);
    return (uint32_t)definition.id;
}

evr_name_id evr_catalog_name(const evr_lane *lane, evr_name_role role, const char *text)
{
    evr_recorder *recorder = &evr_the_recorder;
    if (!text)
        return 0;
    const size_t size = strlen(text);
    const uint64_t key = evr_hash_bytes(role, text, size);
    evr_name_id id = own_id(lane, key);
    evr_lane *side = id ? NULL : evr_lane_enter_side();
    if (!side)
        return id;
    id = (evr_name_id)evr_map_get(&recorder->ids, key);
    if (!id)
        id = define(side, EVR_RING_NAME, role, (evr_bytes){(const uint8_t *)text, size + 1},
                    (evr_ring_definition){.id = ++recorder->name_count});
    if (role != EVR_ROLE_SOURCE) {
        remember(&recorder->ids, key, id);
        if (evr_lane_is_main(lane))
            remember(&recorder->own_ids, key, id);
    }
    evr_lane_leave_side();
    return id;
}

static evr_type_id define_type(evr_lane *side, const evr_seen_type *type, evr_type_use use)
{
    evr_buffer saved = {0};
    evr_type_id id = 0;
    evr_layout_save(type->layout, &saved);
    if (saved.failed)
        evr_recorder_give_up(EVR_CUT_NO_MEMORY);
    else
        id = define(side, EVR_RING_TYPE, use, evr_buffer_bytes(&saved),
                    (evr_ring_definition){++evr_the_recorder.type_count, type->categories});
    evr_buffer_free(&saved);
    return id;
}

evr_type_id evr_catalog_type(const evr_lane *lane, const evr_seen_type *type, evr_type_use use)
{
    evr_recorder *recorder = &evr_the_recorder;
    const uint64_t key =
        evr_hash_word(evr_hash_word(type->layout->signature, use), type->categories);
    evr_type_id id = own_id(lane, key);
    evr_lane *side = id ? NULL : evr_lane_enter_side();
    if (!side)
        return id;
    id = (evr_type_id)evr_map_get(&recorder->ids, key);
    if (!id)
        id = define_type(side, type, use);
    remember(&recorder->ids, key, id);
    if (evr_lane_is_main(lane))
        remember(&recorder->own_ids, key, id);
    evr_lane_leave_side();
    return id;
}

evr_name_id evr_catalog_new_site(const evr_lane *lane, const char *site)
{
    const evr_name_id id = evr_catalog_name(lane, EVR_ROLE_SITE, site);
    if (evr_lane_is_main(lane) && evr_lane_enter_side()) {
        remember(&evr_the_recorder.site_ids, (uintptr_t)site, id);
        evr_lane_leave_side();
    }
    return id;
}

void evr_catalog_new_bus(const evr_lane *lane, evr_seen_bus *bus)
{
    evr_recorder *recorder = &evr_the_recorder;
    if (!evr_lane_enter_side())
        return;
    const uint64_t number = (uint16_t)recorder->bus_count++;
    evr_lane_leave_side();
    bus->note.recorder = recorder->note_tag | number << EVR_NOTE_SPARE_SHIFT |
                         evr_catalog_name(lane, EVR_ROLE_BUS, bus->name);
    if (!recorder->lean)
        evr_seam_introduce(bus, &evr_full_observer);
}

void evr_catalog_forget(void)
{
    evr_map_free(&evr_the_recorder.ids);
    evr_map_free(&evr_the_recorder.own_ids);
    evr_map_free(&evr_the_recorder.site_ids);
}
