/* Usage: shapes SHAPE COUNT [RECORDING]
 * Programs of many shapes, in the API of the latest release so that it can run them too. Prints the
 * processor time that the shape took on its own thread. */
#include "tests/bench/shapes/shape.h"

#include <string.h>
#include <time.h>

evr_bus *bus;
uint64_t count, total;
const char *recording;

void on_plain(const Plain *event, void *user)
{
    total += event->serial + (user != NULL);
}

static void on_padded(const Padded *event, void *user)
{
    total += event->serial + (user != NULL);
}

static void on_named(const Named *event, void *user)
{
    total += event->serial + (user != NULL);
}

void on_any(const evr_event *event, void *user)
{
    total += event != user;
}

static uint64_t processor_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

#define LISTEN(T, handler)                                                                         \
    evr_register(bus, T);                                                                          \
    evr_subscribe(bus, T, handler, NULL);                                                          \
    evr_subscribe_with(bus, T, handler, &total, .owner = &total)

static void run(void (*work)(void))
{
    bus = evr_bus_create("main");
    LISTEN(Plain, on_plain);
    LISTEN(Padded, on_padded);
    LISTEN(Named, on_named);
    evr_frame();
    const uint64_t began_ns = processor_ns();
    work();
    printf("%" PRIu64 "\n", processor_ns() - began_ns);
    end_frame();
    evr_bus_destroy(bus);
}

int main(int argc, char **argv)
{
    const shape *const lists[] = {event_shapes, state_shapes, crowd_shapes, session_shapes,
                                  new_shapes};
    for (size_t i = 0; argc >= 3 && i < sizeof lists / sizeof(const shape *); i++) {
        for (const shape *each = lists[i]; each->name; each++) {
            if (strcmp(argv[1], each->name) == 0) {
                count = strtoull(argv[2], NULL, 10);
                recording = argv[3];
                run(each->run);
                return 0;
            }
        }
    }
    return 2;
}
