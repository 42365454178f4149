/* A recording as rows, numbered within each frame. Rows are read a page at a time and only when
 * asked for, so neither the number of frames nor the size of one matters.
 *
 * A call returns false when there is no such row, when the monitor cancels, or on an error. */
#ifndef EVR_VIEWER_OUTLINE_H
#define EVR_VIEWER_OUTLINE_H

#include "viewer/flow/page.h"

/* Row 0 is the frame's own. */
typedef struct place {
    uint64_t frame;
    uint32_t row;
} place;

/* A row by what it shows, which outlasts a change of filter. */
typedef struct anchor {
    uint64_t frame;
    row_kind kind;
    uint64_t id;
    uint32_t call;
} anchor;

typedef struct outline_frame {
    uint64_t number;
    bool complete;
    bool provisional; /* a live recording may still change it */
    EVR_ARRAY(page) pages;
} outline_frame;

enum {
    OUTLINE_FRAMES = 256,
    QUICK_PAGES = 16 /* as many as can be read without a noticeable wait */
};

/* Fill in the first two members and leave the rest zero. */
typedef struct outline {
    evr_recording *recording;
    evr_monitor monitor;
    evr_filter *filter;
    bool out_of_memory;
    uint64_t edition; /* grows whenever rows may have changed */

    outline_frame frames[OUTLINE_FRAMES];
    size_t loaded_rows;
    size_t bookmarks;
    page_reader reader; /* left where the last page ended, since the next is likely wanted next */
    uint64_t reader_frame;
    size_t reader_page;
} outline;

void outline_free(outline *rows);

/* Only the rows that pass it exist from now on. It is borrowed, and may be NULL. */
void outline_set_filter(outline *rows, evr_filter *filter);

/* Call it after a live recording has changed. */
void outline_refresh(outline *rows);

bool outline_row(outline *rows, place at, row *found);

/* A frame's page, for its summary; valid until the next call. Its rows may not be loaded. */
const page *outline_page(outline *rows, uint64_t number, size_t index);
const page *outline_page_of(outline *rows, place at);

/* A frame's last row. It fails rather than read on past `page_limit` pages. */
bool outline_last(outline *rows, uint64_t number, size_t page_limit, place *last);

static inline bool outline_is_longer(outline *rows, uint64_t number, size_t pages)
{
    return outline_page(rows, number, pages) != NULL;
}

bool outline_find(outline *rows, anchor wanted, place *found);

static inline anchor row_anchor(uint64_t frame, const row *shown)
{
    return (anchor){frame, shown->kind, shown->id, shown->call};
}

static inline int place_compare(place a, place b)
{
    if (a.frame != b.frame)
        return a.frame < b.frame ? -1 : 1;
    return (a.row > b.row) - (a.row < b.row);
}

#endif
