#include "bus/listener_list.h"

#include <stdlib.h>
#include <string.h>

/* With more than this many out of order, sorting beats inserting each. */
enum {
    INSERTIONS_MAX = 8
};

void evr_listener_unref(evr_listener_entry *listener)
{
    EVR_ASSERT(listener->references > 0);
    if (--listener->references == 0)
        free(listener);
}

bool evr_listeners_reserve(evr_listener_list *list)
{
    return EVR_ARRAY_RESERVE(&list->callees, list->callees.count + 1);
}

static void update_fast_count(evr_listener_list *list)
{
    const bool is_fast = !list->slow_count && !list->removed && list->sorted == list->callees.count;
    list->fast_count = is_fast ? list->callees.count : 0;
}

void evr_listeners_add(evr_listener_list *list, evr_listener_entry *listener)
{
    EVR_ASSERT(list->callees.count < list->callees.capacity);
    const size_t at = list->callees.count++;
    list->callees.items[at] = &listener->callee;
    list->slow_count += !listener->is_fast;
    listener->references++;
    if (list->sorted == at &&
        (at == 0 ||
         evr_rank_precedes(evr_rank_of(evr_listeners_at(list, at - 1)), evr_rank_of(listener))))
        list->sorted++;
    update_fast_count(list);
}

void evr_listeners_count_removal(evr_listener_list *list)
{
    list->fast_count = 0;
    while (list->start < list->sorted && evr_listeners_at(list, list->start)->removed)
        list->start++;
    if (++list->removed * 2 > list->callees.count)
        evr_listeners_rebuild(list);
}

void evr_listeners_count_slow(evr_listener_list *list)
{
    list->slow_count = 0;
    for (size_t i = 0; i < list->callees.count; i++)
        list->slow_count += !evr_listeners_at(list, i)->is_fast;
    update_fast_count(list);
}

static size_t position_after(const evr_listener_list *list, evr_rank rank)
{
    size_t low = list->start, high = list->sorted;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (evr_rank_precedes(rank, evr_rank_of(evr_listeners_at(list, middle))))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

evr_listener_entry *evr_listeners_after(const evr_listener_list *list, evr_rank rank)
{
    const size_t at = position_after(list, rank);
    return at < list->sorted ? evr_listeners_at(list, at) : NULL;
}

static void drop_removed(evr_listener_list *list)
{
    size_t kept = 0, sorted = 0;
    list->slow_count = 0;
    for (size_t i = 0; i < list->callees.count; i++) {
        evr_listener_entry *listener = evr_listeners_at(list, i);
        if (listener->removed) {
            evr_listener_unref(listener);
        } else {
            list->callees.items[kept++] = &listener->callee;
            list->slow_count += !listener->is_fast;
            sorted += i < list->sorted;
        }
    }
    EVR_ASSERT(kept + list->removed == list->callees.count);
    list->callees.count = kept;
    list->sorted = sorted;
    list->start = list->removed = 0;
}

static int compare_ranks(const void *left, const void *right)
{
    const evr_rank a = evr_rank_of(evr_listener_of(*(evr_callee_ *const *)left));
    const evr_rank b = evr_rank_of(evr_listener_of(*(evr_callee_ *const *)right));
    return evr_rank_precedes(b, a) - evr_rank_precedes(a, b);
}

void evr_listeners_rebuild(evr_listener_list *list)
{
    list->version++;
    if (list->removed)
        drop_removed(list);
    evr_callee_ **items = list->callees.items;
    if (list->callees.count - list->sorted > INSERTIONS_MAX) {
        qsort(items, list->callees.count, sizeof *items, compare_ranks);
        list->sorted = list->callees.count;
    }
    for (; list->sorted < list->callees.count; list->sorted++) {
        evr_listener_entry *late = evr_listeners_at(list, list->sorted);
        const size_t at = position_after(list, evr_rank_of(late));
        memmove(items + at + 1, items + at, (list->sorted - at) * sizeof *items);
        items[at] = &late->callee;
    }
    update_fast_count(list);
}

void evr_listeners_free(evr_listener_list *list)
{
    for (size_t i = 0; i < list->callees.count; i++)
        evr_listener_unref(evr_listeners_at(list, i));
    free(list->callees.items);
}

evr_listener_list *evr_listeners_of_source(const evr_source_entry *source, const evr_topic *topic)
{
    for (evr_source_listeners *each = source->lists; each; each = each->next)
        if (each->topic == topic)
            return &each->list;
    return NULL;
}
