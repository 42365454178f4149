#include "tools/control/collector.h"

#include <fcntl.h>
#include <pty.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KEPT_BYTES = 1 << 20,
    READ_BYTES = 16 << 10,
    READS_AT_ONCE = 64
};

bool evr_collector_open(evr_collector *collector, const evr_launch_options *options)
{
    const struct winsize size = {.ws_row = options->rows ? options->rows : 24,
                                 .ws_col = options->columns ? options->columns : 80};
    int ends[2];
    *collector = (evr_collector){.our_end = -1, .program_end = -1};
    switch (options->streams) {
    case EVR_STREAMS_DISCARDED:
        collector->program_end = open("/dev/null", O_WRONLY | O_CLOEXEC);
        return collector->program_end >= 0;
    case EVR_STREAMS_CAPTURED:
    case EVR_STREAMS_ERRORS:
        if (pipe(ends))
            return false;
        break;
    case EVR_STREAMS_PTY:
        if (openpty(&ends[0], &ends[1], NULL, NULL, &size))
            return false;
        break;
    default:
        return true;
    }
    /* The program's end stays open here too, so that ours never reads as closed. */
    *collector = (evr_collector){.our_end = ends[0], .program_end = ends[1]};
    return !fcntl(ends[0], F_SETFD, FD_CLOEXEC) && !fcntl(ends[1], F_SETFD, FD_CLOEXEC) &&
           !fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

bool evr_collector_open_named(evr_collector *collector, const char *path)
{
    *collector = (evr_collector){.our_end = -1, .program_end = -1};
    return !mkfifo(path, S_IRUSR | S_IWUSR) &&
           (collector->our_end = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) >= 0 &&
           (collector->program_end = open(path, O_WRONLY | O_CLOEXEC)) >= 0;
}

void evr_collector_close(evr_collector *collector)
{
    if (collector->our_end >= 0)
        close(collector->our_end);
    if (collector->program_end >= 0)
        close(collector->program_end);
    evr_buffer_free(&collector->output);
}

void evr_collector_take(evr_collector *collector)
{
    evr_buffer *output = &collector->output;
    uint8_t bytes[READ_BYTES];
    for (int i = 0; collector->our_end >= 0 && i < READS_AT_ONCE; i++) {
        const ssize_t size = read(collector->our_end, bytes, sizeof bytes);
        if (size <= 0)
            break;
        evr_buffer_add(output, bytes, (size_t)size);
    }
    /* Waiting until twice the limit has gathered means that each byte is moved at most once. */
    if (output->size / 2 > KEPT_BYTES) {
        memmove(output->data, output->data + output->size - KEPT_BYTES, KEPT_BYTES);
        output->size = KEPT_BYTES;
    }
}
