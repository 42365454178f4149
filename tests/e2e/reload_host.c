/* Each argument is a step: a plug-in to load, one of its functions to call, or one of those below.
 */
#include "reload_events.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *plugin;

static void *unload(void *unused)
{
    dlclose(plugin);
    return unused;
}

static void on_heal(const Heal *heal, void *user)
{
    (void)heal;
    (void)user;
    puts("host hears Heal");
}

static void on_kill(const Kill *kill, void *user)
{
    (void)kill;
    (void)user;
    puts("host hears Kill");
}

static void on_quit(const Quit *quit, void *user)
{
    (void)quit;
    unload(user);
    puts("host unloads");
}

static void on_any(const evr_event *event, void *user)
{
    (void)user;
    printf("host sees %s.%s\n", event->type->name, event->type->fields[0].name);
}

static void call_plugin(evr_bus *bus, const char *name)
{
    void *symbol = dlsym(plugin, name);
    void (*function)(evr_bus *);
    if (!symbol)
        abort();
    memcpy(&function, &symbol, sizeof function);
    function(bus);
}

static void take_step(evr_bus *bus, const char *step)
{
    pthread_t thread;
    if (strstr(step, ".so")) {
        plugin = dlopen(step, RTLD_NOW);
        call_plugin(bus, "plugin_enter");
    } else if (!strcmp(step, "unload")) {
        unload(NULL);
    } else if (!strcmp(step, "unload_on_thread")) {
        pthread_create(&thread, NULL, unload, NULL);
        pthread_join(thread, NULL);
    } else if (!strcmp(step, "unload_in_handler")) {
        evr_subscribe(bus, Quit, on_quit, NULL);
        evr_enqueue(bus, Quit, &(Quit){0});
    } else if (!strcmp(step, "heal")) {
        evr_publish(bus, Heal, &(Heal){0});
    } else if (!strcmp(step, "watch")) {
        evr_watch(bus, EVR_EVERYTHING, on_any, NULL);
    } else if (!strcmp(step, "swap")) {
        evr_dispatch(bus);
    } else {
        call_plugin(bus, step);
    }
}

int main(int count, char **arguments)
{
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Heal);
    evr_register(bus, Kill);
    evr_subscribe(bus, Heal, on_heal, NULL);
    evr_subscribe(bus, Kill, on_kill, NULL);
    for (int i = 1; i < count; i++)
        take_step(bus, arguments[i]);
    evr_bus_destroy(bus);
    return 0;
}
