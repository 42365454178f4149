#include "replay/cursor.h"

#include "replay/reads.h"

#include <string.h>

enum {
    LOOK_AHEAD_BYTES = 16 << 20
};

static const evr_cue not_loaded = {.step = EVR_STEP_START};

static bool stock_supplies(evr_replay *replay, const evr_chunk *chunk)
{
    for (size_t at = 0; at < chunk->supplies.size;) {
        const evr_supply *supply = (const evr_supply *)(chunk->supplies.data + at);
        evr_stock *stock = evr_stock_get(&replay->stocks, supply->name->hash, supply->kind);
        if (!stock || !evr_stock_add(&replay->stocks, stock, supply))
            return false;
        at += evr_supply_size(supply);
    }
    return true;
}

static void load_chunk(evr_replay *replay)
{
    EVR_SHOW(replay, waiting, true);
    evr_chunk *chunk = evr_loader_take(replay->loader);
    EVR_SHOW(replay, waiting, false);
    replay->lacked_memory = chunk && !stock_supplies(replay, chunk);
    replay->loaded_all = !chunk || replay->lacked_memory;
    if (!chunk)
        return;
    replay->loaded_frames = chunk->frames;
    if (replay->lacked_memory || !chunk->cues.count || replay->concluded) {
        evr_loader_recycle(replay->loader, chunk);
        return;
    }
    *(replay->chunk ? &replay->last_chunk->next : &replay->chunk) = chunk;
    replay->last_chunk = chunk;
    replay->chunk_bytes += evr_chunk_size(chunk);
}

static bool has_room(evr_replay *replay)
{
    /* A name that the program has stopped reading would otherwise hold its supplies for good. */
    if (replay->stocks.held_bytes > LOOK_AHEAD_BYTES / 2)
        evr_reads_sweep(replay);
    return replay->stocks.held_bytes + replay->chunk_bytes < LOOK_AHEAD_BYTES;
}

static inline void show_cue(evr_replay *replay, const evr_cue *cue)
{
    const bool timed = cue->time_ns > replay->time_ns && !replay->outline->run.origin.untimed;
    replay->cue = cue;
    EVR_SHOW(replay, next, (uint64_t)cue->step << 32 | cue->subject);
    EVR_SHOW(replay, gap_ns, timed ? (uint64_t)cue->time_ns - (uint64_t)replay->time_ns : 0);
}

void evr_cursor_settle(evr_replay *replay, bool needed)
{
    if (replay->cue && replay->cue != &not_loaded)
        return;
    while (!replay->chunk && !replay->loaded_all && (needed || has_room(replay)))
        load_chunk(replay);
    if (replay->chunk)
        show_cue(replay, replay->chunk->cues.items);
    else
        show_cue(replay, replay->loaded_all ? &replay->end : &not_loaded);
    evr_cursor_show_reach(replay);
}

static void release_chunk(evr_replay *replay)
{
    evr_chunk *chunk = replay->chunk;
    replay->chunk = chunk->next;
    replay->chunk_bytes -= evr_chunk_size(chunk);
    replay->cue = &not_loaded;
    evr_loader_recycle(replay->loader, chunk);
}

void evr_cursor_advance(evr_replay *replay)
{
    const evr_cue *cue = replay->cue;
    replay->time_ns = cue->time_ns;
    EVR_TALLY(replay, consumed, 1);
    if (cue + 1 < replay->chunk->cues.items + replay->chunk->cues.count) {
        show_cue(replay, cue + 1);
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
}

void evr_cursor_look_ahead(evr_replay *replay, const evr_stock *stock, uint64_t frames)
{
    while (!evr_stock_first(stock) && !replay->loaded_all && replay->loaded_frames < frames) {
        while (replay->concluded && replay->chunk)
            release_chunk(replay);
        if (!has_room(replay))
            return;
        load_chunk(replay);
    }
}

const char *evr_cursor_gap(const evr_replay *replay)
{
    if (!replay->loaded_all)
        return NULL;
    return replay->lacked_memory ? "out of memory" : evr_loader_gap(replay->loader);
}

evr_digests evr_cursor_digests(const evr_replay *replay)
{
    evr_digests digests = replay->outline->last_frame.digests;
    if (replay->cue->step == EVR_STEP_FRAME)
        memcpy(&digests, evr_cursor_data(replay).data, sizeof digests);
    return digests;
}

bool evr_cursor_digests_match(const evr_replay *replay)
{
    if (!replay->lean || (evr_cursor_is_at_end(replay) && !replay->outline->last_frame.has_digests))
        return true;
    const evr_digests recorded = evr_cursor_digests(replay);
    return recorded.events == replay->digests.events &&
           (replay->loose || recorded.calls == replay->digests.calls);
}

static evr_reach reach_of(const evr_replay *replay)
{
    if (!evr_cursor_is_at_end(replay))
        return EVR_REACH_SHORT;
    if (evr_cursor_gap(replay) || (!replay->feeds && !evr_run_is_whole(&replay->outline->run)))
        return EVR_REACH_GAP;
    if (replay->stocks.held_inputs)
        return EVR_REACH_BUT_INPUTS;
    return !replay->compares || evr_cursor_digests_match(replay) ? EVR_REACH_END
                                                                 : EVR_REACH_BUT_DIGEST;
}

void evr_cursor_show_reach(evr_replay *replay)
{
    EVR_SHOW(replay, reach, reach_of(replay));
}
