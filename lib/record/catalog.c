#include "record/catalog.h"

#include "bus/modules.h"

static void remember(evr_map *map, uint64_t key, uint32_t id)
{
    if (id && !evr_map_put(map, key, id))
        evr_recorder_give_up(EVR_TRUNCATED_NO_MEMORY);
}

static uint32_t define(evr_track *track, evr_ring_form form, uint32_t small, evr_bytes data,
                       evr_ring_definition definition)
{
    evr_lane_write(track, &evr_the_recorder.shared, form, small, &definition, sizeof definition,
                   data);
    return (uint32_t)definition.id;
}

evr_name_id evr_catalog_meet_name(evr_track *track, evr_name_role role, const evr_name *name,
                                  uint64_t key)
{
    evr_recorder *recorder = &evr_the_recorder;
    if (!evr_track_lock(track))
        return 0;
    evr_name_id id = (evr_name_id)evr_map_get(&recorder->ids, key);
    if (!id)
        id = define(track, EVR_RING_NAME, role,
                    (evr_bytes){(const uint8_t *)name->text, strlen(name->text) + 1},
                    (evr_ring_definition){.id = ++recorder->name_count});
    /* Each source has an id of its own, even if an earlier one had its name. */
    if (role != EVR_ROLE_SOURCE) {
        remember(&recorder->ids, key, id);
        remember(&track->own_ids, key, id);
    }
    evr_recorder_unlock();
    return id;
}

static evr_type_id define_type(evr_track *track, const evr_type_info *type)
{
    evr_buffer saved = {0};
    evr_type_id id = 0;
    evr_layout_save(type->layout, &saved);
    if (saved.failed)
        evr_recorder_give_up(EVR_TRUNCATED_NO_MEMORY);
    else
        id = define(track, EVR_RING_TYPE, type->use, evr_buffer_bytes(&saved),
                    (evr_ring_definition){++evr_the_recorder.type_count, type->categories});
    evr_buffer_free(&saved);
    return id;
}

evr_type_id evr_catalog_meet_type(evr_track *track, const evr_type_info *type, uint64_t key)
{
    evr_recorder *recorder = &evr_the_recorder;
    if (!evr_track_lock(track))
        return 0;
    evr_type_id id = (evr_type_id)evr_map_get(&recorder->ids, key);
    if (!id)
        id = define_type(track, type);
    remember(&recorder->ids, key, id);
    remember(&track->own_ids, key, id);
    evr_recorder_unlock();
    return id;
}

/* A track's thread reads its map without the lock, so another thread may not move the entries. That
 * one gives the module's entries keys that are no address instead. */
static void forget_sites(evr_module module)
{
    const bool is_recording = evr_recorder_lock() != EVR_NO_SESSION;
    for (evr_track *track = &evr_the_recorder.main; is_recording && track; track = track->next) {
        evr_map *sites = &track->site_ids;
        if (track == evr_track_in_stream())
            evr_map_clear(sites);
        for (size_t i = 0; i < sites->capacity; i++)
            if (evr_module_holds(module, sites->slots[i].key))
                sites->slots[i].key = ~sites->slots[i].key;
    }
    evr_recorder_unlock();
}

evr_name_id evr_catalog_find_site(evr_track *track, const char *site)
{
    const evr_name name = evr_name_of(site);
    const evr_name_id id = evr_catalog_find_name(track, EVR_ROLE_SITE, &name);
    if (evr_track_lock(track)) {
        evr_unload_hook = forget_sites;
        remember(&track->site_ids, (uintptr_t)site, id);
        evr_recorder_unlock();
    }
    return id;
}

void evr_catalog_forget(void)
{
    evr_map_free(&evr_the_recorder.ids);
    evr_map_free(&evr_the_recorder.main.own_ids);
    evr_map_free(&evr_the_recorder.main.site_ids);
}
