#include "replay/turns.h"

#include "platform/process.h"
#include "replay/control.h"
#include "replay/divergence.h"
#include "replay/expect.h"
#include "replay/posts.h"
#include "replay/waits.h"

enum {
    NAP_NS = 200000,
    SHORT_STALL_NS = 200000000,
    SWAPS_PER_WAKE_MAX = 8
};

void evr_turns_nap(evr_replay *replay)
{
    evr_bell *changed = &replay->shared->changed;
    evr_bell_wait(changed, *changed, NAP_NS);
}

static bool expects_turn(const evr_replay *replay)
{
    return replay->expected.kind == EVR_RECORD_FRAME && replay->expected.names.bus;
}

static bool expects_turn_of(const evr_replay *replay, const evr_name *bus)
{
    return expects_turn(replay) && replay->expected.names.bus->hash == bus->hash;
}

/* The inputs and RECEIVEs of the next turn are at its front, and more may follow them. */
static const evr_input_queue *queue_of_turn(evr_replay *replay)
{
    static const evr_input_queue nothing;
    const evr_input_queue *queue =
        evr_queue_of_bus(&replay->queues, replay->expected.names.bus->hash);
    if (queue)
        evr_cursor_look_ahead(replay, queue, replay->now.frame + 2);
    return queue ? queue : &nothing;
}

static bool is_of_next_turn(const evr_replay *replay, const evr_record *given)
{
    return given->frame <= replay->now.frame + 1 &&
           !(given->kind == EVR_RECORD_RECEIVE && given->posting.with_bus);
}

/* Whether all the next turn's posts are there. It waits that long for one that is not. */
static bool has_posts(evr_replay *replay, evr_name *bus, uint64_t wait_ns, bool *takes_input)
{
    const evr_input_queue *queue = queue_of_turn(replay);
    evr_record given, next = {0};
    for (size_t at = queue->first_at; at < queue->list.size;) {
        at = evr_list_get(&queue->list, at, &given);
        if (!is_of_next_turn(replay, &given))
            break;
        *takes_input |= given.kind != EVR_RECORD_RECEIVE;
        if (at < queue->list.size)
            evr_list_get(&queue->list, at, &next);
        /* One sender's posts come in order. */
        const bool is_last_of_sender =
            at == queue->list.size || next.kind != EVR_RECORD_RECEIVE ||
            !is_of_next_turn(replay, &next) ||
            evr_sender_of_receipt(&next) != evr_sender_of_receipt(&given);
        if (given.kind == EVR_RECORD_RECEIVE && is_last_of_sender &&
            !evr_posts_has(replay, bus, &given, wait_ns)) {
            evr_posts_show_awaited(replay, &given);
            return false;
        }
    }
    evr_posts_show_awaited(replay, NULL);
    return true;
}

static bool is_ready(evr_replay *replay, evr_name *bus, uint64_t wait_ns)
{
    bool takes_input = false;
    if (!has_posts(replay, bus, wait_ns, &takes_input))
        return false;
    /* An input may stand for something that the logic has done. */
    const uint64_t lead =
        evr_replay_keeps_to_recording(replay) && !takes_input ? evr_side_lead(replay) : 0;
    if (evr_logic_is_near(replay, replay->chunk->logic_frame, lead))
        return true;
    if (wait_ns)
        evr_turns_nap(replay);
    return false;
}

/* In a rerun the turn's posts may never come, and then it must not hold up the ones after it. */
static bool is_overdue(const evr_replay *replay, evr_bus_work work)
{
    return replay->is_rerun && work.has_posts &&
           evr_logic_frame(replay) > replay->chunk->logic_frame;
}

/* Whether the turn's posts cannot come while this thread waits for them. */
static bool is_in_the_way(evr_replay *replay, evr_name *bus)
{
    bool takes_input = false, holds_mutex = false;
    evr_wait_state wait = evr_wait_softly(replay, EVR_PATIENCE_POST);
    while (!has_posts(replay, bus, evr_wait_slice_ns(&wait), &takes_input) &&
           evr_wait_goes_on(&wait) && !(holds_mutex = evr_holds_wanted_mutex()) &&
           (wait.stalled_ns < SHORT_STALL_NS || !evr_others_are_quiet(replay)))
        continue;
    evr_wait_end(&wait);
    return holds_mutex;
}

/* A thread that sleeps until it is woken may have no other swap to take the turn in. It is woken
 * about once for each post or frame, so one that swaps far more often must be polling. */
static bool will_swap_again(const evr_replay *replay)
{
    const evr_side_state *self = &replay->as_side;
    const uint64_t wakes = self->all_deliveries + evr_logic_frame(replay) + 1;
    return replay->has_given_way || self->all_idle_swaps > wakes * SWAPS_PER_WAKE_MAX;
}

/* Once the idle swaps are used up. A thread that never had one waits inside its swap. */
static bool wait_for_turn(evr_replay *replay, evr_name *bus)
{
    if (!replay->as_side.has_idled && replay->compares) {
        evr_wait_for_logic(replay, replay->chunk->logic_frame, evr_side_lead(replay));
        return !is_in_the_way(replay, bus);
    }
    if (!evr_replay_keeps_to_recording(replay))
        return false;
    bool has_come;
    evr_wait_state wait = replay->compares && !will_swap_again(replay)
                              ? evr_wait_reluctantly(replay, EVR_PATIENCE_TURN)
                              : evr_wait_softly(replay, EVR_PATIENCE_TURN);
    while (!(has_come = is_ready(replay, bus, evr_wait_slice_ns(&wait))) &&
           evr_wait_goes_on(&wait) &&
           !(replay->is_rerun && (evr_logic_frame(replay) > replay->chunk->logic_frame ||
                                  evr_posts_has_free(replay, bus))) &&
           !(wait.stalled_ns && evr_holds_wanted_mutex()))
        continue;
    evr_wait_end(&wait);
    replay->has_given_way |= wait.has_given_up;
    return has_come;
}

/* What came before the next turn. More events may be on their way to the digests, or else those
 * differ. */
static bool has_done_work(const evr_replay *replay)
{
    const evr_record *turn = &replay->expected;
    return replay->as_side.work >= turn->event_id &&
           (!replay->compares || evr_cursor_digests_match(replay) ||
            replay->digested_events >= turn->totals.events);
}

static bool takes_turn(evr_replay *replay, evr_name *bus, evr_bus_work work)
{
    evr_side_state *self = &replay->as_side;
    const evr_record *turn = &replay->expected;
    const bool has_idled_enough = self->idle_swaps >= turn->totals.swaps;
    self->has_idled |= turn->totals.swaps > 0;
    if (!has_idled_enough && !has_done_work(replay))
        return false;
    self->is_turn_late = !is_ready(replay, bus, 0) && !is_overdue(replay, work) &&
                         !(has_idled_enough && wait_for_turn(replay, bus));
    return !self->is_turn_late;
}

/* Getting through the recorded idle swaps is progress. Beyond them the loop may be spinning. */
static void count_idle_swap(evr_replay *replay)
{
    evr_side_state *self = &replay->as_side;
    const evr_record *expected = &replay->expected;
    self->all_idle_swaps++;
    const bool is_counted = expected->kind == EVR_RECORD_FRAME || evr_cursor_is_at_end(replay);
    if (is_counted && self->idle_swaps++ < expected->totals.swaps) {
        EVR_COUNT(replay, consumed, 1);
        return;
    }
    self->idle_swaps += !is_counted;
    self->is_beyond |= evr_cursor_is_at_end(replay);
    if (is_counted || expected->kind == EVR_RECORD_NONE)
        evr_turns_nap(replay);
}

bool evr_turns_skip_swap(evr_replay *replay, evr_name *bus, evr_bus_work work)
{
    evr_side_state *self = &replay->as_side;
    evr_replay_heed_others(replay);
    if (replay->concluded)
        return !evr_bus_has_work(work);
    evr_cursor_settle(replay,
                      work.has_queued || (replay->compares && work.has_posts && !self->has_idled));
    /* Every descriptor is readable in a replay, so the loop may come to this bus out of turn. So it
     * does if it has had to pass another bus by. */
    const bool is_out_of_turn = (work.has_descriptor || (self->is_turn_late && replay->compares)) &&
                                expects_turn(replay) && !expects_turn_of(replay, bus);
    if (work.has_queued && !is_out_of_turn)
        return false;
    if (expects_turn_of(replay, bus) && takes_turn(replay, bus, work))
        return false;
    /* A rerun's timers may have been set later than they were. */
    const bool is_unscheduled = replay->is_rerun && work.has_timers && !expects_turn(replay) &&
                                !evr_replay_keeps_to_recording(replay);
    self->in_extra_swap = is_unscheduled || evr_posts_has_free(replay, bus);
    if (!self->in_extra_swap)
        count_idle_swap(replay);
    return !self->in_extra_swap;
}

bool evr_turns_can_go_on(evr_replay *replay, evr_name *bus)
{
    evr_side_state *self = &replay->as_side;
    if (replay->concluded || !evr_replay_keeps_to_recording(replay))
        return false;
    evr_cursor_settle(replay, false);
    /* Between two calls that are not one loop's, the program may change what the handlers see. */
    if (!expects_turn_of(replay, bus) || replay->expected.site != self->turn_site ||
        !has_done_work(replay))
        return false;
    const evr_record *first = evr_queue_first(queue_of_turn(replay));
    bool takes_input = false;
    if (!first || !is_of_next_turn(replay, first) || !has_posts(replay, bus, 0, &takes_input))
        return false;
    self->idle_swaps = replay->expected.totals.swaps;
    return true;
}

static void end_frame(evr_replay *replay, evr_record *frame)
{
    frame->totals.digests = replay->digests;
    frame->totals.has_digests = replay->lean;
    const bool matched = evr_expect(replay, frame);
    if (matched)
        evr_cursor_count_digested(replay);
    replay->digests = (evr_digests){0};
    replay->side->event_digest = replay->side->call_digest = 0;
    replay->as_side.idle_swaps = replay->as_side.work = 0;
    replay->as_side.is_turn_late = false;
    replay->now = (evr_moment){replay->now.frame + 1, 0};
    EVR_SHOW(replay, frame, replay->now.frame);
    if (matched)
        evr_cursor_advance(replay);
    else if (replay->is_rerun || replay->concluded)
        evr_cursor_skip_frame(replay);
}

void evr_turns_begin(evr_replay *replay, const evr_record *swap)
{
    evr_side_state *self = &replay->as_side;
    evr_posts_show_awaited(replay, NULL);
    evr_show_record(replay, swap);
    if (replay->is_rerun) {
        evr_cursor_settle(replay, false);
        self->in_extra_swap |= !expects_turn_of(replay, swap->names.bus);
    }
    self->turn_site = replay->expected.site;
    if (!self->in_extra_swap)
        end_frame(replay,
                  &(evr_record){.kind = EVR_RECORD_FRAME,
                                .names = {.bus = swap->names.bus, .site = swap->names.site}});
}

/* Such a turn only looked at its timers. */
static bool expects_quiet_turn(evr_replay *replay)
{
    evr_cursor_settle(replay, true);
    if (!expects_turn(replay))
        return false;
    const evr_record *first = evr_queue_first(queue_of_turn(replay));
    return replay->is_rerun || !first || !is_of_next_turn(replay, first);
}

static void drop_inputs(evr_replay *replay)
{
    for (size_t i = 0; i < replay->queues.all.count; i++) {
        evr_input_queue *queue = replay->queues.all.items[i];
        while (queue->of_inputs && evr_queue_first(queue) && queue->first.kind != EVR_RECORD_TURN &&
               queue->first.frame < replay->now.frame)
            evr_queue_drop(&replay->queues, queue);
    }
}

void evr_turns_end_stream(evr_replay *replay)
{
    evr_replay_heed_others(replay);
    evr_posts_show_awaited(replay, NULL);
    while ((replay->compares || replay->is_rerun) && !replay->concluded &&
           expects_quiet_turn(replay))
        end_frame(replay,
                  &(evr_record){.kind = EVR_RECORD_FRAME, .names.bus = replay->expected.names.bus});
    evr_record end = {.kind = EVR_RECORD_FRAME, .edge = EVR_EDGE_END};
    if (!evr_cursor_is_at_end(replay))
        end_frame(replay, &end);
    else if (replay->compares && !evr_cursor_digests_match(replay))
        evr_diverge(replay, &end, EVR_DIFFER_IN_DIGESTS, NULL);
    drop_inputs(replay);
    evr_cursor_sweep(replay);
}
