/* Many events, in different arrangements. */
#include "tests/bench/shapes/shape.h"

#include <pthread.h>
#include <sched.h>

enum {
    POSTERS = 8
};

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

static void queued(void)
{
    EACH_ITEM (i) {
        evr_enqueue(bus, Plain, &(Plain){.serial = i});
        end_frame_after(i);
    }
}

static void empty(void)
{
    EACH_ITEM (i) {
        evr_dispatch(bus);
        evr_frame();
    }
}

static void flood(void)
{
    EACH_ITEM (i)
        evr_enqueue(bus, Plain, &(Plain){.serial = i});
}

static void backlog(void)
{
    for (flood(); evr_pending(bus); evr_frame())
        evr_dispatch_with(bus, .max_events = 10);
}

static void large(void)
{
    static char text[10000];
    for (size_t i = 0; i + 1 < sizeof text; i++)
        text[i] = (char)('a' + scattered(i) % 26);
    EACH_ITEM (i) {
        evr_input(bus, Named, &(Named){i, text + i % 100});
        end_frame_after(i);
    }
}

static void *post(void *unused)
{
    for (uint64_t posted = 0; posted < count / POSTERS;)
        if (evr_input(bus, Plain, &(Plain){.serial = posted}) == EVR_ERROR_QUEUE_FULL)
            sched_yield();
        else
            posted++;
    return unused;
}

static void on_arrival(const Plain *event, void *arrived)
{
    (void)event;
    ++*(uint64_t *)arrived;
}

static void posters(void)
{
    static uint64_t arrived;
    pthread_t threads[POSTERS];
    evr_subscribe(bus, Plain, on_arrival, &arrived);
    for (size_t i = 0; i < POSTERS; i++)
        pthread_create(&threads[i], NULL, post, NULL);
    for (; arrived < count / POSTERS * POSTERS; sched_yield())
        end_frame();
    for (size_t i = 0; i < POSTERS; i++)
        pthread_join(threads[i], NULL);
}

const shape event_shapes[] = {SHAPE(plain),   SHAPE(padding), SHAPE(string),  SHAPE(source),
                              SHAPE(watcher), SHAPE(frames),  SHAPE(fan),     SHAPE(chain),
                              SHAPE(timers),  SHAPE(queued),  SHAPE(empty),   SHAPE(flood),
                              SHAPE(backlog), SHAPE(large),   SHAPE(posters), {0}};
