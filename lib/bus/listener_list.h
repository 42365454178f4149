/* Listeners in calling order: highest priority first, and then oldest first.
 *
 * Changes are cheap because they are put in order lazily. A new listener is appended, and the
 * unsorted tail is merged in before the next event. A removed listener is only marked, and the
 * array is compacted once over half of it is removed. Both move listeners, so a delivery that must
 * survive changes remembers its place as a rank, not as a position. */
#ifndef EVR_BUS_LISTENER_LIST_H
#define EVR_BUS_LISTENER_LIST_H

#include "bus/bus_internal.h"

static inline evr_listener_entry *evr_listeners_at(const evr_listener_list *list, size_t at)
{
    return evr_listener_of(list->callees.items[at]);
}

/* Makes room for one more, so that evr_listeners_add cannot fail. */
bool evr_listeners_reserve(evr_listener_list *list);
void evr_listeners_add(evr_listener_list *list, evr_listener_entry *listener);

/* Call this when one of its listeners has just been marked as removed. */
void evr_listeners_count_removal(evr_listener_list *list);

/* Call this when `is_fast` has changed for some of its listeners. It moves none. */
void evr_listeners_count_slow(evr_listener_list *list);

/* Drops the removed listeners and sorts the rest. */
void evr_listeners_rebuild(evr_listener_list *list);

/* Call this before an event starts through the list. */
static inline void evr_listeners_prepare(evr_listener_list *list)
{
    if (EVR_UNLIKELY(list->sorted != list->callees.count))
        evr_listeners_rebuild(list);
}

/* A place in calling order. */
typedef struct evr_rank {
    int32_t priority;
    uint64_t serial;
} evr_rank;

#define EVR_RANK_START ((evr_rank){INT32_MAX, 0})

static inline evr_rank evr_rank_of(const evr_listener_entry *listener)
{
    return (evr_rank){listener->subscription.priority, listener->subscription.serial};
}

static inline bool evr_rank_precedes(evr_rank a, evr_rank b)
{
    return a.priority != b.priority ? a.priority > b.priority : a.serial < b.serial;
}

/* The first listener after `rank` in the sorted part, or NULL. It may be a removed one. */
evr_listener_entry *evr_listeners_after(const evr_listener_list *list, evr_rank rank);

void evr_listeners_free(evr_listener_list *list);

/* The source's list for a topic, or with NULL its list of watchers. NULL when it has none. */
evr_listener_list *evr_listeners_of_source(const evr_source_entry *source, const evr_topic *topic);

/* Gives up one reference, and frees the listener with the last. */
void evr_listener_unref(evr_listener_entry *listener);

#endif
