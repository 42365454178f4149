#include "record/sides.h"

#include "base/error.h"
#include "bus/sides.h"

#include <stdlib.h>

static evr_open_side *innermost(const evr_track *track)
{
    return track->sides.count ? &track->sides.items[track->sides.count - 1] : NULL;
}

static void find_turn(evr_track *track)
{
    const evr_open_side *side = innermost(track);
    if (side)
        track->turn = side->kind == EVR_RECORD_JOB ? &track->job_turn
                                                   : &track->kept->turns[track->kept->latest];
    track->open_frame = side ? &track->turn->frame : NULL;
    track->segment++;
    evr_this_track.streaming_in = side ? track->session : 0;
}

/* A stream may go on in another lane, so each of these marks is put after the one before it. The
 * chain holds only entries that are whole, which the writer can wait for. */
static uint64_t append_in_chain(evr_track *track, const evr_open_side *side, evr_record *mark)
{
    _Atomic uint64_t *chain =
        &track->lease->chains[evr_hash_word(side->name, side->key) % EVR_CHAINS];
    uint64_t before = *chain;
    if (before && before % EVR_LANES != track->lane->index)
        evr_track_write_word(track, EVR_RING_AFTER, before);
    uint64_t id = evr_append(track, mark);
    while (id && !atomic_compare_exchange_strong(chain, &before, id))
        id = evr_track_write_word(track, EVR_RING_AFTER, before);
    return id;
}

static void open_kept_turn(const evr_track *track, uint64_t since, evr_open_frame frame,
                           uint64_t idle_swaps)
{
    evr_ring_thread *kept = track->kept;
    const uint32_t next = !kept->latest;
    kept->turns[next].since = since;
    kept->turns[next].frame = frame;
    kept->turns[next].idle_swaps = idle_swaps;
    kept->latest = next;
}

/* What a stream had done in its open turn goes from one holder to the next. */
static void resume_turn(evr_track *track, evr_name_id name, uint64_t since)
{
    if (!evr_track_lock(track))
        return;
    const evr_ring_turn *paused = evr_map_pointer(&evr_the_recorder.paused_turns, name);
    track->kept->turns[track->kept->latest].since = 0;
    open_kept_turn(track, since, paused ? paused->frame : (evr_open_frame){0},
                   paused ? paused->idle_swaps : 0);
    track->kept->number = track->thread;
    evr_recorder_unlock();
}

static void keep_turn(evr_track *track, evr_name_id name, bool goes_on)
{
    if (!evr_track_lock(track))
        return;
    evr_map *turns = &evr_the_recorder.paused_turns;
    evr_ring_turn *paused = evr_map_pointer(turns, name);
    if (!paused && goes_on &&
        (!(paused = malloc(sizeof *paused)) || !evr_map_put(turns, name, (uintptr_t)paused))) {
        free(paused);
        evr_recorder_give_up(EVR_TRUNCATED_NO_MEMORY);
    } else if (paused) {
        paused->frame = goes_on ? track->turn->frame : (evr_open_frame){0};
        paused->idle_swaps = goes_on ? track->turn->idle_swaps : 0;
    }
    evr_recorder_unlock();
}

static void begin_side(evr_track *track, evr_record *edge)
{
    const evr_name_id name = evr_catalog_name(track, evr_traits[edge->kind].role, edge->names.name);
    evr_open_side *side = EVR_ARRAY_PUSH(&track->sides);
    if (!side) {
        evr_track_give_up(track);
        return;
    }
    *side = (evr_open_side){edge->kind,
                            name,
                            edge->number,
                            track->depth,
                            track->job_turn.frame,
                            track->job_turn.idle_swaps};
    track->job_turn.frame = (evr_open_frame){0};
    track->job_turn.idle_swaps = 0;
    if (track->is_lean)
        track->depth = 0;
    const uint64_t id = append_in_chain(track, side, edge);
    if (edge->kind == EVR_RECORD_THREAD)
        resume_turn(track, name, id);
}

static evr_bytes digests_of(const evr_track *track, const evr_open_frame *frame)
{
    return (evr_bytes){(const uint8_t *)frame, track->is_lean ? sizeof *frame : 0};
}

static void end_side(evr_track *track, const evr_open_side *side, evr_edge edge)
{
    evr_record mark = {.kind = side->kind,
                       .edge = edge,
                       .name = side->name,
                       .data = digests_of(track, &track->turn->frame),
                       .number =
                           side->kind == EVR_RECORD_JOB ? side->key : track->turn->idle_swaps};
    if (side->kind == EVR_RECORD_JOB) {
        evr_append(track, &mark);
    } else {
        keep_turn(track, side->name, edge == EVR_EDGE_PAUSE);
        append_in_chain(track, side, &mark);
        track->kept->number = 0;
    }
    track->job_turn.frame = side->outer_job_frame;
    track->job_turn.idle_swaps = side->outer_job_idle_swaps;
    if (track->is_lean)
        track->depth = side->outer_depth;
    track->sides.count--;
}

void evr_sides_take_edge(evr_track *track, evr_record *edge)
{
    EVR_KEEP_ERRNO;
    const evr_open_side *side = innermost(track);
    if (evr_track_is_main(track))
        return;
    if (edge->edge == EVR_EDGE_BEGIN)
        begin_side(track, edge);
    else if (side && side->kind == edge->kind)
        end_side(track, side, edge->edge);
    find_turn(track);
}

void evr_sides_begin_turn(evr_track *track, evr_name *bus)
{
    const evr_open_frame frame = track->turn->frame;
    evr_record turn = {.kind = EVR_RECORD_TURN,
                       .names.bus = bus,
                       .data = digests_of(track, &frame),
                       .number = track->turn->idle_swaps};
    /* A definition must not come between the new turn and its mark. */
    evr_catalog_name(track, EVR_ROLE_BUS, bus);
    if (innermost(track)->kind == EVR_RECORD_THREAD) {
        open_kept_turn(track, evr_lane_next_id(track->lane), (evr_open_frame){0}, 0);
    } else {
        track->job_turn.frame = (evr_open_frame){0};
        track->job_turn.idle_swaps = 0;
    }
    evr_append(track, &turn);
    find_turn(track);
}

bool evr_recorder_skips_swap(evr_name *bus, evr_bus_work work)
{
    (void)bus;
    evr_side_join();
    const evr_track *track = evr_track_in_stream();
    if (!track || evr_track_is_main(track) || evr_bus_has_work(work))
        return false;
    track->turn->idle_swaps++;
    return true;
}
