/* A tool steers a replay through two words of the channel. `until` says where to pause; a paused
 * program writes that order to `paused_for`, and polls until there is a new one. `speed` has the
 * program sleep before a record until as much real time has passed as the recording shows. */
#include "replay/control.h"

#include "base/own_calls.h"
#include "platform/process.h"
#include "platform/ticks.h"
#include "replay/checkpoint.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
    NAP_NS = 2000000,
    SHORTEST_SLEEP_NS = 200000,
    LONGEST_SLEEP_NS = 20000000,
    LONGEST_CATCH_UP_NS = 100000000
};

/* Exits if the tool has gone, since nobody would ever resume the program. */
static void nap(const evr_channel *channel)
{
    evr_channel_exit_if_abandoned(channel);
    evr_sleep_ns(NAP_NS);
}

/* Whoever paused the program wants to see what it has printed so far. */
static void flush_output(void)
{
    EVR_OWN_CALLS;
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
}

void evr_control_hold(evr_channel *channel)
{
    flush_output();
    channel->paused_for = EVR_HELD;
    for (;;)
        nap(channel);
}

uint64_t evr_control_begin_wait(evr_replay *replay)
{
    EVR_SHOW(replay, waiting, true);
    return evr_ticks();
}

/* Between dispatches it is the frame's time, which keeps the pace in the new recording. */
void evr_control_end_wait(evr_replay *replay, uint64_t began_ticks)
{
    EVR_SHOW(replay, waiting, false);
    if (evr_replaying.recorder && !replay->side && (replay->open_swaps || replay->deliveries.count))
        replay->options.discount(evr_ticks() - began_ticks);
}

void evr_control_keep_pace(evr_replay *replay, int64_t time_ns)
{
    if (replay->channel->request.keeps_pace && evr_replaying.recorder && !replay->side &&
        !replay->open_swaps && !replay->deliveries.count && !replay->outline->run.setup.untimed)
        replay->options.catch_up(time_ns);
}

/* Of several streams that come to a pause, the first is the one to show. Returns whether this is.
 */
static bool claim_pause(const evr_replay *replay, uint64_t order)
{
    evr_channel *channel = replay->channel;
    pthread_mutex_lock(&replay->shared->lock);
    uint64_t before = channel->paused_for;
    const bool is_first = before != order && before != EVR_HELD && channel->until == order;
    if (is_first) {
        channel->focus = channel->concluded ? channel->focus : replay->place;
        atomic_compare_exchange_strong(&channel->paused_for, &before, order);
    }
    pthread_mutex_unlock(&replay->shared->lock);
    return is_first;
}

/* Another stream may have paused for a newer order by now. */
static void leave_pause(const evr_replay *replay, uint64_t order)
{
    atomic_compare_exchange_strong(&replay->channel->paused_for, &order, 0);
    evr_replay_ring(replay);
}

static void wait_for_next_order(evr_replay *replay, uint64_t order)
{
    const evr_channel *channel = replay->channel;
    const uint64_t began_ticks = evr_control_begin_wait(replay), began_ns = evr_monotonic_ns();
    while (channel->until == order || channel->paused_for == EVR_HELD)
        nap(channel);
    if (!replay->side)
        evr_checkpoint_discount(evr_monotonic_ns() - began_ns);
    evr_control_end_wait(replay, began_ticks);
    replay->pace.speed = 0;
}

static bool is_reached(const evr_replay *replay, uint64_t order, evr_record_kind kind,
                       uint64_t subject)
{
    const uint64_t value = evr_until_value(order);
    switch (evr_until_kind(order)) {
    case EVR_UNTIL_NOW:
        return true;
    case EVR_UNTIL_EVENT:
        return kind == EVR_RECORD_DELIVER && subject && subject == value;
    case EVR_UNTIL_FRAME_END:
        return kind == EVR_RECORD_FRAME && subject >= value;
    case EVR_UNTIL_DELIVERIES:
        return kind == EVR_RECORD_DELIVER &&
               evr_channel_position(replay->channel).deliveries >= value;
    default:
        return false;
    }
}

/* A stream that is only held by another's pause has not been shown here, so the next order may be
 * for this very place. */
static void pause_if_asked(evr_replay *replay, evr_record_kind kind, uint64_t subject)
{
    const evr_channel *channel = replay->channel;
    for (bool was_shown = false;;) {
        const uint64_t order = channel->until;
        const bool stops = was_shown ? evr_until_kind(order) == EVR_UNTIL_NOW
                                     : is_reached(replay, order, kind, subject);
        if (!stops && !evr_channel_is_paused(channel))
            return;
        flush_output();
        const bool is_shown = stops && claim_pause(replay, order);
        if (stops || channel->paused_for == order || channel->paused_for == EVR_HELD)
            wait_for_next_order(replay, order);
        if (is_shown)
            leave_pause(replay, order);
        was_shown |= is_shown;
    }
}

/* What comes next has not been verified, and that is for the run that the tool started to do. */
static void hold_if_caught_up(evr_channel *channel)
{
    evr_checkpoint_link *link = &channel->checkpoints;
    if (!link->last_stop || link->stops < link->last_stop)
        return;
    for (link->has_caught_up = true;;)
        nap(channel);
}

void evr_control_check_order(evr_replay *replay, evr_record_kind kind, uint64_t subject)
{
    evr_channel *channel = replay->channel;
    const bool has_checkpoints = channel->checkpoints.spacing_ns && !channel->request.is_shrinking;
    if (has_checkpoints && kind != EVR_RECORD_NONE)
        evr_checkpoint_pass(replay, kind);
    pause_if_asked(replay, kind, subject);
    if (has_checkpoints)
        hold_if_caught_up(channel);
}

/* Not above 0 once the expected record is due. A new speed or a stall counts from here, with no
 * catching up. */
static double wait_left_ns(evr_replay *replay, double speed)
{
    const uint64_t now_ns = evr_monotonic_ns();
    if (speed != replay->pace.speed) {
        replay->pace.speed = speed;
        replay->pace.real_ns = now_ns;
        replay->pace.recorded_ns = replay->time_ns;
    }
    const double recorded_ns = (double)replay->expected.time_ns - (double)replay->pace.recorded_ns;
    const double left_ns = recorded_ns / speed - (double)(now_ns - replay->pace.real_ns);
    if (left_ns < -LONGEST_CATCH_UP_NS)
        replay->pace.speed = 0;
    return left_ns;
}

void evr_control_wait_until_due(evr_replay *replay)
{
    for (double speed; (speed = replay->channel->speed) > 0;) {
        const double left_ns = replay->outline->run.setup.untimed ? 0 : wait_left_ns(replay, speed);
        if (left_ns < (double)SHORTEST_SLEEP_NS)
            break;
        const uint64_t began_ticks = evr_control_begin_wait(replay), began_ns = evr_monotonic_ns();
        evr_sleep_ns(left_ns < (double)LONGEST_SLEEP_NS ? (uint64_t)left_ns : LONGEST_SLEEP_NS);
        evr_checkpoint_discount(evr_monotonic_ns() - began_ns);
        evr_control_end_wait(replay, began_ticks);
        /* So that a watcher which looks between two sleeps sees that the replay is alive. */
        EVR_COUNT(replay, consumed, 1);
        evr_control_pass(replay, EVR_RECORD_NONE, 0);
    }
}

void evr_control_break(const char *reason)
{
    EVR_OWN_CALLS;
    if (!evr_is_in_debugger())
        return;
    flush_output();
    dprintf(STDERR_FILENO, "\nevr: %s", reason);
    raise(SIGTRAP);
}

/* The count is not in the channel, since a debugger may run the program again. */
void evr_control_check_break_place(const evr_replay *replay, const evr_record *record)
{
    static _Atomic uint64_t met;
    const evr_break_place *place = &replay->channel->request.break_place;
    const evr_side *side = replay->side;
    const uint64_t key = side && replay->as_side.is_job ? EVR_SHOWN(replay, key) : 0;
    const uint64_t stream = side ? evr_hash_word(evr_name_hash(side->name), key) : 0;
    if (stream != place->stream || (!side && replay->now.frame != place->frame) ||
        place->kind != (record ? record->kind : EVR_RECORD_FRAME))
        return;
    if (record && (evr_name_hash(record->names.name) != place->name_hash ||
                   (record->kind == EVR_RECORD_READ && record->read.bits != place->result)))
        return;
    if (met++ != place->earlier)
        return;
    char reason[80];
    snprintf(reason, sizeof reason, "stopped at the %s frame %" PRIu64 "\n",
             !record                           ? "start of"
             : record->kind == EVR_RECORD_READ ? "read, in"
                                               : "check, in",
             place->frame);
    evr_control_break(reason);
}

bool evr_control_break_logic(const char *reason)
{
    EVR_OWN_CALLS;
    if (!evr_is_in_debugger())
        return false;
    dprintf(STDERR_FILENO, "\nevr: %s", reason);
    return tgkill(getpid(), evr_replaying.logic_thread, SIGTRAP) == 0;
}
