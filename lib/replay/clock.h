/* A clock that is read more often than it was recorded. It first repeats, which changes nothing for
 * a program that merely looks again. It then advances, ever faster, so that a spin-wait ends; for a
 * while it stays short of the next recorded time. It never runs backwards. */
#ifndef EVR_REPLAY_CLOCK_H
#define EVR_REPLAY_CLOCK_H

#include "replay/stock.h"

/* The time to give once the stock has taken a recorded one. */
evr_read_result evr_clock_follow(evr_stock *stock);

/* The time to give when none is due. A clock with no recorded time starts from 0, as a `number`. */
evr_read_result evr_clock_invent(evr_stock *stock, evr_kind number);

#endif
