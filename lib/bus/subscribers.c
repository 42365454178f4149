#include "bus/subscribers.h"

#include "base/hash.h"
#include "bus/lifetime.h"
#include "bus/roster.h"
#include "bus/scopes.h"
#include "bus/topics.h"

#include <stdlib.h>

evr_roster *evr_node_roster_find(const evr_node *node, const evr_topic *topic)
{
    for (evr_node_roster *each = node->rosters; each; each = each->next)
        if (each->topic == topic)
            return &each->roster;
    return NULL;
}

static bool ensure_node_roster(evr_node *node, const evr_topic *topic)
{
    if (evr_node_roster_find(node, topic))
        return true;
    evr_node_roster *added = malloc(sizeof *added);
    if (!added)
        return false;
    *added = (evr_node_roster){.next = node->rosters, .topic = topic};
    node->rosters = added;
    return true;
}

typedef bool (*roster_action)(evr_roster *roster, evr_subscriber *subscriber);

static bool reserve_in(evr_roster *roster, evr_subscriber *subscriber)
{
    (void)subscriber;
    return evr_roster_reserve(roster);
}

static bool add_to(evr_roster *roster, evr_subscriber *subscriber)
{
    evr_roster_add(roster, subscriber);
    return true;
}

static bool remove_from(evr_roster *roster, evr_subscriber *subscriber)
{
    (void)subscriber;
    evr_roster_note_removal(roster);
    return true;
}

/* A watcher with no source is listed by every type that it hears, so that delivery never merges. */
static bool for_its_rosters(const evr_bus *bus, evr_subscriber *subscriber, roster_action act)
{
    if (subscriber->node)
        return act(evr_node_roster_find(subscriber->node, subscriber->topic), subscriber);
    if (subscriber->topic)
        return act(&subscriber->topic->roster, subscriber);
    const uint64_t categories = subscriber->terms.categories;
    EVR_RING_EACH (link, bus->topics) {
        evr_topic *topic = EVR_HOLDER(link, evr_topic, in_bus);
        if (evr_topic_is_in(topic, categories) && !act(&topic->roster, subscriber))
            return false;
    }
    return true;
}

/* The ring that `in_place` belongs to, if any. */
static evr_link **place_of(evr_bus *bus, const evr_subscriber *subscriber)
{
    if (subscriber->node)
        return &subscriber->node->subscribers;
    return subscriber->topic ? NULL : &bus->watchers;
}

/* What makes two subscriptions the same one. */
typedef struct identity {
    uint64_t words[9];
} identity;

static identity identity_of(const evr_subscriber *subscriber)
{
    const evr_subscription *terms = &subscriber->terms;
    return (identity){{(uintptr_t)subscriber->topic, terms->categories,
                       (uintptr_t)subscriber->callee.handler, (uintptr_t)subscriber->callee.user,
                       subscriber->source_id, subscriber->tag, (uintptr_t)subscriber->owner,
                       (uint32_t)terms->priority, terms->once * 2u + terms->capture}};
}

static evr_subscriber *find_identical(const evr_bus *bus, const evr_subscriber *wanted)
{
    const identity sought = identity_of(wanted);
    EVR_RING_EACH (link, evr_map_pointer(&bus->subscribers_by_identity, wanted->identity)) {
        evr_subscriber *subscriber = EVR_HOLDER(link, evr_subscriber, in_identity);
        const identity found = identity_of(subscriber);
        if (memcmp(&found, &sought, sizeof found) == 0)
            return subscriber;
    }
    return NULL;
}

static bool add_to_indexes(evr_bus *bus, evr_subscriber *added)
{
    if (!evr_index_add(&bus->subscribers_by_identity, added->identity, &added->in_identity))
        return false;
    if (!added->owner ||
        evr_index_add(&bus->subscribers_by_owner, (uintptr_t)added->owner, &added->in_owner))
        return true;
    evr_index_remove(&bus->subscribers_by_identity, added->identity, &added->in_identity);
    return false;
}

static bool enlist(evr_bus *bus, evr_subscriber *added)
{
    evr_scopes_interrupt(bus);
    evr_node *node = added->node;
    if ((node && !ensure_node_roster(node, added->topic)) ||
        !for_its_rosters(bus, added, reserve_in))
        return false;
    added->id = evr_handles_add(&bus->listeners, added);
    if (!added->id)
        return false;
    if (!add_to_indexes(bus, added)) {
        evr_handles_remove(&bus->listeners, added->id);
        return false;
    }
    added->terms.serial = ++bus->subscriptions;
    for_its_rosters(bus, added, add_to);
    evr_ring_add(&bus->subscribers, &added->in_bus);
    evr_link **place = place_of(bus, added);
    if (place)
        evr_ring_add(place, &added->in_place);
    return true;
}

static void delist(evr_bus *bus, evr_subscriber *subscriber)
{
    evr_scopes_interrupt(bus);
    subscriber->removed = true;
    subscriber->is_plain = false;
    evr_handles_remove(&bus->listeners, subscriber->id);
    evr_index_remove(&bus->subscribers_by_identity, subscriber->identity, &subscriber->in_identity);
    if (subscriber->owner)
        evr_index_remove(&bus->subscribers_by_owner, (uintptr_t)subscriber->owner,
                         &subscriber->in_owner);
    evr_link **place = place_of(bus, subscriber);
    if (place)
        evr_ring_remove(place, &subscriber->in_place);
    evr_ring_remove(&bus->subscribers, &subscriber->in_bus);
    evr_ring_add(&bus->removed, &subscriber->in_bus);
    for_its_rosters(bus, subscriber, remove_from);
}

void evr_subscriber_remove(evr_bus *bus, evr_subscriber *subscriber, evr_removal why,
                           const char *site)
{
    if (evr_is_observed()) {
        evr_record record = evr_listener_record(EVR_RECORD_UNSUBSCRIBE, bus, subscriber, site);
        record.removal = why;
        evr_report(&record);
    }
    delist(bus, subscriber);
}

void evr_subscribers_remove_all(evr_bus *bus)
{
    while (bus->subscribers)
        delist(bus, EVR_HOLDER(bus->subscribers, evr_subscriber, in_bus));
}

static bool is_running(const evr_bus *bus, const evr_subscriber *subscriber)
{
    for (const evr_scope *scope = bus->top; scope > bus->scopes; scope--)
        if (scope->topic && evr_running(scope) == subscriber)
            return true;
    return false;
}

static evr_subscriber *next_to_release(const evr_bus *bus)
{
    EVR_RING_EACH (link, bus->removed) {
        evr_subscriber *subscriber = EVR_HOLDER(link, evr_subscriber, in_bus);
        if (!is_running(bus, subscriber))
            return subscriber;
    }
    return NULL;
}

void evr_subscribers_release(evr_bus *bus)
{
    /* A callback may use the bus. What it removes is left to this loop, so a chain of subscribers
     * that own each other does not grow the stack. */
    if (bus->releasing)
        return;
    bus->releasing = true;
    bus->release_mark = EVR_STACK_MARK();
    for (evr_subscriber *subscriber; (subscriber = next_to_release(bus));) {
        evr_ring_remove(&bus->removed, &subscriber->in_bus);
        void (*const release)(void *user) = subscriber->release;
        void *const user = subscriber->callee.user;
        evr_subscriber_drop(subscriber);
        if (release)
            release(user);
    }
    bus->releasing = false;
}

/* The arguments that the public calls share. `categories` is for a watcher, which has no type. */
typedef struct request {
    bool watches;
    const evr_type *type;
    uint64_t categories;
    evr_function handler;
    void *user;
    const evr_listener_options *options;
    const char *site;
} request;

static evr_status check_request(evr_bus *bus, const request *asked, const char *action)
{
    const char *fault = NULL;
    if (!asked->handler)
        fault = "the handler is NULL";
    else if (asked->watches && !asked->categories)
        fault = "no category is given; EVR_EVERYTHING hears every type";
    else if (!asked->watches && asked->type && !asked->type->invoke)
        fault = "the type has no `invoke` function";
    else if (asked->options->capture && !asked->options->source.id)
        fault = "a capture listener needs a source";
    if (fault)
        return EVR_REFUSE(bus, EVR_ERROR_ARGUMENT, asked->site, "cannot %s: %s", action, fault);
    return evr_check_source(bus, asked->options->source, action, asked->site);
}

/* Fills in a subscriber that is in no list and has no name. */
static evr_status draft(evr_bus *bus, request asked, const char *action, evr_subscriber *drafted)
{
    static const evr_listener_options defaults;
    const evr_listener_options *options = asked.options = asked.options ? asked.options : &defaults;
    evr_status status = evr_check_bus(bus, action, asked.site);
    if (status == EVR_OK)
        status = check_request(bus, &asked, action);
    if (status != EVR_OK)
        return status;
    evr_topic *topic = asked.watches ? NULL : evr_topic_find(bus, asked.type, action, asked.site);
    if (!asked.watches && !topic)
        return bus->error.status;
    *drafted = (evr_subscriber){
        .callee = {asked.handler, asked.user},
        .invoke = topic ? asked.type->invoke : NULL,
        .is_plain = topic && !options->once && evr_topic_shares_loop(topic, asked.type),
        .holders = 1,
        .name.text = options->name,
        .site = asked.site,
        .topic = topic,
        .node = evr_node_find(bus, options->source.id),
        .terms = {.categories = asked.categories == EVR_EVERYTHING ? 0 : asked.categories,
                  .priority = options->priority,
                  .once = options->once,
                  .capture = options->capture},
        .source_id = options->source.id,
        .tag = options->tag,
        .owner = options->owner,
        .release = options->release,
    };
    const identity same = identity_of(drafted);
    drafted->identity = evr_hash_bytes(0, &same, sizeof same);
    return EVR_OK;
}

static evr_listener subscribe(evr_bus *bus, request asked, const char *handler_name)
{
    EVR_KEEP_ERRNO;
    evr_subscriber drafted = {0};
    if (draft(bus, asked, "subscribe", &drafted) != EVR_OK)
        return (evr_listener){0};
    const char *name = drafted.name.text ? drafted.name.text : handler_name;
    if (evr_check_name(bus, name, "subscribe", asked.site) != EVR_OK)
        return (evr_listener){0};
    const evr_subscriber *identical = find_identical(bus, &drafted);
    if (identical)
        return (evr_listener){identical->id};
    const size_t name_size = strlen(name) + 1;
    evr_subscriber *added = malloc(sizeof *added + name_size);
    if (added) {
        *added = drafted;
        added->name = evr_name_of(memcpy(added->text, name, name_size));
    }
    if (!added || !enlist(bus, added)) {
        free(added);
        (void)EVR_REFUSE_MEMORY(bus, asked.site, "subscribe");
        return (evr_listener){0};
    }
    evr_report_subscription(evr_current_observer(), bus, added);
    return (evr_listener){added->id};
}

static evr_status unsubscribe(evr_bus *bus, evr_subscriber *subscriber, const char *site)
{
    evr_subscriber_remove(bus, subscriber, EVR_REMOVED_BY_CALL, site);
    evr_bus_settle(bus);
    return EVR_OK;
}

static evr_status unsubscribe_described(evr_bus *bus, request asked)
{
    evr_subscriber drafted = {0};
    const evr_status status = draft(bus, asked, "unsubscribe", &drafted);
    if (status != EVR_OK)
        return status;
    evr_subscriber *subscriber = find_identical(bus, &drafted);
    if (!subscriber)
        return EVR_REFUSE(bus, EVR_ERROR_NOT_FOUND, asked.site,
                          "cannot unsubscribe: no listener has that handler, user, tag, source and "
                          "other options");
    return unsubscribe(bus, subscriber, asked.site);
}

evr_listener evr_subscribe_at(evr_bus *bus, const evr_type *type, evr_function handler, void *user,
                              const evr_listener_options *options, const char *handler_name,
                              const char *site)
{
    return subscribe(bus, (request){false, type, 0, handler, user, options, site}, handler_name);
}

evr_listener evr_watch_at(evr_bus *bus, uint64_t categories, evr_watcher handler, void *user,
                          const evr_listener_options *options, const char *handler_name,
                          const char *site)
{
    const request asked = {true, NULL, categories, (evr_function)handler, user, options, site};
    return subscribe(bus, asked, handler_name);
}

evr_status evr_unsubscribe_handler_at(evr_bus *bus, const evr_type *type, evr_function handler,
                                      void *user, const evr_listener_options *options,
                                      const char *site)
{
    return unsubscribe_described(bus, (request){false, type, 0, handler, user, options, site});
}

evr_status evr_unwatch_at(evr_bus *bus, uint64_t categories, evr_watcher handler, void *user,
                          const evr_listener_options *options, const char *site)
{
    const request asked = {true, NULL, categories, (evr_function)handler, user, options, site};
    return unsubscribe_described(bus, asked);
}

evr_status evr_unsubscribe_at(evr_bus *bus, evr_listener listener, const char *site)
{
    const evr_status status = evr_check_bus(bus, "unsubscribe", site);
    if (status != EVR_OK)
        return status;
    evr_subscriber *subscriber = evr_handles_find(&bus->listeners, listener.id);
    if (!subscriber)
        return EVR_REFUSE(bus, EVR_ERROR_HANDLE, site,
                          "cannot unsubscribe: the listener is removed, or is not from this bus");
    return unsubscribe(bus, subscriber, site);
}

evr_status evr_unsubscribe_owner_at(evr_bus *bus, const void *owner, const char *site)
{
    const evr_status status = evr_check_bus(bus, "unsubscribe", site);
    if (status != EVR_OK)
        return status;
    if (!owner)
        return EVR_REFUSE(bus, EVR_ERROR_ARGUMENT, site, "cannot unsubscribe: the owner is NULL");
    for (evr_link *held; (held = evr_map_pointer(&bus->subscribers_by_owner, (uintptr_t)owner));)
        evr_subscriber_remove(bus, EVR_HOLDER(held, evr_subscriber, in_owner),
                              EVR_REMOVED_WITH_OWNER, site);
    evr_bus_settle(bus);
    return EVR_OK;
}

bool evr_is_subscribed(const evr_bus *bus, evr_listener listener)
{
    return evr_bus_is_mine(bus) && evr_handles_find(&bus->listeners, listener.id);
}
