/* What evr checks at the end of each frame. Events show the ball only by its cell, so without this
 * a small drift would pass for a while. The game works on these very members, and not on a copy,
 * so "evr blame" can name the line that wrote one. */
#ifndef BREAKOUT_STATE_H
#define BREAKOUT_STATE_H

#include <evr.h>

/* In 256ths of a cell, and of a cell per frame. */
typedef struct body {
    int x, y, dx, dy;
} body;
EVR_DESCRIBE(body, x, y, dx, dy);

typedef struct State {
    body ball;
    int paddle; /* in cells */
    uint32_t dice;
    int score;
    int lives;
} State;
EVR_DESCRIBE(State, EVR_STRUCT(ball, body), paddle, dice, score, lives);

#endif
