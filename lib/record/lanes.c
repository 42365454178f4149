/* The slow paths of writing to the ring: the lock, waiting for room, and giving up. */
#include "base/own_calls.h"
#include "record/recorder_internal.h"

#include "base/error.h"

#include <errno.h>
#include <pthread.h>

evr_recorder evr_the_recorder = {.session = EVR_NO_SESSION};

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static _Thread_local struct {
    uint32_t session, number, depth, holds;
    uint64_t waited_ticks;
    int saved_errno, cancel_state;
} this_thread __attribute__((tls_model("initial-exec")));

void evr_lane_reset_lock(void)
{
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    this_thread.holds = 0;
}

/* Takes a wait that has just ended off the calling thread's clock. */
static void discount_wait(uint64_t began_ticks)
{
    const uint64_t waited = evr_recorder_ticks() - began_ticks;
    /* Another thread's clock runs backwards when the logic thread's wait is taken off it. */
    if ((int64_t)waited <= 0)
        return;
    if (evr_on_logic_thread())
        evr_recorder_discount(waited);
    else
        evr_the_recorder.side.waited_ticks += waited;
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

evr_lane *evr_lane_enter_side(void)
{
    evr_recorder *recorder = &evr_the_recorder;
    const bool waits = pthread_mutex_trylock(&lock) != 0;
    const uint64_t began_ticks = waits ? evr_recorder_ticks() : 0;
    if (waits)
        pthread_mutex_lock(&lock);
    const uint32_t session = recorder->session;
    if (session == EVR_NO_SESSION) {
        pthread_mutex_unlock(&lock);
        return NULL;
    }
    if (this_thread.holds++)
        return &recorder->side;
    this_thread.saved_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &this_thread.cancel_state);
    const bool is_logic = evr_on_logic_thread();
    if (this_thread.session != session && !is_logic) {
        this_thread.session = session;
        this_thread.number = ++recorder->thread_count;
        this_thread.depth = 0;
    }
    recorder->side.thread = is_logic ? 0 : this_thread.number;
    recorder->side.depth = this_thread.depth;
    recorder->side.waited_ticks = this_thread.depth && !is_logic ? this_thread.waited_ticks : 0;
    if (waits)
        discount_wait(began_ticks);
    return &recorder->side;
}

void evr_lane_leave_side(void)
{
    EVR_ASSERT(this_thread.holds > 0);
    if (!--this_thread.holds) {
        this_thread.depth = evr_the_recorder.side.depth;
        this_thread.waited_ticks = evr_the_recorder.side.waited_ticks;
        pthread_setcancelstate(this_thread.cancel_state, NULL);
        errno = this_thread.saved_errno;
    }
    pthread_mutex_unlock(&lock);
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
    evr_error told;
    evr_error_set(&told, truncation == EVR_TRUNCATED_NO_MEMORY ? EVR_ERROR_MEMORY : EVR_ERROR_IO,
                  "%s: recording stopped because %s%s; what came before is saved",
                  recorder->writer.path.text, evr_truncation_reason(truncation), detail);
    if (error)
        *error = told;
    if (!atomic_exchange(&recorder->told_of_truncation, true) && recorder->warn)
        recorder->warn(told.message);
    return true;
}

static bool wait_for_room(evr_lane *lane, size_t size)
{
    /* So that a captured signal does not take this for a wait of the program's. */
    EVR_OWN_CALLS;
    evr_writer *writer = &evr_the_recorder.writer;
    const size_t index = evr_lane_is_main(lane) ? EVR_LANE_MAIN : EVR_LANE_SIDE;
    const uint64_t capacity = lane->mask + 1;
    if (size > capacity || size > EVR_RING_ENTRY_MAX) {
        evr_recorder_give_up(EVR_TRUNCATED_NO_MEMORY);
        return false;
    }
    if (lane->head + size > capacity &&
        !evr_writer_wait_for_tail(writer, index, lane->head + size - capacity)) {
        if (!writer->link->truncation)
            evr_recorder_give_up(EVR_TRUNCATED_STALLED);
        return false;
    }
    lane->limit = writer->link->tails[index] + capacity;
    return true;
}

bool evr_lane_make_room(evr_lane *lane, size_t size)
{
    EVR_OWN_CALLS;
    const evr_recorder *recorder = &evr_the_recorder;
    if (!recorder->own_truncation && !recorder->writer.link->truncation) {
        EVR_KEEP_ERRNO;
        int cancel_state;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        /* For a program whose records all take the fast path. */
        (void)evr_lane_ticks(lane);
        const uint64_t began_ticks = evr_recorder_ticks();
        const bool has_room = wait_for_room(lane, size);
        discount_wait(began_ticks);
        pthread_setcancelstate(cancel_state, NULL);
        if (has_room)
            return true;
    }
    /* No later record may be written, however small, because one before it is missing. */
    lane->limit = 0;
    evr_recorder_report_truncation(NULL);
    return false;
}
