/* Running totals and a histogram of durations. The writer keeps them, so that whole-recording
 * statistics need no scan. They cover all threads, and only deliveries that ended. */
#ifndef EVR_STORE_ROWS_SUMMARY_H
#define EVR_STORE_ROWS_SUMMARY_H

#include "base/buffer.h"

typedef enum evr_summary_kind {
    EVR_SUMMARY_HANDLER,   /* by handler name: its calls */
    EVR_SUMMARY_PUBLISHED, /* by type: only a count, of every event whatever became of it */
    EVR_SUMMARY_DELIVERY,  /* by type: its deliveries, all handlers together */
    EVR_SUMMARY_WAIT,      /* by type: from publish to delivery, for all but immediate events */
    /* By an input's type: from its post to the end of the last delivery that descends from it. A
     * repeating timer's later firings do not count as descendants. */
    EVR_SUMMARY_LATENCY,
    EVR_SUMMARY_ZONE /* by zone name; its `max_event` is a mark's id */
} evr_summary_kind;

/* Zero is empty. */
typedef struct evr_summary {
    uint64_t count;
    uint64_t total_ns;
    uint64_t self_ns;
    uint64_t max_ns;
    uint64_t max_event; /* the first event that took max_ns */
    EVR_ARRAY(uint64_t) buckets;
} evr_summary;

void evr_summary_free(evr_summary *summary);

/* Durations below 256 ns have a bucket each. Above that a bucket is under 0.8% wide. */
static inline size_t evr_summary_bucket(uint64_t duration_ns)
{
    if (duration_ns < 256)
        return (size_t)duration_ns;
    const unsigned shift = 56u - (unsigned)__builtin_clzll(duration_ns);
    return (size_t)shift * 128 + (size_t)(duration_ns >> shift);
}

/* The shortest duration in a bucket. */
static inline uint64_t evr_summary_bucket_ns(size_t bucket)
{
    return bucket < 256 ? bucket : (uint64_t)(bucket % 128 + 128) << (bucket / 128 - 1);
}

/* False when memory runs out. */
static inline bool evr_summary_add(evr_summary *summary, uint64_t duration_ns, uint64_t self_ns,
                                   uint64_t event)
{
    const size_t bucket = evr_summary_bucket(duration_ns);
    if (bucket >= summary->buckets.count) {
        if (!EVR_ARRAY_RESERVE(&summary->buckets, bucket + 1))
            return false;
        summary->buckets.count = bucket + 1;
    }
    summary->buckets.items[bucket]++;
    if (duration_ns > summary->max_ns || !summary->count) {
        summary->max_ns = duration_ns;
        summary->max_event = event;
    }
    summary->count++;
    summary->total_ns += duration_ns;
    summary->self_ns += self_ns;
    return true;
}

void evr_summary_save(const evr_summary *summary, evr_buffer *out);

/* Fills an empty summary from untrusted bytes. It fails with EVR_ERROR_FORMAT or _MEMORY. */
evr_status evr_summary_load(evr_summary *summary, evr_bytes saved);

/* All of a run's summaries have one checksum between them. It is made from a sum, which starts at 0
 * and takes each row in turn. */
struct evr_database;
uint64_t evr_summaries_sum(uint32_t format, uint64_t sum, uint64_t id, evr_bytes saved);
int64_t evr_summaries_checksum(uint32_t format, uint64_t sum);
uint64_t evr_summaries_add_up(struct evr_database *database);
bool evr_summaries_checksum_write(struct evr_database *database, uint64_t sum);

#endif
