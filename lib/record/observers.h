/* The two ways of recording, and the hooks that they have in common. */
#ifndef EVR_RECORD_OBSERVERS_H
#define EVR_RECORD_OBSERVERS_H

#include "platform/ticks.h"
#include "record/catalog.h"
#include "types/wire.h"

extern const evr_observer evr_full_observer, evr_lean_observer;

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

/* The hooks that every event passes through. They take the usual case themselves, in usual.c, and
 * leave the rest to their `any` forms. */
void evr_record_published(const evr_seen_event *event);
void evr_record_delivering(const evr_seen_event *event);
void evr_record_calling(evr_seen_listener *listener, evr_seen_source *node, evr_call_phase phase,
                        evr_call_outcome previous);
void evr_record_delivered(evr_call_outcome last);
void evr_record_any_published(const evr_seen_event *event);
void evr_record_any_delivering(const evr_seen_event *event);
void evr_record_any_calling(evr_seen_listener *listener, evr_seen_source *node,
                            evr_call_phase phase, evr_call_outcome previous);
void evr_record_any_delivered(evr_call_outcome last);

/* Each lane counts by itself, so the lowest bit says which one did. */
static inline uint64_t evr_record_ticket(evr_lane *lane, evr_note *note)
{
    const uint64_t ticket = ++lane->tickets << 1 | !evr_lane_is_main(lane);
    note->recorder = evr_the_recorder.note_tag | ticket;
    return ticket;
}

static inline evr_ring_event evr_record_event_fields(evr_lane *lane, const evr_seen_event *event)
{
    evr_ring_event fields = {.bus = evr_catalog_bus(lane, event->bus)};
    fields.type = evr_catalog_event_type(lane, event->type);
    fields.source = evr_catalog_source(lane, event->source);
    fields.site = evr_catalog_site(lane, event->site);
    return fields;
}

#endif
