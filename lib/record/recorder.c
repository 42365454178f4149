/* Starting and stopping the recorder. */
#include "record/recorder.h"

#include "base/error.h"
#include "platform/identity.h"
#include "record/catalog.h"
#include "record/observers.h"
#include "store/ring/ring_file.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#define DEFAULT_STALL_NS UINT64_C(10000000000)

enum {
    DEFAULT_RING_BYTES = 16 << 20
};

void evr_recorder_give_away(void)
{
    evr_the_recorder.session = EVR_NO_SESSION;
    evr_the_recorder.is_busy = false;
}

void evr_recorder_inherit(uint32_t session)
{
    evr_the_recorder.is_busy = true;
    evr_the_recorder.session = session;
}

static void forget_in_child(void)
{
    evr_recorder_reset_lock();
    evr_recorder_give_away();
    evr_the_recorder.writer.life_sign = NULL;
}

static void prepare_process(void)
{
    pthread_atfork(NULL, NULL, forget_in_child);
}

static bool make_absolute(const char *path, evr_path *absolute, evr_error *error)
{
    evr_path folder = evr_side_path(path, ""), real;
    char *slash = strrchr(folder.text, '/');
    const char *name = slash ? path + (slash - folder.text) + 1 : path;
    if (slash)
        slash[1] = 0;
    if (!*name)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT, "\"%s\" is not the name of a file", path);
    if (!realpath(slash ? folder.text : ".", real.text))
        return EVR_FAIL(error, EVR_ERROR_IO, "%s: cannot create it: %s", path, strerror(errno));
    const int length = snprintf(absolute->text, sizeof absolute->text, "%s/%s",
                                strcmp(real.text, "/") == 0 ? "" : real.text, name);
    return length < PATH_MAX ||
           EVR_FAIL(error, EVR_ERROR_IO, "%s: cannot create it: %s", path, strerror(ENAMETOOLONG));
}

static uint64_t ring_bytes_for(uint64_t wanted)
{
    uint64_t size = wanted ? EVR_LANE_MIN_BYTES : DEFAULT_RING_BYTES;
    while (size < wanted && size < EVR_LANE_MAX_BYTES)
        size *= 2;
    return size;
}

static bool start_writer(evr_writer *writer, const evr_recorder_options *options, evr_error *error)
{
    evr_buffer command = {0}, build_id = {0};
    evr_path directory;
    struct timespec now;
    evr_identity_command(&command);
    evr_identity_build_id(&build_id);
    clock_gettime(CLOCK_REALTIME, &now);
    const evr_setup setup = {
        .command = evr_buffer_bytes(&command),
        .directory = getcwd(directory.text, sizeof directory.text),
        .build_id = evr_buffer_text(&build_id),
        .started_unix_ns = (int64_t)now.tv_sec * 1000000000 + now.tv_nsec,
        .keep_ns = options->keep_ns,
        .lean = options->lean,
        .captured = options->captured,
    };
    writer->setup = &setup;
    writer->is_warm = options->is_warm;
    const bool started = command.failed || build_id.failed ? EVR_FAIL_MEMORY(error)
                                                           : evr_writer_start(writer, error);
    writer->setup = NULL;
    evr_buffer_free(&command);
    evr_buffer_free(&build_id);
    return started;
}

static void free_memory(evr_recorder *recorder)
{
    evr_catalog_forget();
    evr_map_free(&recorder->ordinals);
    for (size_t i = 0; i < recorder->paused_turns.capacity; i++)
        if (recorder->paused_turns.slots[i].value)
            free(evr_map_pointer(&recorder->paused_turns, recorder->paused_turns.slots[i].key));
    evr_map_free(&recorder->paused_turns);
}

/* Everything but what another thread's late hook may use without the lock. */
static void reset(evr_recorder *recorder)
{
    evr_recorder_lock();
    free_memory(recorder);
    recorder->waited_ticks = 0;
    const size_t kept = offsetof(evr_recorder, main);
    memset((uint8_t *)recorder + kept, 0, sizeof *recorder - kept);
    evr_recorder_unlock();
}

const evr_hook_table *evr_recorder_start(const evr_recorder_options *options, evr_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_process);
    evr_recorder *recorder = &evr_the_recorder;
    if (recorder->is_busy) {
        evr_error_set(error, EVR_ERROR_STATE, "an earlier recording is still being written");
        return NULL;
    }
    if (options->max_bytes && options->max_bytes < EVR_SIZE_LIMIT_MIN_BYTES) {
        evr_error_set(error, EVR_ERROR_ARGUMENT, "a size limit must be at least 512K");
        return NULL;
    }
    if (options->lean && options->keep_ns) {
        evr_error_set(
            error, EVR_ERROR_ARGUMENT,
            "a lean recording has no detail to keep; ask for lean or keep-last, not both");
        return NULL;
    }
    reset(recorder);
    evr_writer *writer = &recorder->writer;
    writer->ring_bytes = ring_bytes_for(options->ring_bytes);
    writer->stall_ns = options->stall_ns ? options->stall_ns : DEFAULT_STALL_NS;
    writer->max_bytes = options->max_bytes;
    writer->keeps_last = options->keep_ns;
    writer->watch = (evr_watch){.flags = options->flags, .has_own_thread = options->has_own_thread};
    writer->succession = options->succession;
    writer->unrecorded = options->unrecorded;
    recorder->flags = options->flags;
    if (!make_absolute(options->path, &writer->path, error) ||
        !start_writer(writer, options, error))
        return NULL;
    evr_recorder_lock();
    evr_tracks_start(options->session, options->lean);
    evr_recorder_unlock();
    writer->ring.header->is_lean = options->lean;
    recorder->warn = options->warn;
    recorder->is_busy = true;
    recorder->session = options->session;
    return options->lean ? &evr_lean_hooks : &evr_full_hooks;
}

void evr_recorder_mark_threads(void)
{
    if (evr_recorder_lock() != EVR_NO_SESSION)
        evr_the_recorder.writer.ring.header->flags |= EVR_ENDED_WITH_THREADS;
    evr_recorder_unlock();
}

void evr_recorder_leave_ending(evr_ending ending)
{
    if (evr_the_recorder.session != EVR_NO_SESSION)
        evr_watch_end(&evr_the_recorder.writer.watch, evr_the_recorder.writer.ring.header, ending);
}

void evr_recorder_leave_stack(const evr_taken_stack *taken)
{
    const evr_writer *writer = &evr_the_recorder.writer;
    if (evr_the_recorder.session != EVR_NO_SESSION)
        evr_watch_leave_stack(&writer->watch, writer->ring.header, taken);
}

bool evr_recorder_stop(evr_ending ending, evr_error *error)
{
    evr_recorder *recorder = &evr_the_recorder;
    const bool was_recording = evr_recorder_lock() != EVR_NO_SESSION;
    recorder->session = EVR_NO_SESSION;
    evr_recorder_unlock();
    if (!was_recording)
        return EVR_FAIL(error, EVR_ERROR_STATE, "nothing is being recorded");
    const bool finished = evr_writer_finish(&recorder->writer, ending);
    if (!finished && !recorder->own_truncation) {
        evr_error told;
        evr_error_set(&told, EVR_ERROR_IO,
                      "%s: %s; the next evr command to open the file finishes it",
                      recorder->writer.path.text,
                      recorder->writer.link->is_locked_out ? "another SQLite client has it locked"
                                                           : "the writer stalled");
        if (recorder->warn)
            recorder->warn(told.message);
        return EVR_FAIL(error, told.status, "%s", told.message);
    }
    evr_error truncation;
    const bool whole = !evr_recorder_report_truncation(&truncation);
    if (!whole && error)
        *error = truncation;
    if (finished && ending.kind == EVR_END_STOP) {
        evr_tracks_release();
        evr_writer_release(&recorder->writer);
        free_memory(recorder);
        recorder->is_busy = false;
    }
    return whole;
}
