/* Follows the program's records: has each compared, keeps the channel's account of where the
 * program is, and pauses where a tool has asked for it. If the replay is being recorded, the
 * recorder gets each record next, so it sees the inputs and results that the replay supplied. */
#include "replay/observer.h"

#include "bus/sides.h"
#include "replay/control.h"
#include "replay/expect.h"
#include "replay/inputs.h"
#include "replay/marks.h"
#include "replay/order.h"
#include "replay/posts.h"
#include "replay/side_end.h"
#include "replay/sides.h"
#include "replay/survival.h"
#include "replay/take_over.h"
#include "replay/turns.h"
#include "replay/verdict.h"
#include "replay/waits.h"

static inline evr_delivery *innermost(const evr_replay *replay)
{
    return replay->deliveries.count ? &replay->deliveries.items[replay->deliveries.count - 1]
                                    : NULL;
}

static inline void show_delivery(evr_replay *replay)
{
    const evr_delivery *delivery = innermost(replay);
    EVR_SHOW(replay, event, delivery ? delivery->event : 0);
    EVR_SHOW(replay, type, delivery ? delivery->type : 0);
    EVR_SHOW(replay, handler, delivery ? delivery->handler : 0);
}

static void begin_delivery(evr_replay *replay, evr_type_info *type, uint64_t id)
{
    const evr_live *live = evr_live_type(replay, type);
    const uint32_t name = live->name;
    const bool leaves_out = live->standing != EVR_STANDING_COMPARED;
    const bool is_ordered = EVR_UNLIKELY(evr_order_is_kept(replay)) && !leaves_out;
    if (is_ordered)
        evr_order_wait(replay);
    evr_delivery *delivery = EVR_ARRAY_PUSH(&replay->deliveries);
    if (!delivery) {
        evr_replay_refuse(replay, "out of memory");
        return;
    }
    *delivery =
        (evr_delivery){id, name, 0, leaves_out, id && id == replay->channel->request.break_event};
    show_delivery(replay);
    EVR_SHOW(replay, last, EVR_RECORD_DELIVER);
    EVR_COUNT(replay, deliveries, 1);
    evr_control_pass(replay, EVR_RECORD_DELIVER, id);
    if (is_ordered)
        evr_order_release(replay);
}

static inline void break_once(evr_delivery *delivery)
{
    if (delivery->breaks) {
        delivery->breaks = false;
        evr_control_break("stopped just before the event's first handler\n");
    }
}

/* A lean recording has the payload of an event with a tolerance, as a record of its own. */
EVR_NOINLINE void expect_tolerant(evr_replay *replay, const evr_record *event)
{
    const evr_type_info *recorded = evr_live_type(replay, event->type)->digested_as;
    if (!(recorded ? recorded : event->type)->has_tolerance)
        return;
    evr_record tolerant = evr_tolerant_of_event(event);
    evr_show_record(replay, event);
    if (evr_replay_is_of_format_1(replay))
        evr_gap_list(&replay->channel->gaps, EVR_GAP_FORMAT_1, "the tolerant fields of %s",
                     event->type->layout->name);
    else
        evr_expect_and_advance(replay, &tolerant);
}

/* An event from outside any stream is compared after all once a stream meets it.
 * Returns whether it is such an event. */
static inline bool count_if_inherited(evr_replay *replay, const evr_slots *slots)
{
    const bool inherited = evr_slot_is_marked(replay, slots, EVR_SLOT_FROM_OUTSIDE);
    if (EVR_UNLIKELY(inherited))
        EVR_COUNT(replay, inherited, 1);
    return inherited;
}

/* Returns the event's recorded id, or 0, and keeps that in its slot while it waits. */
static uint64_t admit_event(evr_replay *replay, evr_record *event)
{
    uint64_t id = 0;
    bool is_new = false;
    evr_show_record(replay, event);
    if (event->event_kind == EVR_EVENT_INPUT) {
        id = replay->injecting;
    } else if (evr_live_is_left_out(replay, event->type)) {
        is_new = evr_live_type(replay, event->type)->standing == EVR_STANDING_NEW;
    } else if (evr_expect(replay, event)) {
        id = replay->expected.event_id;
        evr_control_pace(replay);
        evr_cursor_advance(replay);
        EVR_COUNT(replay, events, 1);
    }
    if (id)
        EVR_SHOW(replay, last_event, id);
    if (!event->posting.slots)
        return id;
    uint64_t slot = id & EVR_SLOT_VALUE_MAX;
    if (is_new)
        slot = EVR_SLOT_MARK(EVR_SLOT_OF_NEW_TYPE);
    else if (replay->lean && !evr_event_comes_by_inbox(event->event_kind))
        slot = EVR_SLOT_MARK(EVR_SLOT_DIGESTED);
    evr_slot_set(event->posting.slots, replay->options.session, slot);
    return id;
}

EVR_NOINLINE void follow_post(evr_replay *replay, evr_record *post)
{
    if (replay->side && !replay->as_side.is_job && replay->chunk)
        evr_wait_for_logic(replay, replay->chunk->logic_frame, evr_side_lead(replay));
    replay->as_side.work++;
    admit_event(replay, post);
    if (replay->as_side.is_job)
        evr_posts_place_job(replay);
    evr_posts_count(replay, post);
}

static void follow_event(evr_replay *replay, evr_record *event)
{
    if (EVR_UNLIKELY(event->event_kind == EVR_EVENT_POSTED)) {
        follow_post(replay, event);
        return;
    }
    if (event->event_kind == EVR_EVENT_TIMER)
        count_if_inherited(replay, event->posting.slots);
    if (replay->lean && !evr_record_is_input(event) && !evr_live_is_left_out(replay, event->type) &&
        EVR_UNLIKELY(event->type->has_tolerance || replay->has_changed_types))
        expect_tolerant(replay, event);
    const uint64_t id = admit_event(replay, event);
    if (event->event_kind == EVR_EVENT_IMMEDIATE)
        begin_delivery(replay, event->type, id);
}

static void follow_delivery(evr_replay *replay, evr_record *delivery)
{
    const evr_slots *slots = delivery->posting.slots;
    uint64_t id = 0;
    if (EVR_UNLIKELY(delivery->event_kind == EVR_EVENT_POSTED) ||
        (!count_if_inherited(replay, slots) && evr_slot_is_current(replay, slots) &&
         !evr_slot_is_marked(replay, slots, EVR_SLOT_DIGESTED))) {
        id = evr_slot_event_id(replay, slots);
    } else if (!replay->lean) {
        /* It was queued before the session or its last stretch began, or by another thread, and is
         * first met here. */
        evr_record event = evr_event_of_delivery(delivery);
        id = admit_event(replay, &event);
    }
    delivery->event_id = id;
    evr_show_record(replay, delivery);
    EVR_ASSUME(delivery->kind == EVR_RECORD_DELIVER && delivery->span == EVR_SPAN_DELIVERY);
    if (!evr_live_is_left_out(replay, delivery->type))
        evr_expect_and_advance(replay, delivery);
    begin_delivery(replay, delivery->type, id);
}

EVR_ALWAYS_INLINE void follow_call(evr_replay *replay, evr_record *call)
{
    const evr_live handler = *evr_live_listener(replay, call->names.name, call->names.site);
    EVR_SHOW(replay, last, EVR_RECORD_CALL);
    EVR_SHOW(replay, site, handler.site);
    EVR_ASSUME(call->kind == EVR_RECORD_CALL && call->span == EVR_SPAN_CALL);
    if (!EVR_UNLIKELY(innermost(replay)->is_left_out) && evr_expect_and_advance(replay, call))
        EVR_COUNT(replay, calls, !handler.is_own);
    else if (EVR_UNLIKELY(replay->survival.has_begun) && call->outcome != EVR_CALL_NONE)
        evr_survival_end_call(replay);
    evr_delivery *delivery = innermost(replay);
    delivery->handler = handler.name;
    EVR_SHOW(replay, handler, handler.name);
    break_once(delivery);
}

EVR_ALWAYS_INLINE void follow_delivery_end(evr_replay *replay, evr_record *end)
{
    break_once(innermost(replay));
    evr_show_record(replay, end);
    EVR_ASSUME(end->kind == EVR_RECORD_END && end->span == EVR_SPAN_DELIVERY);
    const bool matched =
        !EVR_UNLIKELY(innermost(replay)->is_left_out) && evr_expect_and_advance(replay, end);
    if (!matched && EVR_UNLIKELY(replay->survival.has_begun))
        evr_survival_end_call(replay);
    replay->deliveries.count--;
    show_delivery(replay);
}

/* A recording has nothing more of the spans that were open when its session began. */
EVR_ALWAYS_INLINE void follow(evr_replay *replay, evr_record *record, evr_record_kind kind)
{
    switch (kind) {
    case EVR_RECORD_EVENT:
        follow_event(replay, record);
        break;
    case EVR_RECORD_DELIVER:
        if (replay->open_swaps)
            follow_delivery(replay, record);
        break;
    case EVR_RECORD_CALL:
        if (replay->deliveries.count)
            follow_call(replay, record);
        break;
    case EVR_RECORD_END:
        if (record->span == EVR_SPAN_DELIVERY && replay->deliveries.count) {
            follow_delivery_end(replay, record);
        } else if (record->span == EVR_SPAN_SWAP && replay->open_swaps) {
            evr_show_record(replay, record);
            evr_expect_and_advance(replay, record);
            replay->open_swaps--;
        }
        break;
    case EVR_RECORD_SWAP:
        evr_show_record(replay, record);
        evr_expect_in_time(replay, record);
        replay->open_swaps++;
        replay->now.segment++;
        if (EVR_UNLIKELY(record->names.bus->is_dispatcher))
            evr_inputs_count_swap(replay, record->names.bus);
        break;
    case EVR_RECORD_CHECK:
        evr_follow_check(replay, record);
        break;
    case EVR_RECORD_FRAME:
        evr_follow_frame(replay, record);
        break;
    default:
        evr_follow_mark(replay, record);
    }
}

/* Its swaps are not compared, and its frames are its own. */
static void follow_side(evr_replay *replay, evr_record *record)
{
    const bool was_at_end = evr_cursor_is_at_end(replay);
    if (record->kind == EVR_RECORD_SWAP) {
        replay->as_side.in_extra_swap &= !record->names.bus->is_dispatcher;
        evr_turns_begin(replay, record);
        replay->open_swaps++;
        replay->shared->at_work++;
    } else if (record->span == EVR_SPAN_SWAP && replay->open_swaps) {
        replay->open_swaps--;
        if (!--replay->shared->at_work && replay->is_rerun)
            evr_replay_ring(replay);
    } else if (record->span != EVR_SPAN_SWAP && record->kind != EVR_RECORD_FRAME) {
        if (replay->lean && replay->expected.kind == EVR_RECORD_NONE &&
            evr_traits[record->kind].compared)
            evr_cursor_settle(replay, false);
        replay->as_side.all_deliveries += record->kind == EVR_RECORD_DELIVER;
        follow(replay, record, record->kind);
    }
    if (replay->lean) {
        atomic_store_explicit(&replay->side->event_digest, replay->digests.events,
                              memory_order_relaxed);
        atomic_store_explicit(&replay->side->call_digest, replay->digests.calls,
                              memory_order_relaxed);
    }
    if (!was_at_end && evr_cursor_is_at_end(replay) && replay->compares &&
        !evr_record_is_post(record))
        evr_side_reaches_end(replay);
}

static void count_outside_streams(const evr_replay *logic, const evr_record *record)
{
    const evr_slots *slots = record->posting.slots;
    /* Nor are the handlers compared that get an event which a stream has queued. */
    const bool takes_over = record->kind == EVR_RECORD_DELIVER &&
                            !evr_slot_is_marked(logic, slots, EVR_SLOT_FROM_OUTSIDE);
    if ((evr_record_has_payload(record) && !evr_record_is_post(record)) || takes_over)
        logic->channel->other_threads_records++;
    /* The recording has this event too, which matters if it comes to a stream. */
    if (record->kind == EVR_RECORD_EVENT && slots)
        evr_slot_set(record->posting.slots, logic->options.session,
                     EVR_SLOT_MARK(EVR_SLOT_FROM_OUTSIDE));
    if (evr_record_is_post(record))
        evr_posts_count(logic, record);
    else if (record->kind == EVR_RECORD_RECEIVE)
        evr_posts_count_receipt(logic, record);
}

EVR_NOINLINE void observe_other_thread(evr_record *record)
{
    evr_side_join_for(record);
    const evr_visit visit __attribute__((cleanup(evr_visit_end))) = evr_visit_begin();
    if (!visit.logic)
        return;
    const evr_observer recorder = evr_replaying.recorder;
    const bool is_edge = record->kind == EVR_RECORD_THREAD || record->kind == EVR_RECORD_JOB;
    evr_replay *replay = evr_side_here(&visit);
    /* The stream's replay may go to another thread as soon as it has been left. */
    if (is_edge && recorder)
        recorder(record);
    if (is_edge)
        evr_sides_follow_edge(&visit, record);
    else if (record->kind == EVR_RECORD_BUS)
        evr_sides_follow_bus(visit.logic, record);
    else if (!replay)
        count_outside_streams(visit.logic, record);
    else if (!replay->as_side.runs_free)
        follow_side(replay, record);
    if (!is_edge && recorder)
        recorder(record);
    if ((replay = evr_side_here(&visit)))
        evr_replay_act_on_verdict(replay);
}

/* The fast paths pass the record's kind as a constant. */
EVR_ALWAYS_INLINE void observe(evr_record *record, evr_record_kind kind)
{
    EVR_KEEP_ERRNO;
    evr_replay *replay = evr_replay_here();
    if (EVR_UNLIKELY(!replay)) {
        observe_other_thread(record);
        return;
    }
    follow(replay, record, kind);
    const evr_observer recorder = evr_replaying.recorder;
    if (recorder)
        recorder(record);
    evr_replay_act_on_verdict(replay);
    if (EVR_UNLIKELY(replay->awaits_take_over))
        evr_take_over_if_due(replay);
}

static void observe_general(evr_record *record)
{
    observe(record, record->kind);
}

static void observe_event(evr_record *event)
{
    observe(event, EVR_RECORD_EVENT);
}

static void observe_call(evr_record *call)
{
    observe(call, EVR_RECORD_CALL);
}

static void observe_end(evr_record *end)
{
    observe(end, EVR_RECORD_END);
}

const evr_hook_table evr_replay_hooks = {.observer = observe_general,
                                         .event = observe_event,
                                         .deliver = observe_general,
                                         .call = observe_call,
                                         .delivery_end = observe_end,
                                         .supplier = &evr_replay_supplier,
                                         .skips_swap = evr_replay_skips_swap};
