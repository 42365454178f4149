/* The run with fewer records waiting is read next, so the two stay level on their own. */
#include "tools/analysis/side_pairs.h"

#include "replay/stream.h"
#include "stream/runs.h"

#include <stdlib.h>

enum {
    HELD_BYTES_MAX = 256 << 20,
    RECORDS_PER_TICK = 4096
};

bool evr_recording_has_sides(evr_recording *recording)
{
    evr_record mark;
    return evr_recording_mark(recording, EVR_RECORD_THREAD, 0, &mark) ||
           evr_recording_mark(recording, EVR_RECORD_JOB, 0, &mark);
}

uint64_t evr_active_polls(const evr_record *poll)
{
    uint64_t count = 0;
    if (poll->read_kind != EVR_READ_POLL || evr_read_is_wait(poll))
        return 0;
    for (evr_read_runs runs = {.scanner = {.rest = poll->data}}; evr_read_runs_next(&runs);)
        count += runs.run.bits != poll->read.idle ? runs.run.count : 0;
    return count;
}

bool evr_side_pairs_may_be_late(const evr_side_pairs *pairs, const evr_side_pair *pair, size_t run,
                                uint64_t frame)
{
    const evr_run *whole = evr_recording_run(pairs->recordings[run]);
    const evr_ending ending = whole->ending;
    if (!evr_run_is_whole(whole))
        return true;
    if (pair->runs[run].has_begun)
        return pair->runs[run].was_at_work;
    const bool ended_alone = (ending.kind == EVR_END_EXIT || ending.kind == EVR_END_STOP) &&
                             !(ending.flags & EVR_ENDED_WITH_THREADS);
    return !ended_alone && frame + 1 >= whole->frames;
}

void evr_side_pairs_drop(evr_side_pairs *pairs, evr_side_pair *pair, size_t run)
{
    evr_side_queue *queue = &pair->runs[run];
    evr_held_record *held = queue->first;
    queue->first = held->next;
    queue->bytes -= held->size;
    queue->frame_ends -= evr_ends_side_frame(&held->record);
    pairs->bytes[run] -= held->size;
    free(held);
}

static void push(evr_side_pairs *pairs, evr_side_pair *pair, size_t run, evr_held_record *held)
{
    evr_side_queue *queue = &pair->runs[run];
    *(queue->first ? &queue->last->next : &queue->first) = held;
    queue->last = held;
    queue->bytes += held->size;
    queue->frame_ends += evr_ends_side_frame(&held->record);
    pairs->bytes[run] += held->size;
}

static void destroy_pair(evr_side_pairs *pairs, evr_side_pair *pair)
{
    if (pairs->end)
        pairs->end(pairs->context, pair);
    for (size_t run = 0; run < 2; run++) {
        while (pair->runs[run].first)
            evr_side_pairs_drop(pairs, pair, run);
        free(pair->runs[run].turn);
    }
    *(pair->newer ? &pair->newer->older : &pairs->newest) = pair->older;
    if (pair->older)
        pair->older->newer = pair->newer;
    free(pair);
}

static void advance(evr_side_pairs *pairs, evr_side_pair *pair)
{
    pairs->advance(pairs->context, pair);
    if (pair->runs[0].is_over && pair->runs[1].is_over)
        destroy_pair(pairs, pair);
}

/* `first` is the oldest of its key that waits for the other run. NULL when memory runs out. */
static evr_side_pair *create_pair(evr_side_pairs *pairs, size_t run, uint64_t key,
                                  evr_side_pair *first)
{
    const evr_side_stream *side = pairs->streams[run].side;
    const bool waits = !pairs->has_ended[!run];
    evr_side_pair *pair = malloc(sizeof *pair);
    if (!pair || (waits && !first && !evr_map_put(&pairs->waiting, key, (uintptr_t)pair))) {
        free(pair);
        return NULL;
    }
    *pair = (evr_side_pair){.kind = side->is_job ? EVR_SENT_BY_JOB : EVR_SENT_BY_THREAD,
                            .name = side->name,
                            .key = side->key,
                            .last_of_key = pair,
                            .older = pairs->newest};
    pair->runs[!run].is_over = !waits;
    if (waits && first) {
        first->last_of_key->next_of_key = pair;
        first->last_of_key = pair;
    }
    if (pairs->newest)
        pairs->newest->newer = pair;
    return pairs->newest = pair;
}

/* Each run's streams wait under keys of their own. */
static uint64_t key_of(const evr_name *name, bool is_job, uint64_t job_key, size_t run)
{
    return evr_hash_word(evr_hash_word(name->hash, (uint64_t)is_job << 1 | run), job_key);
}

static evr_side_pair *begin_stream(evr_side_pairs *pairs, size_t run)
{
    const evr_side_stream *side = pairs->streams[run].side;
    const uint64_t own = key_of(side->name, side->is_job, side->key, run);
    const uint64_t other = key_of(side->name, side->is_job, side->key, !run);
    evr_side_pair *pair = evr_map_pointer(&pairs->waiting, other);
    if (!pair) {
        pair = create_pair(pairs, run, own, evr_map_pointer(&pairs->waiting, own));
    } else if (pair->next_of_key) {
        pair->next_of_key->last_of_key = pair->last_of_key;
        evr_map_probe(&pairs->waiting, other)->value = (uintptr_t)pair->next_of_key;
    } else {
        evr_map_remove(&pairs->waiting, other);
    }
    if (pair)
        pair->runs[run].has_begun = true;
    return pair;
}

static bool has_digests(const evr_side_pairs *pairs, const evr_frame_totals *totals)
{
    return evr_recording_run(pairs->recordings[0])->setup.lean &&
           evr_recording_run(pairs->recordings[1])->setup.lean &&
           (totals->digests.events || (totals->digests.calls && !pairs->loose));
}

static bool shows_work(const evr_side_pairs *pairs, const evr_record *record)
{
    if (evr_ends_side_frame(record))
        return has_digests(pairs, &record->totals);
    return record->kind != EVR_RECORD_READ || evr_read_is_counted(record->read_kind) ||
           evr_active_polls(record);
}

/* A FRAME has the digests of what came before it, so the next one takes over those of a turn in
 * which nothing happened. */
static void add_record(evr_side_pairs *pairs, evr_side_pair *pair, size_t run,
                       evr_held_record *held)
{
    evr_side_queue *queue = &pair->runs[run];
    evr_record *record = &held->record;
    if (queue->turn && shows_work(pairs, record)) {
        push(pairs, pair, run, queue->turn);
        queue->turn = NULL;
    } else if (queue->turn && evr_ends_side_frame(record)) {
        record->totals = queue->turn->record.totals;
        free(queue->turn);
        queue->turn = NULL;
    }
    if (record->kind == EVR_RECORD_FRAME && record->edge != EVR_EDGE_END)
        queue->turn = held;
    else
        push(pairs, pair, run, held);
}

static bool take_record(evr_side_pairs *pairs, size_t run, const evr_record *record)
{
    evr_side_stream *side = pairs->streams[run].side;
    if (!side->user)
        side->user = begin_stream(pairs, run);
    evr_side_pair *pair = side->user;
    if (!pair)
        return false;
    if (!evr_ends_side_frame(record) && !pairs->takes_part(pairs->context, run, record))
        return true;
    evr_held_record *held = evr_record_hold(record);
    if (!held)
        return false;
    held->serial = pairs->serials[run];
    held->record.frame = pairs->streams[run].logic_frame;
    add_record(pairs, pair, run, held);
    evr_side_queue *queue = &pair->runs[run];
    queue->is_over = record->kind == EVR_RECORD_LAST || (side->is_job && !side->is_open);
    queue->was_at_work = record->kind == EVR_RECORD_LAST && side->cut != EVR_CUT_ASLEEP;
    advance(pairs, pair);
    return true;
}

static bool take_logic_record(evr_side_pairs *pairs, size_t run, const evr_record *record)
{
    if (record->kind != EVR_RECORD_FRAME && !pairs->takes_part(pairs->context, run, record))
        return true;
    evr_held_record *held = evr_record_hold(record);
    if (!held)
        return false;
    held->serial = pairs->serials[run];
    push(pairs, pairs->logic, run, held);
    advance(pairs, pairs->logic);
    return true;
}

static bool begin_logic(evr_side_pairs *pairs)
{
    pairs->logic = pairs->newest = malloc(sizeof *pairs->logic);
    if (!pairs->logic)
        return evr_recording_lacks_memory(pairs->recordings[0]);
    *pairs->logic = (evr_side_pair){.kind = EVR_SENT_BY_LOGIC,
                                    .runs = {{.has_begun = true}, {.has_begun = true}}};
    return true;
}

static void end_run(evr_side_pairs *pairs, size_t run)
{
    pairs->has_ended[run] = true;
    evr_side_pair *pair = pairs->newest;
    while (pair && pair->older)
        pair = pair->older;
    for (evr_side_pair *next; pair; pair = next) {
        next = pair->newer;
        if (pair->runs[run].is_over)
            continue;
        if (!pair->runs[run].has_begun)
            evr_map_remove(&pairs->waiting,
                           key_of(pair->name, pair->kind == EVR_SENT_BY_JOB, pair->key, !run));
        pair->runs[run].is_over = true;
        advance(pairs, pair);
    }
}

static size_t run_to_read(const evr_side_pairs *pairs)
{
    if (pairs->has_ended[0] || pairs->has_ended[1])
        return pairs->has_ended[0];
    if (pairs->bytes[0] != pairs->bytes[1])
        return pairs->bytes[1] < pairs->bytes[0];
    return pairs->serials[1] < pairs->serials[0];
}

static bool read_runs(evr_side_pairs *pairs)
{
    const uint64_t frames = evr_recording_run(pairs->recordings[0])->frames;
    while ((!pairs->has_ended[0] || !pairs->has_ended[1]) && !pairs->is_too_far_apart) {
        const size_t run = run_to_read(pairs);
        evr_streams *streams = &pairs->streams[run];
        const evr_record *record = evr_streams_next(streams);
        if (evr_recording_error(streams->recording) ||
            (++pairs->serials[run] % RECORDS_PER_TICK == 0 &&
             !evr_monitor_tick(pairs->monitor, pairs->streams[0].logic_frame, frames)))
            return false;
        if (!record)
            end_run(pairs, run);
        else if (streams->side ? !take_record(pairs, run, record)
                               : pairs->logic && !take_logic_record(pairs, run, record))
            return evr_recording_lacks_memory(streams->recording);
        pairs->is_too_far_apart = pairs->bytes[0] + pairs->bytes[1] > HELD_BYTES_MAX;
    }
    return true;
}

bool evr_side_pairs_walk(evr_side_pairs *pairs)
{
    if (!pairs->includes_logic && !evr_recording_has_sides(pairs->recordings[0]) &&
        !evr_recording_has_sides(pairs->recordings[1]))
        return true;
    const bool walked =
        (!pairs->includes_logic || begin_logic(pairs)) &&
        evr_streams_open(&pairs->streams[0], pairs->recordings[0], pairs->kinds, true) &&
        evr_streams_open(&pairs->streams[1], pairs->recordings[1], pairs->kinds, true) &&
        evr_streams_ignore(&pairs->streams[0], pairs->ignore) &&
        evr_streams_ignore(&pairs->streams[1], pairs->ignore) && read_runs(pairs);
    while (pairs->newest)
        destroy_pair(pairs, pairs->newest);
    evr_streams_close(&pairs->streams[0]);
    evr_streams_close(&pairs->streams[1]);
    evr_map_free(&pairs->waiting);
    return walked;
}
