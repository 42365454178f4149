#include "tests/bench/work.h"

#include <entt/signal/dispatcher.hpp>

namespace
{

entt::dispatcher *dispatcher;

template <typename Event, void (*handler)(const Event *, void *)>
void call(totals &into, const Event &event)
{
    handler(&event, &into);
}

} // namespace

/* EnTT calls the last listener first. */
#define SUBSCRIBE(n)                                                                               \
    dispatcher->sink<Event##n>().connect<&call<Event##n, second##n>>(sums);                        \
    dispatcher->sink<Event##n>().connect<&call<Event##n, first##n>>(sums);

void contender_start(const char *)
{
    dispatcher = new entt::dispatcher;
    EACH_TYPE(SUBSCRIBE)
}

#define TRIGGER(n)                                                                                 \
    case n:                                                                                        \
        dispatcher->trigger(Event##n EVENT_VALUE(serial));                                         \
        break;

#define ENQUEUE(n)                                                                                 \
    case n:                                                                                        \
        dispatcher->enqueue(Event##n EVENT_VALUE(serial));                                         \
        break;

void contender_frame(uint64_t first, uint64_t count, bool queued)
{
    if (queued) {
        SEND_EVENTS(first, count, ENQUEUE)
        dispatcher->update();
    } else {
        SEND_EVENTS(first, count, TRIGGER)
    }
}

void contender_finish(void)
{
    delete dispatcher;
}
