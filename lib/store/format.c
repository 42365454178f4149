#include "store/format.h"

const char evr_schema[] = {
#include "recording.sql.inc"
    0};

#define CHECKSUM_WORDS(seed, ...)                                                                  \
    evr_checksum_bytes(seed, (const uint64_t[]){__VA_ARGS__},                                      \
                       sizeof((const uint64_t[]){__VA_ARGS__}))

evr_mark_details evr_mark_pack(const evr_stored_mark *mark)
{
    switch (mark->kind) {
    case EVR_MARK_SWAP:
        return (evr_mark_details){.a = mark->swap};
    case EVR_MARK_CANCEL:
        return (evr_mark_details){.a = mark->cancelled};
    case EVR_MARK_READ:
        return (evr_mark_details){mark->read.count, mark->read.bits,
                                  (uint64_t)mark->read.kind | (uint64_t)mark->read.number << 3 |
                                      (uint64_t)(uint16_t)mark->read.error << 8 |
                                      (uint64_t)mark->read.segment << 24};
    case EVR_MARK_SUBSCRIBE:
    case EVR_MARK_UNSUBSCRIBE:
        return (evr_mark_details){mark->listener.serial, mark->listener.categories,
                                  (uint64_t)mark->listener.once |
                                      (uint64_t)mark->listener.capture << 1 |
                                      (uint64_t)mark->listener.removal << 2 |
                                      (uint64_t)(int64_t)mark->listener.priority << 8};
    case EVR_MARK_SOURCE:
        return (evr_mark_details){.a = mark->tree.change, .b = mark->tree.parent};
    case EVR_MARK_FAILURE:
        return (evr_mark_details){.a = mark->failure};
    case EVR_MARK_CHECK:
        break;
    }
    return (evr_mark_details){0};
}

static bool unpack_read(evr_stored_mark *mark, evr_mark_details details)
{
    mark->read.count = details.a;
    mark->read.bits = details.b;
    mark->read.kind = (evr_read_kind)(details.c & 7);
    mark->read.number = (evr_kind)(details.c >> 3 & 31);
    mark->read.error = (uint16_t)(details.c >> 8);
    mark->read.segment = (uint32_t)(details.c >> 24);
    return mark->read.kind <= EVR_READ_BUDGET && details.a < EVR_ID_MAX &&
           (mark->read.kind == EVR_READ_BLOB || evr_kind_size(mark->read.number) > 0);
}

bool evr_mark_unpack(evr_stored_mark *mark, evr_mark_details details)
{
    switch (mark->kind) {
    case EVR_MARK_SWAP:
        mark->swap = details.a;
        return true;
    case EVR_MARK_CANCEL:
        mark->cancelled = details.a;
        return true;
    case EVR_MARK_READ:
        return unpack_read(mark, details);
    case EVR_MARK_SUBSCRIBE:
    case EVR_MARK_UNSUBSCRIBE:
        mark->listener.serial = details.a;
        mark->listener.categories = details.b;
        mark->listener.once = details.c & 1;
        mark->listener.capture = details.c >> 1 & 1;
        mark->listener.removal = (evr_removal)(details.c >> 2 & 3);
        mark->listener.priority = (int32_t)(uint32_t)(details.c >> 8);
        return true;
    case EVR_MARK_SOURCE:
        mark->tree.change = (evr_source_change)details.a;
        mark->tree.parent = (evr_name_id)details.b;
        return details.a <= EVR_SOURCE_DESTROYED;
    case EVR_MARK_FAILURE:
        mark->failure = (evr_status)details.a;
        return details.a <= UINT8_MAX;
    case EVR_MARK_CHECK:
        return true;
    }
    return false;
}

uint64_t evr_checksum_name(evr_name_id id, evr_name_role role, evr_bytes text)
{
    return evr_checksum_bytes(CHECKSUM_WORDS(id, role), text.data, text.size);
}

uint64_t evr_checksum_type(evr_type_id id, evr_type_use use, uint64_t categories, evr_bytes layout)
{
    return evr_checksum_bytes(CHECKSUM_WORDS(0, id, use, categories), layout.data, layout.size);
}

uint64_t evr_checksum_mark(const evr_stored_mark *mark, evr_place place)
{
    const evr_mark_details details = evr_mark_pack(mark);
    const uint64_t sum = CHECKSUM_WORDS(
        mark->id, mark->kind, mark->frame, mark->thread, (uint64_t)mark->time_ns, mark->after_event,
        mark->cause.handler, place.event, place.level, place.position, mark->site, mark->bus,
        mark->name, mark->type, mark->source, details.a, details.b, details.c);
    return evr_checksum_bytes(sum, mark->data.data, mark->data.size);
}

uint64_t evr_checksum_swap_begin(const evr_stored_swap *swap)
{
    return CHECKSUM_WORDS(swap->id, swap->frame, swap->thread, swap->bus, swap->ordinal,
                          (uint64_t)swap->time_ns);
}

uint64_t evr_checksum_swap_end(const evr_stored_swap *swap)
{
    return CHECKSUM_WORDS(swap->id, (uint64_t)swap->duration_ns, swap->delivered, swap->left);
}

uint64_t evr_checksum_frame(const evr_stored_frame *frame, evr_bytes open)
{
    const uint64_t sum = CHECKSUM_WORDS(frame->number, frame->by_dispatch, frame->has_digests,
                                        (uint64_t)frame->time_ns, (uint64_t)frame->duration_ns,
                                        frame->events, frame->first_event, frame->last_event,
                                        frame->digests.events, frame->digests.calls);
    return evr_checksum_bytes(sum, open.data, open.size);
}
