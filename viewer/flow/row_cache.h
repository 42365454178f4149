/* A recording as rows, numbered within each frame. Rows are read a page at a time and only when
 * asked for, so neither the number of frames nor the size of one matters.
 *
 * A call returns false when there is no such row, when the monitor cancels, or on an error. */
#ifndef EVR_VIEWER_FLOW_ROW_CACHE_H
#define EVR_VIEWER_FLOW_ROW_CACHE_H

#include "viewer/flow/page.h"

/* Where a row is: its number among those of its frame that pass the filter. Row 0 is the frame's
 * own. */
typedef struct place {
    uint64_t frame;
    uint32_t row;
} place;

/* Identifies a row by what it shows. Unlike a place, it stays valid when the filter changes. */
typedef struct row_key {
    uint64_t frame;
    evr_record_kind kind;
    uint64_t id;
    uint32_t call;
} row_key;

typedef struct cached_frame {
    uint64_t number;
    bool complete;    /* its last page has been read */
    bool provisional; /* a live recording may still change it */
    EVR_ARRAY(page) pages;
} cached_frame;

enum {
    CACHED_FRAMES = 256,
    QUICK_PAGES = 16 /* as many as can be read without a noticeable wait */
};

/* Fill in the first two members and leave the rest zero. */
typedef struct row_cache {
    evr_recording *recording;
    evr_monitor monitor;
    evr_filter *filter;
    hidden_set hidden; /* call row_cache_set_filter after changing it */
    uint64_t choices;  /* how often these two have been set */
    bool out_of_memory;
    uint64_t version; /* grows whenever rows may have changed */

    cached_frame frames[CACHED_FRAMES]; /* indexed by number % CACHED_FRAMES */
    size_t loaded_rows;
    size_t saved_readers;
    page_reader reader; /* left where the last page ended, since the next is likely wanted next */
    uint64_t reader_frame;
    size_t reader_page;
} row_cache;

void row_cache_free(row_cache *rows);

/* Only the rows that pass it exist from now on. It is borrowed, and may be NULL. */
void row_cache_set_filter(row_cache *rows, evr_filter *filter);

/* Call it after a live recording has changed. */
void row_cache_refresh(row_cache *rows);

bool row_cache_get(row_cache *rows, place at, row *found);

/* A frame's page, for its summary; valid until the next call. Its rows may not be loaded. */
const page *row_cache_page(row_cache *rows, uint64_t number, size_t index);
/* The page that holds a row, other than row 0. */
const page *row_cache_page_of(row_cache *rows, place at);

/* A frame's last row. It fails rather than read on past `page_limit` pages. */
bool row_cache_last(row_cache *rows, uint64_t number, size_t page_limit, place *last);

static inline bool row_cache_is_longer(row_cache *rows, uint64_t number, size_t pages)
{
    return row_cache_page(rows, number, pages) != NULL;
}

/* It reads the frame until it meets the row. */
bool row_cache_find(row_cache *rows, row_key wanted, place *found);

static inline row_key row_key_of(uint64_t frame, const row *shown)
{
    return (row_key){frame, shown->kind, shown->id, shown->call};
}

static inline int place_compare(place a, place b)
{
    if (a.frame != b.frame)
        return a.frame < b.frame ? -1 : 1;
    return (a.row > b.row) - (a.row < b.row);
}

#endif
