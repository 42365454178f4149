#include "record/room.h"

#include "store/resume.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    /* Under this much room, closing the file might not fit. */
    ROOM_MIN_BYTES = 96 << 10,
    DISK_RESERVE_BYTES = 256 << 20
};

static uint64_t free_disk_bytes(void)
{
    struct statvfs disk;
    return statvfs(".", &disk) == 0 && disk.f_blocks ? (uint64_t)disk.f_bavail * disk.f_frsize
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

void evr_room_start(evr_room *room)
{
    *room = (evr_room){.disk_reserve_bytes = smaller(free_disk_bytes() / 4, DISK_RESERVE_BYTES)};
}

/* A flight recorder makes room by dropping what is oldest. Its file may use its free pages again.
 */
static evr_truncation limit_flight(evr_room *room, const evr_writer *writer, evr_flight *flight,
                                   uint64_t disk_bytes)
{
    const uint64_t max_bytes =
        smaller(writer->max_bytes ? writer->max_bytes : UINT64_MAX, disk_bytes);
    room->commit_bytes = smaller(max_bytes, writer->ring.settings.lane_bytes[EVR_LANE_MAIN] / 4);
    if (evr_flight_limit_size(flight, max_bytes))
        return EVR_NOT_TRUNCATED;
    return max_bytes == disk_bytes ? EVR_TRUNCATED_DISK_FULL : EVR_TRUNCATED_SIZE_LIMIT;
}

/* Rows are smaller than their records, so room in the file bounds what may be taken from the ring.
 */
evr_truncation evr_room_measure(evr_room *room, const evr_writer *writer, const evr_sink *sink,
                                const evr_ring_position *position)
{
    if (sink->flight && evr_flight_lacks_ids(sink->flight, position))
        return EVR_TRUNCATED_SIZE_LIMIT;
    const char *name = basename(writer->path.text);
    const uint64_t file_bytes = evr_builder_file_bytes(sink->builder);
    struct stat status;
    /* What is only in the log so far needs room in the file too, as each new row will. */
    const uint64_t logged_bytes =
        stat(name, &status) == 0 ? less(file_bytes, (uint64_t)status.st_size) : 0;
    const uint64_t disk_room = less(free_disk_bytes(), room->disk_reserve_bytes + logged_bytes) / 2;
    if (sink->flight)
        return limit_flight(room, writer, sink->flight, file_bytes + disk_room);
    const uint64_t size_room = writer->max_bytes ? less(writer->max_bytes, file_bytes) : UINT64_MAX;
    room->commit_bytes = smaller(less(smaller(disk_room, size_room), ROOM_MIN_BYTES / 2),
                                 writer->ring.settings.lane_bytes[EVR_LANE_MAIN] / 4);
    if (size_room < ROOM_MIN_BYTES)
        return EVR_TRUNCATED_SIZE_LIMIT;
    return disk_room < ROOM_MIN_BYTES ? EVR_TRUNCATED_DISK_FULL : EVR_NOT_TRUNCATED;
}

uint64_t evr_room_left(const evr_room *room, uint64_t uncommitted_bytes)
{
    return less(room->commit_bytes, uncommitted_bytes);
}

evr_truncation evr_room_truncation_for(const evr_writer *writer, evr_status failure)
{
    if (failure == EVR_ERROR_MEMORY)
        return EVR_TRUNCATED_NO_MEMORY;
    if (failure != EVR_ERROR_TOO_LARGE)
        return EVR_TRUNCATED_WRITE_FAILED;
    return writer->max_bytes && free_disk_bytes() > EVR_RING_ENTRY_MAX ? EVR_TRUNCATED_SIZE_LIMIT
                                                                       : EVR_TRUNCATED_DISK_FULL;
}
