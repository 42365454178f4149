/* Filling a builder from a ring, whose bytes are untrusted. */
#ifndef EVR_STORE_RING_DRAIN_H
#define EVR_STORE_RING_DRAIN_H

#include "store/builder.h"
#include "store/ring/ring.h"

/* Where the producers have got to. */
evr_ring_position evr_ring_heads(const evr_ring *ring);

/* The same for a dead writer's ring. A head has no checksum, so whole entries beyond it count. */
evr_ring_position evr_ring_ends(const evr_ring *ring);

/* Whether the ring can still hold everything from `position` to `heads`. */
bool evr_ring_reaches(const evr_ring *ring, evr_ring_position position, evr_ring_position heads);

/* Moves `position` towards `heads` by whole entries, until about `budget_bytes` have gone. False if
 * it meets a damaged entry, which it leaves; the builder's own failure is the builder's to tell.
 */
bool evr_ring_drain(const evr_ring *ring, evr_builder *builder, evr_ring_position *position,
                    evr_ring_position heads, uint64_t budget_bytes);

/* Finishes the builder with the ending and truncation in the ring's header. `seen` is merged into
 * the first, and `truncation` comes before the second. */
bool evr_ring_finish(const evr_ring *ring, evr_builder *builder, evr_ending seen,
                     evr_truncation truncation, evr_error *error);

#endif
