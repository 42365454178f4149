/* Points: more for high bricks, for several between touches of the paddle, and for speed. */
#ifndef BREAKOUT_SCORE_H
#define BREAKOUT_SCORE_H

#include "bugs.h"
#include "events.h"
#include "state.h"

typedef struct score {
    evr_bus *bus;
    bug bug;
    State *state;
    int combo;
    int64_t clock_ms;
    int64_t level_began_ms;
} score;

void score_start(score *tally);

#endif
