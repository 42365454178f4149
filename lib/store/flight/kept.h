/* The table _kept: the flight recorder's state, as items in memory, of which a commit writes those
 * that have changed. Most come and go between two commits. Failures are left in the database. */
#ifndef EVR_STORE_FLIGHT_KEPT_H
#define EVR_STORE_FLIGHT_KEPT_H

#include "store/rows/database.h"

typedef enum evr_kept_kind {
    EVR_KEPT_STATE,
    EVR_KEPT_NAME,         /* by the ring's id */
    EVR_KEPT_SOURCE,       /* likewise */
    EVR_KEPT_SUBSCRIPTION, /* by a hash of its bus, handler and serial */
    EVR_KEPT_EVENT,        /* by the ring's id, from its publishing to the end of its delivery */
    EVR_KEPT_THREAD,       /* its open spans, by its number */
    EVR_KEPT_SIDES,        /* the digests of a thread's side streams, likewise */
    EVR_KEPT_PAUSE         /* those of a stream that no thread holds, by its name */
} evr_kept_kind;

#define EVR_KEPT_ID_BITS 56

/* Its bytes begin with a head, a struct that depends on its kind. From a file they are untrusted.
 */
typedef struct evr_kept_item {
    uint64_t key;
    evr_buffer bytes;
    size_t saved_size; /* with its row's own bytes; 0 if it has no row */
    bool is_changed;
} evr_kept_item;

typedef struct evr_kept {
    evr_database *database;
    evr_map items; /* by key */
    EVR_ARRAY(uint64_t) changed, removed;
    uint64_t saved_bytes;
} evr_kept;

static inline uint64_t evr_kept_key(evr_kept_kind kind, uint64_t id)
{
    return (uint64_t)kind << EVR_KEPT_ID_BITS | (id & ((UINT64_C(1) << EVR_KEPT_ID_BITS) - 1));
}

static inline evr_kept_kind evr_kept_kind_of(const evr_kept_item *item)
{
    return (evr_kept_kind)(item->key >> EVR_KEPT_ID_BITS);
}

static inline void *evr_kept_head(const evr_kept_item *item)
{
    return item->bytes.data;
}

/* NULL if there is none, or it is too small for its head. */
static inline evr_kept_item *evr_kept_find(const evr_kept *kept, evr_kept_kind kind, uint64_t id,
                                           size_t head_size)
{
    evr_kept_item *item = evr_map_pointer(&kept->items, evr_kept_key(kind, id));
    return item && item->bytes.size >= head_size ? item : NULL;
}

/* Gives the items in no order, from an `at` of 0, and then NULL. None may be added or removed
 * meanwhile. */
evr_kept_item *evr_kept_next(const evr_kept *kept, size_t *at);

/* An item with a head of zeroes, in place of any that has that id. NULL on failure. */
evr_kept_item *evr_kept_create(evr_kept *kept, evr_kept_kind kind, uint64_t id, size_t head_size);

/* It takes NULL. */
void evr_kept_remove(evr_kept *kept, evr_kept_item *item);

void evr_kept_list_change(evr_kept *kept, evr_kept_item *item);

/* For each change to an item's bytes. */
static inline void evr_kept_touch(evr_kept *kept, evr_kept_item *item)
{
    if (!item->is_changed)
        evr_kept_list_change(kept, item);
}

/* `kept` is zero but for its database. */
bool evr_kept_load(evr_kept *kept);
bool evr_kept_save(evr_kept *kept);

/* In place of saving, once the table has gone. */
void evr_kept_forget_changes(evr_kept *kept);
void evr_kept_free(evr_kept *kept);

#endif
