/* Lives, levels, serving and pausing. */
#ifndef BREAKOUT_RULES_H
#define BREAKOUT_RULES_H

#include "bugs.h"
#include "events.h"
#include "state.h"

typedef struct turn {
    int frames_to_serve; /* 0 once the ball is in play */
} turn;

typedef struct rules {
    evr_bus *bus;
    bug bug;
    State *state;
    int level;
    turn turn;
    bool is_paused;
    turn *paused_turn;
    bool wants_to_quit;
} rules;

/* Subscribes, and begins the first game at the next swap. */
void rules_start(rules *game);

#endif
