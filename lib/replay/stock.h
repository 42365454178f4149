/* The supplies that have been loaded and not yet used, in a queue for each name and kind. */
#ifndef EVR_REPLAY_STOCK_H
#define EVR_REPLAY_STOCK_H

#include "base/map.h"
#include "replay/script.h"
#include "store/runs.h"

typedef struct evr_moment {
    uint64_t frame;
    uint32_t segment;
} evr_moment;

typedef struct evr_read_result {
    evr_kind number; /* 0 while there has been none */
    int32_t error;
    uint64_t bits;
} evr_read_result;

typedef struct evr_stock {
    uint32_t kind; /* as a supply's */
    evr_buffer supplies;
    size_t first_at;

    /* How far into the first supply the reads have got. */
    uint64_t taken;
    size_t scanned;
    evr_read_run run;

    evr_read_result last; /* taken or dropped */
    evr_buffer last_blob;

    /* The program's use of the name, where it last used it. For a bus, `at` counts its swaps. */
    evr_moment at;
    uint64_t served, extra;
    bool has_own; /* the recording has reads of it at that moment */

    struct {
        uint64_t frame;        /* one more than the last in which it was read */
        evr_read_result first; /* the first recorded result of the last frame that had one */
        uint64_t first_frame;
        double step; /* from one frame to the next */
        evr_read_result invented;
    } clock;
} evr_stock;

/* Zero is empty. */
typedef struct evr_stocks {
    evr_map places; /* in `all`, from 1 */
    EVR_ARRAY(evr_stock *) all;
    size_t held_bytes;
    uint64_t held_inputs;
} evr_stocks;

void evr_stocks_free(evr_stocks *stocks);

/* NULL when there is none. */
static inline evr_stock *evr_stock_find(const evr_stocks *stocks, uint64_t name_hash, uint32_t kind)
{
    const uint64_t place = evr_map_get(&stocks->places, name_hash + kind);
    return place ? stocks->all.items[place - 1] : NULL;
}

/* Finds or makes it. NULL when memory runs out. */
evr_stock *evr_stock_get(evr_stocks *stocks, uint64_t name_hash, uint32_t kind);

/* Copies the supply. False when memory runs out. */
bool evr_stock_add(evr_stocks *stocks, evr_stock *stock, const evr_supply *supply);

/* Both are valid until the next evr_stock_add, and NULL past the last. */
static inline const evr_supply *evr_stock_first(const evr_stock *stock)
{
    const bool has_one = stock->first_at < stock->supplies.size;
    return has_one ? (const evr_supply *)(stock->supplies.data + stock->first_at) : NULL;
}
const evr_supply *evr_stock_after(const evr_stock *stock, const evr_supply *supply);

/* Removes the first supply. Its final result becomes the last. */
void evr_stock_drop(evr_stocks *stocks, evr_stock *stock);

/* Makes the first supply's next result the last, and removes the supply if that was all of it. */
void evr_stock_take(evr_stocks *stocks, evr_stock *stock);

/* The result that evr_stock_take would give. */
evr_read_result evr_stock_peek(const evr_stock *stock);

#endif
