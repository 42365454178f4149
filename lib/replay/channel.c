#include "replay/channel.h"

#include "platform/files.h"
#include "platform/process.h"
#include "platform/ticks.h"
#include "store/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The last byte counts changes of meaning; a change of layout shows in the file's size. */
#define CHANNEL_MAGIC UINT64_C(0x6576726368616e03)

/* A longer wait between two looks means that the watcher itself was suspended. */
#define LONGEST_LOOK_NS UINT64_C(1000000000)

/* The verdict is in by then, and only its wording is at stake. */
#define ALIGNING_TIMEOUT_S 0.5

evr_channel *evr_channel_map_and_close(int file)
{
    EVR_OWN_CALLS;
    void *memory = mmap(NULL, sizeof(evr_channel), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    const int cause = errno;
    /* Little of it is ever touched, so reading ahead would only fill pages with zeros. */
    if (memory != MAP_FAILED)
        madvise(memory, sizeof(evr_channel), MADV_RANDOM);
    close(file);
    errno = cause;
    return memory == MAP_FAILED ? NULL : memory;
}

evr_channel *evr_channel_create_in(const char *folder, char path[PATH_MAX])
{
    if (!realpath(folder, path))
        return NULL;
    const size_t length = strlen(path);
    snprintf(path + length, PATH_MAX - length, "/evr-channel-XXXXXX");
    const int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return NULL;
    /* A store into a hole on a full disk would kill the program. */
    int cause = posix_fallocate(file, 0, sizeof(evr_channel));
    evr_channel *channel = evr_channel_map_and_close(file);
    if (channel && !cause) {
        channel->magic = CHANNEL_MAGIC;
        channel->tool_pid = getpid();
        return channel;
    }
    cause = cause ? cause : errno;
    evr_channel_destroy(channel, path);
    errno = cause;
    return NULL;
}

evr_channel *evr_channel_create(char path[PATH_MAX], evr_error *error)
{
    const char *folder = evr_temporary_folder();
    evr_channel *channel = evr_channel_create_in(folder, path);
    if (!channel)
        evr_error_set(error, EVR_ERROR_IO,
                      "cannot make a temporary file in %s: %s; set TMPDIR to a writable folder",
                      folder, strerror(errno));
    return channel;
}

void evr_channel_remove_files(const char *path)
{
    char folder[PATH_MAX + sizeof EVR_PRIVATE_SUFFIX];
    snprintf(folder, sizeof folder, "%s" EVR_PRIVATE_SUFFIX, path);
    evr_folder_remove(folder);
    unlink(path);
}

void evr_channel_destroy(evr_channel *channel, const char *path)
{
    if (channel)
        munmap(channel, sizeof *channel);
    evr_channel_remove_files(path);
}

evr_channel *evr_channel_create_local(evr_error *error)
{
    static evr_channel *place;
    /* Shared, so that what a forked child writes is seen. */
    evr_channel *channel = mmap(place, sizeof *channel, PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
    if (channel == MAP_FAILED) {
        (void)EVR_FAIL_MEMORY(error);
        return NULL;
    }
    return place = channel;
}

evr_channel *evr_channel_attach(const char *path, evr_error *error)
{
    const int file = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
    struct stat found = {0};
    evr_channel *channel = NULL;
    if (file >= 0) {
        fstat(file, &found);
        channel = evr_channel_map_and_close(file);
    }
    if (!channel) {
        evr_error_set(error, EVR_ERROR_IO, "cannot reach the evr command through %s: %s", path,
                      strerror(errno));
        return NULL;
    }
    if (found.st_size == sizeof *channel && channel->magic == CHANNEL_MAGIC)
        return channel;
    munmap(channel, sizeof *channel);
    evr_error_set(error, EVR_ERROR_FORMAT,
                  "this program has evr " EVR_VERSION
                  ", and the evr command that started it is another version; use the same one");
    return NULL;
}

void evr_channel_exit_if_abandoned(const evr_channel *channel)
{
    EVR_OWN_CALLS;
    if (!channel->has_other_pids && kill(channel->tool_pid, 0) != 0 && errno == ESRCH)
        _exit(EVR_CANNOT_VERIFY);
}

/* The program may have written anywhere in the channel. */
const char *evr_channel_name(const evr_channel *channel, uint32_t offset)
{
    const size_t size = sizeof channel->names;
    const bool ends = offset < size && memchr(channel->names + offset, 0, size - offset);
    return ends ? channel->names + offset : "";
}

evr_position evr_channel_position_of(const evr_channel *channel, uint32_t place)
{
    const evr_progress *progress = evr_channel_progress(channel, place);
    const uint32_t last = progress->last;
    evr_position position = {
        .frame = channel->progress.frame,
        .event = progress->event,
        .last_event = progress->last_event,
        .type = evr_channel_name(channel, progress->type),
        .handler = evr_channel_name(channel, progress->handler),
        .kind = evr_code_kind(last),
        .span = evr_code_span(last),
        .site = evr_channel_name(channel, progress->site),
        .counts = {.frames = channel->progress.frames,
                   .not_verified = channel->other_threads_records + channel->other_threads_reads},
    };
    for (uint32_t i = 0; i < evr_channel_places(channel); i++) {
        const evr_progress *each = evr_channel_progress(channel, i);
        position.deliveries += each->deliveries;
        position.counts.inputs += each->inputs;
        position.counts.reads += each->reads;
        position.counts.events += each->events;
        position.counts.calls += each->calls;
        position.counts.checks += each->checks;
        position.counts.not_verified -= each->inherited;
    }
    return position;
}

evr_position evr_channel_position(const evr_channel *channel)
{
    return evr_channel_position_of(channel, channel->focus);
}

void evr_channel_describe_stream(const evr_channel *channel, uint32_t place, evr_buffer *out)
{
    const evr_progress *progress = evr_channel_progress(channel, place);
    const evr_name name = {.text = evr_channel_name(channel, progress->name)};
    evr_sender_describe(out, place ? (evr_sender_kind)(progress->holder % 4) : EVR_SENT_BY_LOGIC,
                        &name, progress->key);
}

evr_activity evr_channel_activity(const evr_channel *channel)
{
    evr_activity activity = {0};
    for (uint32_t place = 0; place < evr_channel_places(channel); place++) {
        const evr_progress *each = evr_channel_progress(channel, place);
        const uint64_t gap_ns = each->waiting || (place && !each->holder) ? 0 : each->gap_ns;
        activity.consumed += each->consumed;
        activity.gap_ns = gap_ns > activity.gap_ns ? gap_ns : activity.gap_ns;
    }
    return activity;
}

void evr_channel_run_until(evr_channel *channel, evr_until until, uint64_t value)
{
    if (until == EVR_UNTIL_DELIVERIES && value < EVR_UNTIL_VALUE_MAX)
        value += evr_channel_position(channel).deliveries;
    channel->until = evr_until_pack(channel->until, until, value);
}

bool evr_channel_is_paused(const evr_channel *channel)
{
    const uint64_t paused_for = channel->paused_for;
    return paused_for == EVR_HELD || (paused_for && paused_for == channel->until);
}

bool evr_channel_is_hung(const evr_channel *channel, evr_hang_watch *watch)
{
    if (channel->take_over.is_live)
        return false;
    const evr_activity activity = evr_channel_activity(channel);
    const uint64_t now_ns = evr_monotonic_ns(), consumed = activity.consumed;
    const uint64_t waited_ns = watch->looked_ns ? now_ns - watch->looked_ns : 0;
    const bool moved = consumed != watch->consumed;
    watch->looked_ns = now_ns;
    watch->consumed = consumed;
    watch->idle_ns += waited_ns < LONGEST_LOOK_NS ? waited_ns : LONGEST_LOOK_NS;

    const evr_process_state state = moved || !channel->succession.holder
                                        ? (evr_process_state){0}
                                        : evr_process_look(channel->succession.holder);
    if (moved || (state.traced && !watch->counts_in_debugger) || state.stopped ||
        channel->progress.waiting || evr_channel_is_paused(channel))
        watch->idle_ns = 0;

    if (channel->progress.aligning)
        return (double)watch->idle_ns > ALIGNING_TIMEOUT_S * 1e9;
    const double timeout_s = evr_request_timeout_s(&channel->request);
    return timeout_s > 0 && (double)watch->idle_ns > timeout_s * 1e9 + 10 * (double)activity.gap_ns;
}

bool evr_request_set_ignore(evr_request *request, const char *text, evr_error *error)
{
    evr_ignore parsed = {0};
    const bool is_good = evr_ignore_parse(&parsed, text, (evr_known_names){0}, error);
    evr_ignore_free(&parsed);
    snprintf(request->ignore, sizeof request->ignore, "%s", text && is_good ? text : "");
    return is_good;
}
