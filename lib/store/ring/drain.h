/* Filling a recording from a ring, whose bytes are untrusted. */
#ifndef EVR_STORE_RING_DRAIN_H
#define EVR_STORE_RING_DRAIN_H

#include "store/ring/sink.h"

/* Where the producers have got to. */
evr_ring_position evr_ring_heads(const evr_ring *ring);

/* The same at one moment, so that no entry is there without those that it comes after. It is for
 * producers that have been told to stop. */
evr_ring_position evr_ring_settled_heads(const evr_ring *ring);

/* The same for a dead writer's ring. A head has no checksum, so whole entries beyond it count. */
evr_ring_position evr_ring_ends(const evr_ring *ring);

/* Whether the ring can still hold everything from `position` to `heads`. */
bool evr_ring_reaches(const evr_ring *ring, const evr_ring_position *position,
                      const evr_ring_position *heads);

/* In bytes, over all lanes. */
uint64_t evr_ring_distance(const evr_ring_position *from, const evr_ring_position *to);

/* Moves `position` towards `heads` by whole entries, until about `budget_bytes` have gone or all
 * that is left must wait for an entry beyond `heads`. False if
 * it meets a damaged entry, which it leaves; the builder's own failure is the builder's to tell.
 */
bool evr_ring_drain(const evr_ring *ring, const evr_sink *sink, evr_ring_position *position,
                    const evr_ring_position *heads, uint64_t budget_bytes);

/* In a live run with frames: how long after the writer's last look the open frame counts as
 * stalled. */
int64_t evr_ring_time_to_stall_ns(const evr_ring *ring, evr_builder *builder);

/* Finishes the sink with the ending and truncation in the ring's header. `seen` is merged into
 * the first, and `truncation` comes before the second. */
bool evr_ring_finish(const evr_ring *ring, evr_sink *sink, const evr_ring_position *position,
                     evr_ending seen, evr_truncation truncation, evr_error *error);

#endif
