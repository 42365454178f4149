/* The floor: tables of function pointers, and an array for a queue. The tracers build on it by
 * defining TRACE_PUBLISH, TRACE_CALL and TRACE_RETURN before they include this. */
#ifndef EVR_BENCH_POINTERS_H
#define EVR_BENCH_POINTERS_H

#include "tests/bench/work.h"

#include <stdlib.h>
#include <string.h>

enum {
    HANDLERS_PER_TYPE = 2,
    QUEUE_MAX = 1 << 16
};

/* All 16 structs are laid out alike, so this calls through a pointer type that is not the
 * handler's, as hand-written buses do. */
typedef void (*handler)(const void *event, void *user);

typedef struct listener_list {
    size_t count;
    struct {
        handler call;
        void *user;
    } listeners[HANDLERS_PER_TYPE];
} listener_list;

typedef struct queued_event {
    uint32_t type;
    Event0 payload;
} queued_event;

static listener_list lists[TYPE_COUNT];
static queued_event queue[QUEUE_MAX];
static size_t queue_length;

#define SUBSCRIBE(n)                                                                               \
    lists[n] = (listener_list){HANDLERS_PER_TYPE,                                                  \
                               {{(handler)first##n, &sums}, {(handler)second##n, &sums}}};

static void pointers_start(void)
{
    EACH_TYPE(SUBSCRIBE)
}

static inline void deliver(uint32_t type, const void *event)
{
    const listener_list *list = &lists[type];
    for (size_t i = 0; i < list->count; i++) {
        TRACE_CALL(type, i);
        list->listeners[i].call(event, list->listeners[i].user);
        TRACE_RETURN(type, i);
    }
}

static inline void send(uint32_t type, const void *event, bool queued)
{
    TRACE_PUBLISH(type, event);
    if (!queued) {
        deliver(type, event);
        return;
    }
    if (queue_length == QUEUE_MAX)
        abort();
    queue[queue_length].type = type;
    memcpy(&queue[queue_length++].payload, event, sizeof(Event0));
}

#define SEND(n)                                                                                    \
    case n:                                                                                        \
        send(n, &(Event##n)EVENT_VALUE(serial), queued);                                           \
        break;

static void pointers_frame(uint64_t first, uint64_t count, bool queued)
{
    SEND_EVENTS(first, count, SEND)
    for (size_t i = 0; i < queue_length; i++)
        deliver(queue[i].type, &queue[i].payload);
    queue_length = 0;
}

#endif
