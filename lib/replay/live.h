/* What a replay knows about the program's own buses, listeners, types, events and sites. Looking
 * one up again costs a comparison, through its note. */
#ifndef EVR_REPLAY_LIVE_H
#define EVR_REPLAY_LIVE_H

#include "base/hash.h"
#include "replay/state.h"

enum {
    EVR_NOTE_BITS = 40 /* below the session's number */
};

static inline void evr_note_set(const evr_replay *replay, evr_note *note, uint64_t value)
{
    note->replayer = (uint64_t)replay->options.session << EVR_NOTE_BITS | value;
}

static inline uint64_t evr_note_value(const evr_note *note)
{
    return note->replayer & ((UINT64_C(1) << EVR_NOTE_BITS) - 1);
}

static inline bool evr_note_is_current(const evr_replay *replay, const evr_note *note)
{
    return note->replayer - evr_note_value(note) == (uint64_t)replay->options.session
                                                        << EVR_NOTE_BITS;
}

/* `key` tells it from others of that name. If memory runs out the replay is refused, and the result
 * is a blank. Every result is valid until the next call. */
evr_live *evr_live_meet(evr_replay *replay, evr_note *note, const char *name, const char *site,
                        const void *key);

static inline evr_live *evr_live_of(evr_replay *replay, evr_note *note, const char *name,
                                    const char *site, const void *key)
{
    return evr_note_is_current(replay, note) ? &replay->lives.items[evr_note_value(note)]
                                             : evr_live_meet(replay, note, name, site, key);
}

static inline evr_live *evr_live_bus(evr_replay *replay, evr_seen_bus *bus)
{
    return evr_live_of(replay, &bus->note, bus->name, NULL, NULL);
}

static inline evr_live *evr_live_listener(evr_replay *replay, evr_seen_listener *listener)
{
    return evr_live_of(replay, &listener->note, listener->name, listener->site, listener->site);
}

static inline evr_live *evr_live_type(evr_replay *replay, evr_seen_type *type)
{
    return evr_live_of(replay, &type->note, type->layout->name, NULL, type);
}

/* The site's place in the channel's names; that of "" once they are full. */
uint32_t evr_live_meet_site(evr_replay *replay, const char *site);

static inline uint32_t evr_live_site(evr_replay *replay, const char *site)
{
    const uint64_t known = evr_map_get(&replay->site_offsets, (uintptr_t)site);
    return known ? (uint32_t)(known - 1) : evr_live_meet_site(replay, site);
}

/* NULL, with the replay refused, when memory runs out. */
const evr_plan *evr_live_plan(evr_replay *replay, evr_seen_type *type,
                              const evr_stored_type *recorded);

/* A payload's wire form, valid until the next call. Its data is NULL when there can be none. */
evr_bytes evr_live_wire(evr_replay *replay, const evr_layout *layout, const void *native);

/* False when memory runs out. */
bool evr_lives_begin(evr_replay *replay);
void evr_lives_free(evr_replay *replay);

#endif
