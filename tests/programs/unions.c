/* usage: unions [unmarked]
 *
 * Publishes an event whose description leaves out part of a union. With an argument, the type is
 * recorded as whole, as evr 0.1.0 recorded it. */
#include "evr.h"

typedef struct Action {
    int kind;
    union {
        char key;
        int damage;
    };
} Action;
EVR_DESCRIBE(Action, kind, key);

int main(int count, char **words)
{
    (void)words;
    static evr_type type;
    type = *EVR_TYPE(Action);
    if (count > 1)
        type.mark_members_ = NULL;
    evr_bus *bus = evr_bus_create("main");
    evr_register_at(bus, &type, NULL, EVR_SITE);
    evr_publish_at(bus, EVR_NO_SOURCE, &type, &(Action){.kind = 1, .damage = 256}, EVR_SITE);
    evr_frame();
    evr_bus_destroy(bus);
}
