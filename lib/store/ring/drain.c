#include "store/ring/drain.h"

enum {
    PREFETCH_BYTES = 1024
};

typedef struct record {
    evr_ring_kind kind;
    uint32_t small;
    uint32_t thread;
    uint64_t main_position;
    size_t padded_size;
    evr_bytes rest;
} record;

typedef struct drain {
    const evr_ring_settings *settings;
    evr_builder *builder;
} drain;

evr_ring_position evr_ring_heads(const evr_ring *ring)
{
    /* Main first: whatever the side lane had before one of those records is then seen too. */
    evr_ring_position heads;
    for (size_t lane = 0; lane < EVR_LANES; lane++)
        heads.of[lane] =
            atomic_load_explicit(&ring->header->heads[lane].position, memory_order_acquire);
    return heads;
}

static inline bool take(record *from, void *into, size_t size)
{
    if (from->rest.size < size)
        return false;
    memcpy(into, from->rest.data, size);
    from->rest = (evr_bytes){from->rest.data + size, from->rest.size - size};
    return true;
}

static inline bool parse(const evr_ring *ring, size_t lane, uint64_t position, uint64_t head,
                         record *parsed)
{
    const uint8_t *start = ring->lanes[lane] + (position & (ring->settings.lane_bytes[lane] - 1));
    uint64_t first;
    __builtin_prefetch(start + PREFETCH_BYTES);
    memcpy(&first, start, sizeof first);
    const size_t size = (uint32_t)first >> 9;
    if (size < sizeof first || evr_ring_padded(size) > head - position ||
        evr_ring_first_word_of(start, position, (uint32_t)first) != first)
        return false;
    *parsed = (record){.kind = (evr_ring_kind)(first & 31),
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
        for (record next; parse(ring, lane, ends.of[lane], limit, &next);)
            ends.of[lane] += next.padded_size;
    }
    return ends;
}

static inline int64_t time_of(const evr_ring_settings *settings, uint64_t ticks)
{
    __extension__ typedef unsigned __int128 wide;
    if (ticks <= settings->start_ticks)
        return 0;
    const wide time_ns = (wide)(ticks - settings->start_ticks) * settings->tick_ns >> 32;
    return time_ns < EVR_TIME_MAX ? (int64_t)time_ns : 0;
}

static inline void move_to(const drain *into, const record *from, uint64_t ticks)
{
    evr_builder_at(into->builder, from->thread, time_of(into->settings, ticks));
}

static bool apply_name(const drain *into, record *from)
{
    evr_ring_definition name;
    if (!take(from, &name, sizeof name) || from->small > EVR_ROLE_READ || !from->rest.size ||
        from->rest.data[from->rest.size - 1])
        return false;
    const evr_name_id id =
        evr_builder_name(into->builder, (evr_name_role)from->small, (const char *)from->rest.data);
    return id == name.id || evr_builder_error(into->builder);
}

static bool apply_type(const drain *into, record *from)
{
    evr_ring_definition type;
    if (!take(from, &type, sizeof type) || from->small > EVR_TYPE_OF_SCALAR)
        return false;
    const evr_type_id id = evr_builder_saved_type(into->builder, from->rest,
                                                  (evr_type_use)from->small, type.categories);
    return id == type.id || evr_builder_error(into->builder);
}

static inline bool apply_event(const drain *into, record *from)
{
    const bool immediate = from->kind == EVR_RING_IMMEDIATE;
    const size_t size = immediate ? sizeof(evr_ring_event) : sizeof(evr_ring_waiting);
    if (from->rest.size < size)
        return false;
    /* Read in place, since reading a copy back in other widths would stall the processor. */
    const evr_ring_event *fields = (const void *)from->rest.data;
    const evr_ring_waiting *waiting = (const void *)from->rest.data;
    const evr_event_kind kind = immediate ? EVR_EVENT_IMMEDIATE : (evr_event_kind)(from->small & 3);
    const uint64_t link = immediate ? 0 : waiting->link;
    const int64_t time_ns = time_of(into->settings, fields->ticks);
    const evr_new_event event = {
        .bus = fields->bus,
        .type = fields->type,
        .source = fields->source,
        .site = fields->site,
        .kind = kind,
        .payload = {from->rest.data + size, from->rest.size - size},
        .ticket = immediate ? 0 : waiting->ticket,
        .repeats = from->small & 4,
        .first_ticket = kind == EVR_EVENT_TIMER ? link : 0,
        .waited_ns = kind == EVR_EVENT_INPUT && link ? time_ns - time_of(into->settings, link) : 0,
    };
    evr_builder_at(into->builder, from->thread, time_ns);
    evr_builder_event(into->builder, &event);
    return true;
}

static inline bool apply_call(const drain *into, record *from)
{
    evr_ring_call call;
    if (!take(from, &call, sizeof call))
        return false;
    move_to(into, from, call.ticks);
    evr_builder_call(into->builder, call.handler, call.node_and_phase >> 2,
                     (evr_call_phase)(call.node_and_phase & 3), (evr_call_outcome)from->small);
    return true;
}

static inline bool apply_word(const drain *into, record *from)
{
    uint64_t word;
    if (!take(from, &word, sizeof word))
        return false;
    move_to(into, from, from->kind == EVR_RING_DELIVER ? 0 : word);
    if (from->kind == EVR_RING_DONE)
        evr_builder_done(into->builder, (evr_call_outcome)from->small);
    else if (from->kind == EVR_RING_DELIVER)
        evr_builder_deliver(into->builder, word);
    else
        evr_builder_frame(into->builder, from->small);
    return true;
}

static bool apply_step(const drain *into, record *from)
{
    evr_ring_step step;
    if (!take(from, &step, sizeof step))
        return false;
    move_to(into, from, step.ticks);
    if (from->kind == EVR_RING_SWAP)
        evr_builder_swap(into->builder, step.bus, (uint32_t)step.number, step.site);
    else if (from->kind == EVR_RING_SWAP_END)
        evr_builder_swap_end(into->builder, step.number);
    else
        evr_builder_cancel(into->builder, step.bus, step.number, step.site);
    return true;
}

static bool apply_read(const drain *into, record *from)
{
    evr_ring_read read;
    if (!take(from, &read, sizeof read))
        return false;
    move_to(into, from, read.ticks);
    evr_builder_read(into->builder,
                     &(evr_new_read){(evr_read_kind)from->small, (evr_kind)read.number, read.name,
                                     read.site, read.segment, read.error, read.bits, read.idle, 1});
    return true;
}

static bool apply_mark(const drain *into, record *from)
{
    evr_ring_mark fields;
    if (!take(from, &fields, sizeof fields))
        return false;
    evr_stored_mark mark = {.kind = (evr_mark_kind)fields.kind,
                            .site = fields.site,
                            .bus = fields.bus,
                            .name = fields.name,
                            .type = fields.type,
                            .source = fields.source,
                            .data = from->rest};
    if (mark.kind == EVR_MARK_SWAP || !evr_mark_unpack(&mark, fields.details))
        return false;
    move_to(into, from, fields.ticks);
    evr_builder_mark(into->builder, &mark);
    return true;
}

static bool apply_digests(const drain *into, record *from)
{
    evr_ring_digests fields;
    if (!take(from, &fields, sizeof fields))
        return false;
    evr_builder_digests(into->builder, fields.digests, fields.events);
    return true;
}

static inline bool apply(const drain *into, record *from)
{
    switch (from->kind) {
    case EVR_RING_NAME:
        return apply_name(into, from);
    case EVR_RING_TYPE:
        return apply_type(into, from);
    case EVR_RING_IMMEDIATE:
    case EVR_RING_WAITING:
        return apply_event(into, from);
    case EVR_RING_CALL:
        return apply_call(into, from);
    case EVR_RING_DELIVER:
    case EVR_RING_DONE:
    case EVR_RING_FRAME:
        return apply_word(into, from);
    case EVR_RING_SWAP:
    case EVR_RING_SWAP_END:
    case EVR_RING_CANCEL:
        return apply_step(into, from);
    case EVR_RING_READ:
        return apply_read(into, from);
    case EVR_RING_MARK:
        return apply_mark(into, from);
    case EVR_RING_DIGESTS:
        return apply_digests(into, from);
    default:
        return false;
    }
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
    const drain into = {&ring->settings, builder};
    uint64_t *const main = &position->of[EVR_LANE_MAIN], *const side = &position->of[EVR_LANE_SIDE];
    if (!evr_ring_reaches(ring, *position, heads))
        return false;
    record next_side = {0};
    for (uint64_t used = 0; used < budget_bytes;) {
        if (!next_side.padded_size && *side < heads.of[EVR_LANE_SIDE] &&
            !parse(ring, EVR_LANE_SIDE, *side, heads.of[EVR_LANE_SIDE], &next_side))
            return false;
        const bool side_first = next_side.padded_size && next_side.main_position <= *main;
        record next;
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

bool evr_ring_finish(const evr_ring *ring, evr_builder *builder, evr_ending ending, evr_cut cut,
                     evr_error *error)
{
    const evr_ring_header *header = ring->header;
    const uint32_t end_kind = header->end_kind, header_cut = header->cut;
    if (end_kind == EVR_END_EXIT || end_kind == EVR_END_STOP || end_kind == EVR_END_SIGNAL)
        ending = (evr_ending){(evr_end_kind)end_kind, header->end_code};
    if (header_cut && !cut)
        cut = header_cut < EVR_CUT_RING_DAMAGED ? (evr_cut)header_cut : EVR_CUT_RING_DAMAGED;
    if (!cut && header->is_lean && (ending.kind == EVR_END_EXIT || ending.kind == EVR_END_STOP))
        evr_builder_digests(builder, header->open_frame.digests, header->open_frame.events);
    if (!cut)
        evr_builder_at(builder, 0, time_of(&ring->settings, header->end_ticks));
    return evr_builder_finish(builder, ending, cut, error);
}
