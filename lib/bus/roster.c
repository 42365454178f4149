#include "bus/roster.h"

#include <stdlib.h>
#include <string.h>

/* With more than this many out of order, sorting beats inserting each. */
enum {
    INSERTIONS_MAX = 8
};

void evr_subscriber_drop(evr_subscriber *subscriber)
{
    if (--subscriber->holders == 0)
        free(subscriber);
}

bool evr_roster_reserve(evr_roster *roster)
{
    return EVR_ARRAY_RESERVE(&roster->list, roster->list.count + 1);
}

static void count_plain(evr_roster *roster)
{
    const bool is_plain =
        !roster->unusual && !roster->removed && roster->sorted == roster->list.count;
    roster->plain_count = is_plain ? roster->list.count : 0;
}

void evr_roster_add(evr_roster *roster, evr_subscriber *subscriber)
{
    const size_t at = roster->list.count++;
    roster->list.items[at] = &subscriber->callee;
    roster->unusual += !subscriber->is_plain;
    subscriber->holders++;
    if (roster->sorted == at &&
        (at == 0 ||
         evr_rank_precedes(evr_rank_of(evr_roster_at(roster, at - 1)), evr_rank_of(subscriber))))
        roster->sorted++;
    count_plain(roster);
}

void evr_roster_note_removal(evr_roster *roster)
{
    roster->plain_count = 0;
    while (roster->start < roster->sorted && evr_roster_at(roster, roster->start)->removed)
        roster->start++;
    if (++roster->removed * 2 > roster->list.count)
        evr_roster_tidy(roster);
}

static size_t position_after(const evr_roster *roster, evr_rank rank)
{
    size_t low = roster->start, high = roster->sorted;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (evr_rank_precedes(rank, evr_rank_of(evr_roster_at(roster, middle))))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

evr_subscriber *evr_roster_after(const evr_roster *roster, evr_rank rank)
{
    const size_t at = position_after(roster, rank);
    return at < roster->sorted ? evr_roster_at(roster, at) : NULL;
}

static void drop_removed(evr_roster *roster)
{
    size_t kept = 0, sorted = 0;
    roster->unusual = 0;
    for (size_t i = 0; i < roster->list.count; i++) {
        evr_subscriber *subscriber = evr_roster_at(roster, i);
        if (subscriber->removed) {
            evr_subscriber_drop(subscriber);
        } else {
            roster->list.items[kept++] = &subscriber->callee;
            roster->unusual += !subscriber->is_plain;
            sorted += i < roster->sorted;
        }
    }
    roster->list.count = kept;
    roster->sorted = sorted;
    roster->start = roster->removed = 0;
}

static int compare_ranks(const void *left, const void *right)
{
    const evr_rank a = evr_rank_of(evr_subscriber_of(*(evr_callee_ *const *)left));
    const evr_rank b = evr_rank_of(evr_subscriber_of(*(evr_callee_ *const *)right));
    return evr_rank_precedes(b, a) - evr_rank_precedes(a, b);
}

void evr_roster_tidy(evr_roster *roster)
{
    roster->version++;
    if (roster->removed)
        drop_removed(roster);
    evr_callee_ **items = roster->list.items;
    if (roster->list.count - roster->sorted > INSERTIONS_MAX) {
        qsort(items, roster->list.count, sizeof *items, compare_ranks);
        roster->sorted = roster->list.count;
    }
    for (; roster->sorted < roster->list.count; roster->sorted++) {
        evr_subscriber *late = evr_roster_at(roster, roster->sorted);
        const size_t at = position_after(roster, evr_rank_of(late));
        memmove(items + at + 1, items + at, (roster->sorted - at) * sizeof *items);
        items[at] = &late->callee;
    }
    count_plain(roster);
}

void evr_roster_free(evr_roster *roster)
{
    for (size_t i = 0; i < roster->list.count; i++)
        evr_subscriber_drop(evr_roster_at(roster, i));
    free(roster->list.items);
}
