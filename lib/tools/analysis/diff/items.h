/* One run's waiting records of a stream, as the items that a listing pairs. */
#ifndef EVR_ANALYSIS_DIFF_ITEMS_H
#define EVR_ANALYSIS_DIFF_ITEMS_H

#include "tools/analysis/diff/listing.h"
#include "tools/analysis/side_pairs.h"

/* A record; or several reads of one name in a row, which files may split differently. */
typedef struct evr_item {
    const evr_held_record *held; /* the first of them */
    size_t records;
    evr_listed_record listed;
    uint64_t subject, values;  /* hashes */
    uint64_t reads, last_bits; /* so far */
} evr_item;

/* Zero is empty. The caller frees `all`. */
typedef struct evr_item_queue {
    EVR_ARRAY(evr_item) all;
    size_t first;
    const evr_held_record *last_seen;
} evr_item_queue;

/* Adds the records that are new in `records`, and changes them to stand by themselves. False when
 * memory runs out. */
bool evr_items_take_new(evr_item_queue *queue, const evr_side_queue *records, bool loose);

/* Leaves out a last one to which more reads may yet belong. */
size_t evr_items_count_whole(const evr_item_queue *queue, const evr_side_queue *records);

/* Returns how many records the caller must drop with it. */
size_t evr_items_drop_first(evr_item_queue *queue);

/* For two items that differ, moves their listed records on to the first reads that do. */
void evr_items_list_change(const evr_item *a, const evr_item *b, evr_listed_record listed[2]);

#endif
