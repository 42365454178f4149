#include "record/catalog.h"

#include "bus/modules.h"

/* The logic thread has a copy of the ids that it has used, so that it needs no lock for them. */
static uint32_t own_id(const evr_lane *lane, uint64_t key)
{
    return evr_lane_is_main(lane) ? (uint32_t)evr_map_get(&evr_the_recorder.own_ids, key) : 0;
}

static void remember(evr_map *map, uint64_t key, uint32_t id)
{
    if (id && !evr_map_put(map, key, id))
        evr_recorder_give_up(EVR_TRUNCATED_NO_MEMORY);
}

static uint32_t define(evr_lane *side, evr_ring_form form, uint32_t small, evr_bytes data,
                       evr_ring_definition definition)
{
    evr_lane_write(side, form, small, &definition, sizeof definition, data);
    return (uint32_t)definition.id;
}

evr_name_id evr_catalog_find_name(const evr_lane *lane, evr_name_role role, const evr_name *name)
{
    evr_recorder *recorder = &evr_the_recorder;
    const uint64_t key = name->hash + role;
    evr_name_id id = own_id(lane, key);
    evr_lane *side = id ? NULL : evr_lane_enter_side();
    if (!side)
        return id;
    id = (evr_name_id)evr_map_get(&recorder->ids, key);
    if (!id)
        id = define(side, EVR_RING_NAME, role,
                    (evr_bytes){(const uint8_t *)name->text, strlen(name->text) + 1},
                    (evr_ring_definition){.id = ++recorder->name_count});
    /* Each source has an id of its own, even if an earlier one had its name. */
    if (role != EVR_ROLE_SOURCE) {
        remember(&recorder->ids, key, id);
        if (evr_lane_is_main(lane))
            remember(&recorder->own_ids, key, id);
    }
    evr_lane_leave_side();
    return id;
}

static evr_type_id define_type(evr_lane *side, const evr_type_info *type)
{
    evr_buffer saved = {0};
    evr_type_id id = 0;
    evr_layout_save(type->layout, &saved);
    if (saved.failed)
        evr_recorder_give_up(EVR_TRUNCATED_NO_MEMORY);
    else
        id = define(side, EVR_RING_TYPE, type->use, evr_buffer_bytes(&saved),
                    (evr_ring_definition){++evr_the_recorder.type_count, type->categories});
    evr_buffer_free(&saved);
    return id;
}

evr_type_id evr_catalog_find_type(const evr_lane *lane, const evr_type_info *type)
{
    evr_recorder *recorder = &evr_the_recorder;
    const uint64_t key =
        evr_hash_word(evr_hash_word(evr_layout_hash(type->layout), type->use), type->categories);
    evr_type_id id = own_id(lane, key);
    evr_lane *side = id ? NULL : evr_lane_enter_side();
    if (!side)
        return id;
    id = (evr_type_id)evr_map_get(&recorder->ids, key);
    if (!id)
        id = define_type(side, type);
    remember(&recorder->ids, key, id);
    if (evr_lane_is_main(lane))
        remember(&recorder->own_ids, key, id);
    evr_lane_leave_side();
    return id;
}

/* The logic thread reads the map without the lock, so another thread may not move its entries. That
 * one gives the module's entries keys that are no address instead. */
static void forget_sites(evr_module module)
{
    if (!evr_lane_enter_side())
        return;
    evr_map *sites = &evr_the_recorder.site_ids;
    if (evr_on_logic_thread())
        evr_map_clear(sites);
    for (size_t i = 0; i < sites->capacity; i++)
        if (evr_module_holds(module, sites->slots[i].key))
            sites->slots[i].key = ~sites->slots[i].key;
    evr_lane_leave_side();
}

evr_name_id evr_catalog_find_site(const evr_lane *lane, const char *site)
{
    const evr_name name = evr_name_of(site);
    const evr_name_id id = evr_catalog_find_name(lane, EVR_ROLE_SITE, &name);
    if (evr_lane_is_main(lane) && evr_lane_enter_side()) {
        evr_unload_hook = forget_sites;
        remember(&evr_the_recorder.site_ids, (uintptr_t)site, id);
        evr_lane_leave_side();
    }
    return id;
}

void evr_catalog_forget(void)
{
    evr_map_free(&evr_the_recorder.ids);
    evr_map_free(&evr_the_recorder.own_ids);
    evr_map_free(&evr_the_recorder.site_ids);
}
