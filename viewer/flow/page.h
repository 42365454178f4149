/* Turning a stretch of a frame's records into rows. */
#ifndef EVR_VIEWER_PAGE_H
#define EVR_VIEWER_PAGE_H

#include "store/trace.h"
#include "tools/analysis/filter/filter.h"

typedef enum row_kind {
    ROW_FRAME,
    ROW_SWAP,
    ROW_DELIVERY,
    ROW_CALL,
    ROW_POST, /* an event that was left waiting */
    ROW_MARK
} row_kind;

/* Enough to place a row. What it says is read from the recording when it is shown. */
typedef struct row {
    uint64_t id; /* of the frame, swap, event or mark */
    int64_t time_ns;
    int64_t duration_ns;
    uint32_t call; /* a call's index in its event; a mark's kind */
    uint32_t parent;
    uint32_t thread;
    uint32_t depth; /* 0 for a frame */
    row_kind kind;
    bool has_children;
    bool unfinished;
} row;

static inline bool row_has_event(const row *shown)
{
    return shown->kind == ROW_DELIVERY || shown->kind == ROW_CALL || shown->kind == ROW_POST;
}

static inline bool row_takes_time(const row *shown)
{
    return shown->kind == ROW_SWAP || shown->kind == ROW_DELIVERY || shown->kind == ROW_CALL;
}

/* A swap, delivery or call that has not ended. One that is filtered out stands for its parent. */
typedef struct open_row {
    uint32_t thread;
    uint32_t row;
    uint32_t depth;
} open_row;

/* Zero is closed. */
typedef struct page_reader {
    evr_trace *trace;
    EVR_ARRAY(open_row) open;
    uint32_t next_row;
} page_reader;

/* The summary stays when the rows are dropped, so that a search can pass over the page. */
typedef struct page {
    EVR_ARRAY(row) rows;
    page_reader saved_reader; /* at its first record, if it has one */
    uint32_t first_row;
    uint32_t row_count;
    uint32_t thread;
    uint32_t least_depth; /* 0 if its rows are from several threads */
    evr_range events;
    int64_t first_ns, last_ns; /* of the rows that take time; first > last if none does */
    bool ends_frame;
    bool has_unfinished;
} page;

bool page_reader_open(page_reader *reader, evr_recording *recording, uint64_t frame);
bool page_reader_copy(page_reader *copy, const page_reader *reader);
void page_reader_close(page_reader *reader);

/* Fills all of a page but its bookmark. False when memory runs out. */
bool page_read(page *filled, page_reader *reader, evr_filter *filter);

#endif
