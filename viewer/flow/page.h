/* A page: the rows for a few thousand consecutive records of one frame. Rows are numbered in the
 * order of the trace, and each names its parent, so the tree needs no pointers. */
#ifndef EVR_VIEWER_PAGE_H
#define EVR_VIEWER_PAGE_H

#include "store/trace.h"
#include "tools/analysis/filter/filter.h"
#include "viewer/flow/hidden.h"

/* A frame, a span, or a record that opens no span. It holds only what is needed to place it in the
 * tree and in time: its text is read from the recording when it is shown.
 *
 * `kind` is that of the record, with one exception. Every delivery is an EVR_RECORD_DELIVER, even
 * an immediate one, so EVR_RECORD_EVENT always means an event that was left waiting. A job is a
 * span here, from its first mark to its second. */
typedef struct row {
    uint64_t id; /* of the frame, swap, event or mark */
    int64_t time_ns;
    int64_t duration_ns;
    uint32_t call;   /* a call's index in its event */
    uint32_t parent; /* a row's number in the frame */
    uint32_t thread;
    uint32_t depth;      /* 0 for a frame */
    uint32_t level;      /* the same, but it also counts the spans that began in earlier frames */
    evr_name_id handler; /* a call's */
    evr_record_kind kind;
    bool is_span;
    bool has_children;
    bool unfinished;
} row;

static inline bool row_has_event(const row *shown)
{
    return shown->kind == EVR_RECORD_EVENT || shown->kind == EVR_RECORD_DELIVER ||
           shown->kind == EVR_RECORD_CALL;
}

row row_of_frame(const evr_stored_frame *frame);

/* These read what a row stands for, and are false for a row of another kind. A swap does not count
 * as a mark here. The results last as store/recording.h says. */
bool row_event(evr_recording *recording, const row *shown, evr_stored_event *event);
bool row_mark(evr_recording *recording, const row *shown, evr_record *mark);

/* A span that has not ended. One that is filtered out has its parent's row and depth, and
 * one from an earlier frame has the frame's. */
typedef struct open_row {
    uint32_t thread;
    uint32_t row;
    uint32_t depth;
    uint32_t level;
} open_row;

/* Zero is closed. */
typedef struct page_reader {
    evr_recording *recording;
    evr_trace *trace;
    EVR_ARRAY(open_row) open;
    uint32_t next_row;
    bool in_frame; /* and not just before its first record */
} page_reader;

/* The members after `saved_reader` are the summary. It stays when the rows are dropped, so that a
 * search can skip the page without reading it again. */
typedef struct page {
    EVR_ARRAY(row) rows;
    page_reader saved_reader; /* at its first record, if it has one */
    uint32_t first_row;
    uint32_t row_count;
    uint32_t record_count;
    uint32_t thread;
    uint32_t least_depth;      /* 0 if its rows are from several threads */
    evr_range events;          /* the ids of its rows' events lie in here */
    int64_t first_ns, last_ns; /* of its spans; first > last if it has none */
    bool ends_frame;
    bool has_unfinished;
} page;

/* The first two are false on failure, which leaves the reader closed. */
bool page_reader_open(page_reader *reader, evr_recording *recording, uint64_t frame);
bool page_reader_copy(page_reader *copy, const page_reader *reader);
void page_reader_close(page_reader *reader);

/* Fills all of a page but its saved reader. False when memory runs out. */
bool page_read(page *filled, page_reader *reader, evr_filter *filter, const hidden_set *hidden);

/* Visits the spans that a frame begins in, and that the filter and `hidden` leave. */
typedef void row_visitor(void *context, const row *shown);
void page_each_inherited(evr_recording *recording, uint64_t frame, evr_filter *filter,
                         const hidden_set *hidden, row_visitor *visit, void *context);

#endif
