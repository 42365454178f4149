/* A record as an entry in the ring. decode.c reads these back. All is inline, so that a caller
 * that knows the form keeps only its code. */
#ifndef EVR_STORE_RING_ENCODE_H
#define EVR_STORE_RING_ENCODE_H

#include "base/assertion.h"
#include "store/ring/ring.h"

typedef struct evr_ring_encoding {
    evr_ring_form form;
    uint32_t small;
    size_t fields_size; /* the record's data follows these bytes */
} evr_ring_encoding;

/* For any record that a file stores. */
EVR_ALWAYS_INLINE evr_ring_encoding evr_ring_encoding_of(const evr_record *record)
{
    switch (record->kind) {
    case EVR_RECORD_EVENT:
        if (record->event_kind == EVR_EVENT_IMMEDIATE)
            return (evr_ring_encoding){EVR_RING_IMMEDIATE, 0, sizeof(evr_ring_event)};
        if (record->event_kind == EVR_EVENT_POSTED)
            return (evr_ring_encoding){EVR_RING_WAITING, EVR_RING_POSTED, sizeof(evr_ring_waiting)};
        return (evr_ring_encoding){EVR_RING_WAITING,
                                   record->event_kind | record->posting.repeats * EVR_RING_REPEATS,
                                   sizeof(evr_ring_waiting)};
    case EVR_RECORD_DELIVER:
        return (evr_ring_encoding){EVR_RING_DELIVER, 0, sizeof(uint64_t)};
    case EVR_RECORD_CALL:
        return (evr_ring_encoding){EVR_RING_CALL, record->outcome, sizeof(evr_ring_call)};
    case EVR_RECORD_END:
        if (record->span == EVR_SPAN_DELIVERY)
            return (evr_ring_encoding){EVR_RING_DELIVERY_END, record->outcome, sizeof(uint64_t)};
        if (record->span == EVR_SPAN_ZONE)
            return (evr_ring_encoding){EVR_RING_ZONE_END, 0, sizeof(uint64_t)};
        return (evr_ring_encoding){EVR_RING_SWAP_END, 0, sizeof(evr_ring_numbered)};
    case EVR_RECORD_FRAME:
        return (evr_ring_encoding){EVR_RING_FRAME, record->totals.by_dispatch, sizeof(uint64_t)};
    case EVR_RECORD_SWAP:
        return (evr_ring_encoding){EVR_RING_SWAP, 0, sizeof(evr_ring_numbered)};
    case EVR_RECORD_CANCEL:
        return (evr_ring_encoding){EVR_RING_CANCEL, record->posting.with_bus,
                                   sizeof(evr_ring_cancel)};
    default:
        EVR_ASSERT(evr_record_is_mark(record));
        if (record->kind == EVR_RECORD_READ && record->read_kind != EVR_READ_BLOB)
            return (evr_ring_encoding){EVR_RING_READ, record->read_kind, sizeof(evr_ring_read)};
        return (evr_ring_encoding){EVR_RING_MARK, 0, sizeof(evr_ring_mark)};
    }
}

static inline evr_ring_mark evr_ring_mark_of(const evr_record *record, evr_type_id type,
                                             uint64_t ticks)
{
    const evr_mark_details details = evr_mark_pack(record);
    return (evr_ring_mark){.ticks = ticks,
                           .a = details.a,
                           .b = details.b,
                           .c = details.c,
                           .kind = (uint32_t)details.kind,
                           .site = record->site,
                           .bus = record->bus,
                           .name = record->name,
                           .type = type,
                           .source = record->source};
}

/* Writes the fields. The record has its ids, `type` is its type's id, and `ticks` is its time. */
EVR_ALWAYS_INLINE void evr_ring_encode(const evr_record *record, evr_ring_form form,
                                       evr_type_id type, uint64_t ticks, void *fields)
{
    const evr_ring_event event = {ticks, record->bus, type, record->source, record->site};
    const evr_reading *read = &record->read;
    switch (form) {
    case EVR_RING_IMMEDIATE:
        *(evr_ring_event *)fields = event;
        break;
    case EVR_RING_WAITING:
        *(evr_ring_waiting *)fields = (evr_ring_waiting){
            event, record->event_id,
            evr_record_is_input(record) ? record->posting.posted_ticks : record->posting.first_id};
        break;
    case EVR_RING_DELIVER:
        *(uint64_t *)fields = record->event_id;
        break;
    case EVR_RING_CALL:
        *(evr_ring_call *)fields =
            (evr_ring_call){ticks, record->name, record->source << 2 | record->phase};
        break;
    case EVR_RING_SWAP:
        *(evr_ring_numbered *)fields =
            (evr_ring_numbered){ticks, record->ordinal, record->bus, record->site};
        break;
    case EVR_RING_SWAP_END:
        *(evr_ring_numbered *)fields = (evr_ring_numbered){.ticks = ticks, .number = record->left};
        break;
    case EVR_RING_CANCEL:
        *(evr_ring_cancel *)fields = (evr_ring_cancel){
            {ticks, record->event_id, record->bus, record->site}, record->posting.ticket_age};
        break;
    case EVR_RING_READ:
        *(evr_ring_read *)fields = (evr_ring_read){ticks,
                                                   read->bits,
                                                   read->idle,
                                                   record->name,
                                                   record->site,
                                                   read->segment,
                                                   (uint16_t)read->error,
                                                   (uint16_t)read->number};
        break;
    case EVR_RING_MARK:
        *(evr_ring_mark *)fields = evr_ring_mark_of(record, type, ticks);
        break;
    default:
        *(uint64_t *)fields = ticks;
    }
}

#endif
