/* Usage: shapes SHAPE COUNT [RECORDING]
 * Programs of many shapes, in the API of the latest release so that it can run them too. Prints the
 * processor time that the shape took on its own thread. */
#include <evr.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    PER_FRAME = 100,
    UNITS = 1000
};

typedef struct Plain {
    uint64_t serial, rest[3];
} Plain;
EVR_DESCRIBE(Plain, serial, rest);

typedef struct Padded {
    uint64_t serial;
    uint8_t kind;
    float speed;
    bool is_on;
    double angle;
} Padded;
EVR_DESCRIBE(Padded, serial, kind, speed, is_on, angle);

typedef struct Named {
    uint64_t serial;
    const char *name;
} Named;
EVR_DESCRIBE(Named, serial, name);

typedef struct Unit {
    float place[2], speed[2];
    int32_t health, team;
} Unit;
EVR_DESCRIBE(Unit, place, speed, health, team);

typedef struct World {
    Unit units[UNITS];
} World;
EVR_DESCRIBE(World, EVR_STRUCT(units, Unit));

static evr_bus *bus;
static uint64_t count, total;
static const char *recording;

#define EACH_ITEM(i) for (uint64_t i = 0; i < count; i++) /* NOLINT(bugprone-macro-parentheses) */

#define HANDLER(name, T)                                                                           \
    static void name(const T *event, void *user)                                                   \
    {                                                                                              \
        total += event->serial + (user != NULL);                                                   \
    }
HANDLER(on_plain, Plain)
HANDLER(on_padded, Padded)
HANDLER(on_named, Named)

static uint64_t scattered(uint64_t number)
{
    return number * UINT64_C(0x9e3779b97f4a7c15) >> 40;
}

static void end_frame(void)
{
    evr_dispatch(bus);
    EVR_CHECK("total", total);
    evr_frame();
}

static void end_frame_after(uint64_t item)
{
    if (item % PER_FRAME == PER_FRAME - 1)
        end_frame();
}

static void plain(void)
{
    EACH_ITEM (i)
        evr_publish(bus, Plain, &(Plain){.serial = i});
}

static void padding(void)
{
    EACH_ITEM (i)
        evr_publish(bus, Padded, &(Padded){i, 1, 0.5f, true, 0.25});
}

static void string(void)
{
    EACH_ITEM (i)
        evr_publish(bus, Named, &(Named){i, "a unit's own name"});
}

static void source(void)
{
    const evr_source unit = evr_source_create(bus, "unit", EVR_NO_SOURCE);
    EACH_ITEM (i)
        evr_publish_to(bus, unit, Plain, &(Plain){.serial = i});
}

static void on_any(const evr_event *event, void *user)
{
    total += event != user;
}

/* It takes the place of one handler, so that the event has two calls still. */
static void watcher(void)
{
    evr_unsubscribe_owner(bus, &total);
    evr_watch(bus, EVR_EVERYTHING, on_any, NULL);
    plain();
}

static void frames(void)
{
    EACH_ITEM (i) {
        evr_input(bus, Plain, &(Plain){.serial = i});
        end_frame();
    }
}

/* 24 KB, of which 0.2% changes in a frame. */
static void world(void)
{
    static World state;
    for (size_t i = 0; i < UNITS; i++)
        state.units[i] = (Unit){{(float)scattered(i), (float)i}, {0.5f, 1}, 100, (int32_t)i % 2};
    EACH_ITEM (i) {
        for (uint64_t k = 0; k < 12; k++)
            state.units[scattered(i * 12 + k) % UNITS].place[0] += 1;
        EVR_CHECK_STRUCT("world", World, &state);
        end_frame();
    }
}

static void bytes(void)
{
    static uint8_t screen[1 << 20];
    EACH_ITEM (i) {
        screen[scattered(i) % sizeof screen]++;
        EVR_CHECK_BYTES("screen", screen, sizeof screen);
        end_frame();
    }
}

static void checks(void)
{
    EACH_ITEM (i) {
        EVR_CHECK("item", i);
        end_frame_after(i);
    }
}

static void polls(void)
{
    EACH_ITEM (i) {
        total += EVR_POLL("key", 0u, scattered(i) % 500 == 0 ? 1u : 0u);
        end_frame_after(i);
    }
}

static void on_fan(const Named *event, void *user)
{
    (void)event, (void)user;
    plain();
}

static void fan(void)
{
    evr_subscribe(bus, Named, on_fan, NULL);
    evr_input(bus, Named, &(Named){0, "fan"});
}

static void on_link(const Plain *link, void *user)
{
    (void)user;
    evr_enqueue(bus, Plain, &(Plain){.serial = link->serial + 1});
}

static void chain(void)
{
    evr_subscribe(bus, Plain, on_link, NULL);
    evr_input(bus, Plain, &(Plain){0});
    EACH_ITEM (i)
        end_frame();
}

/* Every other one is cancelled. */
static void timers(void)
{
    EACH_ITEM (i) {
        const evr_ticket ticket = evr_schedule(bus, EVR_AFTER_FRAMES(1 + scattered(i) % 1000),
                                               Plain, &(Plain){.serial = i});
        if (i % 2)
            evr_cancel(bus, ticket);
    }
    for (int frame = 0; frame <= 1000; frame++)
        end_frame();
}

/* They are registered, and never used. */
static void types(void)
{
    static struct made {
        evr_type type;
        char name[32];
    } * made;
    made = calloc(count, sizeof *made);
    for (uint64_t i = 0; made && i < count; i++) {
        snprintf(made[i].name, sizeof made[i].name, "Kind%" PRIu64, i);
        made[i].type = *EVR_TYPE(Plain);
        made[i].type.name = made[i].name;
        evr_register_at(bus, &made[i].type, NULL, EVR_SITE);
    }
    evr_input(bus, Plain, &(Plain){0});
}

/* Each has a listener and one event, and lives until a thousand more have come. */
static void sources(void)
{
    static evr_source alive[UNITS];
    EACH_ITEM (i) {
        evr_source *unit = &alive[i % UNITS];
        char name[32];
        snprintf(name, sizeof name, "unit %" PRIu64, i);
        if (i >= UNITS)
            evr_source_destroy(bus, *unit);
        *unit = evr_source_create(bus, name, EVR_NO_SOURCE);
        evr_subscribe_with(bus, Plain, on_plain, NULL, .source = *unit);
        evr_enqueue_to(bus, *unit, Plain, &(Plain){.serial = i});
        end_frame_after(i);
    }
}

static void buses(void)
{
    EACH_ITEM (i) {
        char name[32];
        snprintf(name, sizeof name, "client %" PRIu64, i);
        evr_bus *own = evr_bus_create(name);
        evr_register(own, Plain);
        evr_subscribe(own, Plain, on_plain, NULL);
        evr_publish(own, Plain, &(Plain){.serial = i});
        evr_bus_destroy(own);
        end_frame_after(i);
    }
}

static void sessions(void)
{
    EACH_ITEM (i) {
        if (!recording || evr_record_start(recording, NULL, NULL) != EVR_OK)
            exit(1);
        end_frame();
        if (evr_record_stop(NULL) != EVR_OK || unlink(recording) != 0)
            exit(1);
    }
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

static void run(void (*shape)(void))
{
    bus = evr_bus_create("main");
    LISTEN(Plain, on_plain);
    LISTEN(Padded, on_padded);
    LISTEN(Named, on_named);
    evr_frame();
    const uint64_t began_ns = processor_ns();
    shape();
    printf("%" PRIu64 "\n", processor_ns() - began_ns);
    end_frame();
    evr_bus_destroy(bus);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {{"plain", plain},   {"padding", padding},  {"string", string},
                  {"source", source}, {"watcher", watcher},  {"frames", frames},
                  {"world", world},   {"bytes", bytes},      {"checks", checks},
                  {"polls", polls},   {"fan", fan},          {"chain", chain},
                  {"timers", timers}, {"types", types},      {"sources", sources},
                  {"buses", buses},   {"sessions", sessions}};
    for (size_t i = 0; argc >= 3 && i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(argv[1], shapes[i].name) == 0) {
            count = strtoull(argv[2], NULL, 10);
            recording = argv[3];
            run(shapes[i].run);
            return 0;
        }
    }
    return 2;
}
