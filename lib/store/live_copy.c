/* The ring is read before the file. The writer gives no space back until it has committed, so what
 * was read then has all that a later commit lacks, up to that moment.
 *
 * The program does not stand still meanwhile. The lanes' heads and the digests of a lean run belong
 * together only if two readings of the header in a row find them the same. */
#include "store/live_copy.h"

#include "base/error.h"
#include "platform/files.h"
#include "platform/ticks.h"
#include "store/paths.h"
#include "store/recovery.h"
#include "store/resume.h"
#include "store/ring/drain.h"
#include "store/ring/ring_file.h"
#include "store/rows/run_row.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

enum {
    SETTLING_NS = 100000000,
    TRIES = 5
};

struct evr_live_copy {
    evr_path path; /* the original's */
    int ring_file;
    evr_ring ring;
    evr_ring_position heads;
    bool is_settled; /* the header is of one moment */
    evr_sink sink;
    evr_ring_position position;
};

static bool read_header(const evr_live_copy *copy, evr_ring_header *header)
{
    return pread(copy->ring_file, header, sizeof *header, 0) == sizeof *header;
}

/* Leaves the last reading in the first of the two. */
static bool settle(const evr_live_copy *copy, evr_ring_header headers[2])
{
    const uint64_t until_ns = evr_monotonic_ns() + SETTLING_NS;
    bool is_settled = false;
    while (!is_settled && read_header(copy, &headers[1]) && read_header(copy, &headers[0])) {
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): these are a file's bytes */
        is_settled = !memcmp(&headers[0], &headers[1], sizeof *headers);
        if (!headers->is_lean || evr_monotonic_ns() > until_ns)
            break;
    }
    return is_settled;
}

static bool load_ring(evr_live_copy *copy, evr_error *error)
{
    evr_ring *ring = &copy->ring;
    evr_ring_header *headers = aligned_alloc(_Alignof(evr_ring_header), 2 * sizeof *headers);
    if (!headers)
        return EVR_FAIL_MEMORY(error);
    memset(headers, 0, 2 * sizeof *headers);
    copy->is_settled = settle(copy, headers);
    evr_ring_unmap(ring);
    const bool loaded = evr_ring_load(copy->ring_file, ring, error);
    if (loaded) {
        /* Whatever definitions the other lanes' entries need were there before them. */
        const uint64_t shared_head = ring->header->heads[EVR_LANE_SHARED].position;
        memcpy(ring->header, headers, sizeof *headers);
        copy->heads = evr_ring_heads(ring);
        if (!copy->is_settled)
            copy->heads.of[EVR_LANE_SHARED] = shared_head;
    }
    free(headers);
    return loaded;
}

/* True if the file is no further than the ring was when it was read. */
static bool keep_heads_ahead(evr_live_copy *copy, const evr_ring_position *position)
{
    bool was_ahead = position->own_lanes <= copy->heads.own_lanes;
    for (size_t lane = 0; lane < evr_position_lanes(position); lane++)
        was_ahead &= position->of[lane] <= copy->heads.of[lane];
    if (!was_ahead)
        copy->heads = *position;
    return was_ahead;
}

/* Leaves a transaction open. A commit that has overtaken the ring's heads will do, but for a lean
 * run's last digests. */
static bool read_ring_and_commit(evr_live_copy *copy, evr_database *source, evr_run_row *row)
{
    for (int tries = 1;; tries++) {
        if (copy->ring_file >= 0 && !load_ring(copy, NULL))
            evr_ring_unmap(&copy->ring);
        if (!evr_database_script(source, "BEGIN") || !evr_run_row_read(source, row))
            return false;
        if (row->closed || copy->ring.settings.token != row->ring_token)
            evr_ring_unmap(&copy->ring);
        const evr_ring_position position = evr_run_row_position(row);
        if (!copy->ring.header || keep_heads_ahead(copy, &position))
            return true;
        copy->is_settled = false;
        if (tries == TRIES || !copy->ring.header->is_lean)
            return true;
        evr_database_script(source, "COMMIT");
    }
}

static bool copy_last_commit(evr_live_copy *copy, const char *copy_path, const char *shown_path,
                             evr_error *error)
{
    const char *path = copy->path.text;
    const bool has_log = copy->ring_file >= 0 || evr_side_exists(path, EVR_LOG_SUFFIX);
    evr_database source, target = {0};
    evr_run_row row = {0};
    const bool copied = evr_database_open(&source, path, shown_path,
                                          has_log ? EVR_ACCESS_READ : EVR_ACCESS_FINISHED) &&
                        evr_database_verify(&source) && read_ring_and_commit(copy, &source, &row) &&
                        evr_database_copy(&source, &target, copy_path, copy_path);
    if (!copied && error)
        *error = source.failed ? source.error : target.error;
    evr_run_row_free(&row);
    evr_database_close(&source);
    evr_database_close(&target);
    return copied;
}

void evr_live_copy_abandon(evr_live_copy *copy)
{
    if (!copy)
        return;
    evr_sink_abandon(&copy->sink);
    evr_ring_unmap(&copy->ring);
    if (copy->ring_file >= 0)
        close(copy->ring_file);
    free(copy);
}

static bool drain(evr_live_copy *copy)
{
    return !evr_ring_distance(&copy->position, &copy->heads) ||
           evr_ring_drain(&copy->ring, &copy->sink, &copy->position, &copy->heads, UINT64_MAX);
}

/* `copy->sink` stays zero if there is no ring to go on with, and the copy is then finished. */
static evr_live_copy *create(const char *path, const char *copy_path, const char *shown_path,
                             evr_error *error)
{
    evr_live_copy *copy = calloc(1, sizeof *copy);
    if (!copy) {
        EVR_FAIL_MEMORY(error);
        return NULL;
    }
    if (!realpath(path, copy->path.text))
        copy->path = evr_side_path(path, "");
    const evr_path ring = evr_side_path(copy->path.text, EVR_RING_SUFFIX);
    if (!evr_recording_is_live(path))
        evr_recover(path, (evr_ending){0}, NULL);
    copy->ring_file = open(ring.text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    bool made = copy_last_commit(copy, copy_path, shown_path, error);
    if (made && !copy->ring.header)
        made =
            evr_sink_close_file(copy_path, (evr_ending){0}, EVR_TRUNCATED_SIDE_FILE_MISSING, error);
    else if (made)
        made = evr_sink_resume(&copy->sink, copy_path, &copy->position, error);
    if (made)
        return copy;
    evr_live_copy_abandon(copy);
    return NULL;
}

static bool finish(evr_live_copy *copy, evr_ending seen, evr_truncation truncation,
                   evr_error *error)
{
    evr_ring_header *header = copy->ring.header;
    if (!copy->is_settled && header->is_lean) {
        header->is_lean = false;
        for (size_t i = 0; i < EVR_RING_THREADS; i++)
            header->threads[i].number = 0;
    }
    return evr_ring_finish(&copy->ring, &copy->sink, &copy->position, seen, truncation, error);
}

static bool program_runs(const evr_live_copy *copy)
{
    return evr_file_is_locked(copy->ring_file, EVR_RING_LIVE_LOCK);
}

bool evr_live_copy_save(const char *path, const char *copy_path, const char *shown_path,
                        evr_error *error)
{
    const bool was_live = evr_recording_is_live(path);
    evr_live_copy *copy = create(path, copy_path, shown_path, error);
    const evr_ending ending = {.kind = was_live ? EVR_END_SAVED : EVR_END_DEATH};
    const bool saved =
        copy &&
        (!copy->sink.builder ||
         finish(copy, ending, drain(copy) ? EVR_NOT_TRUNCATED : EVR_TRUNCATED_RING_DAMAGED, error));
    evr_live_copy_abandon(copy);
    return saved;
}

bool evr_live_copy_open(const char *path, const char *copy_path, const char *shown_path,
                        evr_live_copy **opened, evr_error *error)
{
    evr_live_copy *copy = create(path, copy_path, shown_path, error);
    bool made = copy;
    *opened = NULL;
    if (copy && copy->sink.builder) {
        drain(copy);
        made = evr_sink_unpack(&copy->sink, &copy->position) &&
               evr_sink_commit(&copy->sink, &copy->position);
        if (made) {
            *opened = copy;
            return true;
        }
        if (error)
            *error = *evr_builder_error(copy->sink.builder);
    }
    evr_live_copy_abandon(copy);
    return made;
}

/* The program's parent may know more of how it ended than the ring does. */
static evr_ending ending_of_original(const evr_live_copy *copy)
{
    evr_file_state state;
    const bool knows = evr_recover(copy->path.text, (evr_ending){0}, NULL) &&
                       evr_file_state_read(copy->path.text, &state, NULL) && state.closed;
    return knows ? state.ending : (evr_ending){.kind = EVR_END_DEATH};
}

static bool has_new_records(const evr_live_copy *copy)
{
    if (!read_header(copy, copy->ring.header))
        return true;
    const evr_ring_position heads = evr_ring_heads(&copy->ring);
    return evr_ring_distance(&copy->position, &heads) ||
           copy->ring.header->own_lanes != heads.own_lanes;
}

bool evr_live_copy_advance(evr_live_copy *copy)
{
    const bool runs = program_runs(copy);
    if (runs && !has_new_records(copy))
        return true;
    const bool keeps_up = load_ring(copy, NULL) && drain(copy);
    if (runs && keeps_up && evr_sink_commit(&copy->sink, &copy->position))
        return true;
    if (keeps_up)
        finish(copy, runs ? (evr_ending){0} : ending_of_original(copy), EVR_NOT_TRUNCATED, NULL);
    else
        evr_sink_finish(&copy->sink, (evr_ending){0}, EVR_TRUNCATED_FELL_BEHIND, NULL);
    evr_live_copy_abandon(copy);
    return false;
}
