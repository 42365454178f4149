/* The side streams of two recordings, each beside its counterpart.
 *
 * Threads are paired by name. Jobs are paired by name and key, and those that share both in the
 * order in which they began. Each stream's records wait in a queue until the caller takes them.
 * They are those of store/streams.h, with these changes, so that only behaviour is left:
 * - A turn in which nothing happened is as if it had been idle. It has no FRAME.
 * - `frame` is the logic's. */
#ifndef EVR_ANALYSIS_SIDE_PAIRS_H
#define EVR_ANALYSIS_SIDE_PAIRS_H

#include "store/streams.h"
#include "stream/compare.h"
#include "tools/analysis/held_record.h"
#include "tools/analysis/monitor.h"

/* One run's stream. A record's `serial` is its place among those of all that run's streams. */
typedef struct evr_side_queue {
    evr_held_record *first, *last;
    size_t bytes;
    size_t frame_ends; /* FRAMEs and LASTs among them */
    bool is_over;      /* no more will come */
    bool has_begun;
    bool was_at_work;      /* when the run's end cut it off */
    evr_held_record *turn; /* the FRAME of one in which nothing has happened yet */
} evr_side_queue;

typedef struct evr_side_pair {
    evr_sender_kind kind;
    const evr_name *name; /* lasts as long as the recordings */
    uint64_t key;
    evr_side_queue runs[2];
    void *user;
    struct evr_side_pair *next_of_key, *last_of_key, *older, *newer;
} evr_side_pair;

typedef struct evr_side_pairs {
    /* The caller sets these, and leaves the rest zero. */
    evr_recording *const *recordings;
    uint32_t kinds; /* as for evr_streams_open */
    const evr_ignore *ignore;
    bool loose;
    bool includes_logic; /* as one more pair, with no name, which has all its FRAMEs */
    evr_monitor monitor;
    void *context;
    bool (*takes_part)(void *context, size_t run, const evr_record *record);
    /* Called when a queue has grown or is over. Once one is over and empty, it must empty the
     * other. */
    void (*advance)(void *context, evr_side_pair *pair);
    /* Called last for each pair, unless it is NULL. If the walk has been cut short, its queues are
     * not over. */
    void (*end)(void *context, evr_side_pair *pair);

    bool is_too_far_apart; /* it gave up, since too many records were waiting */

    evr_streams streams[2];
    uint64_t serials[2];
    bool has_ended[2];
    size_t bytes[2];
    evr_map waiting; /* the oldest pair of each name and key that one run has yet to begin */
    evr_side_pair *newest, *logic;
} evr_side_pairs;

/* False if it was cancelled, or failed with the cause in a recording's error. */
bool evr_side_pairs_walk(evr_side_pairs *pairs);

/* Frees a queue's first record. */
void evr_side_pairs_drop(evr_side_pairs *pairs, evr_side_pair *pair, size_t run);

/* Whether a run that has nothing more of the stream may have ended before it could do what the
 * other did in that frame. */
bool evr_side_pairs_may_be_late(const evr_side_pairs *pairs, const evr_side_pair *pair, size_t run,
                                uint64_t frame);

bool evr_recording_has_sides(evr_recording *recording);

/* How many of a poll's results were not idle. A wait for a bus has none. */
uint64_t evr_active_polls(const evr_record *poll);

static inline bool evr_ends_side_frame(const evr_record *record)
{
    return record->kind == EVR_RECORD_FRAME || record->kind == EVR_RECORD_LAST;
}

/* What a bus dropped as it was destroyed is not behaviour, unless no sender's stream has it. */
static inline bool evr_receipt_is_compared(const evr_record *receipt)
{
    return !receipt->posting.with_bus || evr_receipt_sender(receipt) == EVR_SENT_ANONYMOUSLY;
}

/* A RECEIVE's post, as the comparator takes one. */
static inline evr_record evr_post_of_receipt(const evr_record *receipt)
{
    return (evr_record){.kind = EVR_RECORD_EVENT,
                        .event_kind = EVR_EVENT_POSTED,
                        .names = {.bus = receipt->names.bus, .source = receipt->names.source},
                        .type = receipt->type,
                        .data = receipt->data};
}

#endif
