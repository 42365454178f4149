/* Follows the program's records: has each compared, keeps the channel's account of where the
 * program is, and pauses where a tool has asked for it. If the replay is being recorded, the
 * recorder gets each record next, so it sees the inputs and results that the replay supplied. */
#include "replay/observer.h"

#include "replay/control.h"
#include "replay/expect.h"
#include "replay/inputs.h"
#include "replay/pictures.h"
#include "replay/reads.h"
#include "replay/survival.h"
#include "replay/text.h"
#include "replay/verdict.h"
#include "replay/wakes.h"
#include "stream/captured_names.h"

/* In an event's slot, in place of its recorded id: another thread published it. */
#define FROM_ANOTHER_THREAD EVR_SLOT_VALUE_MAX
/* Or its type is new. The CANCEL of a timer that has fired has no type to tell that by. */
#define OF_NEW_TYPE (EVR_SLOT_VALUE_MAX - 1)

EVR_ALWAYS_INLINE bool expect_and_advance(evr_replay *replay, evr_record *record)
{
    if (!evr_expect(replay, record))
        return false;
    evr_cursor_advance(replay);
    return true;
}

/* The same, at a place where a replay waits to keep to its speed. */
static inline bool expect_in_time(evr_replay *replay, evr_record *record)
{
    if (!evr_expect(replay, record))
        return false;
    evr_control_pace(replay);
    evr_cursor_advance(replay);
    return true;
}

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

static inline bool is_left_out(evr_replay *replay, evr_type_info *type)
{
    return EVR_UNLIKELY(evr_live_type(replay, type)->standing != EVR_STANDING_COMPARED);
}

static void begin_delivery(evr_replay *replay, evr_type_info *type, uint64_t id)
{
    const uint32_t name = evr_live_type(replay, type)->name;
    evr_delivery *delivery = EVR_ARRAY_PUSH(&replay->deliveries);
    if (!delivery) {
        evr_replay_refuse(replay, "out of memory");
        return;
    }
    *delivery = (evr_delivery){id, name, 0, is_left_out(replay, type),
                               id && id == replay->channel->request.break_event};
    show_delivery(replay);
    EVR_SHOW(replay, last, EVR_RECORD_DELIVER);
    EVR_COUNT(replay, deliveries, 1);
    evr_control_pass(replay, EVR_RECORD_DELIVER, id);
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
        expect_and_advance(replay, &tolerant);
}

/* An event that another thread published is compared after all once the logic thread meets it.
 * Returns whether it is such an event. */
static inline bool count_if_inherited(evr_replay *replay, const evr_slots *slots)
{
    const bool inherited =
        evr_slot_is_current(replay, slots) && evr_slot_value(slots) == FROM_ANOTHER_THREAD;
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
    } else if (is_left_out(replay, event->type)) {
        is_new = evr_live_type(replay, event->type)->standing == EVR_STANDING_NEW;
    } else if (evr_expect(replay, event)) {
        id = replay->expected.event_id;
        evr_control_pace(replay);
        evr_cursor_advance(replay);
        EVR_COUNT(replay, events, 1);
    }
    if (id)
        EVR_SHOW(replay, last_event, id);
    if (event->posting.slots)
        evr_slot_set(event->posting.slots, replay->options.session,
                     is_new ? OF_NEW_TYPE : id & EVR_SLOT_VALUE_MAX);
    return id;
}

static void follow_event(evr_replay *replay, evr_record *event)
{
    if (event->event_kind == EVR_EVENT_TIMER)
        count_if_inherited(replay, event->posting.slots);
    if (replay->lean && !evr_record_is_input(event) && !is_left_out(replay, event->type) &&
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
    if (!count_if_inherited(replay, slots) && evr_slot_is_current(replay, slots)) {
        id = evr_slot_value(slots) == OF_NEW_TYPE ? 0 : evr_slot_value(slots);
    } else if (!replay->lean) {
        /* It was queued before the session began, or by another thread, and is first met here. */
        evr_record event = evr_event_of_delivery(delivery);
        id = admit_event(replay, &event);
    }
    delivery->event_id = id;
    evr_show_record(replay, delivery);
    EVR_ASSUME(delivery->kind == EVR_RECORD_DELIVER && delivery->span == EVR_SPAN_DELIVERY);
    if (!is_left_out(replay, delivery->type))
        expect_and_advance(replay, delivery);
    begin_delivery(replay, delivery->type, id);
}

EVR_ALWAYS_INLINE void follow_call(evr_replay *replay, evr_record *call)
{
    const evr_live handler = *evr_live_listener(replay, call->names.name, call->names.site);
    EVR_SHOW(replay, last, EVR_RECORD_CALL);
    EVR_SHOW(replay, site, handler.site);
    EVR_ASSUME(call->kind == EVR_RECORD_CALL && call->span == EVR_SPAN_CALL);
    if (!EVR_UNLIKELY(innermost(replay)->is_left_out) && expect_and_advance(replay, call))
        EVR_COUNT(replay, calls, 1);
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
        !EVR_UNLIKELY(innermost(replay)->is_left_out) && expect_and_advance(replay, end);
    if (!matched && EVR_UNLIKELY(replay->survival.has_begun))
        evr_survival_end_call(replay);
    replay->deliveries.count--;
    show_delivery(replay);
}

static void follow_cancel(evr_replay *replay, evr_record *cancel)
{
    /* A full recording has nothing of an event that came and went before it was first delivered. */
    const evr_slots *slots = cancel->posting.slots;
    if ((evr_slot_is_current(replay, slots) ? evr_slot_value(slots) == OF_NEW_TYPE
                                            : !replay->lean) ||
        evr_is_final_cleanup(replay->outline, cancel, replay->now.frame))
        return;
    const bool has_id = cancel->type && evr_slot_value(slots) != FROM_ANOTHER_THREAD;
    cancel->event_id = has_id ? evr_slot_value(slots) : 0;
    if (!cancel->posting.with_bus)
        evr_show_record(replay, cancel);
    expect_and_advance(replay, cancel);
}

static void follow_check(evr_replay *replay, evr_record *check)
{
    evr_show_record(replay, check);
    if (!replay->is_rerun && evr_additions_skip_check(replay, check))
        return;
    if (!expect_in_time(replay, check))
        return;
    if (replay->outline->run.setup.captured)
        evr_screen_apply(&replay->screen, evr_screen_value(check));
    if (!evr_additions_check_counts(replay, check))
        return;
    EVR_COUNT(replay, checks, 1);
    if (replay->outline->run.setup.captured &&
        evr_is_request_name(evr_name_text(check->names.name)))
        EVR_COUNT(replay, requests, 1);
}

static void follow_frame(evr_replay *replay, evr_record *frame)
{
    evr_show_record(replay, frame);
    frame->totals.digests = replay->digests;
    frame->totals.has_digests = replay->lean;
    const bool matched = evr_expect(replay, frame);
    if (matched) {
        evr_cursor_count_digested(replay);
        replay->digests = (evr_digests){0};
        evr_control_pace(replay);
        EVR_COUNT(replay, frames, 1);
    }
    evr_control_pass(replay, EVR_RECORD_FRAME, replay->now.frame);
    replay->now = (evr_moment){replay->now.frame + 1, 0};
    EVR_SHOW(replay, frame, replay->now.frame);
    if (matched)
        evr_cursor_advance(replay);
    else
        evr_expect_free_frame(replay);
}

/* A kind that needs no following of its own. Reads were compared when they were served. */
static void follow_other(evr_replay *replay, evr_record *record)
{
    if (record->kind == EVR_RECORD_READ || !evr_traits[record->kind].compared || replay->is_rerun)
        return;
    if (record->type && evr_use_is_event(record->type->use) && is_left_out(replay, record->type))
        return;
    if (record->kind == EVR_RECORD_CANCEL) {
        follow_cancel(replay, record);
        return;
    }
    evr_show_record(replay, record);
    expect_in_time(replay, record);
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
            expect_and_advance(replay, record);
            replay->open_swaps--;
        }
        break;
    case EVR_RECORD_SWAP:
        evr_show_record(replay, record);
        expect_in_time(replay, record);
        replay->open_swaps++;
        replay->now.segment++;
        if (EVR_UNLIKELY(record->names.bus->is_dispatcher))
            evr_inputs_count_swap(replay, record->names.bus);
        break;
    case EVR_RECORD_CHECK:
        follow_check(replay, record);
        break;
    case EVR_RECORD_FRAME:
        follow_frame(replay, record);
        break;
    default:
        follow_other(replay, record);
    }
}

static void observe_other_thread(const evr_record *record)
{
    /* Nor are the handlers compared that get an event which the logic thread has queued. */
    const bool takes_over = record->kind == EVR_RECORD_DELIVER &&
                            evr_slot_value(record->posting.slots) != FROM_ANOTHER_THREAD;
    if (evr_record_has_payload(record) || takes_over)
        evr_replaying.channel->other_threads_records++;
    /* The recording has this event too, which matters if its bus comes to the logic thread. */
    if (record->kind == EVR_RECORD_EVENT && record->posting.slots)
        evr_slot_set(record->posting.slots, evr_replaying.session, FROM_ANOTHER_THREAD);
}

static inline void act_on_verdict(evr_replay *replay)
{
    if (EVR_UNLIKELY(replay->owes_verdict)) {
        replay->owes_verdict = false;
        replay->options.concluded();
    }
}

/* The fast paths pass the record's kind as a constant. */
EVR_ALWAYS_INLINE void observe(evr_record *record, evr_record_kind kind)
{
    EVR_KEEP_ERRNO;
    evr_replay *replay = evr_replay_here();
    if (replay)
        follow(replay, record, kind);
    else
        observe_other_thread(record);
    const evr_observer recorder = evr_replaying.recorder;
    if (recorder)
        recorder(record);
    if (replay)
        act_on_verdict(replay);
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

static bool expects_earlier_timers(void)
{
    const evr_replay *replay = evr_replay_here();
    return replay && (replay->is_rerun || !evr_replay_is_of_format_1(replay));
}

static bool supplies_inputs(evr_name *bus)
{
    evr_replay *replay = evr_replay_here();
    if (!replay)
        return false;
    EVR_KEEP_ERRNO;
    evr_inputs_supply(replay, bus);
    act_on_verdict(replay);
    return true;
}

static bool serves(evr_record *read, void *buffer, size_t capacity)
{
    evr_replay *replay = evr_replay_here();
    if (!replay) {
        evr_replaying.channel->other_threads_reads++;
        return false;
    }
    EVR_KEEP_ERRNO;
    const bool served = evr_reads_serve(replay, read, buffer, capacity);
    act_on_verdict(replay);
    return served;
}

static uint64_t next_wake(void)
{
    evr_replay *replay = evr_replay_here();
    EVR_KEEP_ERRNO;
    return replay ? evr_wakes_next(replay) : EVR_WAKE_ANY;
}

static void takes_wake(uint64_t number)
{
    evr_replay *replay = evr_replay_here();
    EVR_KEEP_ERRNO;
    if (replay)
        evr_wakes_take(replay, number);
}

static bool peeks(const char *poll, int64_t *result)
{
    EVR_KEEP_ERRNO;
    evr_replay *replay = evr_replay_here();
    return replay && evr_reads_peek(replay, poll, result);
}

static void names_changes(const char *data, const char *scripts)
{
    if (!evr_replay_here())
        return;
    EVR_SET_TEXT(evr_replaying.channel->gaps.of[EVR_GAP_CHANGED], "%s", data);
    EVR_SET_TEXT(evr_replaying.channel->gaps.of[EVR_GAP_SCRIPTS], "%s", scripts);
}

static bool awaits(int file)
{
    evr_replay *replay = evr_replay_here();
    return replay && evr_inputs_await_descriptor(replay, file);
}

static void refuses(const char *why)
{
    evr_replay *replay = evr_replay_here();
    EVR_KEEP_ERRNO;
    if (replay)
        evr_replay_refuse(replay, "%s", why);
}

static evr_replay_manner manner(void)
{
    const evr_replay *replay = evr_replay_here();
    return (evr_replay_manner){.compares_format_1 =
                                   !replay->is_rerun && evr_replay_is_of_format_1(replay),
                               .is_rerun = replay->is_rerun,
                               .is_paced = replay->channel->speed > 0,
                               .is_recorded = evr_replaying.recorder != NULL,
                               .has_verdict = replay->concluded,
                               .is_over = evr_replayer_is_over()};
}

const evr_supplier evr_replay_supplier = {.manner = manner,
                                          .offers_picture = evr_pictures_take_offer,
                                          .lacks_drawing = evr_pictures_list_unchecked,
                                          .expects_earlier_timers = expects_earlier_timers,
                                          .supplies_inputs = supplies_inputs,
                                          .serves = serves,
                                          .peeks = peeks,
                                          .refuses = refuses,
                                          .next_wake = next_wake,
                                          .takes_wake = takes_wake,
                                          .names_changes = names_changes,
                                          .awaits = awaits};

const evr_hook_table evr_replay_hooks = {.observer = observe_general,
                                         .event = observe_event,
                                         .deliver = observe_general,
                                         .call = observe_call,
                                         .delivery_end = observe_end,
                                         .supplier = &evr_replay_supplier};
