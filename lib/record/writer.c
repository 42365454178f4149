/* The writer drains the ring into a builder, commits, and only then gives that space back to the
 * program. So whatever is not in the file is still in the ring, however the process dies, and a
 * failed write can be tried again from the last commit.
 *
 * It commits five times a second, or sooner if the program is waiting for room. After each commit
 * it measures how much more the file may take, and it stops while there is still room to close it.
 */
#include "record/writer.h"

#include "base/assertion.h"
#include "base/error.h"
#include "platform/ticks.h"
#include "store/resume.h"
#include "store/ring/drain.h"
#include "store/ring/ring_file.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    IDLE_NS = 10000000,
    COMMIT_EVERY_NS = 200000000,
    /* Under this much room, closing the file might not fit. */
    ROOM_MIN_BYTES = 96 << 10,
    DISK_RESERVE_BYTES = 256 << 20,
    RETRIES = 2
};

typedef struct draining {
    evr_writer *writer;
    evr_builder *builder;
    evr_ring_position position;
    evr_ring_position committed;
    uint64_t committed_ns;
    uint64_t room_bytes; /* how much of the ring the next commit may take */
    uint64_t disk_reserve_bytes;
} draining;

static void wait_a_while(sem_t *semaphore, long duration_ns)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + duration_ns) / 1000000000;
    until.tv_nsec = (until.tv_nsec + duration_ns) % 1000000000;
    sem_clockwait(semaphore, CLOCK_MONOTONIC, &until);
}

static uint64_t free_disk_bytes(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && disk.f_blocks ? (uint64_t)disk.f_bavail * disk.f_frsize
                                                      : UINT64_MAX;
}

static uint64_t less(uint64_t amount, uint64_t taken)
{
    return amount > taken ? amount - taken : 0;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Rows are smaller than their records, so room in the file bounds what may be taken from the ring.
 */
static evr_truncation measure_room(draining *work)
{
    const evr_writer *writer = work->writer;
    const uint64_t file_bytes = evr_builder_file_bytes(work->builder);
    struct stat status;
    /* What is only in the log so far needs room in the file too, as each new row will. */
    const uint64_t logged_bytes =
        stat(writer->path.text, &status) == 0 ? less(file_bytes, (uint64_t)status.st_size) : 0;
    const uint64_t disk_room =
        less(free_disk_bytes(writer->path.text), work->disk_reserve_bytes + logged_bytes) / 2;
    const uint64_t size_room = writer->max_bytes ? less(writer->max_bytes, file_bytes) : UINT64_MAX;
    work->room_bytes = smaller(less(smaller(disk_room, size_room), ROOM_MIN_BYTES / 2),
                               writer->ring.settings.lane_bytes[EVR_LANE_MAIN] / 4);
    if (size_room < ROOM_MIN_BYTES)
        return EVR_TRUNCATED_SIZE_LIMIT;
    return disk_room < ROOM_MIN_BYTES ? EVR_TRUNCATED_DISK_FULL : EVR_NOT_TRUNCATED;
}

static uint64_t distance(evr_ring_position from, evr_ring_position to)
{
    return to.of[EVR_LANE_MAIN] - from.of[EVR_LANE_MAIN] + to.of[EVR_LANE_SIDE] -
           from.of[EVR_LANE_SIDE];
}

static void release_ring(draining *work)
{
    EVR_ASSERT(work->position.of[EVR_LANE_MAIN] >= work->writer->tails[EVR_LANE_MAIN]);
    work->committed = work->position;
    work->committed_ns = evr_monotonic_ns();
    for (size_t lane = 0; lane < EVR_LANES; lane++)
        work->writer->tails[lane] = work->position.of[lane];
    /* Once for each lane, which is as many threads as can be waiting. */
    if (atomic_exchange(&work->writer->is_waited_for, false))
        for (size_t lane = 0; lane < EVR_LANES; lane++)
            sem_post(&work->writer->released);
}

static bool commit_is_due(const draining *work)
{
    const uint64_t uncommitted = distance(work->committed, work->position);
    return uncommitted && (uncommitted >= work->room_bytes || work->writer->is_waited_for ||
                           evr_monotonic_ns() - work->committed_ns >= COMMIT_EVERY_NS);
}

/* Returns when the run is over, at a truncation, or when the builder has failed. */
static evr_truncation drain_until_the_end(draining *work)
{
    evr_writer *writer = work->writer;
    evr_ring_position heads = {0};
    evr_truncation truncation = measure_room(work);
    /* At exit other threads may still be writing, so the end is where they were when it began. */
    for (bool finishing = false; !truncation && !evr_builder_error(work->builder);
         writer->rounds++) {
        if (!finishing) {
            finishing = writer->must_finish;
            heads = evr_ring_heads(&writer->ring);
            evr_watch_look(&writer->watch, writer->ring.header);
        }
        const evr_ring_position before = work->position;
        const uint64_t budget = less(work->room_bytes, distance(work->committed, before));
        if (!evr_ring_drain(&writer->ring, work->builder, &work->position, heads, budget))
            return EVR_TRUNCATED_RING_DAMAGED;
        const bool caught_up = distance(before, work->position) < budget;
        if (finishing && caught_up)
            break;
        if (commit_is_due(work) && evr_builder_commit(work->builder, work->position)) {
            release_ring(work);
            truncation = measure_room(work);
        } else if (caught_up) {
            wait_a_while(&writer->wake, IDLE_NS);
        }
    }
    return truncation;
}

static evr_truncation truncation_for_failure(const draining *work)
{
    const evr_writer *writer = work->writer;
    if (writer->error.status == EVR_ERROR_MEMORY)
        return EVR_TRUNCATED_NO_MEMORY;
    if (writer->error.status != EVR_ERROR_TOO_LARGE)
        return EVR_TRUNCATED_WRITE_FAILED;
    return writer->max_bytes && free_disk_bytes(writer->path.text) > EVR_RING_ENTRY_MAX
               ? EVR_TRUNCATED_SIZE_LIMIT
               : EVR_TRUNCATED_DISK_FULL;
}

static bool resume(draining *work)
{
    evr_writer *writer = work->writer;
    work->builder = evr_builder_resume(writer->path.text, &work->position, &writer->error);
    if (!work->builder)
        return false;
    release_ring(work);
    if (writer->max_bytes)
        evr_builder_limit_size(work->builder, writer->max_bytes);
    return true;
}

/* The ring keeps whatever is not committed, so after a failure the same records are tried again. */
static bool drain_and_close(draining *work, evr_truncation *truncation)
{
    evr_writer *writer = work->writer;
    uint64_t failed_at = UINT64_MAX;
    for (unsigned failures = 0; failures <= RETRIES; failures++) {
        if (!work->builder && !resume(work))
            continue;
        *truncation = drain_until_the_end(work);
        const bool closed = evr_ring_finish(&writer->ring, work->builder, (evr_ending){0},
                                            *truncation, &writer->error);
        work->builder = NULL;
        if (closed) {
            writer->error = (evr_error){0};
            return true;
        }
        const uint64_t at = distance((evr_ring_position){0}, work->committed);
        failures = at == failed_at ? failures : 0;
        failed_at = at;
    }
    *truncation = *truncation ? *truncation : truncation_for_failure(work);
    return false;
}

static bool create_files(draining *work, int *ring_file)
{
    evr_writer *writer = work->writer;
    const uint64_t side_bytes = writer->ring_bytes / 2;
    const evr_ring_settings settings = {
        .lane_bytes = {writer->ring_bytes,
                       side_bytes < EVR_LANE_MIN_BYTES ? EVR_LANE_MIN_BYTES : side_bytes},
        .tick_ns = evr_ticks_choose(),
    };
    const char *path = writer->path.text;
    *ring_file = evr_ring_create(path, settings, &writer->ring, &writer->error);
    if (*ring_file < 0)
        return false;
    if (evr_builder_prepare(path, writer->setup, writer->ring.settings.token, &writer->error) &&
        resume(work)) {
        work->disk_reserve_bytes = smaller(free_disk_bytes(path) / 4, DISK_RESERVE_BYTES);
        evr_ring_begin(&writer->ring, evr_ticks());
        return true;
    }
    unlink(path);
    evr_side_remove_logs(path);
    evr_side_remove(path, EVR_RING_SUFFIX);
    evr_ring_unmap(&writer->ring);
    close(*ring_file);
    return false;
}

static void run_writer(void *context)
{
    evr_writer *writer = context;
    draining work = {.writer = writer};
    int ring_file;
    const bool created = create_files(&work, &ring_file);
    sem_post(&writer->reported);
    if (!created)
        return;
    evr_truncation truncation = EVR_NOT_TRUNCATED;
    bool closed = drain_and_close(&work, &truncation);
    evr_ring_detach(&writer->ring);
    /* On a full disk, the ring's space is what makes closing the file possible. */
    if (!closed && ftruncate(ring_file, 0) == 0)
        closed = evr_file_seal(writer->path.text, (evr_ending){0}, truncation, NULL);
    if (closed)
        evr_ring_retire(writer->path.text, ring_file);
    close(ring_file);
    writer->truncation = truncation;
    writer->has_finished = true;
    sem_post(&writer->reported);
}

bool evr_writer_start(evr_writer *writer, evr_error *error)
{
    sem_init(&writer->wake, 0, 0);
    sem_init(&writer->released, 0, 0);
    sem_init(&writer->reported, 0, 0);
    writer->service = (evr_service){.run = run_writer, .context = writer};
    if (!evr_service_start(&writer->service, error))
        return false;
    while (sem_wait(&writer->reported) != 0)
        continue;
    if (writer->ring.header)
        return true;
    evr_service_join(&writer->service);
    return EVR_FAIL(error, writer->error.status, "%s", writer->error.message);
}

/* Counts how long the writer has gone without a round. A long gap between two looks counts little,
 * because it means that the whole process was stopped, as in a debugger. */
typedef struct stall_watch {
    uint64_t rounds, looked_ns, stalled_ns;
} stall_watch;

static bool has_stalled(const evr_writer *writer, stall_watch *waiting)
{
    const uint64_t rounds = writer->rounds, now_ns = evr_monotonic_ns();
    waiting->stalled_ns += smaller(now_ns - waiting->looked_ns, 2 * (uint64_t)IDLE_NS);
    if (rounds != waiting->rounds)
        waiting->stalled_ns = 0;
    waiting->rounds = rounds;
    waiting->looked_ns = now_ns;
    return waiting->stalled_ns >= writer->stall_ns;
}

bool evr_writer_wait_for_tail(evr_writer *writer, size_t lane, uint64_t tail)
{
    stall_watch waiting = {0};
    while (writer->tails[lane] < tail) {
        if (writer->has_finished || has_stalled(writer, &waiting))
            return false;
        if (!atomic_exchange(&writer->is_waited_for, true))
            sem_post(&writer->wake);
        if (writer->tails[lane] < tail)
            wait_a_while(&writer->released, IDLE_NS);
    }
    return true;
}

bool evr_writer_finish(evr_writer *writer, evr_ending ending)
{
    /* With this in the ring, the recording is whole even if the process is killed while it waits.
     */
    evr_watch_end(&writer->watch, writer->ring.header, ending);
    writer->must_finish = true;
    sem_post(&writer->wake);
    for (stall_watch waiting = {0}; !writer->has_finished; wait_a_while(&writer->reported, IDLE_NS))
        if (has_stalled(writer, &waiting))
            return false;
    evr_service_join(&writer->service);
    return true;
}
