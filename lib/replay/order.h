/* For the viewer: deliveries begin in the order in which it lists them, whichever thread makes
 * them. So a step is the next row, and a pause or a divergence holds every thread. */
#ifndef EVR_REPLAY_ORDER_H
#define EVR_REPLAY_ORDER_H

#include "replay/replay_internal.h"

static inline bool evr_order_is_kept(const evr_replay *replay)
{
    return replay->channel->request.hold_at_divergence && replay->outline->sides.count;
}

/* These go around the beginning of a delivery, with any pause that it makes. */
void evr_order_wait(evr_replay *replay);
void evr_order_release(evr_replay *replay);

/* The logic's frame ends only once the deliveries that are listed in it have begun. */
static inline void evr_order_end_frame(evr_replay *replay)
{
    if (EVR_UNLIKELY(evr_order_is_kept(replay)))
        evr_order_wait(replay);
}

#endif
