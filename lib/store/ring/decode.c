#include "store/ring/decode.h"

#include "store/ring/encode.h"

static bool define_name(evr_builder *builder, evr_ring_entry *from)
{
    evr_ring_definition name;
    if (!evr_entry_take(from, &name, sizeof name) || from->small >= EVR_ROLES || !from->rest.size ||
        from->rest.data[from->rest.size - 1])
        return false;
    if (name.id && name.id <= evr_builder_name_count(builder))
        return true;
    const evr_name_id id =
        evr_builder_name(builder, (evr_name_role)from->small, (const char *)from->rest.data);
    return id == name.id || evr_builder_error(builder);
}

static bool define_type(evr_builder *builder, evr_ring_entry *from)
{
    evr_ring_definition type;
    if (!evr_entry_take(from, &type, sizeof type) || from->small > EVR_TYPE_OF_SCALAR)
        return false;
    if (type.id <= UINT32_MAX && evr_builder_find_type(builder, (evr_type_id)type.id))
        return true;
    const evr_type_id id = evr_type_id_of(
        evr_builder_saved_type(builder, from->rest, (evr_type_use)from->small, type.categories));
    return id == type.id || evr_builder_error(builder);
}

static bool take_digests(evr_builder *builder, evr_ring_entry *from)
{
    evr_open_frame fields;
    if (!evr_entry_take(from, &fields, sizeof fields))
        return false;
    evr_builder_digests(builder, fields.digests, fields.events);
    return true;
}

/* The decoders of the records that every event gives rise to set all that the builder reads of that
 * kind, and leave the rest of the record as it was. */

static inline bool decode_event(evr_decoder *into, const evr_ring_entry *from)
{
    const bool immediate = from->form == EVR_RING_IMMEDIATE;
    const size_t size = immediate ? sizeof(evr_ring_event) : sizeof(evr_ring_waiting);
    if (from->rest.size < size)
        return false;
    /* Read in place, since reading a copy back in other widths would stall the processor. */
    const evr_ring_event *fields = (const void *)from->rest.data;
    const evr_ring_waiting *waiting = (const void *)from->rest.data;
    const uint64_t link = immediate ? 0 : waiting->link;
    evr_record *record = &into->record;
    record->kind = EVR_RECORD_EVENT;
    record->event_kind = immediate                        ? EVR_EVENT_IMMEDIATE
                         : from->small == EVR_RING_POSTED ? EVR_EVENT_POSTED
                                                          : (evr_event_kind)(from->small & 3);
    record->time_ns = evr_ring_time_ns(into->settings, fields->ticks);
    record->bus = fields->bus;
    record->source = fields->source;
    record->site = fields->site;
    record->type = evr_builder_find_type(into->builder, fields->type);
    record->data = (evr_bytes){from->rest.data + size, from->rest.size - size};
    record->event_id = immediate ? 0 : waiting->event_id;
    record->posting.repeats = from->small & EVR_RING_REPEATS;
    record->posting.first_id = record->event_kind == EVR_EVENT_TIMER ? link : 0;
    record->posting.waited_ns = 0;
    if (record->event_kind == EVR_EVENT_INPUT && link)
        record->posting.waited_ns = record->time_ns - evr_ring_time_ns(into->settings, link);
    return true;
}

static inline bool decode_call(evr_decoder *into, evr_ring_entry *from)
{
    evr_ring_call call;
    if (!evr_entry_take(from, &call, sizeof call))
        return false;
    evr_record *record = &into->record;
    record->kind = EVR_RECORD_CALL;
    record->outcome = (evr_call_outcome)from->small;
    record->phase = (evr_call_phase)(call.node_and_phase & 3);
    record->time_ns = evr_ring_time_ns(into->settings, call.ticks);
    record->name = call.handler;
    record->source = call.node_and_phase >> 2;
    return true;
}

static inline bool decode_word(evr_decoder *into, evr_ring_entry *from)
{
    uint64_t word;
    if (!evr_entry_take(from, &word, sizeof word))
        return false;
    evr_record *record = &into->record;
    record->time_ns = from->form == EVR_RING_DELIVER ? 0 : evr_ring_time_ns(into->settings, word);
    if (from->form == EVR_RING_DELIVERY_END) {
        record->kind = EVR_RECORD_END;
        record->span = EVR_SPAN_DELIVERY;
        record->outcome = (evr_call_outcome)from->small;
    } else if (from->form == EVR_RING_DELIVER) {
        record->kind = EVR_RECORD_DELIVER;
        record->event_id = word;
    } else if (from->form == EVR_RING_ZONE_END) {
        record->kind = EVR_RECORD_END;
        record->span = EVR_SPAN_ZONE;
    } else {
        record->kind = EVR_RECORD_FRAME;
        record->totals.by_dispatch = from->small;
    }
    return true;
}

static bool decode_numbered(evr_decoder *into, evr_ring_entry *from)
{
    evr_ring_numbered fields;
    if (!evr_entry_take(from, &fields, sizeof fields))
        return false;
    evr_record *record = &into->record;
    *record = (evr_record){.time_ns = evr_ring_time_ns(into->settings, fields.ticks),
                           .bus = fields.bus,
                           .site = fields.site};
    if (from->form == EVR_RING_CANCEL) {
        record->kind = EVR_RECORD_CANCEL;
        record->event_id = fields.number;
        record->posting.with_bus = from->small;
        return into->settings->format == 1 ||
               evr_entry_take(from, &record->posting.ticket_age, sizeof record->posting.ticket_age);
    }
    record->span = EVR_SPAN_SWAP;
    if (from->form == EVR_RING_SWAP) {
        record->kind = EVR_RECORD_SWAP;
        record->ordinal = (uint32_t)fields.number;
    } else {
        record->kind = EVR_RECORD_END;
        record->left = fields.number;
    }
    return true;
}

static bool decode_read(evr_decoder *into, evr_ring_entry *from)
{
    evr_ring_read fields;
    if (!evr_entry_take(from, &fields, sizeof fields) || from->small == EVR_READ_BLOB)
        return false;
    evr_record *record = &into->record;
    evr_record_clear(record);
    record->kind = EVR_RECORD_READ;
    record->read_kind = (evr_read_kind)from->small;
    record->time_ns = evr_ring_time_ns(into->settings, fields.ticks);
    record->name = fields.name;
    record->site = fields.site;
    record->read = (evr_reading){.count = 1,
                                 .bits = fields.bits,
                                 .idle = fields.idle,
                                 .number = (evr_kind)fields.number,
                                 .error = fields.error,
                                 .segment = fields.segment};
    return true;
}

static bool decode_mark(evr_decoder *into, evr_ring_entry *from)
{
    evr_ring_mark fields;
    if (!evr_entry_take(from, &fields, sizeof fields))
        return false;
    evr_record *record = &into->record;
    *record = (evr_record){.type = evr_builder_find_type(into->builder, fields.type),
                           .data = from->rest,
                           .time_ns = evr_ring_time_ns(into->settings, fields.ticks),
                           .bus = fields.bus,
                           .name = fields.name,
                           .source = fields.source,
                           .site = fields.site};
    return evr_mark_unpack(record, (evr_mark_details){fields.kind, fields.a, fields.b, fields.c}) &&
           evr_ring_encoding_of(record).form == EVR_RING_MARK &&
           (record->type || !fields.type || evr_builder_error(into->builder));
}

EVR_ALWAYS_INLINE bool decode(evr_decoder *into, evr_ring_entry *from)
{
    switch (from->form) {
    case EVR_RING_IMMEDIATE:
    case EVR_RING_WAITING:
        return decode_event(into, from);
    case EVR_RING_CALL:
        return decode_call(into, from);
    case EVR_RING_DELIVER:
    case EVR_RING_DELIVERY_END:
    case EVR_RING_ZONE_END:
    case EVR_RING_FRAME:
        return decode_word(into, from);
    case EVR_RING_SWAP:
    case EVR_RING_SWAP_END:
    case EVR_RING_CANCEL:
        return decode_numbered(into, from);
    case EVR_RING_READ:
        return decode_read(into, from);
    case EVR_RING_MARK:
        return decode_mark(into, from);
    default:
        return false;
    }
}

bool evr_decode_record(evr_decoder *into, evr_ring_entry from, uint32_t thread)
{
    evr_record *record = &into->record;
    evr_record_clear(record);
    if (!decode(into, &from))
        return false;
    record->thread = thread;
    if (from.form == EVR_RING_IMMEDIATE || from.form == EVR_RING_DELIVER)
        record->span = EVR_SPAN_DELIVERY;
    else if (from.form == EVR_RING_CALL)
        record->span = EVR_SPAN_CALL;
    return record->kind != EVR_RECORD_EVENT || record->type;
}

bool evr_decode_entry(evr_decoder *into, evr_ring_entry *from, uint32_t thread)
{
    if (decode(into, from)) {
        into->record.thread = thread;
        evr_builder_add(into->builder, &into->record);
        return true;
    }
    if (from->form == EVR_RING_NAME)
        return define_name(into->builder, from);
    if (from->form == EVR_RING_TYPE)
        return define_type(into->builder, from);
    return from->form == EVR_RING_DIGESTS && take_digests(into->builder, from);
}
