#include "record/append.h"

#include "base/escape.h"
#include "store/ring/encode.h"
#include "types/wire.h"

/* An event's number is its entry's id, which is known only once its names have been defined. */
#define UNNUMBERED UINT64_MAX

enum {
    /* Fewer equal results in a row may be somebody typing. */
    LOOP_REPEATS = 16
};

/* Once for each `has_warned`. */
static void warn_about(evr_track *track, bool *has_warned, const char *name, const char *problem)
{
    if (!evr_track_lock(track))
        return;
    void (*const warn)(const char *) = *has_warned ? NULL : evr_the_recorder.warn;
    *has_warned = true;
    evr_recorder_unlock();
    if (!warn)
        return;
    EVR_KEEP_ERRNO;
    evr_buffer message = {0};
    evr_escape_quoted(&message, evr_text_bytes(name));
    evr_buffer_add_text(&message, problem);
    if (!message.failed)
        warn(evr_buffer_text(&message));
    evr_buffer_free(&message);
}

static void prepare_input(evr_track *track, evr_record *input)
{
    evr_recorder *recorder = &evr_the_recorder;
    const evr_layout *layout = input->type->layout;
    if ((layout->has_unstored || layout->loses_members) &&
        input->type->use != EVR_TYPE_OF_AWAITED && track->open_frame) {
        warn_about(track, &recorder->warned_of_input, layout->name,
                   layout->has_unstored
                       ? " is an input with a pointer or a secret, so this recording cannot "
                         "be replayed; register the type as awaited, or remove the field"
                       : " is an input whose description leaves members out, so this recording "
                         "cannot be replayed; list them all, or register the type as awaited");
    }
    if (input->posting.posted_ticks)
        input->posting.posted_ticks = evr_recorder_time_of(input->posting.posted_ticks);
}

uint32_t evr_count_swap(evr_name *bus)
{
    evr_recorder *recorder = &evr_the_recorder;
    const evr_name_id id = evr_catalog_name(&recorder->main, EVR_ROLE_BUS, bus);
    const uint32_t ordinal = (uint32_t)evr_map_get(&recorder->ordinals, id) + 1;
    EVR_KEEP_ERRNO;
    if (!evr_map_put(&recorder->ordinals, id, ordinal))
        evr_recorder_give_up(EVR_TRUNCATED_NO_MEMORY);
    recorder->main.segment++;
    return ordinal;
}

/* A delivery, and its first call, start when whatever came before them ended. */
static bool needs_clock(const evr_record *record)
{
    return record->kind != EVR_RECORD_DELIVER &&
           (record->kind != EVR_RECORD_CALL || record->outcome != EVR_CALL_NONE);
}

static void extend_annotations(const evr_lane *lane, size_t body_size)
{
    evr_ring_header *header = evr_the_recorder.writer.ring.header;
    if (atomic_load_explicit(&header->annotations_to, memory_order_relaxed) != lane->head)
        atomic_store_explicit(&header->annotations_from, lane->head, memory_order_release);
    atomic_store_explicit(&header->annotations_to,
                          lane->head + evr_ring_padded(evr_lane_prefix(lane) + body_size),
                          memory_order_release);
}

EVR_ALWAYS_INLINE uint64_t write_as(evr_track *track, const evr_record *record,
                                    evr_ring_encoding encoding, evr_type_id type, size_t size)
{
    evr_lane *lane = track->lane;
    uint8_t *fields = evr_lane_reserve(track, lane, encoding.fields_size + size);
    if (!fields)
        return 0;
    if (size && evr_record_has_payload(record))
        evr_wire_encode(record->type->layout, record->native, fields + encoding.fields_size, size);
    else if (size)
        memcpy(fields + encoding.fields_size, record->data.data, size);
    /* The clock is read last, so that no handler is charged for the copying. */
    const uint64_t ticks = needs_clock(record) ? evr_track_ticks(track) : 0;
    evr_ring_encode(record, encoding.form, type, ticks, fields);
    if (evr_record_is_annotation(record) && evr_track_is_main(track))
        extend_annotations(lane, encoding.fields_size + size);
    return evr_lane_commit(track, lane, encoding.form, encoding.small, encoding.fields_size + size);
}

/* `size` is that of its data, or of the wire form of its native payload. The forms that every frame
 * has each get a copy of write_as, in which the entry's size is a constant. */
static uint64_t write_record(evr_track *track, const evr_record *record, evr_type_id type,
                             size_t size)
{
    const evr_ring_encoding encoding = evr_ring_encoding_of(record);
    switch (encoding.form) {
    /* NOLINTNEXTLINE(bugprone-branch-clone) */
    case EVR_RING_FRAME:
        return write_as(track, record, encoding, type, 0);
    case EVR_RING_SWAP:
        return write_as(track, record, encoding, type, 0);
    case EVR_RING_SWAP_END:
        return write_as(track, record, encoding, type, 0);
    case EVR_RING_READ:
        return write_as(track, record, encoding, type, 0);
    default:
        return write_as(track, record, encoding, type, size);
    }
}

/* Leaves a failure in the place of a read or check, so that a replay knows that it is missing. */
static void write_missing(evr_track *track, const evr_record *missing, size_t size)
{
    const char *name = evr_name_text(missing->names.name);
    char problem[256] = " is past the limit of 4 MiB, so it is not recorded and cannot be replayed";
    const char *fault = evr_wire_size_fault(size);
    if (fault)
        snprintf(problem, sizeof problem, " is not recorded and cannot be replayed: %s", fault);
    warn_about(track, &evr_the_recorder.warned_of_size, name, problem);
    const evr_record failure = {.kind = EVR_RECORD_FAILURE,
                                .failure = fault ? EVR_ERROR_ARGUMENT : EVR_ERROR_TOO_LARGE,
                                .name = missing->name,
                                .site = missing->site,
                                .data = evr_text_bytes(name)};
    write_record(track, &failure, 0, failure.data.size);
}

static void end_frame(void)
{
    evr_map_clear(&evr_the_recorder.ordinals);
    evr_the_recorder.main.segment = 0;
    evr_the_recorder.read_loop = (evr_read_loop){0};
    evr_recorder_report_truncation(NULL);
}

/* An endless loop of reads spends nearly all its time inside them, so a stop finds it there. This
 * tells it from a program that waits in one read. */
static void end_read(const evr_record *read)
{
    evr_read_loop *loop = &evr_the_recorder.read_loop;
    const evr_read_kind kind = read->read_kind;
    const bool is_idle =
        kind == EVR_READ_POLL ? read->read.bits == read->read.idle : !evr_read_is_counted(kind);
    const bool repeats =
        read->name == loop->name && read->read.bits == loop->bits && !read->data.size;
    if (!is_idle && !repeats)
        *loop = (evr_read_loop){.name = read->name, .bits = read->read.bits};
    else if (is_idle || ++loop->repeats >= LOOP_REPEATS)
        loop->idle_kinds |= 1u << kind;
    evr_recorder_evaluates_read(kind, false);
}

uint64_t evr_append(evr_track *track, evr_record *record)
{
    /* The row of a delivery has all that its own records would repeat. */
    if (record->kind == EVR_RECORD_DELIVER || record->kind == EVR_RECORD_END)
        return write_record(track, record, 0, 0);
    if (record->kind == EVR_RECORD_FRAME) {
        const uint64_t id = write_record(track, record, 0, 0);
        end_frame();
        return id;
    }
    record->bus = evr_catalog_name(track, EVR_ROLE_BUS, record->names.bus);
    if (record->names.name || record->kind < EVR_RECORD_THREAD)
        record->name = evr_catalog_name(track, evr_traits[record->kind].role, record->names.name);
    record->source = evr_catalog_name(track, EVR_ROLE_SOURCE, record->names.source);
    if (record->kind != EVR_RECORD_CALL)
        record->site = evr_catalog_site(track, record->names.site);
    const evr_type_id type = evr_catalog_type(track, record->type);
    /* Recording has stopped for want of memory, and nothing may follow a record that is missing. */
    if (record->type && !type)
        evr_track_stop(track);
    if (record->kind == EVR_RECORD_SOURCE)
        record->parent = evr_catalog_name(track, EVR_ROLE_SOURCE, record->parent_name);
    else if (record->kind == EVR_RECORD_READ)
        record->read.segment = track->segment;
    else if (evr_record_is_input(record))
        prepare_input(track, record);

    const size_t size = evr_record_has_payload(record)
                            ? evr_wire_size(record->type->layout, record->native)
                            : record->data.size;
    const bool is_numbered = record->kind == EVR_RECORD_EVENT && record->event_id == UNNUMBERED;
    if (is_numbered)
        record->event_id = evr_lane_next_id(track->lane);
    uint64_t id = 0;
    if (size > EVR_PAYLOAD_MAX && evr_record_is_mark(record))
        write_missing(track, record, size);
    else
        id = write_record(track, record, type, size);
    if (is_numbered)
        evr_slot_set(track, record->posting.slots, id);
    if (record->kind == EVR_RECORD_READ && evr_track_is_main(track))
        end_read(record);
    return id;
}

void evr_append_waiting(evr_track *track, evr_record *event)
{
    event->posting.first_id = evr_slot_value(track, event->posting.first_slots);
    event->event_id = UNNUMBERED;
    evr_append(track, event);
}

void evr_append_cancelled(evr_track *track, const evr_record *cancel)
{
    const evr_ring_cancelled fields = {cancel->posting.ticket_age,
                                       evr_catalog_name(track, EVR_ROLE_BUS, cancel->names.bus),
                                       evr_catalog_type(track, cancel->type)};
    const evr_layout *layout = cancel->type && cancel->native ? cancel->type->layout : NULL;
    const size_t size = layout ? evr_wire_size(layout, cancel->native) : 0;
    uint8_t *body =
        size <= EVR_PAYLOAD_MAX ? evr_lane_reserve(track, track->lane, sizeof fields + size) : NULL;
    if (!body)
        return;
    memcpy(body, &fields, sizeof fields);
    if (size)
        evr_wire_encode(layout, cancel->native, body + sizeof fields, size);
    evr_lane_commit(track, track->lane, EVR_RING_CANCELLED, layout != NULL, sizeof fields + size);
}
