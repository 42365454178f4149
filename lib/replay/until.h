/* A tool's order to run, packed into the channel's `until` so that it changes in one store. The
 * serial number makes a repeated order a new one. */
#ifndef EVR_REPLAY_UNTIL_H
#define EVR_REPLAY_UNTIL_H

#include "replay/channel.h"

#define EVR_UNTIL_VALUE_MAX ((UINT64_C(1) << 45) - 1)

/* In `paused_for`: no order moves the program any more. */
#define EVR_HELD UINT64_MAX

static inline uint64_t evr_until_pack(uint64_t previous, evr_until until, uint64_t value)
{
    const uint64_t serial = (previous >> 48) + 1;
    return serial << 48 | (value < EVR_UNTIL_VALUE_MAX ? value : EVR_UNTIL_VALUE_MAX) << 3 | until;
}

static inline evr_until evr_until_kind(uint64_t order)
{
    return (evr_until)(order & 7);
}

static inline uint64_t evr_until_value(uint64_t order)
{
    return order >> 3 & EVR_UNTIL_VALUE_MAX;
}

#endif
