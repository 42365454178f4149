#include "replay/hooks.h"

#include "bus/failure.h"
#include "record/bookkeeping.h"
#include "record/digest.h"
#include "replay/control.h"
#include "replay/cursor.h"
#include "replay/expect.h"
#include "replay/inputs.h"
#include "replay/lean.h"
#include "replay/reads.h"

/* The cue for a swap, delivery or call, which only a strict replay of a full recording has. */
static inline const evr_cue *expect_flow(evr_replay *replay, const evr_act *act)
{
    return replay->sees_flow || replay->used_up ? evr_expect(replay, act) : NULL;
}

static inline bool folds(evr_replay *replay, const evr_act *act)
{
    return replay->lean && replay->compares && evr_lean_folds(replay, act);
}

static inline bool settle(evr_replay *replay, const evr_act *act, bool matches)
{
    if (matches)
        evr_cursor_advance(replay);
    else
        evr_diverge_from_cue(replay, act);
    return matches;
}

/* Settles the cue of an event or check that is the right one. */
static bool settle_values(evr_replay *replay, const evr_act *act, evr_seen_type *type)
{
    const evr_plan *plan = evr_live_plan(replay, type, replay->cue->type);
    const evr_bytes live =
        plan ? evr_live_wire(replay, type->layout, act->payload) : (evr_bytes){0};
    if (replay->concluded)
        return false;
    if (live.data && plan->unignored && replay->outline->run.origin.untimed) {
        evr_diverge_in_supply(replay, 0, type->layout->name, plan->unignored->name,
                              "%s.%s is no longer ignored, and the text form has left it out",
                              type->layout->name, plan->unignored->name);
        return false;
    }
    if (live.data && !evr_plan_matches(plan, evr_cursor_data(replay), live)) {
        evr_diverge_in_fields(replay, act, plan, live);
        return false;
    }
    evr_control_pace(replay);
    return settle(replay, act, live.data != NULL);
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

static void begin_delivery(evr_replay *replay, evr_seen_type *type, uint64_t id)
{
    const uint32_t name = evr_live_type(replay, type)->name;
    evr_delivery *delivery = EVR_ARRAY_PUSH(&replay->deliveries);
    if (!delivery) {
        evr_replay_refuse(replay, "out of memory");
        return;
    }
    *delivery = (evr_delivery){id, name, 0, id && id == replay->channel->request.break_event};
    show_delivery(replay);
    EVR_SHOW(replay, step, EVR_STEP_DELIVER);
    EVR_TALLY(replay, deliveries, 1);
    evr_control_pass(replay, EVR_STEP_DELIVER, id);
}

static inline void break_once(evr_delivery *delivery)
{
    if (delivery->breaks) {
        delivery->breaks = false;
        evr_control_break("stopped just before the event's first handler\n");
    }
}

static bool is_same_type(evr_replay *replay, evr_seen_type *type, const evr_stored_type *recorded)
{
    const evr_plan *last = evr_live_type(replay, type)->plan;
    return (last && last->recorded == recorded->layout) ||
           strcmp(type->layout->name, recorded->layout->name) == 0;
}

/* Returns the event's recorded id, or 0. */
static uint64_t compare_event(evr_replay *replay, const evr_seen_event *event)
{
    const evr_act act = {.step = EVR_STEP_PUBLISH,
                         .how = event->kind,
                         .name = event->bus->name,
                         .source = event->source,
                         .layout = event->type->layout,
                         .payload = event->payload};
    if (replay->lean && replay->compares) {
        evr_lean_published(replay, event, &act);
        return 0;
    }
    const evr_cue *cue = evr_expect(replay, &act);
    if (!cue)
        return 0;
    const uint64_t id = cue->number;
    if (cue->how != event->kind || cue->name->hash != evr_live_bus(replay, event->bus)->hash ||
        cue->source->hash != evr_source_hash(event->source) ||
        !is_same_type(replay, event->type, cue->type)) {
        evr_diverge_from_cue(replay, &act);
        return 0;
    }
    if (!settle_values(replay, &act, event->type))
        return 0;
    EVR_TALLY(replay, events, 1);
    return id;
}

static uint64_t admit_event(evr_replay *replay, const evr_seen_event *event)
{
    evr_show_step(replay, EVR_STEP_PUBLISH, event->site);
    const uint64_t id =
        event->kind == EVR_EVENT_INPUT ? replay->injecting : compare_event(replay, event);
    if (id)
        EVR_SHOW(replay, last_event, id);
    if (event->note)
        evr_note_set(replay, event->note, id & ((UINT64_C(1) << EVR_NOTE_BITS) - 1));
    return id;
}

static void published(const evr_seen_event *event)
{
    evr_replay *replay = evr_replay_here();
    if (!replay) {
        evr_replay_count_unverified();
        return;
    }
    EVR_KEEP_ERRNO;
    const uint64_t id = admit_event(replay, event);
    if (event->kind == EVR_EVENT_IMMEDIATE)
        begin_delivery(replay, event->type, id);
}

static void delivering(const evr_seen_event *event)
{
    evr_replay *replay = evr_replay_here();
    /* A recording has nothing of the swap that was open when its session began. */
    if (!replay || !replay->open_swaps)
        return;
    EVR_KEEP_ERRNO;
    /* A full recording has an event that was queued before the session began from here on. */
    const bool known = evr_note_is_current(replay, event->note);
    const uint64_t id = known          ? evr_note_value(event->note)
                        : replay->lean ? 0
                                       : admit_event(replay, event);
    const evr_act act = {.step = EVR_STEP_DELIVER, .layout = event->type->layout, .number = id};
    evr_show_step(replay, EVR_STEP_DELIVER, event->site);
    const evr_cue *cue = expect_flow(replay, &act);
    if (cue) {
        settle(replay, &act,
               cue->number == id && (id || is_same_type(replay, event->type, cue->type)));
    } else if (folds(replay, &act)) {
        evr_digest_delivering(&replay->digests, evr_live_type(replay, event->type)->hash,
                              evr_digest_mark(event));
        evr_lean_folded(replay);
    }
    begin_delivery(replay, event->type, id);
}

static void calling(evr_seen_listener *listener, evr_seen_source *node, evr_call_phase phase,
                    evr_call_outcome previous)
{
    evr_replay *replay = evr_replay_here();
    evr_delivery *delivery = replay ? innermost(replay) : NULL;
    if (!delivery)
        return;
    EVR_KEEP_ERRNO;
    const evr_live live = *evr_live_listener(replay, listener);
    const evr_act act = {.step = EVR_STEP_CALL,
                         .how = phase,
                         .outcome = previous,
                         .name = listener->name,
                         .source = node};
    EVR_SHOW(replay, step, EVR_STEP_CALL);
    EVR_SHOW(replay, site, live.site);
    const evr_cue *cue = expect_flow(replay, &act);
    if (cue) {
        if (settle(replay, &act,
                   cue->name->hash == live.hash && cue->how == phase && cue->outcome == previous &&
                       cue->source->hash == evr_source_hash(node)))
            EVR_TALLY(replay, calls, 1);
    } else if (folds(replay, &act)) {
        evr_digest_calling(&replay->digests, live.hash, evr_source_hash(node), phase, previous);
        replay->digested_calls++;
        evr_lean_folded(replay);
    }
    delivery->handler = live.name;
    EVR_SHOW(replay, handler, live.name);
    break_once(delivery);
}

static void delivered(evr_call_outcome last)
{
    evr_replay *replay = evr_replay_here();
    evr_delivery *delivery = replay ? innermost(replay) : NULL;
    if (!delivery)
        return;
    EVR_KEEP_ERRNO;
    const evr_act act = {
        .step = EVR_STEP_RETURN, .outcome = last, .name = replay->channel->names + delivery->type};
    break_once(delivery);
    EVR_SHOW(replay, step, EVR_STEP_RETURN);
    const evr_cue *cue = expect_flow(replay, &act);
    if (cue) {
        settle(replay, &act, cue->outcome == last);
    } else if (folds(replay, &act)) {
        evr_digest_delivered(&replay->digests, last);
        evr_lean_folded(replay);
    }
    replay->deliveries.count--;
    show_delivery(replay);
}

static void swap_began(evr_seen_bus *bus, const char *site)
{
    evr_replay *replay = evr_replay_here();
    if (!replay)
        return;
    EVR_KEEP_ERRNO;
    const uint64_t name = evr_live_bus(replay, bus)->hash;
    const evr_act act = {.step = EVR_STEP_DISPATCH, .name = bus->name};
    evr_show_step(replay, EVR_STEP_DISPATCH, site);
    const evr_cue *cue = expect_flow(replay, &act);
    if (cue) {
        evr_control_pace(replay);
        settle(replay, &act, cue->name->hash == name);
    } else if (folds(replay, &act)) {
        evr_digest_swap_began(&replay->digests, name);
        evr_lean_folded(replay);
    }
    replay->open_swaps++;
    replay->now.segment++;
}

static void swap_ended(evr_seen_bus *bus, uint64_t left)
{
    (void)bus;
    evr_replay *replay = evr_replay_here();
    if (!replay || !replay->open_swaps)
        return;
    EVR_KEEP_ERRNO;
    const evr_act act = {.step = EVR_STEP_DISPATCHED, .number = left};
    EVR_SHOW(replay, step, EVR_STEP_DISPATCHED);
    const evr_cue *cue = expect_flow(replay, &act);
    if (cue) {
        settle(replay, &act, cue->number == left);
    } else if (folds(replay, &act)) {
        evr_digest_swap_ended(&replay->digests);
        evr_lean_folded(replay);
    }
    replay->open_swaps--;
}

static void frame_ended(bool by_dispatch)
{
    (void)by_dispatch;
    evr_replay *replay = evr_replay_here();
    if (!replay)
        return;
    EVR_KEEP_ERRNO;
    const evr_act act = {.step = EVR_STEP_FRAME};
    EVR_SHOW(replay, step, EVR_STEP_FRAME);
    const bool matched = evr_expect(replay, &act) && (!replay->lean || evr_lean_end_frame(replay));
    if (matched) {
        evr_control_pace(replay);
        EVR_TALLY(replay, frames, 1);
    }
    evr_control_pass(replay, EVR_STEP_FRAME, replay->now.frame);
    replay->now = (evr_moment){replay->now.frame + 1, 0};
    EVR_SHOW(replay, frame, replay->now.frame);
    evr_replay_show_unverified(replay);
    if (matched)
        evr_cursor_advance(replay);
    else
        evr_expect_free_frame(replay);
}

static void checked(const evr_seen_check *check)
{
    evr_replay *replay = evr_replay_here();
    if (!replay) {
        evr_replay_count_unverified();
        return;
    }
    EVR_KEEP_ERRNO;
    const evr_act act = {.step = EVR_STEP_CHECK,
                         .name = check->name,
                         .layout = check->type->layout,
                         .payload = check->value};
    evr_show_step(replay, EVR_STEP_CHECK, check->site);
    const evr_cue *cue = evr_expect(replay, &act);
    if (cue && strcmp(cue->name->text, check->name) != 0)
        evr_diverge_from_cue(replay, &act);
    else if (cue && settle_values(replay, &act, check->type))
        EVR_TALLY(replay, checks, 1);
}

static bool serves(evr_seen_read *read)
{
    evr_replay *replay = evr_replay_here();
    if (!replay) {
        evr_replay_count_unverified();
        return false;
    }
    EVR_KEEP_ERRNO;
    return evr_reads_serve(replay, read);
}

static bool supplies_inputs(evr_seen_bus *bus)
{
    evr_replay *replay = evr_replay_here();
    if (!replay)
        return false;
    EVR_KEEP_ERRNO;
    evr_inputs_supply(replay, bus);
    return true;
}

static void ignore_result(const evr_seen_read *read)
{
    (void)read;
}

const evr_observer evr_replay_hooks = {
    EVR_IGNORED_BOOKKEEPING,
    .published = published,
    .delivering = delivering,
    .calling = calling,
    .delivered = delivered,
    .swap_began = swap_began,
    .swap_ended = swap_ended,
    .frame_ended = frame_ended,
    .drops_input = evr_replay_drops_input,
    .supplies_inputs = supplies_inputs,
    .serves = serves,
    .read = ignore_result,
    .checked = checked,
};
