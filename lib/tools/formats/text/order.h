/* A recording's records in the order in which the text has them, each with its stream.
 *
 * How threads interleaved is chance, so the text does not keep it. Within each frame the logic goes
 * as far as it can. When it needs an event that another stream has yet to post, that stream goes as
 * far as it can, and so on. The streams that are left follow by name and key.
 *
 * The records are the trace's, with these changes:
 * - Of the threads that are in no stream, only the posts and receipts are given, as one stream.
 * - A side stream has none of the spans that began outside it, nor the zone that times a job.
 * - A side stream's TURN stands for its SWAP too, and in a full recording has its `span` and
 * `swap`.
 * - `thread` is the stream's number, and a side stream's `segment` counts its turns. */
#ifndef EVR_FORMATS_TEXT_ORDER_H
#define EVR_FORMATS_TEXT_ORDER_H

#include "store/streams.h"
#include "tools/analysis/held_record.h"

typedef struct text_stream {
    evr_sender_kind kind;
    const char *name; /* lasts as long as the recording */
    evr_name_id name_id;
    uint64_t key;
    uint32_t number; /* 0 for the logic */

    /* The caller's. */
    uint32_t depth;
    evr_name_id first_bus;
    bool has_bus;
    bool is_open;

    /* As far as the trace has been read. */
    bool is_held, expects_own_zone;
    uint32_t spans, segment;
    uint64_t idle_swaps;
    struct text_stream *outer;
    size_t first, last; /* its entries, from 1 */
} text_stream;

typedef struct text_entry {
    evr_held_record *held; /* NULL once it has been given */
    text_stream *stream;
    size_t next;  /* of its stream */
    size_t after; /* one that must be given before it */
} text_entry;

typedef struct text_order {
    text_stream *stream; /* of the latest record; a side stream lasts while it is open */
    evr_streams source;  /* for its trace and its clashes */
    bool has_other_threads;

    text_stream logic, unnamed;
    EVR_ARRAY(text_stream *) sides;
    uint32_t side_count;
    evr_map by_thread, by_name;
    EVR_ARRAY(text_entry) entries;
    evr_map latest; /* the entry that last had to do with an event, or began a job of a key */
    size_t held_bytes;
    size_t first_unfinished; /* in `sides` */
    bool is_giving, is_past_trace;
    evr_record *frame; /* follows the entries */
    evr_held_record *given;
} text_order;

/* Failures are in evr_recording_error. Close it either way, and do not move it. */
bool text_order_open(text_order *order, evr_recording *recording);
void text_order_close(text_order *order);

/* As evr_trace_next. */
const evr_record *text_order_next(text_order *order);

/* Its place among the open jobs of its name and key, from 1. */
uint64_t text_order_rank(const text_order *order, const text_stream *job);

#endif
