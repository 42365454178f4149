/* evr_bus_auto_register. The owner registers a type where it would have failed for want of it. Two
 * cases need more.
 *
 * Another thread may not change the bus's topics. It copies its input under a stray topic, which
 * nothing else knows of. The swap that admits the input registers the type.
 *
 * A replay may inject an input that nothing listens for, without the program ever coming to the
 * call that posted it. So C++ lists each type that the program could post, as the program loads. */
#include "bus/automatic.h"

#include "bus/register.h"
#include "bus/topics.h"
#include "types/scope.h"

static evr_mutex postable_lock = EVR_MUTEX_INIT;
static evr_postable_ *postables;

void evr_postable_add_(evr_postable_ *postable)
{
    evr_mutex_lock(&postable_lock);
    postable->next = postables;
    postables = postable;
    evr_mutex_unlock(&postable_lock);
}

void evr_postable_remove_(evr_postable_ *postable)
{
    evr_mutex_lock(&postable_lock);
    evr_postable_ **place = &postables;
    while (*place && *place != postable)
        place = &(*place)->next;
    if (*place)
        *place = postable->next;
    evr_mutex_unlock(&postable_lock);
}

static bool is_named(const evr_type *type, const char *name)
{
    char qualified[EVR_NAME_MAX + 1];
    evr_type_qualified_name(type, qualified);
    return strcmp(type->name, name) == 0 || strcmp(qualified, name) == 0;
}

void evr_register_by_name(evr_bus *bus, const char *name)
{
    if (!bus->registrar)
        return;
    evr_mutex_lock(&postable_lock);
    const evr_postable_ *found = postables;
    while (found && (!is_named(found->type, name) || evr_topic_of(bus, found->type)))
        found = found->next;
    evr_mutex_unlock(&postable_lock);
    if (found)
        evr_register_at(bus, found->type, NULL, NULL);
}

static evr_topic *find_or_make_stray(evr_bus *bus, const evr_type *type, evr_error *error)
{
    evr_inbox *inbox = &bus->inbox;
    evr_mutex_lock(&inbox->lock);
    evr_topic *stray = inbox->strays;
    while (stray && (stray->type != type || stray->is_replaced))
        stray = stray->older;
    if (!stray && (stray = evr_topic_create(type, type->name, &(evr_type_options){0}, error))) {
        stray->is_stray = true;
        stray->older = inbox->strays;
        inbox->strays = stray;
    }
    evr_mutex_unlock(&inbox->lock);
    return stray;
}

evr_status evr_bus_auto_register(evr_bus *bus)
{
    static const evr_registrar registrar = {evr_register_at, find_or_make_stray};
    const evr_status status = evr_check_bus(bus, "register types automatically", NULL);
    if (status == EVR_OK)
        bus->registrar = &registrar;
    return status;
}
