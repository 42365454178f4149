/* The two ways of recording, and the hooks that they have in common. */
#ifndef EVR_RECORD_OBSERVERS_H
#define EVR_RECORD_OBSERVERS_H

#include "describe/wire.h"
#include "platform/ticks.h"
#include "record/catalog.h"

extern const evr_observer evr_full_observer, evr_lean_observer;

/* Writes what the current frame has come to so far. */
void evr_lean_write_digests(void);

bool evr_record_drops_no_input(const evr_seen_type *type, const void *owner);
bool evr_record_supplies_no_inputs(evr_seen_bus *bus);
bool evr_record_serves_nothing(evr_seen_read *read);
void evr_record_read(const evr_seen_read *read);
void evr_record_check(const evr_seen_check *check);
void evr_record_frame_end(bool by_dispatch);

void evr_record_mark(evr_lane *lane, const evr_stored_mark *mark);

/* Counts a swap on the logic thread, and returns its ordinal. */
uint32_t evr_record_count_swap(evr_name_id bus);

/* Any event but an immediate one. Without a ticket, an input is stored and never followed. */
void evr_record_waiting(evr_lane *lane, const evr_seen_event *event, uint64_t ticket);

static inline evr_ring_event evr_record_event_fields(evr_lane *lane, const evr_seen_event *event)
{
    evr_ring_event fields = {.bus = evr_catalog_bus(lane, event->bus)};
    fields.type = evr_catalog_event_type(lane, event->type);
    fields.source = evr_catalog_source(lane, event->source);
    fields.site = evr_catalog_site(lane, event->site);
    return fields;
}

#endif
