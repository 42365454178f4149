#include "replay/live.h"

#include "replay/finding.h"
#include "replay/verdict.h"
#include "stream/captured_names.h"

#include <stdlib.h>

uint32_t evr_live_share_name(const evr_replay *replay, const char *name)
{
    if (!name)
        return 0;
    evr_replay_shared *shared = replay->shared;
    const uint64_t hash = evr_hash_text(name);
    const size_t size = strlen(name) + 1;
    pthread_mutex_lock(&shared->lock);
    uint32_t offset = (uint32_t)evr_map_get(&shared->name_offsets, hash);
    if (!offset && size <= sizeof replay->channel->names - shared->names_size &&
        evr_map_put(&shared->name_offsets, hash, shared->names_size)) {
        offset = shared->names_size;
        memcpy(replay->channel->names + offset, name, size);
        shared->names_size += (uint32_t)size;
    }
    pthread_mutex_unlock(&shared->lock);
    return offset;
}

uint32_t evr_live_meet_site(evr_replay *replay, const char *site)
{
    const uint64_t unloads = evr_unloads;
    if (replay->site_unloads != unloads)
        evr_map_clear(&replay->site_offsets);
    replay->site_unloads = unloads;
    const uint32_t offset = evr_live_share_name(replay, site);
    evr_map_put(&replay->site_offsets, (uintptr_t)site, (uint64_t)offset + 1);
    return offset;
}

/* Something that is gone may have had this one's identity, but not its serial. Then it is emptied.
 */
static evr_live *find_or_add(evr_replay *replay, evr_slots *slots, uint64_t identity,
                             uint64_t serial)
{
    uint64_t place = evr_map_get(&replay->live_places, identity);
    if (!place) {
        place = replay->lives.count;
        if (!EVR_ARRAY_RESERVE(&replay->lives, place + 1) ||
            !evr_map_put(&replay->live_places, identity, place)) {
            evr_replay_refuse(replay, "out of memory");
            return replay->lives.items;
        }
        replay->lives.count++;
    }
    evr_live *live = &replay->lives.items[place];
    if (live->serial != serial) {
        evr_plan_destroy(live->plan);
        *live = (evr_live){0};
    }
    if (!replay->side)
        evr_slot_set(slots, replay->options.session, place);
    return live;
}

static bool is_blank(const evr_replay *replay, const evr_live *live)
{
    return !live->serial && live != replay->lives.items;
}

evr_live *evr_live_meet_listener(evr_replay *replay, evr_name *name, const char *site)
{
    const uint64_t serial = evr_unloads + 1;
    evr_live *live =
        find_or_add(replay, &name->slots, evr_hash_word(name->hash, (uintptr_t)site), serial);
    if (is_blank(replay, live))
        *live = (evr_live){.name = evr_live_share_name(replay, name->text),
                           .site = evr_live_site(replay, site),
                           .serial = serial,
                           .is_own = evr_is_own_listener_name(name->text)};
    return live;
}

static const char *reason_left_out(const evr_leaf *leaf)
{
    if (leaf->flags & EVR_FIELD_SECRET)
        return "secret";
    return leaf->kind == EVR_KIND_POINTER ? "pointer" : "ignored";
}

void evr_live_list_new(evr_replay *replay, const char *noun, const char *name)
{
    if (!replay->compares)
        return;
    replay->channel->is_outdated = true;
    evr_gap_list(&replay->channel->gaps, EVR_GAP_NEW, "%s %s", noun, name);
}

/* NULL if it has none, or has one that is just the same. */
static evr_type_info *find_changed_type(const evr_replay *replay, const evr_type_info *live)
{
    evr_type_info *changed = NULL;
    for (size_t i = 0; i < replay->outline->types.count; i++) {
        evr_type_info *type = replay->outline->types.items[i];
        if (!evr_use_is_event(type->use) || !evr_types_correspond(type, live))
            continue;
        if (type->layout->signature == live->layout->signature)
            return NULL;
        if (!changed || type->name_hash == live->name_hash)
            changed = type;
    }
    return changed;
}

static void select_type(evr_replay *replay, evr_live *live, evr_type_info *type)
{
    if (replay->is_rerun)
        return;
    const evr_selection *selection = replay->comparator.selection;
    live->standing = evr_standing_of_type(selection, type);
    if (!evr_selection_knows(selection, type))
        replay->new_type = live->name;
    if (live->standing == EVR_STANDING_NEW)
        evr_live_list_new(replay, "event", type->layout->name);
    else if (live->standing == EVR_STANDING_IGNORED)
        evr_gap_list(&replay->channel->gaps, EVR_GAP_IGNORED, "%s", type->layout->name);
    if (replay->lean && live->standing == EVR_STANDING_COMPARED)
        live->digested_as = find_changed_type(replay, type);
    replay->has_changed_types |= live->digested_as != NULL;
}

evr_live *evr_live_meet_type(evr_replay *replay, evr_type_info *type)
{
    const evr_layout *layout = type->layout;
    evr_live *live = find_or_add(replay, &type->slots, evr_hash_word((uintptr_t)layout, type->use),
                                 layout->serial);
    if (!is_blank(replay, live))
        return live;
    *live = (evr_live){.name = evr_live_share_name(replay, layout->name), .serial = layout->serial};
    evr_gap_details *gaps = replay->compares ? &replay->channel->gaps : NULL;
    if (gaps && layout->partial)
        evr_gap_list(gaps, EVR_GAP_UNLISTED, "%s", layout->name);
    EVR_EACH_LEAF (leaf, layout)
        if (gaps && !evr_leaf_is_compared(leaf) &&
            (!leaf->container || evr_leaf_is_compared(leaf->container)))
            evr_gap_list(gaps, EVR_GAP_FIELDS, "%s.%s (%s)", layout->name, leaf->path,
                         reason_left_out(leaf));
    if (evr_use_is_event(type->use))
        select_type(replay, live, type);
    return live;
}

evr_bytes evr_live_wire(evr_replay *replay, const evr_layout *layout, const void *native)
{
    if (layout->is_plain)
        return (evr_bytes){native, layout->fixed_size};
    const size_t size = evr_wire_size(layout, native);
    if (size > EVR_PAYLOAD_MAX)
        return (evr_bytes){NULL, size};
    evr_buffer_clear(&replay->wire);
    uint8_t *wire = evr_buffer_extend(&replay->wire, size + 1);
    if (wire)
        evr_wire_encode(layout, native, wire, size);
    else
        evr_replay_refuse(replay, "out of memory");
    return (evr_bytes){wire, size};
}

bool evr_lives_begin(evr_replay *replay)
{
    return EVR_ARRAY_PUSH(&replay->lives) != NULL; /* the blank */
}

void evr_lives_free(evr_replay *replay)
{
    for (size_t i = 0; i < replay->lives.count; i++)
        evr_plan_destroy(replay->lives.items[i].plan);
    free(replay->lives.items);
    evr_map_free(&replay->live_places);
    evr_map_free(&replay->skipped_checks);
    evr_map_free(&replay->site_offsets);
}
