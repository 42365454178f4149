#include "tools/control/blame_run.h"

#include "base/escape.h"
#include "store/streams.h"
#include "tools/control/blame_values.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void evr_blame_run_free(evr_blame_run *run)
{
    evr_launch_destroy(run->launch);
    evr_resumed_destroy(run->resumed);
    if (run->log)
        munmap(run->log, evr_blame_log_size(run->capacity));
    *run = (evr_blame_run){0};
}

/* In a new file, which may be -1 after a failure. Returns that, or closes it and returns -1. */
static int create_log(evr_blame_run *run, int file, evr_error *error)
{
    const size_t size = evr_blame_log_size(run->capacity);
    void *log = file >= 0 && ftruncate(file, (off_t)size) == 0
                    ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                    : MAP_FAILED;
    if (log != MAP_FAILED) {
        run->log = log;
        return file;
    }
    evr_error_set(error, EVR_ERROR_MEMORY, "cannot make room for the writes: %s", strerror(errno));
    if (file >= 0)
        close(file);
    return -1;
}

static void ask(evr_blame_run *run, const evr_blame_options *options, const evr_blame_run *pinned)
{
    evr_blame_log *log = run->log;
    snprintf(log->field, sizeof log->field, "%s", options->field);
    log->first_frame = run->first_frame;
    log->capacity = run->capacity;
    log->wants_watchpoint = !options->without_watchpoint;
    if (!pinned)
        return;
    log->is_pinned = true;
    log->target = pinned->log->target;
    log->focus = pinned->log->focus;
    log->lost_frame = pinned->log->lost_frame;
}

bool evr_blame_run_replay(evr_blame_run *run, const evr_blame_options *options, uint64_t frames,
                          evr_error *error)
{
    const uint64_t last = options->frame < frames ? options->frame : frames;
    evr_launch_options launch = options->launch;
    launch.streams = EVR_STREAMS_DISCARDED;
    launch.fixed_addresses = true;
    launch.until = last < frames ? EVR_UNTIL_FRAME_END : EVR_UNTIL_END;
    launch.until_value = last;
    if (!(run->launch = evr_launch_start(&launch, error)))
        return false;
    const evr_channel *channel = evr_launch_channel(run->launch);
    bool is_cancelled = false;
    while (!(run->has_verdict = evr_launch_poll(run->launch)) && !evr_channel_is_paused(channel) &&
           !(run->log && run->log->problem) && !is_cancelled) {
        evr_launch_wait(&run->launch, 1);
        is_cancelled = !options->goes_on(options->context, channel->progress.frame, last);
    }
    if (run->log)
        run->log->is_closed = true;
    const evr_finding *finding = &evr_launch_finish(run->launch)->finding;
    run->frame = evr_found_failure(finding->kind) ? finding->frame : channel->progress.frame;
    return !is_cancelled || EVR_FAIL(error, EVR_ERROR_STATE, "cancelled");
}

/* The program may have written anywhere in it. */
static void make_sound(evr_blame_log *log)
{
    char *const texts[] = {log->check, log->other_check, log->check_site};
    for (size_t i = 0; i < EVR_COUNT_OF(texts); i++)
        texts[i][EVR_BLAME_TEXT - 1] = '\0';
    if (log->layout_size > sizeof log->layout)
        log->layout_size = 0;
}

static void reset(evr_blame_run *run, const evr_blame_options *options, uint64_t first_frame)
{
    evr_blame_run_free(run);
    /* The program may be stopped in the middle of writing over the oldest. */
    *run = (evr_blame_run){.capacity = options->limit + 1, .first_frame = first_frame};
}

bool evr_blame_run_make(evr_blame_run *run, const evr_blame_options *options, uint64_t frames,
                        uint64_t first_frame, const evr_blame_run *pinned, evr_error *error)
{
    reset(run, options, first_frame);
    /* The file has no name, so nothing is left of it however the command ends. */
    const int file = create_log(run, memfd_create("evr-blame", MFD_CLOEXEC), error);
    if (file < 0)
        return false;
    ask(run, options, pinned);
    evr_blame_options with_log = *options;
    char *path = with_log.launch.request.blame_path;
    snprintf(path, PATH_MAX, "/proc/%d/fd/%d", (int)getpid(), file);
    const bool has_ended = evr_blame_run_replay(run, &with_log, frames, error);
    close(file);
    make_sound(run->log);
    return has_ended;
}

static bool has_diverged_as(const evr_channel *channel, const evr_finding *known)
{
    const evr_finding *found = &channel->finding;
    return known && channel->concluded && found->kind == EVR_FOUND_DIVERGENCE &&
           found->frame == known->frame && found->event == known->event &&
           strncmp(found->field, known->field, sizeof found->field) == 0 &&
           strncmp(found->actual, known->actual, sizeof found->actual) == 0;
}

static bool await_resumed(evr_blame_run *run, const evr_blame_options *options, uint64_t frames,
                          evr_error *error)
{
    const evr_channel *channel = evr_resumed_channel(run->resumed);
    evr_resumed_state state = EVR_RESUMED_BEGINS;
    for (bool is_paused = false; !is_paused && state != EVR_RESUMED_FAILED;) {
        evr_resumed_wait(run->resumed);
        is_paused = evr_channel_is_paused(channel);
        state = evr_resumed_poll(run->resumed, NULL);
        evr_buffer_clear(evr_resumed_output(run->resumed));
        const uint64_t frame = channel->progress.frame, first = run->first_frame;
        if (!options->goes_on(options->context, frame > first ? frame - first : 0, frames - first))
            return EVR_FAIL(error, EVR_ERROR_STATE, "cancelled");
    }
    run->log->is_closed = true;
    run->has_verdict = has_diverged_as(channel, options->divergence);
    run->frame = channel->progress.frame;
    make_sound(run->log);
    return state != EVR_RESUMED_FAILED || run->has_verdict;
}

bool evr_blame_run_resume(evr_blame_run *run, const evr_blame_options *options, uint64_t frames,
                          uint64_t first_frame, const evr_checkpoint *from, evr_error *error)
{
    reset(run, options, first_frame);
    evr_error_set(error, EVR_ERROR_IO, "the checkpoint failed");
    if (!(run->resumed = evr_resumed_prepare(options->checkpoints, from)))
        return false;
    evr_channel *channel = evr_resumed_channel(run->resumed);
    char *path = channel->request.blame_path;
    if (snprintf(path, PATH_MAX, "%s/.blame", evr_resumed_folder(run->resumed)) >= PATH_MAX)
        return false;
    const int file = create_log(run, open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600), error);
    if (file < 0)
        return false;
    close(file);
    ask(run, options, NULL);
    evr_channel_run_until(channel, EVR_UNTIL_FRAME_END, options->frame);
    return (run->resumed = evr_resumed_begin(run->resumed)) &&
           await_resumed(run, options, options->frame < frames ? options->frame : frames, error);
}

/* Leaves the buffer empty. */
static char *take_text(evr_buffer *text, bool *is_whole)
{
    char *copy = strdup(evr_buffer_text(text));
    *is_whole &= copy && !text->failed;
    evr_buffer_clear(text);
    return copy;
}

static void name_thread(evr_buffer *out, const evr_channel *channel, const evr_blame_write *logged)
{
    const evr_name name = {.text = evr_channel_name(channel, logged->name)};
    if (logged->holder)
        evr_sender_describe(out, (evr_sender_kind)(logged->holder % 4), &name, logged->key);
    else if (!logged->is_on_logic_thread)
        evr_buffer_add_text(out, "another thread");
}

static bool add_write(evr_blame *blame, const evr_channel *channel, const evr_layout *layout,
                      evr_blame_write *logged, bool is_late)
{
    evr_write *write = EVR_ARRAY_PUSH(&blame->writes);
    bool is_whole = write;
    evr_buffer text = {0};
    if (!write)
        return false;
    *write = (evr_write){.frame = logged->frame,
                         .event = logged->event,
                         .times = logged->times,
                         .is_early = logged->is_early && !is_late,
                         .is_late = is_late,
                         .is_changed = !logged->has_old ||
                                       memcmp(logged->old, logged->new, sizeof logged->new) != 0};
    if (logged->has_old)
        evr_blame_print_value(&text, layout, logged, logged->old);
    write->old = take_text(&text, &is_whole);
    evr_blame_print_value(&text, layout, logged, logged->new);
    write->new = take_text(&text, &is_whole);
    evr_escape_text(&text, evr_channel_name(channel, logged->handler));
    write->handler = take_text(&text, &is_whole);
    evr_escape_text(&text, evr_channel_name(channel, logged->type));
    write->type = take_text(&text, &is_whole);
    name_thread(&text, channel, logged);
    write->thread = take_text(&text, &is_whole);
    logged->stack[sizeof logged->stack - 1] = '\0';
    evr_stack_name(&text, logged->stack);
    write->stack = take_text(&text, &is_whole);
    evr_buffer_free(&text);
    return is_whole;
}

bool evr_blame_run_collect(const evr_blame_run *run, evr_blame *blame)
{
    evr_blame_log *log = run->log;
    const evr_channel *channel =
        run->resumed ? evr_resumed_channel(run->resumed) : evr_launch_channel(run->launch);
    evr_layout *layout = log->has_no_place
                             ? NULL
                             : evr_layout_load((evr_bytes){log->layout, log->layout_size}, NULL);
    bool is_whole = log->has_no_place || (layout && !layout->has_variable &&
                                          layout->fixed_size <= EVR_BLAME_VALUE_BYTES);
    const bool may_be_gone = log->lost_frame || log->is_overdue;
    for (uint64_t age = 0; is_whole && age < log->count && age + 1 < run->capacity; age++) {
        const uint64_t number = log->count - 1 - age;
        is_whole = add_write(blame, channel, layout, &log->writes[number % run->capacity],
                             may_be_gone && number >= log->checked_count);
    }
    evr_layout_destroy(layout);
    return is_whole;
}
