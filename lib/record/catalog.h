/* The ids that records use for names and types. Each is defined in the ring when it is first met,
 * and then remembered in the object's note. All of these run inside a lane, and give 0 for NULL or
 * once recording has stopped. */
#ifndef EVR_RECORD_CATALOG_H
#define EVR_RECORD_CATALOG_H

#include "base/compiler.h"
#include "record/state.h"

/* A note is the session's tag (16 bits), then a ticket, or else a spare number (16) and an id (32).
 */
#define EVR_NOTE_TAG_SHIFT 48
#define EVR_NOTE_SPARE_SHIFT 32

static inline bool evr_note_is_ours(const evr_note *note)
{
    return note->recorder >> EVR_NOTE_TAG_SHIFT == evr_the_recorder.note_tag >> EVR_NOTE_TAG_SHIFT;
}

static inline uint64_t evr_note_ticket(const evr_note *note)
{
    return note && evr_note_is_ours(note) ? note->recorder - evr_the_recorder.note_tag : 0;
}

static inline uint32_t evr_note_spare(const evr_note *note)
{
    return (uint32_t)(evr_note_ticket(note) >> EVR_NOTE_SPARE_SHIFT);
}

evr_name_id evr_catalog_name(const evr_lane *lane, evr_name_role role, const char *text);
evr_type_id evr_catalog_type(const evr_lane *lane, const evr_seen_type *type, evr_type_use use);
evr_name_id evr_catalog_new_site(const evr_lane *lane, const char *site);
void evr_catalog_new_bus(const evr_lane *lane, evr_seen_bus *bus);
void evr_catalog_forget(void);

static inline evr_name_id evr_catalog_site(const evr_lane *lane, const char *site)
{
    const uint64_t known =
        evr_lane_is_main(lane) ? evr_map_get(&evr_the_recorder.site_ids, (uintptr_t)site) : 0;
    return known || !site ? (evr_name_id)known : evr_catalog_new_site(lane, site);
}

/* The spare number counts buses, to tell apart the subscriptions of two with one name. */
static inline evr_name_id evr_catalog_bus(const evr_lane *lane, evr_seen_bus *bus)
{
    if (EVR_UNLIKELY(!evr_note_is_ours(&bus->note)))
        evr_catalog_new_bus(lane, bus);
    return (evr_name_id)bus->note.recorder;
}

static inline evr_type_id evr_catalog_event_type(const evr_lane *lane, evr_seen_type *type)
{
    if (type && EVR_UNLIKELY(!evr_note_is_ours(&type->note)))
        type->note.recorder =
            evr_the_recorder.note_tag |
            evr_catalog_type(lane, type, type->awaited ? EVR_TYPE_OF_AWAITED : EVR_TYPE_OF_EVENT);
    return type ? (evr_type_id)type->note.recorder : 0;
}

/* For a listener or source, the spare number is 1 once its creation has been recorded. */
static inline evr_name_id evr_catalog_noted(const evr_lane *lane, evr_note *note,
                                            evr_name_role role, const char *text)
{
    if (EVR_UNLIKELY(!evr_note_is_ours(note)))
        note->recorder = evr_the_recorder.note_tag | evr_catalog_name(lane, role, text);
    return (evr_name_id)note->recorder;
}

static inline evr_name_id evr_catalog_source(const evr_lane *lane, evr_seen_source *source)
{
    return source ? evr_catalog_noted(lane, &source->note, EVR_ROLE_SOURCE, source->name) : 0;
}

static inline evr_name_id evr_catalog_handler(const evr_lane *lane, evr_seen_listener *listener)
{
    return evr_catalog_noted(lane, &listener->note, EVR_ROLE_HANDLER, listener->name);
}

#endif
