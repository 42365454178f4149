/* usage: unions [unmarked | anonymous | partly | covered]
 *
 * Publishes an event whose description leaves out part of a union. With `unmarked`, the type is
 * recorded as whole, as evr 0.1.0 recorded it. The other words post an input instead. */
#include "evr.h"

#include <string.h>

typedef struct Action {
    int kind;
    union {
        char key;
        int damage;
    };
} Action;
EVR_DESCRIBE(Action, kind, key);

typedef union Partly {
    char key;
    int damage;
} Partly, Covered;
EVR_DESCRIBE_PARTIAL(Partly, key);
EVR_DESCRIBE_PARTIAL(Covered, damage);

static void post(evr_bus *bus, const char *word)
{
    evr_bus_auto_register(bus);
    if (strcmp(word, "anonymous") == 0)
        evr_input(bus, Action, &(Action){.damage = 256});
    else if (strcmp(word, "partly") == 0)
        evr_input(bus, Partly, &(Partly){.damage = 256});
    else
        evr_input(bus, Covered, &(Covered){.damage = 256});
    evr_dispatch(bus);
    EVR_CHECK("posted", word);
}

int main(int count, char **words)
{
    const bool posts = count > 1 && strcmp(words[1], "unmarked") != 0;
    static evr_type type;
    type = *EVR_TYPE(Action);
    if (count > 1 && !posts)
        type.mark_members_ = NULL;
    evr_bus *bus = evr_bus_create("main");
    evr_register_at(bus, &type, NULL, EVR_SITE);
    if (posts)
        post(bus, words[1]);
    else
        evr_publish_at(bus, EVR_NO_SOURCE, &type, &(Action){.kind = 1, .damage = 256}, EVR_SITE);
    evr_frame();
    evr_bus_destroy(bus);
}
