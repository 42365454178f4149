/* The ball, the paddle, the bricks and the gifts that fall from them. All of it is integers, so a
 * recording replays on any machine. */
#ifndef BREAKOUT_PHYSICS_H
#define BREAKOUT_PHYSICS_H

#include "bugs.h"
#include "events.h"
#include "state.h"

typedef struct physics {
    evr_bus *bus;
    bug bug;
    State *state;
    bool ball_is_held;
    int speed;
    int paddle_goal; /* in cells */
    uint8_t bricks[WALL_BRICKS];
    body falling;
    gift falling_gift;
    gift active_gift;
    int gift_frames;
    Moved shown;
} physics;

void physics_start(physics *world);

#endif
