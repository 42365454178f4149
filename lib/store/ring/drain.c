/* Reads the ring's entries in order, and decodes them for the builder.
 *
 * An entry of the side lane says how far the main lane had got when it was written. It is taken as
 * soon as the main lane has been read that far, which puts the two lanes back in one order. */
#include "store/ring/drain.h"

#include "store/ring/encode.h"

enum {
    PREFETCH_BYTES = 1024
};

typedef struct entry {
    evr_ring_form form;
    uint32_t small;
    uint32_t thread;
    uint64_t main_position;
    size_t padded_size;
    evr_bytes rest;
} entry;

typedef struct drain {
    const evr_ring_settings *settings;
    evr_builder *builder;
    evr_record record;
} drain;

evr_ring_position evr_ring_heads(const evr_ring *ring)
{
    /* Main first: whatever the side lane had before one of those entries is then seen too. */
    evr_ring_position heads;
    for (size_t lane = 0; lane < EVR_LANES; lane++)
        heads.of[lane] =
            atomic_load_explicit(&ring->header->heads[lane].position, memory_order_acquire);
    return heads;
}

static inline bool take(entry *from, void *into, size_t size)
{
    if (from->rest.size < size)
        return false;
    memcpy(into, from->rest.data, size);
    from->rest = (evr_bytes){from->rest.data + size, from->rest.size - size};
    return true;
}

static inline bool parse(const evr_ring *ring, size_t lane, uint64_t position, uint64_t head,
                         entry *parsed)
{
    const uint8_t *start = ring->lanes[lane] + (position & (ring->settings.lane_bytes[lane] - 1));
    uint64_t first;
    __builtin_prefetch(start + PREFETCH_BYTES);
    memcpy(&first, start, sizeof first);
    const size_t size = (uint32_t)first >> 9;
    if (size < sizeof first || evr_ring_padded(size) > head - position ||
        evr_ring_first_word_of(start, position, (uint32_t)first) != first)
        return false;
    *parsed = (entry){.form = (evr_ring_form)(first & 31),
                      .small = first >> 5 & 15,
                      .padded_size = evr_ring_padded(size),
                      .rest = {start + sizeof first, size - sizeof first}};
    evr_ring_side side = {0};
    if (lane == EVR_LANE_SIDE && !take(parsed, &side, sizeof side))
        return false;
    parsed->thread = (uint32_t)side.thread;
    parsed->main_position = side.main_position;
    return true;
}

evr_ring_position evr_ring_ends(const evr_ring *ring)
{
    evr_ring_position ends = evr_ring_heads(ring);
    for (size_t lane = 0; lane < EVR_LANES; lane++) {
        const uint64_t limit = ends.of[lane] + ring->settings.lane_bytes[lane];
        for (entry next; parse(ring, lane, ends.of[lane], limit, &next);)
            ends.of[lane] += next.padded_size;
    }
    return ends;
}

static bool define_name(evr_builder *builder, entry *from)
{
    evr_ring_definition name;
    if (!take(from, &name, sizeof name) || from->small >= EVR_ROLES || !from->rest.size ||
        from->rest.data[from->rest.size - 1])
        return false;
    const evr_name_id id =
        evr_builder_name(builder, (evr_name_role)from->small, (const char *)from->rest.data);
    return id == name.id || evr_builder_error(builder);
}

static bool define_type(evr_builder *builder, entry *from)
{
    evr_ring_definition type;
    if (!take(from, &type, sizeof type) || from->small > EVR_TYPE_OF_SCALAR)
        return false;
    const evr_type_id id = evr_type_id_of(
        evr_builder_saved_type(builder, from->rest, (evr_type_use)from->small, type.categories));
    return id == type.id || evr_builder_error(builder);
}

static bool take_digests(evr_builder *builder, entry *from)
{
    evr_ring_digests fields;
    if (!take(from, &fields, sizeof fields))
        return false;
    evr_builder_digests(builder, fields.digests, fields.events);
    return true;
}

/* The decoders of the records that every event gives rise to set all that the builder reads of that
 * kind, and leave the rest of the record as it was. */

static inline bool decode_event(drain *into, const entry *from)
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
    record->event_kind = immediate ? EVR_EVENT_IMMEDIATE : (evr_event_kind)(from->small & 3);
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

static inline bool decode_call(drain *into, entry *from)
{
    evr_ring_call call;
    if (!take(from, &call, sizeof call))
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

static inline bool decode_word(drain *into, entry *from)
{
    uint64_t word;
    if (!take(from, &word, sizeof word))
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

static bool decode_numbered(drain *into, entry *from)
{
    evr_ring_numbered fields;
    if (!take(from, &fields, sizeof fields))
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
               take(from, &record->posting.ticket_age, sizeof record->posting.ticket_age);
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

static bool decode_read(drain *into, entry *from)
{
    evr_ring_read fields;
    if (!take(from, &fields, sizeof fields) || from->small == EVR_READ_BLOB)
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

static bool decode_mark(drain *into, entry *from)
{
    evr_ring_mark fields;
    if (!take(from, &fields, sizeof fields))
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

static inline bool decode(drain *into, entry *from)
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

static inline bool apply(drain *into, entry *from)
{
    if (decode(into, from)) {
        into->record.thread = from->thread;
        evr_builder_add(into->builder, &into->record);
        return true;
    }
    if (from->form == EVR_RING_NAME)
        return define_name(into->builder, from);
    if (from->form == EVR_RING_TYPE)
        return define_type(into->builder, from);
    return from->form == EVR_RING_DIGESTS && take_digests(into->builder, from);
}

bool evr_ring_reaches(const evr_ring *ring, evr_ring_position position, evr_ring_position heads)
{
    for (size_t lane = 0; lane < EVR_LANES; lane++)
        if (heads.of[lane] - position.of[lane] > ring->settings.lane_bytes[lane])
            return false;
    return true;
}

bool evr_ring_drain(const evr_ring *ring, evr_builder *builder, evr_ring_position *position,
                    evr_ring_position heads, uint64_t budget_bytes)
{
    drain into = {.settings = &ring->settings, .builder = builder};
    uint64_t *const main = &position->of[EVR_LANE_MAIN], *const side = &position->of[EVR_LANE_SIDE];
    if (!evr_ring_reaches(ring, *position, heads))
        return false;
    entry next_side = {0};
    for (uint64_t used = 0; used < budget_bytes;) {
        if (!next_side.padded_size && *side < heads.of[EVR_LANE_SIDE] &&
            !parse(ring, EVR_LANE_SIDE, *side, heads.of[EVR_LANE_SIDE], &next_side))
            return false;
        const bool side_first = next_side.padded_size && next_side.main_position <= *main;
        entry next;
        if (side_first) {
            next = next_side;
            next_side.padded_size = 0;
        } else if (*main == heads.of[EVR_LANE_MAIN]) {
            break;
        } else if (!parse(ring, EVR_LANE_MAIN, *main, heads.of[EVR_LANE_MAIN], &next)) {
            return false;
        }
        if (!apply(&into, &next))
            return false;
        *(side_first ? side : main) += next.padded_size;
        used += next.padded_size;
    }
    return true;
}
