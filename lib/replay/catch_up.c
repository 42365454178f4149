#include "replay/catch_up.h"

#include "platform/process.h"
#include "platform/ticks.h"
#include "replay/finding.h"
#include "replay/side_end.h"
#include "replay/waits.h"
#include "store/streams.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    NAP_NS = 200000,
    NEAR_END_NS = 50000000,
    SETTLING_NS = 200000000,
    /* A job or a thread that has not begun by now, while all others are parked, never will. */
    QUIET_NS = 1000000000
};

static void wait_for_thread(evr_replay *replay, evr_catch_up goal)
{
    evr_side *side = evr_feed_thread(&replay->shared->feed, goal.name_hash);
    if (side)
        side->due = goal.required;
    if (!side || side->passed >= goal.required)
        return;
    evr_wait_state wait = evr_wait_softly(replay, EVR_PATIENCE_CATCH_UP);
    side->wanted = goal.required;
    while (side->passed < goal.required && evr_wait_sleep(&wait))
        continue;
    evr_wait_end(&wait);
}

/* A run that is being shrunk has no schedule to keep to. So that it repeats, each frame lets the
 * other threads finish. One that has been given a job may not have begun it yet. */
static void wait_for_work_under_way(evr_replay *replay)
{
    if (!replay->outline->sides.count && !replay->channel->sides_used)
        return;
    evr_wait_state wait = evr_wait_softly(replay, EVR_PATIENCE_CATCH_UP);
    while (!evr_others_are_quiet(replay) && evr_wait_goes_on(&wait))
        evr_bell_wait(&replay->shared->changed, replay->shared->changed, NAP_NS);
    evr_wait_end(&wait);
}

void evr_catch_up_at_frame(evr_replay *replay)
{
    const evr_record *frame = &replay->expected;
    const evr_bytes goals = frame->kind == EVR_RECORD_FRAME ? frame->data : (evr_bytes){0};
    evr_catch_up goal;
    replay->shared->logic_thread = evr_own_thread_id();
    for (size_t at = 0; at + sizeof goal <= goals.size; at += sizeof goal) {
        memcpy(&goal, goals.data + at, sizeof goal);
        wait_for_thread(replay, goal);
    }
    if (!evr_replay_keeps_to_recording(replay) ||
        (replay->is_rerun && frame->kind == EVR_RECORD_LAST &&
         replay->now.frame == replay->outline->run.frames))
        wait_for_work_under_way(replay);
}

/* A thread that has gone to sleep may never look at its stream's end, so this does not rely on it.
 */
static bool is_done(const evr_replay *logic, const evr_side *side)
{
    const evr_piece *latest = &side->latest;
    const evr_digests recorded = latest->open_frame.digests;
    if (side->is_over || side->has_matched_end)
        return true;
    if (side->passed < latest->required)
        return false;
    return logic->channel->request.mode == EVR_MODE_RERUN ||
           (!recorded.events && !recorded.calls) ||
           (side->passed >= latest->listed &&
            evr_digests_agree(&logic->comparator, recorded,
                              (evr_digests){side->event_digest, side->call_digest}));
}

/* A job that goes on into the logic's present frame is not expected to have got anywhere. */
static bool is_up_to_frame(const evr_replay *logic, const evr_side *side)
{
    const evr_piece *latest = &side->latest;
    if (!latest->is_job)
        return side->passed >= side->due;
    return !latest->is_last || latest->is_cut || latest->logic_frame >= logic->now.frame ||
           is_done(logic, side);
}

typedef bool (*side_test)(const evr_replay *logic, const evr_side *side);

typedef struct laggards {
    uint64_t count;
    bool any_is_held;
    bool any_can_go_on; /* it is not waiting for a post */
    evr_piece first;    /* the one that is furthest behind */
    const evr_name *name;
    uint64_t frame;
    uint32_t place;
    bool has_begun;
} laggards;

static laggards find_laggards(const evr_replay *logic, side_test is_far_enough)
{
    evr_feed *feed = &logic->shared->feed;
    laggards found = {0};
    pthread_mutex_lock(&feed->lock);
    for (evr_side *side = feed->oldest; side; side = side->newer) {
        if (is_far_enough(logic, side))
            continue;
        const uint32_t place = side->is_held ? side->place : 0;
        const evr_progress *progress = evr_channel_progress(logic->channel, place);
        const uint64_t frame = place ? progress->logic_frame : side->first_logic_frame;
        side->wanted = side->latest.required;
        found.any_is_held |= side->is_held;
        found.any_can_go_on |= !side->latest.is_job && !(place && progress->awaited);
        if (found.count++ && frame >= found.frame)
            continue;
        found.first = side->latest;
        found.name = side->name;
        found.frame = frame;
        found.place = place;
        found.has_begun = side->is_held || side->passed;
    }
    pthread_mutex_unlock(&feed->lock);
    return found;
}

void evr_catch_up_near_end(evr_replay *replay)
{
    if (!replay->outline->sides.count || replay->concluded)
        return;
    evr_wait_state wait = evr_wait_firmly(replay);
    wait.limit_ns = NEAR_END_NS;
    const uint64_t until_ns = evr_monotonic_ns() + QUIET_NS;
    while (find_laggards(replay, is_done).any_can_go_on && evr_wait_sleep(&wait) &&
           wait.stalled_ns < NEAR_END_NS && evr_monotonic_ns() < until_ns)
        continue;
    evr_wait_end(&wait);
    /* A rerun has only a turn's beginning to go by, and the failure may be in the rest of it. */
    if (replay->is_rerun)
        wait_for_work_under_way(replay);
}

/* The name of the first recorded side stream of which that is so, or NULL. */
static const evr_name *find_side(const evr_replay *logic, bool (*is_so)(const evr_side *side))
{
    evr_feed *feed = &logic->shared->feed;
    pthread_mutex_lock(&feed->lock);
    const evr_side *side = feed->oldest;
    while (side && !(side->name && is_so(side)))
        side = side->newer;
    const evr_name *name = side ? side->name : NULL;
    pthread_mutex_unlock(&feed->lock);
    return name;
}

static bool was_cut_at_work(const evr_side *side)
{
    return side->latest.is_cut && side->latest.cut == EVR_CUT_AT_WORK;
}

/* The replay's logic does not sleep where it did, so it may be here before a thread has come to
 * work that the recording lacks. */
void evr_catch_up_before_exit(evr_replay *replay)
{
    evr_catch_up_near_end(replay);
    const evr_run *run = &replay->outline->run;
    if (!replay->outline->sides.count || !replay->compares || run->ending.posts_left ||
        evr_jobs_ran_near_end(replay) || find_side(replay, was_cut_at_work))
        return;
    evr_wait_state wait = evr_wait_firmly(replay);
    const uint64_t until_ns = evr_monotonic_ns() + SETTLING_NS;
    while (evr_other_threads_run() && evr_monotonic_ns() < until_ns && evr_wait_goes_on(&wait))
        evr_sleep_ns(NAP_NS);
    evr_wait_end(&wait);
}

/* The recorded crash may lie in what is left of a job or a handler that the run ended in. */
static bool is_past_crash(const evr_replay *logic, const evr_side *side)
{
    if (!is_done(logic, side))
        return false;
    if (!side->is_held || !side->place || !was_cut_at_work(side) || side->has_passed_end)
        return true;
    return !side->latest.is_job && !evr_channel_progress(logic->channel, side->place)->type;
}

void evr_catch_up_before_crash(evr_replay *logic)
{
    if (!logic->outline->sides.count || logic->is_rerun)
        return;
    evr_wait_state wait = evr_wait_firmly(logic);
    while (find_laggards(logic, is_past_crash).count &&
           (wait.stalled_ns < SETTLING_NS || evr_others_may_be_slow(&wait)) &&
           evr_wait_sleep(&wait))
        continue;
    evr_wait_end(&wait);
}

static bool has_yet_to_end(const evr_side *side)
{
    const evr_piece *latest = &side->latest;
    return side->is_held && !latest->is_job && !latest->is_cut && side->passed < latest->listed;
}

/* A thread that ended in the recorded run may have more to do in this one. */
static void wait_for_threads_to_end(evr_replay *waiter, const evr_replay *logic)
{
    const evr_name *name;
    evr_wait_state wait = evr_wait_firmly(waiter);
    const uint64_t until_ns = evr_monotonic_ns() + QUIET_NS;
    while ((name = find_side(logic, has_yet_to_end)) &&
           (evr_monotonic_ns() < until_ns || evr_others_may_be_slow(&wait)) &&
           evr_wait_sleep(&wait))
        continue;
    evr_wait_end(&wait);
    if (name && !logic->channel->concluded)
        evr_gap_list(&logic->channel->gaps, EVR_GAP_LATE_POSTS, "thread %s had yet to end",
                     name->text);
}

static void describe_first(const laggards *found, evr_buffer *out)
{
    evr_sender_describe(out, found->first.is_job ? EVR_SENT_BY_JOB : EVR_SENT_BY_THREAD,
                        found->name, found->first.key);
}

static void explain(const evr_replay *logic, const laggards *found, evr_finding *finding)
{
    evr_buffer who = {0}, others = {0};
    describe_first(found, &who);
    if (found->count > 1)
        evr_buffer_printf(&others, ", and nor did %" PRIu64 " more", found->count - 1);
    evr_finding_begin(finding, EVR_FOUND_DIVERGENCE, logic->channel, found->place);
    if (!found->place)
        *finding = (evr_finding){.kind = finding->kind, .build = finding->build};
    finding->frame = found->has_begun && !found->place ? evr_logic_frame(logic) : found->frame;
    EVR_SET_TEXT(finding->subject, "%s", found->name->text);
    EVR_SET_TEXT(finding->thread, "%s", evr_buffer_text(&who));
    EVR_SET_TEXT(finding->summary, "%s did not %s%s", evr_buffer_text(&who),
                 found->has_begun ? "do all that it did in the recording" : "run",
                 evr_buffer_text(&others));
    evr_finding_hint(finding, EVR_DIFFERS_IN_PATH);
    evr_buffer_free(&who);
    evr_buffer_free(&others);
}

/* Whether waiting any longer would be in vain. */
static bool is_hopeless(const laggards *found, const evr_wait_state *wait)
{
    return evr_process_thread_count(getpid()) == 1 ||
           (!found->any_is_held && wait->stalled_ns >= QUIET_NS && !evr_others_may_be_slow(wait) &&
            !evr_other_threads_run());
}

bool evr_catch_up_at_end(evr_replay *logic, evr_finding *finding)
{
    EVR_OWN_CALLS;
    evr_channel *channel = logic->channel;
    if (!channel->sides_are_unfinished || channel->concluded)
        return true;
    /* The caller may be another thread, so the wait has a replay of its own. */
    evr_replay waiter = {.shared = logic->shared,
                         .channel = channel,
                         .progress = &channel->progress,
                         .is_rerun = channel->request.mode == EVR_MODE_RERUN};
    evr_wait_state wait = waiter.is_rerun ? evr_wait_softly(&waiter, EVR_PATIENCE_CATCH_UP)
                                          : evr_wait_firmly(&waiter);
    laggards found = {0};
    /* In a run that is being shrunk, a thread may have begun only in the last frame. */
    const bool is_shrunk = !evr_replay_keeps_to_recording(&waiter);
    while ((found = find_laggards(logic, is_done)).count && (!is_shrunk || found.any_can_go_on) &&
           !is_hopeless(&found, &wait) && evr_wait_sleep(&wait))
        continue;
    evr_wait_end(&wait);
    if (is_shrunk && logic == evr_replay_here())
        wait_for_work_under_way(logic);
    found = find_laggards(logic, is_done);
    if (!found.count && !waiter.is_rerun)
        wait_for_threads_to_end(&waiter, logic);
    if (!found.count || waiter.is_rerun) {
        channel->sides_are_unfinished = false;
        return true;
    }
    explain(logic, &found, finding);
    return false;
}

void evr_catch_up_at_take_over(evr_replay *logic)
{
    if (!logic->outline->sides.count || logic->is_rerun)
        return;
    EVR_OWN_CALLS;
    evr_wait_state wait = evr_wait_firmly(logic);
    laggards found;
    while ((found = find_laggards(logic, is_up_to_frame)).count && !is_hopeless(&found, &wait) &&
           evr_wait_sleep(&wait))
        continue;
    evr_wait_end(&wait);
    found = find_laggards(logic, is_up_to_frame);
    if (!found.count || logic->is_rerun)
        return;
    evr_buffer who = {0};
    describe_first(&found, &who);
    EVR_SET_TEXT(logic->channel->take_over.uncompared,
                 "%s, which did not get as far as in the recording", evr_buffer_text(&who));
    evr_buffer_free(&who);
}
