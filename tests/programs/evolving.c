/* usage: evolving VERSION [ENDING]
 *
 * Versions of one program whose event type changes. It takes a Move as input, prints it and
 * publishes it. The versions and endings are the quoted words below. */
#include "evr.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Move {
    int way;
    int note;
    float speed;
} Move;

static const char *version;
static evr_enum_value ways[] = {{"LEFT", 0}, {"RIGHT", 1}, {"UP", 2}};
static const evr_enum way_names = {"Way", ways, 3};
static evr_field fields[] = {
    {.name = "way", .kind = EVR_KIND_I32, .size = sizeof(int), .names = &way_names},
    {.name = "note",
     .kind = EVR_KIND_I32,
     .offset = offsetof(Move, note),
     .size = sizeof(int),
     .flags = EVR_FIELD_IGNORED},
    {.name = "speed",
     .kind = EVR_KIND_F32,
     .offset = offsetof(Move, speed),
     .size = sizeof(float),
     .tolerance = 0.5}};

static bool is(const char *name)
{
    return strcmp(version, name) == 0;
}

static void evolve(void)
{
    if (is("renumbered") || is("same_number")) {
        ways[1].value = 2;
        ways[2].value = 1;
    }
    if (is("removed"))
        ways[1] = (evr_enum_value){"UP", 1};
    if (is("renamed"))
        ways[1].name = "EAST";
    if (is("new_field"))
        fields[0].name = "heading";
    if (is("unignored"))
        fields[1].flags = 0;
}

static evr_type type_called(const char *name)
{
    return (evr_type){.name = name,
                      .size = sizeof(Move),
                      .alignment = _Alignof(Move),
                      .fields = fields,
                      .field_count = 3};
}

static void on_event(const evr_event *event, void *unused)
{
    (void)unused;
    const Move *move = event->payload;
    for (size_t i = 0; i < way_names.value_count; i++)
        if (ways[i].value == move->way)
            printf("%s %s\n", event->type->name, ways[i].name);
}

static void *exit_here(void *unused)
{
    (void)unused;
    exit(0);
}

int main(int count, char **arguments)
{
    static evr_type order, moved;
    version = count > 1 ? arguments[1] : "";
    const char *ending = count > 2 ? arguments[2] : "";
    evolve();
    order = type_called("Order");
    moved = type_called("Moved");
    evr_bus *bus = evr_bus_create("main");
    evr_register_at(bus, &order, NULL, EVR_SITE);
    evr_register_at(bus, &moved, NULL, EVR_SITE);
    evr_watch(bus, EVR_EVERYTHING, on_event, NULL);
    EVR_CHECK("started", true);

    evr_input_at(bus, EVR_NO_SOURCE, &order, &(Move){.way = 1}, EVR_SITE);
    evr_dispatch(bus);
    const int way = is("wrong") ? 0 : is("renumbered") ? 2 : 1;
    evr_publish_at(bus, EVR_NO_SOURCE, &moved, &(Move){way, is("unignored") ? 0 : 5, 1}, EVR_SITE);
    evr_bus_destroy(bus);

    fflush(stdout);
    pthread_t thread;
    if (strcmp(ending, "_exit") == 0)
        _exit(0);
    if (strcmp(ending, "aside") == 0 && pthread_create(&thread, NULL, exit_here, NULL) == 0)
        pthread_join(thread, NULL);
    return 0;
}
