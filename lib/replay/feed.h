/* The feed: it takes chunks from the loader, and shares them out among the streams.
 *
 * Whichever thread needs more takes the loader's next chunk, and keeps its pieces for their own
 * streams. What has been loaded and not yet taken is the *backlog*, which has a bound. Any thread
 * may call these. */
#ifndef EVR_REPLAY_FEED_H
#define EVR_REPLAY_FEED_H

#include "replay/loader.h"

#include <pthread.h>

typedef struct evr_chunk_queue {
    evr_chunk *first, *last;
} evr_chunk_queue;

/* A recorded side stream, or the place for one that may yet be loaded. */
typedef struct evr_side {
    /* Under the feed's lock. */
    evr_piece latest; /* the head of its latest piece; `stream` is 0 before the first */
    const evr_name *name;
    uint64_t first_logic_frame;
    evr_chunk_queue chunks;
    bool is_held;              /* by one of the program's threads */
    bool is_over;              /* a job that has run, though not all its pieces have come */
    uint32_t place;            /* in the channel, while it is held */
    struct evr_replay *replay; /* a thread's goes on from one holder to the next */
    uint64_t key;
    struct evr_side *next_of_key, *last_of_key, *older, *newer;

    /* Its holder keeps these current. */
    _Atomic uint64_t passed; /* expected records */
    _Atomic uint64_t event_digest, call_digest;
    atomic_bool has_matched_end, has_passed_end;
    _Atomic uint64_t wanted; /* not 0: someone waits for it to have passed that many */

    uint64_t due; /* the logic's: how many a thread had passed by the end of its last frame */
} evr_side;

typedef struct evr_feed {
    evr_loader *loader;
    pthread_mutex_t lock;
    evr_chunk_queue logic;
    size_t logic_bytes, side_bytes;
    uint64_t frames;             /* the logic's that are loaded */
    _Atomic uint64_t job_frames; /* the logic's that had begun by the latest loaded job */
    atomic_bool loaded_all;
    const char *_Atomic failure;
    evr_map by_key, by_number;
    evr_side *oldest, *newest;
} evr_feed;

/* The caller then sets `loader`. */
void evr_feed_init(evr_feed *feed);
void evr_feed_free(evr_feed *feed);

/* How far a call may load. */
typedef struct evr_feed_limit {
    uint64_t frames; /* until this many of the logic's are in */
    bool overflows;  /* one chunk more, though the backlog is at its bound */
    bool drops_jobs; /* to make room, of those that have not run */
} evr_feed_limit;

/* The stream's next chunk, which the caller then owns; `side` is NULL for the logic. Without one,
 * `has_ended` says whether there will ever be another. */
evr_chunk *evr_feed_take(evr_feed *feed, evr_side *side, evr_feed_limit limit, bool *has_ended);
void evr_feed_recycle(evr_feed *feed, const evr_side *side, evr_chunk *chunk);

/* A copy of its `latest`. */
evr_piece evr_feed_latest(evr_feed *feed, const evr_side *side);

/* The stream of the threads with that name. NULL when memory runs out. */
evr_side *evr_feed_thread(evr_feed *feed, uint64_t name_hash);
/* False if another thread has it. */
bool evr_feed_hold(evr_feed *feed, evr_side *side);

/* Holds the earliest run of that job which has not been taken. Without one, `has_ended` says
 * whether it has looked through the whole recording. */
evr_side *evr_feed_hold_job(evr_feed *feed, uint64_t name_hash, uint64_t key, bool *has_ended);

/* The oldest job that had begun by that frame of the logic's, and has not now. Its `name` is NULL
 * if there is none. */
typedef struct evr_overdue_job {
    const evr_name *name;
    uint64_t key;
} evr_overdue_job;
evr_overdue_job evr_feed_overdue_job(evr_feed *feed, uint64_t frame);

/* An empty stream, for a job that the recording lacks. NULL when memory runs out. */
evr_side *evr_feed_hold_new_job(evr_feed *feed);

/* A job's stream is gone after this. */
void evr_feed_let_go(evr_feed *feed, evr_side *side);

/* Once all is loaded: why the chunks stop before the recording does, or NULL. */
const char *evr_feed_unreadable(const evr_feed *feed);

#endif
