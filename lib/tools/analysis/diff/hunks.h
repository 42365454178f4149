/* Gathering one stream's lines into a listing's hunks. */
#ifndef EVR_ANALYSIS_DIFF_HUNKS_H
#define EVR_ANALYSIS_DIFF_HUNKS_H

#include "tools/analysis/diff/listing.h"

enum {
    EVR_LINES_BEFORE = 6,
    EVR_LINES_AFTER = 2
};

/* Start with the `stream`, `name` and `key` of `next`. */
typedef struct evr_hunk_writer {
    evr_hunk next;
    size_t open;  /* the hunk that may still grow, plus 1 */
    size_t after; /* how many lines of context it still wants */
    evr_listing_line before[EVR_LINES_BEFORE];
    size_t before_count;
} evr_hunk_writer;

/* `serial` is where the first run has got to. False when memory runs out. */
bool evr_hunks_add(evr_listing *listing, evr_hunk_writer *writer, const evr_listing_line *line,
                   uint64_t serial);

static inline void evr_hunks_break(evr_hunk_writer *writer)
{
    writer->open = writer->after = writer->before_count = 0;
}

/* Streams' lines come mixed together, and this puts them in order. False when memory runs out. */
bool evr_hunks_sort(evr_listing *listing);

#endif
