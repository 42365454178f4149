/* The records of one subject in one frame, from both runs, and how they differ. */
#ifndef EVR_ANALYSIS_CHANGES_TALLY_H
#define EVR_ANALYSIS_CHANGES_TALLY_H

#include "store/streams.h"
#include "stream/compare.h"
#include "tools/analysis/changes/changes.h"

/* What is kept of a record until its counterpart has been read. */
typedef struct evr_tally_item {
    evr_record_kind kind;
    uint32_t variant;
    uint64_t number;  /* a delay, a call's outcome, or the swap of an input or a receipt */
    uint64_t job_key; /* of a receipt's sender */
    evr_name *bus, *name, *source;
    evr_type_info *type;
    size_t offset, size; /* of its payload */
} evr_tally_item;

typedef struct evr_tally_side {
    EVR_ARRAY(evr_tally_item) items;
    evr_buffer payloads;
    uint64_t reads, reads_hash;  /* a read has these in place of items */
    uint64_t total, first_frame; /* in the whole run */
} evr_tally_side;

/* A thread, or all the jobs of one name. Zero is the logic. */
typedef struct evr_tally_stream {
    evr_sender_kind kind;
    const evr_name *name;
} evr_tally_stream;

static inline uint64_t evr_tally_stream_hash(evr_tally_stream stream)
{
    return stream.name ? evr_hash_word(stream.name->hash, stream.kind) : 0;
}

/* "thread ai", "job path", or nothing for the logic. */
void evr_tally_stream_describe(evr_buffer *out, evr_tally_stream stream);

/* Zero is empty, but for the first three. */
typedef struct evr_tally {
    evr_tally_stream stream;
    evr_change_noun noun;
    const char *name; /* the second run's, if it has the subject; lasts as long as the recordings */
    evr_tally_side sides[2];
    evr_plan *plan;
    bool is_in_frame;
    bool is_balanced; /* both runs had as many in the frame that was last settled */
} evr_tally;

/* Where the two runs are. */
typedef struct evr_tally_context {
    evr_changes *changes;
    const evr_comparator *comparator;
    uint64_t frame; /* the logic's */
    evr_tally_stream stream;
    uint64_t job_key;
    bool is_cut[2]; /* that run was stopped in this frame, so what it lacks is no change */
} evr_tally_context;

/* False when memory runs out. */
bool evr_tally_add(evr_tally *tally, size_t side, const evr_record *record);

/* Pairs up the two runs' records, adds their differences to the changes, and forgets them. Unless
 * the frame has ended, those that may yet get a counterpart are kept. */
void evr_tally_settle(evr_tally *tally, const evr_tally_context *context, bool frame_has_ended);

void evr_tally_free(evr_tally *tally);

/* Adds `count` to that change, which is made if need be. NULL unless this is the first of them,
 * for the caller to fill in its values. */
evr_summed_change *evr_tally_count(const evr_tally *tally, const evr_tally_context *context,
                                   evr_change_kind kind, const char *field, uint64_t count);

/* Sets its counts of missing and extra records back to 0. */
void evr_tally_withdraw(const evr_tally *tally, evr_changes *changes);

/* Adds how the plan's two types are described differently. */
void evr_tally_list_structure(const evr_tally *tally, const evr_tally_context *context,
                              const evr_record *old, const evr_plan *plan);

#endif
