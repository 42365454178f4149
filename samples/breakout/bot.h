/* A player. Like a person it stands outside the game: it looks at the scene and presses keys, so
 * its own dice need no recording and its games replay without it. */
#ifndef BREAKOUT_BOT_H
#define BREAKOUT_BOT_H

#include "scene.h"

typedef struct bot {
    uint32_t dice;
    int frames_to_act;
    int aim; /* how far from the paddle's middle it wants the ball */
    int keys_to_boredom;
    const action *habit; /* keys still to press, up to QUIT, which it never does */
} bot;

bot bot_create(void);

/* Once a frame. */
void bot_play(bot *player, const scene *view, evr_bus *bus);

#endif
