#include "replay/cursor.h"

#include "base/assertion.h"
#include "replay/control.h"

enum {
    LOOK_AHEAD_BYTES = 32 << 20
};

static void load_chunk(evr_replay *replay)
{
    const uint64_t began_ticks = evr_control_begin_wait(replay);
    evr_chunk *chunk = evr_loader_take(replay->loader);
    evr_control_end_wait(replay, began_ticks);
    replay->lacked_memory = chunk && !evr_queues_add(&replay->queues, &chunk->given);
    EVR_SHOW(replay, unused_polls, replay->queues.held_polls);
    replay->loaded_all = !chunk || replay->lacked_memory;
    if (!chunk)
        return;
    replay->loaded_frames = chunk->frames;
    if (replay->lacked_memory || !chunk->expected.size || replay->concluded) {
        evr_loader_recycle(replay->loader, chunk);
        return;
    }
    *(replay->chunk ? &replay->last_chunk->next : &replay->chunk) = chunk;
    replay->last_chunk = chunk;
    replay->chunk_bytes += evr_chunk_size(chunk);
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
    return record->kind == EVR_RECORD_SWAP ? record->bus : evr_type_id_of(record->type);
}

static inline void show_expected(evr_replay *replay)
{
    const evr_record *expected = &replay->expected;
    const bool timed = expected->time_ns > replay->time_ns && !replay->outline->run.setup.untimed;
    EVR_SHOW(replay, next, (uint64_t)evr_record_code(expected) << 32 | subject_id(expected));
    EVR_SHOW(replay, gap_ns, timed ? (uint64_t)(expected->time_ns - replay->time_ns) : 0);
}

static void release_chunk(evr_replay *replay)
{
    evr_chunk *chunk = replay->chunk;
    replay->chunk = chunk->next;
    replay->chunk_bytes -= evr_chunk_size(chunk);
    replay->expected.kind = EVR_RECORD_NONE;
    evr_loader_recycle(replay->loader, chunk);
}

/* A replay that has gone on as a rerun has a stream with more than the frames that it expects. */
static void pass_over_to_frame(evr_replay *replay)
{
    while (replay->expected.kind != EVR_RECORD_NONE && replay->expected.kind != EVR_RECORD_FRAME &&
           !evr_cursor_is_at_end(replay)) {
        if (replay->next_at < replay->chunk->expected.size)
            replay->next_at =
                evr_list_get(&replay->chunk->expected, replay->next_at, &replay->expected);
        else
            release_chunk(replay);
    }
}

static void load_expected(evr_replay *replay, bool needed)
{
    while (!replay->chunk && !replay->loaded_all && (needed || has_room(replay)))
        load_chunk(replay);
    if (replay->chunk)
        replay->next_at = evr_list_get(&replay->chunk->expected, 0, &replay->expected);
    else
        replay->expected = replay->loaded_all ? replay->outline->last : (evr_record){0};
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
            return;
        pass_over_to_frame(replay);
    }
}

void evr_cursor_advance(evr_replay *replay)
{
    EVR_ASSERT(replay->expected.kind != EVR_RECORD_NONE && !evr_cursor_is_at_end(replay));
    replay->time_ns = replay->expected.time_ns;
    EVR_COUNT(replay, consumed, 1);
    if (replay->next_at < replay->chunk->expected.size) {
        replay->next_at =
            evr_list_get(&replay->chunk->expected, replay->next_at, &replay->expected);
        show_expected(replay);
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
        if (!has_room(replay))
            return;
        load_chunk(replay);
    }
}

bool evr_cursor_digests_match(const evr_replay *replay)
{
    const bool is_frame = replay->expected.kind == EVR_RECORD_FRAME;
    const evr_frame_totals *recorded =
        is_frame ? &replay->expected.totals : &replay->outline->last.totals;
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
    if (reach == EVR_REACH_END && replay->compares && replay->outline->last.totals.has_digests)
        evr_cursor_count_digested(replay);
    EVR_SHOW(replay, reach, reach);
    if (EVR_UNLIKELY(evr_this_thread.has_loops) && replay->compares &&
        evr_cursor_is_at_open_end(replay))
        evr_thread_wake_loops();
}
