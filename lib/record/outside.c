/* What every recording keeps, lean or full: inputs, reads, checks and frames. */
#include "record/observers.h"

#include "base/error.h"
#include "base/escape.h"
#include "bus/failure.h"

bool evr_record_drops_no_input(const evr_seen_type *type, const void *owner)
{
    (void)type, (void)owner;
    return false;
}

bool evr_record_supplies_no_inputs(evr_seen_bus *bus)
{
    (void)bus;
    return false;
}

bool evr_record_serves_nothing(evr_seen_read *read)
{
    (void)read;
    return false;
}

static void warn_about(const char *name, const char *problem)
{
    EVR_KEEP_ERRNO;
    evr_buffer message = {0};
    evr_escape_quoted(&message, evr_text_bytes(name));
    evr_buffer_add_text(&message, problem);
    if (evr_the_recorder.warn && !message.failed)
        evr_the_recorder.warn(evr_buffer_text(&message));
    evr_buffer_free(&message);
}

static evr_ring_mark mark_fields(const evr_stored_mark *mark)
{
    return (evr_ring_mark){evr_recorder_ticks(), evr_mark_pack(mark), mark->kind,
                           mark->site,           mark->bus,           mark->name,
                           mark->type,           mark->source};
}

void evr_record_mark(evr_lane *lane, const evr_stored_mark *mark)
{
    const evr_ring_mark fields = mark_fields(mark);
    evr_lane_write(lane, EVR_RING_MARK, 0, &fields, sizeof fields, mark->data);
}

/* Leaves a failure in the place of a read or check, so that a replay knows that it is missing. */
static void record_too_large(evr_lane *lane, evr_stored_mark mark, const char *name)
{
    if (!atomic_exchange(&evr_the_recorder.warned_of_size, true))
        warn_about(name,
                   " is past the limit of 4 MiB, so it is not recorded and cannot be replayed");
    evr_record_mark(lane, &(evr_stored_mark){.kind = EVR_MARK_FAILURE,
                                             .site = mark.site,
                                             .name = mark.name,
                                             .data = evr_text_bytes(name),
                                             .failure = EVR_ERROR_TOO_LARGE});
}

void evr_record_waiting(evr_lane *lane, const evr_seen_event *event, uint64_t ticket)
{
    evr_recorder *recorder = &evr_the_recorder;
    const evr_layout *layout = event->type->layout;
    const bool is_input = event->kind == EVR_EVENT_INPUT;
    if (is_input && layout->has_unstored && !event->type->awaited && evr_lane_is_main(lane) &&
        !recorder->warned_of_input) {
        recorder->warned_of_input = true;
        warn_about(layout->name,
                   " is an input with a pointer or a secret, so this recording cannot "
                   "be replayed; register the type as awaited, or remove the field");
    }
    const evr_ring_event fields = evr_record_event_fields(lane, event);
    const size_t size = evr_wire_size(layout, event->payload);
    evr_ring_waiting *record = evr_lane_reserve(lane, sizeof *record + size);
    if (!record)
        return;
    *record = (evr_ring_waiting){fields, ticket,
                                 is_input && event->posted_ticks
                                     ? evr_recorder_time_of(event->posted_ticks)
                                     : evr_note_ticket(event->first)};
    evr_wire_encode(layout, event->payload, (uint8_t *)(record + 1), size);
    record->event.ticks = evr_recorder_ticks();
    evr_lane_commit(lane, EVR_RING_WAITING, event->kind | (event->repeats ? 4u : 0u),
                    sizeof *record + size);
}

uint32_t evr_record_count_swap(evr_name_id bus)
{
    evr_recorder *recorder = &evr_the_recorder;
    const uint32_t ordinal = (uint32_t)evr_map_get(&recorder->ordinals, bus) + 1;
    EVR_KEEP_ERRNO;
    if (!evr_map_put(&recorder->ordinals, bus, ordinal))
        evr_recorder_give_up(EVR_CUT_NO_MEMORY);
    recorder->segment++;
    return ordinal;
}

static void record_blob(evr_lane *lane, const evr_seen_read *read, evr_name_id name,
                        evr_name_id site)
{
    const uint64_t claimed = (int64_t)read->bits < 0 ? 0 : read->bits;
    const evr_stored_mark mark = {
        .kind = EVR_MARK_READ,
        .site = site,
        .name = name,
        .data = {read->buffer, claimed < read->capacity ? claimed : read->capacity},
        .read = {EVR_READ_BLOB, read->number, evr_the_recorder.segment, read->error, 1,
                 read->bits}};
    if (mark.data.size > EVR_PAYLOAD_MAX)
        record_too_large(lane, mark, read->name);
    else
        evr_record_mark(lane, &mark);
}

void evr_record_read(const evr_seen_read *read)
{
    evr_lane *lane = &evr_the_recorder.main;
    if (!evr_on_logic_thread())
        return;
    const evr_name_id name = evr_catalog_name(lane, EVR_ROLE_READ, read->name);
    const evr_name_id site = evr_catalog_site(lane, read->site);
    if (read->kind == EVR_READ_BLOB) {
        record_blob(lane, read, name, site);
        return;
    }
    const evr_ring_read fields = {evr_recorder_ticks(),
                                  read->bits,
                                  read->kind == EVR_READ_POLL ? read->idle : 0,
                                  name,
                                  site,
                                  evr_the_recorder.segment,
                                  (uint16_t)read->error,
                                  (uint16_t)read->number};
    EVR_LANE_WRITE(lane, EVR_RING_READ, read->kind, fields);
}

void evr_record_check(const evr_seen_check *check)
{
    EVR_ENTER_LANE(lane);
    if (!lane || (!evr_lane_is_main(lane) && evr_the_recorder.lean))
        return;
    evr_stored_mark mark = {.kind = EVR_MARK_CHECK};
    mark.name = evr_catalog_name(lane, EVR_ROLE_CHECK, check->name);
    mark.site = evr_catalog_site(lane, check->site);
    mark.type =
        evr_catalog_type(lane, check->type, check->scalar ? EVR_TYPE_OF_SCALAR : EVR_TYPE_OF_CHECK);
    const size_t size = evr_wire_size(check->type->layout, check->value);
    if (size > EVR_PAYLOAD_MAX) {
        record_too_large(lane, mark, check->name);
        return;
    }
    evr_ring_mark *record = evr_lane_reserve(lane, sizeof *record + size);
    if (!record)
        return;
    *record = mark_fields(&mark);
    evr_wire_encode(check->type->layout, check->value, (uint8_t *)(record + 1), size);
    evr_lane_commit(lane, EVR_RING_MARK, 0, sizeof *record + size);
}

void evr_record_frame_end(bool by_dispatch)
{
    evr_recorder *recorder = &evr_the_recorder;
    if (!evr_on_logic_thread())
        return;
    const uint64_t ticks = evr_recorder_ticks();
    EVR_LANE_WRITE(&recorder->main, EVR_RING_FRAME, by_dispatch, ticks);
    evr_map_clear(&recorder->ordinals);
    recorder->segment = 0;
    evr_recorder_report_cut(NULL);
}
