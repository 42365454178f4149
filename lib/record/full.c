/* The observer that records everything, on every thread. */
#include "record/observers.h"

static void bus_opened(evr_seen_bus *bus)
{
    EVR_ENTER_LANE(lane);
    if (lane)
        evr_catalog_bus(lane, bus);
}

static void bus_closed(evr_seen_bus *bus)
{
    (void)bus;
}

static void registered(evr_seen_bus *bus, evr_seen_type *type)
{
    EVR_ENTER_LANE(lane);
    if (lane && evr_catalog_bus(lane, bus))
        evr_catalog_event_type(lane, type);
}

/* Meeting a bus for the first time reports all that it has, which may include this very object. */
static bool first_announcement(evr_note *note)
{
    if (evr_note_spare(note))
        return false;
    note->recorder |= UINT64_C(1) << EVR_NOTE_SPARE_SHIFT;
    return true;
}

static evr_stored_mark listener_mark(evr_lane *lane, evr_seen_bus *bus, evr_seen_listener *listener,
                                     const char *site)
{
    evr_stored_mark mark = {.kind = EVR_MARK_SUBSCRIBE, .bus = evr_catalog_bus(lane, bus)};
    mark.name = evr_catalog_handler(lane, listener);
    mark.type = evr_catalog_event_type(lane, listener->type);
    mark.source = evr_catalog_source(lane, listener->source);
    mark.site = evr_catalog_site(lane, site);
    mark.listener.serial = (uint64_t)evr_note_spare(&bus->note) << 40 | listener->serial;
    mark.listener.categories = listener->categories;
    mark.listener.priority = listener->priority;
    mark.listener.once = listener->once;
    mark.listener.capture = listener->capture;
    return mark;
}

static void subscribed(evr_seen_bus *bus, evr_seen_listener *listener)
{
    EVR_ENTER_LANE(lane);
    if (!lane)
        return;
    const evr_stored_mark mark = listener_mark(lane, bus, listener, listener->site);
    if (first_announcement(&listener->note))
        evr_record_mark(lane, &mark);
}

static void unsubscribed(evr_seen_bus *bus, evr_seen_listener *listener, evr_removal why,
                         const char *site)
{
    subscribed(bus, listener);
    EVR_ENTER_LANE(lane);
    if (!lane)
        return;
    evr_stored_mark mark = listener_mark(lane, bus, listener, site);
    mark.kind = EVR_MARK_UNSUBSCRIBE;
    mark.listener.removal = why;
    evr_record_mark(lane, &mark);
}

static void source_changed(evr_seen_bus *bus, evr_seen_source *source, evr_source_change change,
                           const char *site)
{
    EVR_ENTER_LANE(lane);
    if (!lane)
        return;
    evr_stored_mark mark = {.kind = EVR_MARK_SOURCE, .bus = evr_catalog_bus(lane, bus)};
    mark.site = evr_catalog_site(lane, site);
    mark.source = evr_catalog_source(lane, source);
    mark.tree.change = change;
    mark.tree.parent = evr_catalog_source(lane, source->parent);
    if (first_announcement(&source->note) || change != EVR_SOURCE_CREATED)
        evr_record_mark(lane, &mark);
}

static void record_waiting(evr_lane *lane, const evr_seen_event *event)
{
    evr_record_waiting(lane, event, evr_record_ticket(lane, event->note));
}

void evr_record_any_published(const evr_seen_event *event)
{
    EVR_ENTER_LANE(lane);
    if (!lane)
        return;
    if (event->kind != EVR_EVENT_IMMEDIATE) {
        record_waiting(lane, event);
        return;
    }
    const evr_ring_event fields = evr_record_event_fields(lane, event);
    const evr_layout *layout = event->type->layout;
    const size_t size = evr_wire_size(layout, event->payload);
    lane->depth++;
    evr_ring_event *record = evr_lane_reserve(lane, sizeof *record + size);
    if (!record)
        return;
    *record = fields;
    evr_wire_encode(layout, event->payload, (uint8_t *)(record + 1), size);
    record->ticks = evr_recorder_ticks();
    evr_lane_commit(lane, EVR_RING_IMMEDIATE, 0, sizeof *record + size);
}

static void cancelled(evr_seen_bus *bus, evr_note *note, const char *site)
{
    EVR_ENTER_LANE(lane);
    if (!lane || !evr_note_ticket(note))
        return;
    evr_ring_step step = {.number = evr_note_ticket(note), .bus = evr_catalog_bus(lane, bus)};
    step.site = evr_catalog_site(lane, site);
    step.ticks = evr_recorder_ticks();
    EVR_LANE_WRITE(lane, EVR_RING_CANCEL, 0, step);
}

/* No counter is read: a delivery starts when whatever came before it in the swap ended. */
void evr_record_any_delivering(const evr_seen_event *event)
{
    EVR_ENTER_LANE(lane);
    if (!lane || !lane->depth)
        return;
    /* An event that was queued before the session began is met here for the first time. */
    if (!evr_note_is_ours(event->note))
        record_waiting(lane, event);
    const uint64_t ticket = evr_note_ticket(event->note);
    lane->depth++;
    EVR_LANE_WRITE(lane, EVR_RING_DELIVER, 0, ticket);
}

void evr_record_any_calling(evr_seen_listener *listener, evr_seen_source *node,
                            evr_call_phase phase, evr_call_outcome previous)
{
    EVR_ENTER_LANE(lane);
    if (!lane || !lane->depth)
        return;
    evr_ring_call call = {.handler = evr_catalog_handler(lane, listener)};
    call.node_and_phase = evr_catalog_source(lane, node) << 2 | phase;
    call.ticks = previous == EVR_CALL_NONE ? 0 : evr_recorder_ticks();
    EVR_LANE_WRITE(lane, EVR_RING_CALL, previous, call);
}

void evr_record_any_delivered(evr_call_outcome last)
{
    EVR_ENTER_LANE(lane);
    if (!lane || !lane->depth)
        return;
    lane->depth--;
    const uint64_t ticks = evr_recorder_ticks();
    EVR_LANE_WRITE(lane, EVR_RING_DONE, last, ticks);
}

static void swap_began(evr_seen_bus *bus, const char *site)
{
    EVR_ENTER_LANE(lane);
    if (!lane)
        return;
    evr_ring_step step = {.bus = evr_catalog_bus(lane, bus)};
    step.site = evr_catalog_site(lane, site);
    step.number = evr_lane_is_main(lane) ? evr_record_count_swap(step.bus) : 0;
    step.ticks = evr_recorder_ticks();
    lane->depth++;
    EVR_LANE_WRITE(lane, EVR_RING_SWAP, 0, step);
}

static void swap_ended(evr_seen_bus *bus, uint64_t left)
{
    (void)bus;
    EVR_ENTER_LANE(lane);
    if (!lane || !lane->depth)
        return;
    lane->depth--;
    const evr_ring_step step = {.ticks = evr_recorder_ticks(), .number = left};
    EVR_LANE_WRITE(lane, EVR_RING_SWAP_END, 0, step);
}

static void failed(const char *bus_name, evr_status status, const char *detail, const char *site)
{
    EVR_ENTER_LANE(lane);
    if (!lane)
        return;
    evr_stored_mark mark = {.kind = EVR_MARK_FAILURE, .failure = status};
    mark.bus = evr_catalog_name(lane, EVR_ROLE_BUS, bus_name);
    mark.site = evr_catalog_site(lane, site);
    if (detail)
        mark.data = (evr_bytes){(const uint8_t *)detail, strnlen(detail, EVR_LANE_MIN_BYTES / 2)};
    evr_record_mark(lane, &mark);
}

const evr_observer evr_full_observer = {
    .bus_opened = bus_opened,
    .bus_closed = bus_closed,
    .registered = registered,
    .subscribed = subscribed,
    .unsubscribed = unsubscribed,
    .source_changed = source_changed,
    .published = evr_record_published,
    .cancelled = cancelled,
    .delivering = evr_record_delivering,
    .calling = evr_record_calling,
    .delivered = evr_record_delivered,
    .swap_began = swap_began,
    .swap_ended = swap_ended,
    .frame_ended = evr_record_frame_end,
    .failed = failed,
    .drops_input = evr_record_drops_no_input,
    .supplies_inputs = evr_record_supplies_no_inputs,
    .serves = evr_record_serves_nothing,
    .read = evr_record_read,
    .checked = evr_record_check,
};
