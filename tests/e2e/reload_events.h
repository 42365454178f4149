/* What reload_host.c and reload_plugin.c share. */
#ifndef EVR_TESTS_E2E_RELOAD_EVENTS_H
#define EVR_TESTS_E2E_RELOAD_EVENTS_H

#include "evr.h"

typedef struct Heal {
    int who;
} Heal;

typedef struct Kill {
    int who;
} Kill;

/* The plug-in registers this one. */
typedef struct Quit {
    int who;
} Quit;

EVR_DESCRIBE(Heal, who);
EVR_DESCRIBE(Kill, who);
EVR_DESCRIBE(Quit, who);

void plugin_enter(evr_bus *bus);
void plugin_publish(evr_bus *bus);
void plugin_queue(evr_bus *bus);
void plugin_track(evr_bus *bus);
void plugin_check(evr_bus *bus);

#endif
