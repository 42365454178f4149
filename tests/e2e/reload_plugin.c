/* Its two versions have the same sizes, so that one's types and sites take the other's addresses.
 */
#include "reload_events.h"

#include <stdio.h>

#ifdef SECOND
#define VERSION "second"
#define SITE(line) "new.c:" #line
#define EFFECT_TYPE EVR_TYPE(Kill)
typedef struct Spawn {
    float pace;
} Spawn;
EVR_DESCRIBE(Spawn, pace);
static const Spawn SPAWN = {1.5f};
#else
#define VERSION "former"
#define SITE(line) "old.c:" #line
#define EFFECT_TYPE EVR_TYPE(Heal)
typedef struct Spawn {
    int kind;
} Spawn;
EVR_DESCRIBE(Spawn, kind);
static const Spawn SPAWN = {7};
#endif

static void on_spawn(const Spawn *spawn, void *user)
{
    (void)spawn;
    (void)user;
    puts(VERSION " hears Spawn");
}

static void on_heal(const Heal *heal, void *user)
{
    (void)heal;
    (void)user;
    puts(VERSION " hears Heal");
}

static void release(void *user)
{
    (void)user;
    puts(VERSION " releases");
}

void plugin_enter(evr_bus *bus)
{
    if (evr_register(bus, Spawn) != EVR_OK || evr_register(bus, Quit) != EVR_OK)
        puts(evr_bus_error(bus)->message);
    evr_subscribe(bus, Spawn, on_spawn, NULL);
    evr_subscribe_with(bus, Heal, on_heal, NULL, .release = release);
}

void plugin_publish(evr_bus *bus)
{
    const int who = 1;
    evr_publish_at(bus, EVR_NO_SOURCE, EFFECT_TYPE, &who, SITE(1));
}

void plugin_queue(evr_bus *bus)
{
    evr_schedule_at(bus, EVR_NO_SOURCE, EVR_AFTER_FRAMES(0), EVR_TYPE(Spawn), &SPAWN, SITE(2));
    evr_enqueue_at(bus, EVR_NO_SOURCE, EVR_TYPE(Spawn), &SPAWN, SITE(3));
    evr_input_at(bus, EVR_NO_SOURCE, EVR_TYPE(Spawn), &SPAWN, SITE(4));
}

void plugin_track(evr_bus *bus)
{
    (void)bus;
    EVR_TRACK("tracked", Spawn, &SPAWN);
}

void plugin_check(evr_bus *bus)
{
    (void)bus;
#ifndef EVR_BARE
    evr_check_struct("state", EVR_TYPE(Spawn), &SPAWN, SITE(5));
#endif
}
