/* Built twice, against evr and evr-bare. `evr record` and `evr replay` give it its session. */
#include "tests/bench/work.h"

#include <evr.h>

#define DESCRIBE(n) EVR_DESCRIBE(Event##n, serial, x, y, speed, angle, owner);
EACH_TYPE(DESCRIBE)

static evr_bus *bus;

#define SUBSCRIBE(n)                                                                               \
    evr_register(bus, Event##n);                                                                   \
    evr_subscribe(bus, Event##n, first##n, &sums);                                                 \
    evr_subscribe(bus, Event##n, second##n, &sums);

void contender_start(const char *output)
{
    (void)output;
    bus = evr_bus_create("main");
    EACH_TYPE(SUBSCRIBE)
}

#define PUBLISH(n)                                                                                 \
    case n:                                                                                        \
        evr_publish(bus, Event##n, &(Event##n)EVENT_VALUE(serial));                                \
        break;

#define ENQUEUE(n)                                                                                 \
    case n:                                                                                        \
        evr_enqueue(bus, Event##n, &(Event##n)EVENT_VALUE(serial));                                \
        break;

void contender_frame(uint64_t first, uint64_t count, bool queued)
{
    if (queued) {
        SEND_EVENTS(first, count, ENQUEUE)
        evr_dispatch(bus);
    } else {
        SEND_EVENTS(first, count, PUBLISH)
        evr_frame();
    }
}

void contender_finish(void)
{
    evr_bus_destroy(bus);
}
