/* Finding the calling thread's track, and making one when it first records. */
#ifndef EVR_RECORD_TRACKS_H
#define EVR_RECORD_TRACKS_H

#include "record/lanes.h"

typedef struct evr_own_track {
    evr_track *track;
    uint32_t streaming_in; /* its session while it is in a side stream, and otherwise 0 */
} evr_own_track;

extern EVR_HIDDEN _Thread_local evr_own_track evr_this_track
    __attribute__((tls_model("initial-exec")));

/* NULL unless the calling thread is in a stream. Its lane may be the shared one, but then its
 * `fast_limit` is 0. */
EVR_ALWAYS_INLINE evr_track *evr_track_in_stream(void)
{
    const uint32_t session = atomic_load_explicit(&evr_the_recorder.session, memory_order_relaxed);
    if (__builtin_expect(evr_this_thread.logic_of == session, 1))
        return &evr_the_recorder.main;
    return evr_this_track.streaming_in == session ? evr_this_track.track : NULL;
}

/* These two go around a hook's general path. They take the lock if the track has no lane of its
 * own. NULL, and no lock, when not recording. */
evr_track *evr_track_enter_other(void);

static inline evr_track *evr_track_enter(void)
{
    return evr_on_logic_thread() ? &evr_the_recorder.main : evr_track_enter_other();
}

static inline void evr_track_leave(evr_track *const *track)
{
    if (*track && EVR_UNLIKELY((*track)->lane != &(*track)->own))
        evr_recorder_unlock();
}

/* Declares `track`, and leaves it at the end of the block. */
#define EVR_ENTER_TRACK(track)                                                                     \
    evr_track *const track __attribute__((cleanup(evr_track_leave))) = evr_track_enter()

/* Sets up the logic thread's track, once the ring is there. */
void evr_tracks_start(uint32_t session, bool is_lean);

/* Once a session has stopped, and before its ring is unmapped. If another thread still has a track,
 * the ring's addresses are taken over for it. */
void evr_tracks_release(void);

#endif
