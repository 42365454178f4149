/* The slow paths of writing to the ring: the lock, waiting for room, and giving up. */
#include "record/lanes.h"

#include "base/error.h"
#include "base/own_calls.h"
#include "platform/files.h"

#include <errno.h>
#include <pthread.h>

enum {
    /* A burst wakes a dozing writer while most of the lane is still free. */
    ROUSINGS_PER_LAP = 16
};

evr_recorder evr_the_recorder = {.session = EVR_NO_SESSION};

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static _Thread_local struct {
    uint32_t holds;
    int saved_errno, cancel_state;
} this_thread __attribute__((tls_model("initial-exec")));

void evr_recorder_reset_lock(void)
{
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    this_thread.holds = 0;
    evr_the_recorder.waiters = 0;
}

/* Takes a wait that has just ended off the track's clock. Only the logic thread's stays behind. */
static void discount_wait(evr_track *track, uint64_t began_ticks)
{
    const uint64_t waited = evr_recorder_ticks() - began_ticks;
    /* Another thread's clock runs backwards when the logic thread's wait is taken off it. */
    if ((int64_t)waited <= 0)
        return;
    if (evr_track_is_main(track))
        evr_recorder_discount(waited);
    else if (track->depth)
        track->waited_ticks += waited;
    track->fast_limit = track->waited_ticks ? 0 : track->fast_limit;
}

void evr_recorder_discount(uint64_t ticks)
{
    evr_the_recorder.writer.link->waited_ticks = evr_the_recorder.waited_ticks += ticks;
}

void evr_recorder_catch_up(int64_t time_ns)
{
    __extension__ typedef unsigned __int128 wide;
    const evr_ring_settings *settings = &evr_the_recorder.writer.ring.settings;
    const int64_t behind_ns = time_ns - evr_ring_time_ns(settings, evr_recorder_ticks());
    if (behind_ns > 0)
        evr_recorder_discount(-(uint64_t)(((wide)behind_ns << 32) / settings->tick_ns));
}

static uint32_t hold(void)
{
    if (!this_thread.holds++) {
        this_thread.saved_errno = errno;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &this_thread.cancel_state);
    }
    return evr_the_recorder.session;
}

uint32_t evr_recorder_lock(void)
{
    pthread_mutex_lock(&lock);
    return hold();
}

void evr_recorder_unlock(void)
{
    EVR_ASSERT(this_thread.holds > 0);
    if (!--this_thread.holds) {
        pthread_setcancelstate(this_thread.cancel_state, NULL);
        errno = this_thread.saved_errno;
    }
    pthread_mutex_unlock(&lock);
}

bool evr_track_lock(evr_track *track)
{
    const bool waits = pthread_mutex_trylock(&lock) != 0;
    const uint64_t began_ticks = waits ? evr_recorder_ticks() : 0;
    if (waits)
        pthread_mutex_lock(&lock);
    if (hold() != track->session) {
        evr_recorder_unlock();
        return false;
    }
    if (waits)
        discount_wait(track, began_ticks);
    return true;
}

void evr_recorder_give_up(evr_truncation truncation)
{
    evr_recorder *recorder = &evr_the_recorder;
    uint32_t none = EVR_NOT_TRUNCATED;
    if (atomic_compare_exchange_strong(&recorder->own_truncation, &none, truncation)) {
        recorder->writer.ring.header->truncation = truncation;
        recorder->writer.link->must_finish = true;
    }
}

bool evr_recorder_report_truncation(evr_error *error)
{
    evr_recorder *recorder = &evr_the_recorder;
    const evr_writer_link *link = recorder->writer.link;
    evr_writer_heed(&recorder->writer);
    const evr_truncation by_writer = (evr_truncation)link->truncation;
    const evr_truncation truncation =
        by_writer ? by_writer : (evr_truncation)recorder->own_truncation;
    if (!truncation || (recorder->told_of_truncation && !error))
        return truncation;
    EVR_KEEP_ERRNO;
    const char *detail = by_writer == EVR_TRUNCATED_WRITE_FAILED ? link->error.message : "";
    if (!by_writer && link->is_locked_out)
        detail = ": another SQLite client has the file locked";
    const size_t path_size = strlen(recorder->writer.path.text);
    if (strncmp(detail, recorder->writer.path.text, path_size) == 0)
        detail += path_size;
    const char *cure = truncation == EVR_TRUNCATED_SIZE_LIMIT && !recorder->writer.keeps_last
                           ? ". To keep the end of a run instead, add --keep-last or EVR_KEEP_LAST"
                           : "";
    evr_error told;
    evr_error_set(&told, truncation == EVR_TRUNCATED_NO_MEMORY ? EVR_ERROR_MEMORY : EVR_ERROR_IO,
                  "%s: recording stopped because %s%s; what came before is saved%s",
                  recorder->writer.path.text, evr_truncation_reason(truncation), detail, cure);
    if (error)
        *error = told;
    if (!atomic_exchange(&recorder->told_of_truncation, true) && recorder->warn)
        recorder->warn(told.message);
    return true;
}

void evr_track_give_up(evr_track *track)
{
    if (evr_track_lock(track)) {
        evr_recorder_give_up(EVR_TRUNCATED_NO_MEMORY);
        evr_recorder_unlock();
    }
    evr_track_stop(track);
}

evr_lane evr_lane_of(const evr_ring *ring, uint32_t index)
{
    return (evr_lane){.bytes = ring->lanes[index],
                      .mask = evr_ring_lane_bytes(&ring->settings, index) - 1,
                      .shared_head = evr_ring_head_of(ring->header, index),
                      .index = index};
}

/* A page that is first written in a hook would be charged to some handler, and so it is again after
 * each writeback. Steps start small, since most runs and most threads use little of a lane. */
static uint64_t warm_up(const evr_lane *lane, uint64_t end, uint64_t room_end)
{
    const uint64_t most = (lane->mask + 1) / ROUSINGS_PER_LAP;
    const uint64_t step = end < EVR_LANE_FIRST_BYTES ? EVR_LANE_FIRST_BYTES : end;
    const uint64_t wanted = end + (step < most ? step : most);
    const uint64_t limit = wanted < room_end ? wanted : room_end;
    const uint64_t first = lane->head - lane->head % EVR_LANE_MIN_BYTES;
    evr_mapping_prefault(lane->bytes + (first & lane->mask), limit - first);
    return limit;
}

static bool wait_for_room(evr_lane *lane, size_t size)
{
    evr_writer *writer = &evr_the_recorder.writer;
    const uint64_t capacity = lane->mask + 1, end = lane->head + size;
    if (size > capacity || size > EVR_RING_ENTRY_MAX) {
        evr_recorder_give_up(EVR_TRUNCATED_NO_MEMORY);
        return false;
    }
    evr_writer_rouse(writer);
    if (end > capacity && !evr_writer_wait_for_tail(writer, lane->index, end - capacity)) {
        if (!writer->link->truncation && !writer->link->must_finish)
            evr_recorder_give_up(EVR_TRUNCATED_STALLED);
        return false;
    }
    lane->limit = warm_up(lane, end, writer->link->tails[lane->index] + capacity);
    return true;
}

static bool make_room(evr_track *track, evr_lane *lane, size_t size)
{
    const evr_recorder *recorder = &evr_the_recorder;
    if (recorder->own_truncation || recorder->writer.link->truncation)
        return false;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    /* For a program whose records all take the fast path. */
    (void)evr_track_ticks(track);
    const uint64_t began_ticks = evr_recorder_ticks();
    const bool has_room = wait_for_room(lane, size);
    track->fast_limit = track->own.limit;
    discount_wait(track, began_ticks);
    pthread_setcancelstate(cancel_state, NULL);
    return has_room;
}

bool evr_lane_make_room(evr_track *track, evr_lane *lane, size_t size)
{
    /* So that a captured signal does not take this for a wait of the program's. */
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    evr_recorder *recorder = &evr_the_recorder;
    recorder->waiters++;
    const bool is_recording = recorder->session == track->session;
    const bool has_room = is_recording && make_room(track, lane, size);
    if (is_recording && !has_room)
        evr_recorder_report_truncation(NULL);
    recorder->waiters--;
    if (!has_room)
        evr_track_stop(track);
    return has_room;
}
