#include "replay/cursor.h"

#include "base/assertion.h"
#include "replay/control.h"
#include "replay/side_end.h"
#include "replay/waits.h"

enum {
    LOOK_AHEAD_BYTES = 32 << 20
};

static evr_chunk *take_chunk(evr_replay *replay, bool needed, bool *has_ended)
{
    evr_feed *feed = &replay->shared->feed;
    evr_feed_limit limit = {.frames = UINT64_MAX, .drops_jobs = !replay->compares};
    if (replay->side && !needed)
        limit.frames = evr_logic_frame(replay) + evr_side_lead(replay) + 1;
    const uint64_t began_ticks = evr_control_begin_wait(replay);
    evr_chunk *chunk = evr_feed_take(feed, replay->side, limit, has_ended);
    evr_control_end_wait(replay, began_ticks);
    while (!chunk && !*has_ended && needed) {
        evr_wait_state wait = evr_wait_softly(replay, EVR_PATIENCE_ROOM);
        do
            limit.overflows = !evr_wait_sleep(&wait);
        while (!(chunk = evr_feed_take(feed, replay->side, limit, has_ended)) && !*has_ended &&
               !limit.overflows);
        evr_wait_end(&wait);
    }
    return chunk;
}

static void take_end_of_side(evr_replay *replay)
{
    evr_piece latest = evr_feed_latest(&replay->shared->feed, replay->side);
    if (!latest.stream && !latest.is_job && evr_thread_may_be_late(replay))
        latest = (evr_piece){.is_cut = true, .cut = EVR_CUT_IN_DOUBT};
    replay->as_side.is_cut = latest.is_cut;
    replay->as_side.cut = latest.cut;
    replay->last = (evr_record){.kind = EVR_RECORD_LAST, .totals = latest.open_frame};
    /* Of a stream that ended, or never began, a lean recording says that it has no more events. */
    replay->last.totals.has_digests |= replay->lean && !latest.is_cut;
}

void evr_cursor_have_nothing(evr_replay *replay)
{
    replay->loaded_all = true;
    take_end_of_side(replay);
}

/* False if there is no chunk to be had just now, which is never so if it is `needed`. */
static bool load_chunk(evr_replay *replay, bool needed)
{
    bool has_ended;
    evr_chunk *chunk = take_chunk(replay, needed, &has_ended);
    replay->lacked_memory = chunk && !evr_queues_add(&replay->queues, &chunk->given);
    EVR_SHOW(replay, unused_polls, replay->queues.held_polls);
    replay->loaded_all = has_ended || replay->lacked_memory;
    if (replay->loaded_all && replay->side)
        take_end_of_side(replay);
    if (!chunk)
        return has_ended;
    replay->loaded_frames = chunk->frames;
    if (replay->lacked_memory || !chunk->expected.size || replay->concluded) {
        evr_feed_recycle(&replay->shared->feed, replay->side, chunk);
        return true;
    }
    *(replay->chunk ? &replay->last_chunk->next : &replay->chunk) = chunk;
    replay->last_chunk = chunk;
    replay->chunk_bytes += evr_chunk_size(chunk);
    return true;
}

static bool has_room(evr_replay *replay)
{
    /* A name that the program has stopped reading would otherwise hold its results for good. */
    if (replay->queues.held_bytes > LOOK_AHEAD_BYTES / 2)
        evr_cursor_sweep(replay);
    return replay->queues.held_bytes + replay->chunk_bytes < LOOK_AHEAD_BYTES;
}

/* The number in the recording of what a report would call it. */
static inline uint32_t subject_id(const evr_record *record)
{
    if (record->name)
        return record->name;
    return record->kind == EVR_RECORD_SWAP || record->kind == EVR_RECORD_FRAME
               ? record->bus
               : evr_type_id_of(record->type);
}

static inline void show_expected(evr_replay *replay)
{
    const evr_record *expected = &replay->expected;
    const bool timed = expected->time_ns > replay->time_ns && !replay->outline->run.setup.untimed;
    EVR_SHOW(replay, next, (uint64_t)evr_record_code(expected) << 32 | subject_id(expected));
    EVR_SHOW(replay, gap_ns, timed ? (uint64_t)(expected->time_ns - replay->time_ns) : 0);
}

/* What a side stream waits for before a turn, or at its end, took it no time to do. */
EVR_NOINLINE void show_side(evr_replay *replay)
{
    evr_side *side = replay->side;
    const evr_record *expected = &replay->expected;
    if (expected->kind == EVR_RECORD_LAST ||
        (expected->kind == EVR_RECORD_FRAME && expected->bus) || !replay->time_ns)
        EVR_SHOW(replay, gap_ns, 0);
    if (replay->chunk)
        EVR_SHOW(replay, logic_frame, replay->chunk->logic_frame);
    side->passed = replay->passed;
    const uint64_t wanted = side->wanted;
    if (wanted && replay->passed >= wanted) {
        side->wanted = 0;
        evr_replay_ring(replay);
    }
}

static void release_chunk(evr_replay *replay)
{
    evr_chunk *chunk = replay->chunk;
    replay->chunk = chunk->next;
    replay->chunk_bytes -= evr_chunk_size(chunk);
    replay->expected.kind = EVR_RECORD_NONE;
    evr_feed_recycle(&replay->shared->feed, replay->side, chunk);
}

/* A replay that has gone on as a rerun has a stream with more than the frames that it expects. */
static void pass_over_to_frame(evr_replay *replay)
{
    while (replay->expected.kind != EVR_RECORD_NONE && replay->expected.kind != EVR_RECORD_FRAME &&
           !evr_cursor_is_at_end(replay)) {
        replay->passed++;
        if (replay->next_at < replay->chunk->expected.size)
            replay->next_at =
                evr_list_get(&replay->chunk->expected, replay->next_at, &replay->expected);
        else
            release_chunk(replay);
    }
}

static void load_expected(evr_replay *replay, bool needed)
{
    while (!replay->chunk && !replay->loaded_all && (needed || has_room(replay)) &&
           load_chunk(replay, needed))
        continue;
    if (replay->chunk)
        replay->next_at = evr_list_get(&replay->chunk->expected, 0, &replay->expected);
    else
        replay->expected = replay->loaded_all ? replay->last : (evr_record){0};
    show_expected(replay);
    /* The time that a recorded hang lasted is no excuse for another. */
    if (evr_cursor_is_at_end(replay) && replay->outline->run.ending.flags & EVR_ENDED_STALLED)
        EVR_SHOW(replay, gap_ns, 0);
    evr_cursor_show_reach(replay);
}

void evr_cursor_settle(evr_replay *replay, bool needed)
{
    if (EVR_UNLIKELY(replay->is_rerun))
        pass_over_to_frame(replay);
    while (replay->expected.kind == EVR_RECORD_NONE) {
        load_expected(replay, needed);
        if (!replay->is_rerun || replay->expected.kind == EVR_RECORD_NONE)
            break;
        pass_over_to_frame(replay);
    }
    if (EVR_UNLIKELY(replay->side))
        show_side(replay);
}

void evr_cursor_advance(evr_replay *replay)
{
    EVR_ASSERT(replay->expected.kind != EVR_RECORD_NONE && !evr_cursor_is_at_end(replay));
    replay->time_ns = replay->expected.time_ns;
    replay->passed++;
    EVR_COUNT(replay, consumed, 1);
    if (replay->next_at < replay->chunk->expected.size) {
        replay->next_at =
            evr_list_get(&replay->chunk->expected, replay->next_at, &replay->expected);
        show_expected(replay);
        if (EVR_UNLIKELY(replay->side))
            show_side(replay);
        return;
    }
    release_chunk(replay);
    evr_cursor_settle(replay, false);
}

void evr_cursor_skip_frame(evr_replay *replay)
{
    if (replay->concluded) {
        while (replay->chunk)
            release_chunk(replay);
        return;
    }
    evr_cursor_settle(replay, true);
    if (!evr_cursor_is_at_end(replay))
        evr_cursor_advance(replay);
    evr_cursor_settle(replay, false);
}

void evr_cursor_look_ahead(evr_replay *replay, const evr_input_queue *queue, uint64_t frames)
{
    while (!evr_queue_first(queue) && !replay->loaded_all && replay->loaded_frames < frames) {
        while (replay->concluded && !replay->alignment && replay->chunk)
            release_chunk(replay);
        /* The logic must have all that is due now, however far behind the other streams are. */
        const bool needed = !replay->side && replay->loaded_frames <= replay->now.frame;
        if (!has_room(replay) || !load_chunk(replay, needed))
            return;
    }
}

void evr_cursor_await_read(evr_replay *replay, const evr_input_queue *queue)
{
    while (!evr_queue_first(queue) && !replay->chunk && !replay->loaded_all && !replay->concluded &&
           has_room(replay))
        load_chunk(replay, true);
    evr_cursor_settle(replay, false);
}

bool evr_cursor_thread_lasts_until(const evr_replay *replay, uint64_t frame)
{
    evr_record record = replay->expected;
    size_t at = record.kind == EVR_RECORD_NONE ? 0 : replay->next_at;
    for (const evr_chunk *chunk = replay->chunk; chunk;) {
        if (record.kind == EVR_RECORD_FRAME &&
            (record.frame >= frame || record.edge == EVR_EDGE_END))
            return record.frame >= frame;
        if (at == chunk->expected.size && (chunk = chunk->next))
            at = 0;
        if (chunk)
            at = evr_list_get(&chunk->expected, at, &record);
    }
    return true;
}

evr_record evr_cursor_peek_past_checks(evr_replay *replay, size_t count)
{
    evr_record record = replay->expected;
    const evr_chunk *chunk = replay->chunk;
    for (size_t at = replay->next_at; count && record.kind == EVR_RECORD_CHECK; count--) {
        if (at == chunk->expected.size) {
            while (!chunk->next && !replay->loaded_all && !replay->concluded)
                load_chunk(replay, true);
            if (!(chunk = chunk->next))
                return replay->last;
            at = 0;
        }
        at = evr_list_get(&chunk->expected, at, &record);
    }
    return record;
}

bool evr_cursor_digests_match(const evr_replay *replay)
{
    return evr_cursor_digests_match_frame(replay, &replay->expected);
}

bool evr_cursor_digests_match_frame(const evr_replay *replay, const evr_record *frame)
{
    const bool is_frame = frame->kind == EVR_RECORD_FRAME;
    const evr_frame_totals *recorded = is_frame ? &frame->totals : &replay->last.totals;
    return !recorded->has_digests || replay->digests_were_torn ||
           evr_digests_agree(&replay->comparator, recorded->digests, replay->digests);
}

void evr_cursor_count_digested(evr_replay *replay)
{
    EVR_COUNT(replay, events, replay->digested_events);
    EVR_COUNT(replay, calls, replay->digested_calls);
    replay->digested_events = replay->digested_calls = 0;
}

static evr_reach reach_of(const evr_replay *replay)
{
    if (!evr_cursor_is_at_end(replay))
        return EVR_REACH_SHORT;
    if (evr_replay_unreadable(replay) ||
        (!replay->is_rerun && !evr_run_is_whole(&replay->outline->run)))
        return EVR_REACH_UNREADABLE;
    if (replay->queues.held_inputs)
        return EVR_REACH_BUT_INPUTS;
    if (replay->compares && !evr_cursor_digests_match(replay))
        return EVR_REACH_BUT_DIGEST;
    return EVR_REACH_END;
}

bool evr_cursor_is_at_open_end(const evr_replay *replay)
{
    const evr_reach reach = (evr_reach)EVR_SHOWN(replay, reach);
    return reach == EVR_REACH_UNREADABLE ||
           (reach == EVR_REACH_END &&
            (replay->failure != EVR_FAILURE_NONE || !evr_replay_end_is_marked(replay)));
}

void evr_cursor_show_reach(evr_replay *replay)
{
    const evr_reach reach = reach_of(replay);
    if (reach == EVR_REACH_END && replay->compares && replay->last.totals.has_digests)
        evr_cursor_count_digested(replay);
    EVR_SHOW(replay, reach, reach);
    if (replay->side && reach == EVR_REACH_END)
        replay->side->has_matched_end = true;
    if (EVR_UNLIKELY(evr_this_thread.has_loops) && replay->compares &&
        evr_cursor_is_at_open_end(replay))
        evr_thread_wake_loops();
}
