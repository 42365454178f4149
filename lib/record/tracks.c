#include "record/tracks.h"

#include "base/error.h"
#include "base/own_calls.h"
#include "bus/sides.h"
#include "record/catalog.h"
#include "store/ring/ring_file.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    NAP_NS = 100000
};

_Thread_local evr_own_track evr_this_track __attribute__((tls_model("initial-exec")));

static pthread_key_t end_key;
static bool has_end_key;

void evr_tracks_start(uint32_t session, bool is_lean)
{
    evr_recorder *recorder = &evr_the_recorder;
    const evr_ring *ring = &recorder->writer.ring;
    recorder->main =
        (evr_track){.own = evr_lane_of(ring, EVR_LANE_MAIN),
                    .slot_tag = (uint64_t)(session % UINT16_MAX + 1) << EVR_SLOT_TAG_SHIFT,
                    .open_frame = &ring->header->open_frame,
                    .lane = &recorder->main.own,
                    .session = session,
                    .is_lean = is_lean,
                    .keeps_last = recorder->writer.keeps_last};
    recorder->shared = evr_lane_of(ring, EVR_LANE_SHARED);
}

/* Under the lock. */
static void let_go(evr_lease *lease)
{
    if (--lease->users)
        return;
    evr_ring_unmap(&lease->ring);
    free(lease);
}

void evr_tracks_release(void)
{
    evr_recorder *recorder = &evr_the_recorder;
    while (recorder->waiters)
        evr_sleep_ns(NAP_NS);
    evr_recorder_lock();
    evr_lease *lease = recorder->main.lease;
    if (lease) {
        evr_ring *ring = &recorder->writer.ring;
        evr_ring_detach(ring);
        memcpy(&lease->ring, ring, sizeof *ring);
        memset(ring, 0, sizeof *ring);
        let_go(lease);
    }
    recorder->main.lease = NULL;
    recorder->main.next = NULL;
    evr_recorder_unlock();
}

/* Under the lock, in the track's session. */
static void give_back(evr_track *track)
{
    evr_recorder *recorder = &evr_the_recorder;
    evr_track **place = &recorder->main.next;
    while (*place != track)
        place = &(*place)->next;
    *place = track->next;
    if (track->lane == &track->own)
        recorder->spare_lanes[recorder->spare_lane_count++] = track->own;
    /* A thread that ends inside a job leaves its stream open. */
    if (track->kept != &track->spare && !track->kept->number)
        recorder->threads_kept[track->kept - recorder->writer.ring.header->threads] = false;
}

/* After an exit has begun, the session is over but its list of tracks stays. */
static void destroy_own_track(void)
{
    EVR_OWN_CALLS;
    evr_track *track = evr_this_track.track;
    if (!track)
        return;
    evr_this_track = (evr_own_track){0};
    evr_recorder_lock();
    if (track->lease == evr_the_recorder.main.lease)
        give_back(track);
    let_go(track->lease);
    evr_recorder_unlock();
    evr_map_free(&track->own_ids);
    evr_map_free(&track->site_ids);
    free(track->sides.items);
    free(track);
}

/* The thread's other destructors may yet record, so this waits for their second round. */
static void end_thread(void *value)
{
    if (value == &evr_this_track) {
        pthread_setspecific(end_key, &end_key);
        return;
    }
    evr_side_leave(EVR_EDGE_END);
    destroy_own_track();
}

static void create_end_key(void)
{
    has_end_key = pthread_key_create(&end_key, end_thread) == 0;
}

static void take_lane(evr_track *track)
{
    evr_recorder *recorder = &evr_the_recorder;
    const evr_ring *ring = &recorder->writer.ring;
    track->lane = &track->own;
    if (recorder->spare_lane_count)
        track->own = recorder->spare_lanes[--recorder->spare_lane_count];
    else if (evr_writer_add_lane(&recorder->writer))
        track->own = evr_lane_of(ring, EVR_FIRST_LANES + ring->own_lanes - 1);
    else
        track->lane = &recorder->shared;
}

static evr_ring_thread *take_place_in_header(evr_track *track)
{
    evr_recorder *recorder = &evr_the_recorder;
    bool *unused = memchr(recorder->threads_kept, false, sizeof recorder->threads_kept);
    if (!unused)
        return &track->spare;
    *unused = true;
    return &recorder->writer.ring.header->threads[unused - recorder->threads_kept];
}

/* Under the lock. NULL when memory runs out. */
static evr_track *create_track(void)
{
    evr_recorder *recorder = &evr_the_recorder;
    evr_track *main = &recorder->main;
    if (!main->lease && (main->lease = calloc(1, sizeof *main->lease)))
        main->lease->users = 1;
    evr_track *track = main->lease ? aligned_alloc(_Alignof(evr_track), sizeof *track) : NULL;
    if (!track)
        return NULL;
    *track = (evr_track){.slot_tag = main->slot_tag,
                         .session = main->session,
                         .thread = ++recorder->thread_count,
                         .is_lean = main->is_lean,
                         .keeps_last = main->keeps_last,
                         .lease = main->lease,
                         .next = main->next};
    main->next = track;
    main->lease->users++;
    track->kept = take_place_in_header(track);
    take_lane(track);
    return track;
}

EVR_NOINLINE evr_track *begin_own_track(void)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_end_key);
    destroy_own_track();
    evr_track *track = NULL;
    if (evr_recorder_lock() != EVR_NO_SESSION && !(track = create_track()))
        evr_recorder_give_up(EVR_TRUNCATED_NO_MEMORY);
    evr_recorder_unlock();
    if (!track)
        return NULL;
    evr_this_track.track = track;
    if (has_end_key)
        pthread_setspecific(end_key, &evr_this_track);
    if (track->lane == &track->own)
        evr_track_write_word(track, EVR_RING_THREAD, track->thread);
    return track;
}

evr_track *evr_track_enter_other(void)
{
    const uint32_t session = evr_the_recorder.session;
    evr_track *track = evr_this_track.track;
    if (session == EVR_NO_SESSION)
        return NULL;
    if ((!track || track->session != session) && !(track = begin_own_track()))
        return NULL;
    if (!track->depth && track->waited_ticks) {
        track->waited_ticks = 0;
        track->fast_limit = track->own.limit;
    }
    return track->lane == &track->own || evr_track_lock(track) ? track : NULL;
}
