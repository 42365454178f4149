/* A handler misses an event in each way that the bus allows. Each Ping's `n` tells them apart. */
#include <evr.h>

typedef struct {
    int n;
} Ping;
typedef struct {
    int n;
} Focus;
EVR_DESCRIBE(Ping, n);
EVR_DESCRIBE(Focus, n);

static void idle(const Ping *ping, void *user)
{
    (void)ping, (void)user;
}

static void on_focus(const Focus *focus, void *user)
{
    (void)focus, (void)user;
}

static void watch(const evr_event *event, void *user)
{
    (void)event, (void)user;
}

static void gate(const Ping *ping, void *bus)
{
    if (ping->n == 2)
        evr_consume(bus);
    if (ping->n == 3)
        evr_stop_propagation(bus);
}

int main(void)
{
    evr_bus *bus = evr_bus_create("main"), *other = evr_bus_create("other");
    evr_register_with(bus, Ping, .categories = 1);
    evr_register_with(bus, Focus, .no_bubble = true);
    evr_register_with(other, Ping, .categories = 1);
    const evr_source window = evr_source_create(bus, "window", EVR_NO_SOURCE);
    const evr_source button = evr_source_create(bus, "button", window);
    const evr_source camera = evr_source_create(bus, "camera", EVR_NO_SOURCE);

    evr_subscribe_with(other, Ping, idle, NULL, .name = "elsewhere");
    evr_watch_with(bus, 2, watch, NULL, .name = "on_sounds");
    evr_subscribe_with(bus, Ping, idle, NULL, .source = camera, .name = "on_camera");
    evr_subscribe_with(bus, Ping, gate, bus, .source = button, .priority = 1);
    evr_subscribe_with(bus, Ping, idle, NULL, .source = window, .name = "on_window");
    evr_subscribe_with(bus, Focus, on_focus, NULL, .source = window);
    evr_subscribe_with(bus, Ping, idle, NULL, .once = true, .name = "first_only");

    for (int n = 1; n <= 3; n++)
        evr_enqueue_to(bus, button, Ping, &(Ping){n});
    evr_publish_to(bus, button, Focus, &(Focus){4});
    evr_cancel(bus, evr_schedule(bus, EVR_AFTER_FRAMES(1), Ping, &(Ping){5}));
    evr_dispatch(bus);

    evr_subscribe_with(bus, Ping, idle, NULL, .tag = 1, .name = "latecomer");
    evr_source_move(bus, button, camera);
    evr_publish_to(bus, button, Ping, &(Ping){6});
    evr_enqueue(bus, Ping, &(Ping){7});
    return 0;
}
