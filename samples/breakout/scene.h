/* What the player sees, put together from events alone. It listens in a headless game too, so that
 * the same handlers run with and without a screen. */
#ifndef BREAKOUT_SCENE_H
#define BREAKOUT_SCENE_H

#include "events.h"

typedef struct scene {
    Moved bodies;
    WallBuilt wall;
    Progress progress;
    bool ball_is_held;
    Scored score;
    int best_total;
    Sound sound;
    unsigned sounds; /* so far */
} scene;

void scene_start(scene *view, evr_bus *bus);

#endif
