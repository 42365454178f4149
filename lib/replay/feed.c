#include "replay/feed.h"

#include <stdlib.h>

enum {
    BACKLOG_BYTES = 64 << 20,
    BACKLOG_MAX_BYTES = 512 << 20,
    /* Of a side stream or one of its chunks, besides the lists. */
    OVERHEAD_BYTES = 512
};

void evr_feed_init(evr_feed *feed)
{
    *feed = (evr_feed){0};
    pthread_mutex_init(&feed->lock, NULL);
}

static void push(evr_chunk_queue *queue, evr_chunk *chunk)
{
    *(queue->first ? &queue->last->next : &queue->first) = chunk;
    queue->last = chunk;
}

static evr_chunk *pop(evr_feed *feed, evr_side *side)
{
    evr_chunk_queue *queue = side ? &side->chunks : &feed->logic;
    evr_chunk *chunk = queue->first;
    if (!chunk)
        return NULL;
    queue->first = chunk->next;
    chunk->next = NULL;
    *(side ? &feed->side_bytes : &feed->logic_bytes) -= evr_chunk_size(chunk) + OVERHEAD_BYTES;
    return chunk;
}

static void drop_chunks(evr_feed *feed, evr_side *side)
{
    for (evr_chunk *chunk; (chunk = pop(feed, side));)
        evr_chunks_destroy(chunk);
}

static void destroy_side(evr_feed *feed, evr_side *side)
{
    drop_chunks(feed, side);
    *(side->newer ? &side->newer->older : &feed->newest) = side->older;
    *(side->older ? &side->older->newer : &feed->oldest) = side->newer;
    free(side);
}

void evr_feed_free(evr_feed *feed)
{
    while (feed->oldest)
        destroy_side(feed, feed->oldest);
    evr_chunks_destroy(feed->logic.first);
    evr_map_free(&feed->by_key);
    evr_map_free(&feed->by_number);
    pthread_mutex_destroy(&feed->lock);
}

static uint64_t key_of(uint64_t name_hash, bool is_job, uint64_t job_key)
{
    return evr_hash_word(evr_side_key(name_hash, is_job), job_key);
}

/* It goes behind any others of its key. NULL when memory runs out. */
static evr_side *create_side(evr_feed *feed, uint64_t key)
{
    evr_side *side = calloc(1, sizeof *side), *first = evr_map_pointer(&feed->by_key, key);
    if (!side || (!first && !evr_map_put(&feed->by_key, key, (uintptr_t)side))) {
        free(side);
        return NULL;
    }
    if (first)
        first->last_of_key->next_of_key = side;
    (first ? first : side)->last_of_key = side;
    side->key = key;
    side->older = feed->newest;
    *(feed->newest ? &feed->newest->newer : &feed->oldest) = side;
    return feed->newest = side;
}

static evr_side *find_thread(evr_feed *feed, uint64_t name_hash)
{
    const uint64_t key = key_of(name_hash, false, 0);
    evr_side *side = evr_map_pointer(&feed->by_key, key);
    return side ? side : create_side(feed, key);
}

static evr_side *find_job(evr_feed *feed, const evr_piece *piece, uint64_t name_hash)
{
    evr_side *side = evr_map_pointer(&feed->by_number, piece->stream);
    if (side && piece->is_last)
        evr_map_remove(&feed->by_number, piece->stream);
    if (side)
        return side;
    side = create_side(feed, key_of(name_hash, true, piece->key));
    return side && (piece->is_last || evr_map_put(&feed->by_number, piece->stream, (uintptr_t)side))
               ? side
               : NULL;
}

static bool keep_piece(evr_feed *feed, const evr_piece *piece, const evr_chunk *lists)
{
    const evr_name *name = evr_loader_name(feed->loader, piece->name);
    evr_side *side =
        piece->is_job ? find_job(feed, piece, name->hash) : find_thread(feed, name->hash);
    if (!side)
        return false;
    if (!side->latest.stream)
        side->first_logic_frame = piece->logic_frame;
    side->latest = *piece;
    side->name = name;
    if (piece->is_job && piece->logic_frame >= feed->job_frames)
        feed->job_frames = piece->logic_frame + 1;
    if (side->is_over) {
        if (piece->is_last)
            destroy_side(feed, side);
        return true;
    }
    evr_chunk *chunk = calloc(1, sizeof *chunk);
    if (!chunk)
        return false;
    evr_buffer_add(&chunk->expected, lists->expected.data, lists->expected.size);
    evr_buffer_add(&chunk->given, lists->given.data, lists->given.size);
    if (chunk->expected.failed || chunk->given.failed) {
        evr_chunks_destroy(chunk);
        return false;
    }
    chunk->frames = piece->frames;
    chunk->logic_frame = piece->logic_frame;
    feed->side_bytes += evr_chunk_size(chunk) + OVERHEAD_BYTES;
    push(&side->chunks, chunk);
    return true;
}

static void fail(evr_feed *feed, const char *failure)
{
    feed->failure = failure;
    feed->loaded_all = true;
}

static void load(evr_feed *feed)
{
    evr_chunk *chunk = evr_loader_take(feed->loader);
    if (!chunk) {
        feed->loaded_all = true;
        return;
    }
    evr_piece piece;
    evr_chunk lists;
    for (size_t at = 0; !feed->failure && evr_pieces_step(&chunk->pieces, &at, &piece, &lists);)
        if (!keep_piece(feed, &piece, &lists))
            fail(feed, "out of memory");
    evr_buffer_clear(&chunk->pieces);
    feed->frames = chunk->frames;
    feed->logic_bytes += evr_chunk_size(chunk) + OVERHEAD_BYTES;
    push(&feed->logic, chunk);
}

static evr_side *take_job(evr_feed *feed, uint64_t key)
{
    evr_side *side = evr_map_pointer(&feed->by_key, key);
    if (!side)
        return NULL;
    if (side->next_of_key) {
        side->next_of_key->last_of_key = side->last_of_key;
        evr_map_probe(&feed->by_key, key)->value = (uintptr_t)side->next_of_key;
    } else {
        evr_map_remove(&feed->by_key, key);
    }
    side->is_held = true;
    return side;
}

static void end_job(evr_feed *feed, evr_side *side)
{
    side->is_over = true;
    if (side->latest.is_last)
        destroy_side(feed, side);
    else
        drop_chunks(feed, side);
}

static void drop_oldest_jobs(evr_feed *feed)
{
    for (evr_side *side = feed->oldest, *next; side && feed->side_bytes > BACKLOG_BYTES / 2;
         side = next) {
        next = side->newer;
        if (side->latest.is_job && !side->is_held && !side->is_over)
            end_job(feed, take_job(feed, side->key));
    }
}

/* The logic's own chunks never hold it back. */
static bool load_within(evr_feed *feed, bool is_for_logic, evr_feed_limit *limit)
{
    if (limit->drops_jobs && feed->side_bytes > BACKLOG_BYTES)
        drop_oldest_jobs(feed);
    const size_t backlog = feed->side_bytes + (is_for_logic ? 0 : feed->logic_bytes);
    if (feed->loaded_all || feed->frames >= limit->frames ||
        (backlog > BACKLOG_BYTES && !limit->overflows))
        return false;
    limit->overflows &= backlog <= BACKLOG_BYTES;
    if (backlog > BACKLOG_MAX_BYTES)
        fail(feed, "some threads or jobs are too far from where they were in the recording");
    else
        load(feed);
    return true;
}

evr_chunk *evr_feed_take(evr_feed *feed, evr_side *side, evr_feed_limit limit, bool *has_ended)
{
    pthread_mutex_lock(&feed->lock);
    evr_chunk *chunk;
    while (!(chunk = pop(feed, side)) && !(side && side->latest.is_last) &&
           load_within(feed, !side, &limit))
        continue;
    *has_ended = !chunk && (feed->loaded_all || (side && side->latest.is_last));
    pthread_mutex_unlock(&feed->lock);
    return chunk;
}

void evr_feed_recycle(evr_feed *feed, const evr_side *side, evr_chunk *chunk)
{
    chunk->next = NULL;
    if (side) {
        evr_chunks_destroy(chunk);
        return;
    }
    pthread_mutex_lock(&feed->lock);
    evr_loader_recycle(feed->loader, chunk);
    pthread_mutex_unlock(&feed->lock);
}

evr_piece evr_feed_latest(evr_feed *feed, const evr_side *side)
{
    pthread_mutex_lock(&feed->lock);
    const evr_piece latest = side->latest;
    pthread_mutex_unlock(&feed->lock);
    return latest;
}

evr_side *evr_feed_thread(evr_feed *feed, uint64_t name_hash)
{
    pthread_mutex_lock(&feed->lock);
    evr_side *side = find_thread(feed, name_hash);
    pthread_mutex_unlock(&feed->lock);
    return side;
}

bool evr_feed_hold(evr_feed *feed, evr_side *side)
{
    pthread_mutex_lock(&feed->lock);
    const bool was_free = !side->is_held;
    side->is_held = true;
    pthread_mutex_unlock(&feed->lock);
    return was_free;
}

evr_side *evr_feed_hold_job(evr_feed *feed, uint64_t name_hash, uint64_t key, bool *has_ended)
{
    evr_feed_limit limit = {.frames = UINT64_MAX};
    pthread_mutex_lock(&feed->lock);
    evr_side *side;
    while (!(side = take_job(feed, key_of(name_hash, true, key))) &&
           load_within(feed, false, &limit))
        continue;
    *has_ended = feed->loaded_all;
    pthread_mutex_unlock(&feed->lock);
    return side;
}

evr_overdue_job evr_feed_overdue_job(evr_feed *feed, uint64_t frame)
{
    evr_overdue_job job = {0};
    pthread_mutex_lock(&feed->lock);
    for (const evr_side *side = feed->oldest; side && !job.name; side = side->newer)
        if (side->latest.is_job && !side->is_held && !side->is_over &&
            side->first_logic_frame <= frame)
            job = (evr_overdue_job){side->name, side->latest.key};
    pthread_mutex_unlock(&feed->lock);
    return job;
}

evr_side *evr_feed_hold_new_job(evr_feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    evr_side *side = create_side(feed, 0);
    if (side)
        take_job(feed, 0)->latest = (evr_piece){.is_job = true, .is_last = true};
    pthread_mutex_unlock(&feed->lock);
    return side;
}

void evr_feed_let_go(evr_feed *feed, evr_side *side)
{
    pthread_mutex_lock(&feed->lock);
    side->is_held = false;
    if (side->latest.is_job)
        end_job(feed, side);
    pthread_mutex_unlock(&feed->lock);
}

const char *evr_feed_unreadable(const evr_feed *feed)
{
    if (!feed->loaded_all)
        return NULL;
    return feed->failure ? feed->failure : evr_loader_unreadable(feed->loader);
}
