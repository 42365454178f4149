#include "replay/waits.h"

#include "platform/background.h"
#include "platform/process.h"
#include "platform/ticks.h"
#include "replay/control.h"

enum {
    PATIENCE_NS = 200000000,
    POST_PATIENCE_NS = 1000000000,
    SHRINKING_PATIENCE_NS = 50000000,
    PATIENCE_MIN_NS = 1000000,
    LONGEST_LOOK_NS = 1000000000, /* after a longer sleep, the whole process was stopped */
    CENSUS_INTERVAL_NS = 25000000,
    LEAD_FRAMES = 64
};

#define MOST_SLOWNESS_S 5.0

static evr_wait_state begin(evr_replay *replay, uint64_t limit_ns, uint64_t *patience_ns)
{
    replay->shared->sleepers++;
    return (evr_wait_state){.replay = replay,
                            .limit_ns = limit_ns,
                            .patience_ns = patience_ns,
                            .began_ticks = evr_control_begin_wait(replay),
                            .seen = replay->shared->changed,
                            .was_rerun = replay->is_rerun};
}

evr_wait_state evr_wait_firmly(evr_replay *replay)
{
    const double timeout_s = evr_request_timeout_s(&replay->channel->request);
    return begin(replay, timeout_s > 0 && timeout_s < 1e9 ? (uint64_t)(timeout_s * 1e9) : INT64_MAX,
                 NULL);
}

static uint64_t most_patience_ns(const evr_replay *replay, evr_patience place)
{
    if (!evr_replay_keeps_to_recording(replay))
        return SHRINKING_PATIENCE_NS;
    return place == EVR_PATIENCE_POST ? POST_PATIENCE_NS : PATIENCE_NS;
}

evr_wait_state evr_wait_softly(evr_replay *replay, evr_patience place)
{
    uint64_t *patience_ns = &replay->patience_ns[place];
    const uint64_t most_ns = most_patience_ns(replay, place);
    if (!*patience_ns || *patience_ns > most_ns)
        *patience_ns = most_ns;
    return begin(replay, *patience_ns, patience_ns);
}

evr_wait_state evr_wait_reluctantly(evr_replay *replay, evr_patience place)
{
    evr_wait_state wait = evr_wait_softly(replay, place);
    wait.is_reluctant = true;
    wait.timed_out_at = replay->shared->timed_out_at;
    replay->shared->reluctant++;
    return wait;
}

/* How long a thread that may only be slow is given. It ends before the replay counts as hung. */
static uint64_t slowness_allowed_ns(const evr_replay *replay)
{
    const double half_s = evr_request_timeout_s(&replay->channel->request) / 2;
    return (uint64_t)((half_s > 0 && half_s < MOST_SLOWNESS_S ? half_s : MOST_SLOWNESS_S) * 1e9);
}

bool evr_others_may_be_slow(const evr_wait_state *wait)
{
    return wait->stalled_ns < slowness_allowed_ns(wait->replay) &&
           (evr_parked_thread_count() + 1 < evr_program_thread_count() || evr_other_threads_run());
}

/* Whether no thread can go on by itself. They are looked at one by one, and one may wake another
 * meanwhile, so it must seem so twice. */
static bool is_deadlocked(evr_wait_state *wait)
{
    if (wait->stalled_ns < wait->next_census_ns)
        return false;
    wait->next_census_ns = wait->stalled_ns + CENSUS_INTERVAL_NS;
    const evr_replay_shared *shared = wait->replay->shared;
    const unsigned threads = evr_program_thread_count();
    const bool saw_before = wait->saw_deadlock;
    wait->saw_deadlock =
        threads && evr_parked_thread_count() + shared->blocked + shared->reluctant >= threads &&
        !evr_other_threads_run();
    return saw_before && wait->saw_deadlock;
}

static bool has_waited_enough(evr_wait_state *wait, uint64_t excused_ns)
{
    wait->is_overdue = wait->stalled_ns >= wait->limit_ns + excused_ns;
    if (!wait->is_overdue)
        return false;
    if (!wait->patience_ns)
        return !evr_is_in_debugger();
    if (!wait->is_reluctant || wait->timed_out_at == wait->consumed + 1)
        return true;
    if (wait->stalled_ns < slowness_allowed_ns(wait->replay) + excused_ns)
        return is_deadlocked(wait);
    wait->replay->shared->timed_out_at = wait->consumed + 1;
    return true;
}

void evr_replay_heed_others(evr_replay *replay)
{
    const evr_channel *channel = replay->channel;
    const bool goes_on = channel->has_gone_on && !replay->is_rerun;
    if (!goes_on && (!channel->concluded || replay->concluded))
        return;
    replay->concluded = channel->concluded;
    replay->used_up = false;
    if (goes_on)
        replay->is_rerun = replay->loose = true;
    evr_replay_stop_comparing(replay);
    replay->queues.gaps = NULL;
}

bool evr_wait_goes_on(evr_wait_state *wait)
{
    evr_replay *replay = wait->replay;
    const evr_activity activity = evr_channel_activity(replay->channel);
    const uint64_t now_ns = evr_monotonic_ns();
    const uint64_t slept_ns = wait->looked_ns ? now_ns - wait->looked_ns : 0;
    wait->stalled_ns += slept_ns < LONGEST_LOOK_NS ? slept_ns : 0;
    if (activity.consumed != wait->consumed || evr_channel_is_paused(replay->channel)) {
        wait->stalled_ns = wait->next_census_ns = 0;
        wait->saw_deadlock = false;
    }
    wait->consumed = activity.consumed;
    wait->looked_ns = now_ns;
    evr_replay_heed_others(replay);
    if (replay->concluded || replay->is_rerun != wait->was_rerun)
        return false;
    /* Some stream may be doing what took that long in the recorded run. */
    const uint64_t excused_ns = evr_replay_keeps_to_recording(replay) ? 2 * activity.gap_ns : 0;
    wait->has_given_up = has_waited_enough(wait, excused_ns);
    return !wait->has_given_up;
}

bool evr_wait_sleep(evr_wait_state *wait)
{
    evr_bell *changed = &wait->replay->shared->changed;
    if (!wait->looked_ns && !evr_wait_goes_on(wait))
        return false;
    evr_bell_wait(changed, wait->seen, evr_wait_slice_ns(wait));
    wait->seen = *changed;
    return evr_wait_goes_on(wait);
}

void evr_wait_end(const evr_wait_state *wait)
{
    wait->replay->shared->sleepers--;
    if (wait->is_reluctant)
        wait->replay->shared->reluctant--;
    evr_control_end_wait(wait->replay, wait->began_ticks);
    if (!wait->patience_ns || !wait->looked_ns)
        return;
    const uint64_t next_ns = wait->has_given_up ? wait->limit_ns / 4 : wait->limit_ns * 2;
    *wait->patience_ns = next_ns > PATIENCE_MIN_NS ? next_ns : PATIENCE_MIN_NS;
}

uint64_t evr_side_lead(const evr_replay *replay)
{
    const evr_channel *channel = replay->channel;
    if (channel->speed > 0 || channel->request.hold_at_divergence)
        return 0;
    /* What a thread did after the place of a take-over is not to be replayed. */
    const uint64_t next = evr_logic_frame(replay) + 1, live = replay->shared->take_over_frame;
    const uint64_t left = live > next ? live - next : 0;
    return left < LEAD_FRAMES ? left : LEAD_FRAMES;
}

void evr_wait_for_logic(evr_replay *replay, uint64_t frame, uint64_t lead)
{
    if (evr_logic_is_near(replay, frame, lead))
        return;
    evr_wait_state wait = evr_wait_softly(replay, EVR_PATIENCE_LEAD);
    while (!evr_logic_is_near(replay, frame, lead) && evr_wait_sleep(&wait))
        continue;
    evr_wait_end(&wait);
}

bool evr_others_are_quiet(const evr_replay *replay)
{
    const evr_replay_shared *shared = replay->shared;
    const int32_t own = replay->side ? (int32_t)replay->open_swaps + replay->as_side.is_job : 0;
    return shared->at_work <= own && (shared->posts_under_way <= 0 || replay->side) &&
           !evr_other_threads_run();
}
