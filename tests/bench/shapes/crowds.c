/* Many types, listeners, sources, timers or buses. */
#include "tests/bench/shapes/shape.h"

#include <unistd.h>

typedef struct made_type {
    evr_type type;
    char name[32];
} made_type;

static made_type *made;

/* A different pointer for each number below `count`. */
static void *token(uint64_t number)
{
    static char *bytes;
    if (!bytes && !(bytes = malloc(count)))
        exit(1);
    return bytes + number;
}

static void one_input(void)
{
    evr_input(bus, Plain, &(Plain){0});
    end_frame();
}

/* They are registered, and never used. */
static void types(void)
{
    if (!(made = calloc(count, sizeof *made)))
        exit(1);
    EACH_ITEM (i) {
        snprintf(made[i].name, sizeof made[i].name, "Kind%" PRIu64, i);
        made[i].type = *EVR_TYPE(Plain);
        made[i].type.name = made[i].name;
        evr_register_at(bus, &made[i].type, NULL, EVR_SITE);
    }
    one_input();
}

static void used_types(void)
{
    types();
    EACH_ITEM (i) {
        evr_subscribe_at(bus, &made[i].type, (evr_function)on_plain, NULL, NULL, "on_plain",
                         EVR_SITE);
        evr_enqueue_at(bus, EVR_NO_SOURCE, &made[i].type, &(Plain){.serial = i}, EVR_SITE);
        end_frame_after(i);
    }
}

static void watchers(void)
{
    types();
    EACH_ITEM (i)
        evr_watch(bus, EVR_EVERYTHING, on_any, token(i));
    one_input();
}

/* They have all kinds of priority. In each of ten frames a hundredth of them are replaced. */
static void listeners(void)
{
    for (uint64_t n = 0; count && n < count + count / 10; n++) {
        void *owner = token(n < count ? n : scattered(n) % count);
        evr_unsubscribe_owner(bus, owner);
        evr_subscribe_with(bus, Plain, on_plain, owner, .owner = owner,
                           .priority = (int)(scattered(n) % 100));
        if (n >= count && n % (count / 100 + 1) == 0)
            one_input();
    }
}

static void once(void)
{
    EACH_ITEM (i)
        evr_subscribe_with(bus, Plain, on_plain, token(i), .once = true);
    one_input();
}

static void on_offer(const Plain *offer, void *taker)
{
    if (taker == token(offer->serial))
        evr_consume(bus);
}

/* Each of a hundred events gets a different way down the list. */
static void takers(void)
{
    EACH_ITEM (i)
        evr_subscribe(bus, Plain, on_offer, token(i));
    for (uint64_t frame = 0; frame < 100; frame++, end_frame())
        evr_input(bus, Plain, &(Plain){.serial = scattered(frame) % count});
}

static evr_source spawn(uint64_t number, const char *handler)
{
    const evr_source unit = evr_source_create(bus, numbered("unit", number), EVR_NO_SOURCE);
    evr_subscribe_with(bus, Plain, on_plain, NULL, .source = unit, .name = handler);
    evr_enqueue_to(bus, unit, Plain, &(Plain){.serial = number});
    end_frame_after(number);
    return unit;
}

/* Each has a listener and one event, and lives until a thousand more have come. */
static void sources(void)
{
    static evr_source alive[UNITS];
    EACH_ITEM (i) {
        if (i >= UNITS)
            evr_source_destroy(bus, alive[i % UNITS]);
        alive[i % UNITS] = spawn(i, NULL);
    }
}

/* Each stays, with a timer and a handler that has a name of its own. */
static void scripts(void)
{
    EACH_ITEM (i) {
        char handler[32];
        snprintf(handler, sizeof handler, "script %" PRIu64, i);
        evr_schedule_to(bus, spawn(i, handler), EVR_AFTER_FRAMES(1 << 30), Plain, &(Plain){0});
    }
}

/* The timers never fire, and a second of quiet frames goes by. */
static void standing(void)
{
    EACH_ITEM (i)
        evr_schedule(bus, EVR_AFTER_FRAMES(1 << 30), Plain, &(Plain){.serial = i});
    for (int frame = 0; frame < 100; frame++, one_input())
        if (!evr_is_replaying())
            usleep(10000);
}

static void failures(void)
{
    EACH_ITEM (i) {
        evr_cancel(bus, (evr_ticket){i + 1});
        end_frame_after(i);
    }
}

static void buses(void)
{
    EACH_ITEM (i) {
        evr_bus *own = evr_bus_create(numbered("client", i));
        evr_register(own, Plain);
        evr_subscribe(own, Plain, on_plain, NULL);
        evr_publish(own, Plain, &(Plain){.serial = i});
        evr_bus_destroy(own);
        end_frame_after(i);
    }
}

const shape crowd_shapes[] = {SHAPE(types),    SHAPE(used_types), SHAPE(watchers), SHAPE(listeners),
                              SHAPE(once),     SHAPE(takers),     SHAPE(sources),  SHAPE(scripts),
                              SHAPE(standing), SHAPE(failures),   SHAPE(buses),    {0}};
