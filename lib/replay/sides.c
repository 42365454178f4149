#include "replay/sides.h"

#include "bus/sides.h"
#include "platform/ticks.h"
#include "replay/cursor.h"
#include "replay/divergence.h"
#include "replay/finding.h"
#include "replay/live.h"
#include "replay/side_end.h"
#include "replay/turns.h"
#include "replay/verdict.h"
#include "replay/waits.h"
#include "store/streams.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    VISIT_COUNT_BITS = 4,
    DRAIN_NAP_NS = 100000
};

/* Several, so that threads seldom share one. */
static struct {
    _Alignas(128) _Atomic uint32_t count;
} visits[1 << VISIT_COUNT_BITS];

static _Thread_local struct {
    uint32_t session;
    uint32_t skipped; /* streams that it is in, above `replay`, and that have no replay */
    evr_replay *replay;
    uint64_t job_frame; /* the logic's, in the recording, at the end of its latest job */
    bool has_outrun;    /* it has begun a job that may lie past the recording's end */
} this_thread __attribute__((tls_model("initial-exec")));

evr_visit evr_visit_begin(void)
{
    const uint64_t hash = (uintptr_t)&this_thread * UINT64_C(0x9e3779b97f4a7c15);
    _Atomic uint32_t *count = &visits[hash >> (64 - VISIT_COUNT_BITS)].count;
    ++*count;
    const evr_replay *logic = evr_replaying.replay;
    if (logic && this_thread.session != logic->options.session) {
        this_thread.session = logic->options.session;
        this_thread.skipped = 0;
        this_thread.replay = NULL;
        this_thread.job_frame = 0;
        this_thread.has_outrun = false;
    }
    return (evr_visit){logic, count};
}

void evr_visits_drain(const evr_replay *logic)
{
    for (size_t i = 0; i < EVR_COUNT_OF(visits); i++) {
        while (visits[i].count) {
            evr_replay_ring(logic);
            evr_sleep_ns(DRAIN_NAP_NS);
        }
    }
}

evr_replay *evr_side_here(const evr_visit *visit)
{
    return visit->logic && !this_thread.skipped ? this_thread.replay : NULL;
}

static void empty(evr_replay *replay)
{
    evr_chunks_destroy(replay->chunk);
    evr_queues_free(&replay->queues);
    replay->chunk = NULL;
    replay->queues = (evr_input_queues){0};
}

void evr_replay_free_parts(evr_replay *replay)
{
    empty(replay);
    evr_lives_free(replay);
    evr_map_free(&replay->loops.known);
    evr_map_free(&replay->loops.samples);
    evr_screen_free(&replay->screen);
    evr_buffer_free(&replay->wire);
    evr_buffer_free(&replay->native);
    free(replay->deliveries.items);
    free(replay->alignment);
}

void evr_sides_free(evr_replay_shared *shared)
{
    while (shared->made) {
        evr_replay *replay = shared->made;
        shared->made = replay->as_side.next_made;
        evr_replay_free_parts(replay);
        free(replay);
    }
}

/* NULL when memory runs out. */
static evr_replay *create(const evr_replay *logic)
{
    evr_replay_shared *shared = logic->shared;
    evr_replay *replay = calloc(1, sizeof *replay);
    if (!replay || !evr_lives_begin(replay)) {
        free(replay);
        return NULL;
    }
    replay->shared = shared;
    replay->options = logic->options;
    replay->channel = logic->channel;
    replay->loader = logic->loader;
    replay->outline = logic->outline;
    replay->lean = logic->outline->run.setup.lean;
    replay->comparator = logic->side_comparator;
    replay->posts_left_before = logic->posts_left_before;
    pthread_mutex_lock(&shared->lock);
    replay->as_side.next_made = shared->made;
    shared->made = replay;
    pthread_mutex_unlock(&shared->lock);
    return replay;
}

/* A job's replay is used again, and keeps only what it knows of the program. */
static evr_replay *start(const evr_replay *logic, evr_side *side, bool is_job)
{
    evr_replay_shared *shared = logic->shared;
    pthread_mutex_lock(&shared->lock);
    evr_replay *replay = is_job ? shared->spare : NULL;
    if (replay)
        shared->spare = replay->as_side.next_spare;
    pthread_mutex_unlock(&shared->lock);
    if (!replay && !(replay = create(logic)))
        return NULL;
    evr_channel *channel = replay->channel;
    replay->side = side;
    replay->as_side = (evr_side_state){.is_job = is_job, .next_made = replay->as_side.next_made};
    replay->is_rerun = channel->request.mode == EVR_MODE_RERUN;
    replay->loose = channel->request.loose || replay->is_rerun;
    replay->compares = !replay->is_rerun;
    replay->concluded = replay->loaded_all = replay->digests_were_torn = false;
    replay->expected = replay->last = (evr_record){0};
    replay->passed = replay->expected_reads = replay->loaded_frames = 0;
    replay->digested_events = replay->digested_calls = 0;
    replay->chunk_bytes = 0;
    replay->time_ns = 0;
    replay->now = (evr_moment){0};
    replay->digests = (evr_digests){0};
    replay->queues = (evr_input_queues){.gaps = replay->compares ? &channel->gaps : NULL,
                                        .hung_frame = UINT64_MAX,
                                        .is_of_side = true};
    return replay;
}

static void take_place(evr_replay *replay, const evr_record *edge)
{
    evr_replay_shared *shared = replay->shared;
    evr_channel *channel = replay->channel;
    pthread_mutex_lock(&shared->lock);
    bool *unused = memchr(shared->places_used, false, EVR_SIDES_SHOWN - 1);
    replay->place = unused ? (uint32_t)(unused - shared->places_used) + 1 : EVR_SIDES_SHOWN;
    shared->places_used[replay->place - 1] = true;
    channel->has_sides = true;
    if (replay->place > channel->sides_used)
        channel->sides_used = replay->place;
    pthread_mutex_unlock(&shared->lock);
    replay->progress = &channel->sides[replay->place - 1];
    replay->open_swaps = 0;
    replay->deliveries.count = 0;
    EVR_SHOW(replay, name, evr_live_share_name(replay, edge->names.name->text));
    EVR_SHOW(replay, key, edge->number);
    EVR_SHOW(replay, frame, replay->now.frame);
    EVR_SHOW(replay, logic_frame, evr_logic_frame(replay));
    EVR_SHOW(replay, site, evr_live_site(replay, edge->names.site));
    EVR_SHOW(replay, last, edge->kind);
    EVR_SHOW(replay, last_event, 0);
    EVR_SHOW(replay, event, 0);
    EVR_SHOW(replay, type, 0);
    EVR_SHOW(replay, handler, 0);
    EVR_SHOW(replay, made_up_until, 0);
    EVR_SHOW(replay, holder, replay->as_side.is_job ? EVR_SENT_BY_JOB : EVR_SENT_BY_THREAD);
    pthread_mutex_lock(&shared->feed.lock);
    replay->side->place = replay->place;
    pthread_mutex_unlock(&shared->feed.lock);
    replay->as_side.outer = this_thread.replay;
    this_thread.replay = replay;
    evr_replay_heed_others(replay);
}

static void refuse_for_memory(const evr_replay *logic)
{
    evr_finding finding;
    evr_finding_refuse(&finding, "out of memory");
    evr_loader_conclude(logic->loader, &finding, (evr_halt){0});
}

/* The thread before it with that name may be about to end. */
static bool hold_thread(const evr_replay *logic, evr_side *side)
{
    evr_feed *feed = &logic->shared->feed;
    if (evr_feed_hold(feed, side))
        return true;
    evr_progress unseen = {0};
    evr_replay waiter = {
        .shared = logic->shared, .side = side, .channel = logic->channel, .progress = &unseen};
    bool is_held;
    const bool may_pass = logic->channel->request.mode != EVR_MODE_RERUN &&
                          !evr_gap_is_listed(&logic->channel->gaps, EVR_GAP_THREADS);
    evr_wait_state wait = may_pass ? evr_wait_reluctantly(&waiter, EVR_PATIENCE_LEAD)
                                   : evr_wait_softly(&waiter, EVR_PATIENCE_LEAD);
    while (!(is_held = evr_feed_hold(feed, side)) && evr_wait_sleep(&wait))
        continue;
    evr_wait_end(&wait);
    return is_held;
}

static bool begin_thread(const evr_replay *logic, const evr_record *edge,
                         evr_side_standing standing)
{
    if (evr_ignores_thread(&logic->comparator.selection->ignore, edge->names.name->text)) {
        evr_gap_list(&logic->channel->gaps, EVR_GAP_IGNORED, "thread %s", edge->names.name->text);
        return false;
    }
    evr_side *side = evr_feed_thread(&logic->shared->feed, edge->names.name->hash);
    if (side && (standing == EVR_SIDE_CLASHED || !hold_thread(logic, side))) {
        evr_gap_list(&logic->channel->gaps, EVR_GAP_THREADS, "several are named %s at once",
                     edge->names.name->text);
        return false;
    }
    if (!side || (!side->replay && !(side->replay = start(logic, side, false)))) {
        refuse_for_memory(logic);
        return false;
    }
    evr_replay *replay = side->replay;
    take_place(replay, edge);
    if (standing == EVR_SIDE_NEW)
        evr_cursor_have_nothing(replay);
    evr_cursor_settle(replay, false);
    return true;
}

/* A job of a name that the recording has, but not with this key, or not this often. */
static void meet_unknown_job(evr_replay *replay, const evr_record *edge, bool is_certain)
{
    if (!replay->compares)
        return;
    const bool may_be_late = evr_job_may_be_late(replay);
    this_thread.has_outrun |=
        is_certain && !may_be_late && evr_thread_has_outrun_logic(replay, this_thread.job_frame);
    replay->as_side.is_cut = may_be_late || this_thread.has_outrun;
    if (replay->as_side.is_cut) {
        const bool is_near_end =
            may_be_late || this_thread.job_frame + 1 >= replay->outline->run.frames;
        replay->as_side.cut =
            is_near_end && evr_jobs_ran_near_end(replay) ? EVR_CUT_AT_WORK : EVR_CUT_IN_DOUBT;
    }
    if (!evr_side_passes_end(replay))
        evr_diverge_in_supply(replay, 0, edge->names.name->text,
                              "job %s %" PRIu64 " is not in %s, or not this often",
                              edge->names.name->text, edge->number,
                              is_certain ? "the recording" : "this part of the recording");
}

static bool begin_job(const evr_replay *logic, const evr_record *edge, evr_side_standing standing)
{
    bool has_ended = true;
    evr_side *side = standing == EVR_SIDE_NEW
                         ? NULL
                         : evr_feed_hold_job(&logic->shared->feed, edge->names.name->hash,
                                             edge->number, &has_ended);
    const bool is_recorded = side;
    if (!side)
        side = evr_feed_hold_new_job(&logic->shared->feed);
    evr_replay *replay = side ? start(logic, side, true) : NULL;
    if (!replay) {
        refuse_for_memory(logic);
        return false;
    }
    replay->shared->at_work++;
    take_place(replay, edge);
    evr_cursor_settle(replay, false);
    if (standing == EVR_SIDE_NEW)
        evr_live_list_new(replay, "job", edge->names.name->text);
    else if (!is_recorded)
        meet_unknown_job(replay, edge, has_ended);
    else if (this_thread.has_outrun && replay->compares)
        evr_gap_list(&logic->channel->gaps, EVR_GAP_POSTS,
                     "job %s %" PRIu64 " ran after one that the recording lacks",
                     edge->names.name->text, edge->number);
    return true;
}

static void leave(evr_replay *replay, evr_edge edge)
{
    evr_replay_shared *shared = replay->shared;
    evr_side *side = replay->side;
    if (edge == EVR_EDGE_END && !replay->as_side.runs_free)
        evr_turns_end_stream(replay);
    evr_replay_act_on_verdict(replay);
    const bool is_job = replay->as_side.is_job;
    const evr_piece latest = evr_feed_latest(&shared->feed, side);
    if (is_job && latest.stream)
        this_thread.job_frame = latest.logic_frame;
    this_thread.replay = replay->as_side.outer;
    this_thread.skipped = replay->as_side.outer_skipped;
    shared->at_work -= (int32_t)replay->open_swaps + is_job;
    EVR_SHOW(replay, awaited, 0);
    EVR_SHOW(replay, holder, EVR_SENT_ANONYMOUSLY);
    if (is_job)
        empty(replay);
    pthread_mutex_lock(&shared->lock);
    shared->places_used[replay->place - 1] = false;
    if (is_job) {
        replay->as_side.next_spare = shared->spare;
        shared->spare = replay;
    }
    pthread_mutex_unlock(&shared->lock);
    evr_feed_let_go(&shared->feed, side);
}

void evr_sides_follow_edge(const evr_visit *visit, const evr_record *edge)
{
    const evr_replay *logic = visit->logic;
    if (edge->edge != EVR_EDGE_BEGIN) {
        if (this_thread.skipped)
            this_thread.skipped--;
        else if (this_thread.replay)
            leave(this_thread.replay, edge->edge);
        evr_replay_ring(logic);
        return;
    }
    const bool is_job = edge->kind == EVR_RECORD_JOB;
    const evr_side_standing standing = (evr_side_standing)evr_map_get(
        &logic->outline->sides, evr_side_key(edge->names.name->hash, is_job));
    const uint32_t skipped = this_thread.skipped;
    this_thread.skipped = 0;
    const bool is_followed = !evr_replay_is_of_format_1(logic) &&
                             (is_job ? begin_job : begin_thread)(logic, edge, standing);
    if (is_followed)
        this_thread.replay->as_side.outer_skipped = skipped;
    else
        this_thread.skipped = skipped + 1;
}

void evr_sides_follow_bus(const evr_replay *logic, const evr_record *bus)
{
    evr_replay_shared *shared = logic->shared;
    if (bus->bus_change != EVR_BUS_OPENED)
        return;
    const uint64_t owner = evr_replay_here() ? 1 : evr_live_share_name(logic, evr_side_name()) + 2;
    pthread_mutex_lock(&shared->lock);
    evr_map_put(&shared->owners, bus->names.bus->hash, owner);
    pthread_mutex_unlock(&shared->lock);
}
