/* The ids that the ring has for names and types. Each is defined in the ring when it is first met,
 * and then remembered in the object's slot. All of these run inside a track, and give 0 for NULL or
 * once recording has stopped. */
#ifndef EVR_RECORD_CATALOG_H
#define EVR_RECORD_CATALOG_H

#include "record/tracks.h"

/* A slot holds the session's tag in its top 16 bits. Below that is a waiting event's number, or
 * else an id in the low 32 bits, above which a bus has a number of its own. */
#define EVR_SLOT_TAG_SHIFT 48
#define EVR_SLOT_BUS_SHIFT 32

static inline bool evr_slot_is_ours(const evr_track *track, const evr_slots *slots)
{
    return __builtin_expect((slots->recorder ^ track->slot_tag) >> EVR_SLOT_TAG_SHIFT == 0, 1);
}

static inline void evr_slot_set(const evr_track *track, evr_slots *slots, uint64_t value)
{
    slots->recorder = track->slot_tag | value;
}

/* 0 for NULL, or for a slot that this session has not set. */
static inline uint64_t evr_slot_value(const evr_track *track, const evr_slots *slots)
{
    return slots && evr_slot_is_ours(track, slots) ? slots->recorder - track->slot_tag : 0;
}

/* For what the track has not met under that key. */
evr_name_id evr_catalog_meet_name(evr_track *track, evr_name_role role, const evr_name *name,
                                  uint64_t key);
evr_type_id evr_catalog_meet_type(evr_track *track, const evr_type_info *type, uint64_t key);

static inline evr_name_id evr_catalog_find_name(evr_track *track, evr_name_role role,
                                                const evr_name *name)
{
    const uint64_t key = name->hash + role, known = evr_map_get(&track->own_ids, key);
    return known ? (evr_name_id)known : evr_catalog_meet_name(track, role, name, key);
}

static inline evr_type_id evr_catalog_find_type(evr_track *track, const evr_type_info *type)
{
    const uint64_t key = evr_hash_word(evr_layout_hash(type->layout), type->use) + type->categories;
    const uint64_t known = evr_map_get(&track->own_ids, key);
    return known ? (evr_type_id)known : evr_catalog_meet_type(track, type, key);
}

evr_name_id evr_catalog_find_site(evr_track *track, const char *site);
void evr_catalog_forget(void);

static inline evr_name_id evr_catalog_name(evr_track *track, evr_name_role role, evr_name *name)
{
    if (!name)
        return 0;
    if (EVR_UNLIKELY(!evr_slot_is_ours(track, &name->slots)))
        evr_slot_set(track, &name->slots, evr_catalog_find_name(track, role, name));
    return (evr_name_id)name->slots.recorder;
}

static inline evr_type_id evr_catalog_type(evr_track *track, evr_type_info *type)
{
    if (!type)
        return 0;
    /* All threads share the type of a check, so none may write to its slot. */
    if (!evr_use_is_event(type->use))
        return evr_catalog_find_type(track, type);
    if (EVR_UNLIKELY(!evr_slot_is_ours(track, &type->slots)))
        evr_slot_set(track, &type->slots, evr_catalog_find_type(track, type));
    return (evr_type_id)type->slots.recorder;
}

static inline evr_name_id evr_catalog_site(evr_track *track, const char *site)
{
    const uint64_t known = evr_map_get(&track->site_ids, (uintptr_t)site);
    return known || !site ? (evr_name_id)known : evr_catalog_find_site(track, site);
}

#endif
