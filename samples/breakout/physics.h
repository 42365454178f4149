/* The ball, the paddle, the bricks and the gifts that fall from them. All of it is integers, so a
 * recording replays on any machine. */
#ifndef BREAKOUT_PHYSICS_H
#define BREAKOUT_PHYSICS_H

#include "bugs.h"
#include "events.h"

/* In 256ths of a cell, and of a cell per frame. */
typedef struct body {
    int x, y, dx, dy;
} body;
EVR_DESCRIBE(body, x, y, dx, dy);

typedef struct physics {
    evr_bus *bus;
    bug bug;
    uint32_t dice;
    body ball;
    bool ball_is_held;
    int speed;
    int paddle, paddle_goal; /* in cells */
    uint8_t bricks[WALL_BRICKS];
    body falling;
    gift falling_gift;
    gift active_gift;
    int gift_frames;
    Moved shown;
} physics;

void physics_start(physics *world);

#endif
