/* Builds each level's wall. A worker thread designs the next one while this one is played. */
#ifndef BREAKOUT_WALLS_H
#define BREAKOUT_WALLS_H

#include "events.h"

#include <pthread.h>

typedef struct walls {
    evr_bus *bus;
    WallBuilt next;
    uint32_t dice; /* the worker's, while it runs */
    int level;
    pthread_t worker;
    int frames_to_wait; /* 0 when there is no worker */
} walls;

void walls_start(walls *builder);

/* Waits for the worker, so that the bus can be destroyed. */
void walls_stop(walls *builder);

#endif
