#include "capture/io/readiness.h"

#include "capture/frames.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LINE_MAX_BYTES = 128
};

static const struct {
    const char *word;
    uint32_t bit;
} events[] = {{"in", POLLIN},         {"pri", POLLPRI},       {"out", POLLOUT},
              {"err", POLLERR},       {"hup", POLLHUP},       {"nval", POLLNVAL},
              {"rdnorm", POLLRDNORM}, {"rdband", POLLRDBAND}, {"wrnorm", POLLWRNORM},
              {"wrband", POLLWRBAND}, {"msg", POLLMSG},       {"rdhup", POLLRDHUP}};

/* The end of the room for lines. */
static const char *lines_end;

int evr_timeout_sign(const struct timespec *timeout)
{
    return timeout ? timeout->tv_sec || timeout->tv_nsec : -1;
}

int evr_number_of(int file)
{
    const evr_descriptor *known = evr_descriptor_find(file);
    return known && known->kind >= EVR_STREAM ? known->number : file;
}

void evr_ready_write(char **lines, evr_ready ready)
{
    if (lines_end - *lines < LINE_MAX_BYTES)
        return;
    char *end = *lines + sprintf(*lines, "%s%" PRId64, ready.is_data ? "data " : "", ready.number);
    for (size_t i = 0; i < EVR_COUNT_OF(events); i++)
        if (ready.events & events[i].bit)
            end = stpcpy(stpcpy(end, " "), events[i].word);
    *lines = stpcpy(end, "\n");
}

/* Returns the next line. */
static char *parse_line(char *line, evr_ready *out)
{
    EVR_KEEP_ERRNO;
    char *end = strchrnul(line, '\n'), *next = end + (*end != '\0'), *word, *rest;
    *end = '\0';
    *out = (evr_ready){.is_data = strncmp(line, "data ", strlen("data ")) == 0};
    out->number = strtoll(line + (out->is_data ? strlen("data ") : 0), &word, 10);
    for (word = strtok_r(word, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        for (size_t i = 0; i < EVR_COUNT_OF(events); i++)
            out->events |= strcmp(word, events[i].word) == 0 ? events[i].bit : 0;
    if (!out->is_data && (out->number < 0 || out->number > INT_MAX))
        out->events = 0;
    return next;
}

static ssize_t perform(void *context, void *room)
{
    const evr_wait *wait = context;
    char *lines = room;
    lines_end = lines + EVR_ARRIVAL_MAX;
    return wait->perform(wait->context, &lines) < 0 ? -1 : lines - (char *)room;
}

static bool give_lines(const evr_call *call, const evr_wait *wait, char *lines)
{
    bool gave = false;
    while (*lines) {
        evr_ready ready;
        lines = parse_line(lines, &ready);
        const uint32_t given = ready.events ? wait->give(wait->context, &ready) : 0;
        gave |= given != 0;
        evr_descriptor *descriptor = given & (POLLIN | POLLRDNORM | POLLHUP) && !ready.is_data
                                         ? evr_descriptor_numbered((int)ready.number)
                                         : NULL;
        if (descriptor)
            descriptor->is_ready = true;
        if (descriptor && descriptor->loopback && call->is_replayed)
            evr_loopback_await(descriptor);
    }
    return gave;
}

bool evr_wait_for(evr_call *call, const evr_wait *wait)
{
    evr_wait context = *wait;
    const evr_arrival arrival = {.name = wait->name,
                                 .ends_frame = wait->timeout != 0,
                                 .is_endless = wait->timeout < 0,
                                 .is_polled = wait->timeout == 0,
                                 .zero_is_nothing = true,
                                 .perform = perform,
                                 .context = &context};
    for (;;) {
        char *lines;
        const ssize_t size = evr_arrive(call, &arrival, &lines);
        if (wait->prepare)
            wait->prepare(wait->context);
        if (size < 0)
            return false;
        if (give_lines(call, wait, lines) || !arrival.is_endless)
            return true;
        /* Only a program that has changed, or lost some of its input, comes here. */
        if (!size || !evr_waiting_ends_frames()) {
            errno = EINTR;
            return false;
        }
    }
}
