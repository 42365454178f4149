/* The observer that stores only the logic thread's inputs, reads, checks and frames, and folds the
 * rest of what that thread does into each frame's digests. No digest can allow for a tolerance, so
 * the payload of an event that has one is stored too.
 *
 * The recording still lists every bus, type and handler that went into a digest. Once they are
 * listed, a record takes the fast path, which only folds it. */
#include "record/observers.h"

#include "record/append.h"
#include "stream/digest.h"

/* The fast paths pass the record's kind as a constant. A waiting event's slot keeps its payload's
 * digest, so that its delivery need not take it again. */
EVR_ALWAYS_INLINE void fold(const evr_record *record, evr_record_kind kind)
{
    evr_recorder *recorder = &evr_the_recorder;
    uint64_t payload = kind == EVR_RECORD_EVENT ? evr_digest_payload(record) : 0;
    EVR_ASSUME(record->kind == kind);
    evr_lane_follow_spans(&recorder->main, record);
    if (kind == EVR_RECORD_EVENT) {
        recorder->open_frame->events++;
        if (record->posting.slots)
            evr_slot_set(record->posting.slots, payload >> EVR_DIGEST_SHIFT);
    } else if (kind == EVR_RECORD_DELIVER) {
        payload = evr_slot_value(record->posting.slots) << EVR_DIGEST_SHIFT;
    }
    evr_digest_add(&recorder->open_frame->digests, record, payload);
}

/* A swap is written only when it turns out to take an input. */
static void append_input(evr_record *input)
{
    evr_recorder *recorder = &evr_the_recorder;
    evr_lean_swap *swap = &recorder->lean_swap;
    if (!swap->is_written)
        evr_append(&recorder->main,
                   &(evr_record){.kind = EVR_RECORD_SWAP,
                                 .span = EVR_SPAN_SWAP,
                                 .names = {.bus = input->names.bus, .site = swap->site},
                                 .ordinal = swap->ordinal});
    swap->is_written = true;
    recorder->open_frame->events++;
    input->event_id = 0;
    evr_append(&recorder->main, input);
}

/* Its inputs are all in once it delivers or ends, or another swap begins. */
static void end_written_swap(void)
{
    if (!evr_the_recorder.lean_swap.is_written)
        return;
    evr_the_recorder.lean_swap.is_written = false;
    evr_append(&evr_the_recorder.main,
               &(evr_record){.kind = EVR_RECORD_END, .span = EVR_SPAN_SWAP});
}

static void write_digests(void)
{
    evr_recorder *recorder = &evr_the_recorder;
    const evr_ring_digests fields = *recorder->open_frame;
    evr_lane_write(&recorder->main, EVR_RING_DIGESTS, 0, &fields, sizeof fields, (evr_bytes){0});
    *recorder->open_frame = (evr_ring_digests){0};
}

static void list_and_fold(evr_record *record)
{
    evr_recorder *recorder = &evr_the_recorder;
    evr_lane *lane = &recorder->main;
    /* A session can start inside a handler, and the rest of those spans is left out. */
    if (!lane->depth && record->kind != EVR_RECORD_EVENT && record->kind != EVR_RECORD_SWAP)
        return;
    if (record->kind == EVR_RECORD_DELIVER || record->span == EVR_SPAN_SWAP)
        end_written_swap();
    evr_catalog_name(lane, EVR_ROLE_BUS, record->names.bus);
    evr_catalog_name(lane, EVR_ROLE_HANDLER, record->names.name);
    evr_catalog_type(lane, record->type);
    if (record->kind == EVR_RECORD_SWAP) {
        recorder->lean_swap.site = record->names.site;
        recorder->lean_swap.ordinal = evr_count_swap(record->names.bus);
    }
    if (record->kind == EVR_RECORD_DELIVER && !evr_slot_is_ours(record->posting.slots))
        evr_slot_set(record->posting.slots, evr_digest_payload(record) >> EVR_DIGEST_SHIFT);
    if (record->kind == EVR_RECORD_EVENT && record->type->has_tolerance) {
        evr_record tolerant = evr_tolerant_of_event(record);
        evr_append(lane, &tolerant);
    }
    fold(record, record->kind);
}

static void miss_other_thread(void)
{
    _Atomic uint32_t *flags = evr_the_recorder.flags;
    if (!(*flags & EVR_UNRECORDED_THREAD))
        *flags |= EVR_UNRECORDED_THREAD;
}

/* Such a failure means that the digests do not quite hold what the program did. */
static bool is_fault_of_tracing(const evr_record *record)
{
    return record->kind == EVR_RECORD_FAILURE &&
           (record->failure == EVR_ERROR_SCOPE || record->names.name);
}

EVR_NOINLINE void observe_general(evr_record *record)
{
    if (!evr_on_logic_thread()) {
        if (evr_record_has_payload(record) || record->kind == EVR_RECORD_DELIVER)
            miss_other_thread();
        return;
    }
    if (record->kind == EVR_RECORD_FRAME)
        write_digests();
    if (evr_digest_covers(record))
        list_and_fold(record);
    else if (evr_digest_covers_mark(record))
        evr_digest_add_mark(&evr_the_recorder.open_frame->digests, record,
                            evr_digest_mark_payload(record));
    else if (record->kind == EVR_RECORD_SUBSCRIBE) /* so that its type is known if no event comes */
        evr_catalog_type(&evr_the_recorder.main, record->type);
    else if (evr_record_is_input(record))
        append_input(record);
    else if (evr_traits[record->kind].in_lean || is_fault_of_tracing(record))
        evr_append(&evr_the_recorder.main, record);
}

static void observe_event(evr_record *event)
{
    if (!evr_on_logic_thread() || EVR_UNLIKELY(event->event_kind == EVR_EVENT_INPUT) ||
        !evr_slot_is_ours(&event->names.bus->slots) || !evr_slot_is_ours(&event->type->slots) ||
        EVR_UNLIKELY(event->type->has_tolerance))
        observe_general(event);
    else
        fold(event, EVR_RECORD_EVENT);
}

EVR_ALWAYS_INLINE bool is_in_span(void)
{
    return evr_on_logic_thread() && !EVR_UNLIKELY(!evr_the_recorder.main.depth);
}

static void observe_deliver(evr_record *delivery)
{
    if (!is_in_span() || EVR_UNLIKELY(evr_the_recorder.lean_swap.is_written) ||
        !evr_slot_is_ours(delivery->posting.slots))
        observe_general(delivery);
    else
        fold(delivery, EVR_RECORD_DELIVER);
}

static void observe_call(evr_record *call)
{
    if (!is_in_span() || !evr_slot_is_ours(&call->names.name->slots))
        observe_general(call);
    else
        fold(call, EVR_RECORD_CALL);
}

static void observe_delivery_end(evr_record *end)
{
    EVR_ASSUME(end->span == EVR_SPAN_DELIVERY);
    if (is_in_span())
        fold(end, EVR_RECORD_END);
}

const evr_hook_table evr_lean_hooks = {.observer = observe_general,
                                       .event = observe_event,
                                       .deliver = observe_deliver,
                                       .call = observe_call,
                                       .delivery_end = observe_delivery_end,
                                       .evaluates_read = evr_recorder_evaluates_read,
                                       .idles = evr_recorder_idles};
