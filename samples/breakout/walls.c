#include "walls.h"

#include "dice.h"

#include <string.h>

enum {
    FIRST_WALL_ROWS = 3,
    WORKER_FRAMES = FRAMES_PER_SECOND
};

/* When the result arrives is up to the scheduler, which is why it is an input. */
static void *design_wall(void *user)
{
    walls *builder = user;
    WallDesigned wall;
    for (int row = 0; row < WALL_ROWS; row++) {
        for (int column = 0; column < WALL_COLUMNS / 2; column++) {
            const bool is_gap = row > 0 && roll(&builder->dice, 3) == 0;
            const bool is_hard = roll(&builder->dice, 8) < builder->level;
            const uint8_t hits = is_gap ? 0 : is_hard ? 2 : 1;
            wall.bricks[row * WALL_COLUMNS + column] = hits;
            wall.bricks[(row + 1) * WALL_COLUMNS - 1 - column] = hits;
        }
    }
    evr_input(builder->bus, WallDesigned, &wall);
    return NULL;
}

void walls_stop(walls *builder)
{
    if (builder->frames_to_wait)
        pthread_join(builder->worker, NULL);
    builder->frames_to_wait = 0;
}

/* If no design has come, the last wall is built again. */
static void build_wall(const Progress *progress, void *user)
{
    walls *builder = user;
    if (progress->stage != LEVEL_BEGAN)
        return;
    if (progress->level == 1) {
        builder->next = (WallBuilt){{0}};
        memset(builder->next.bricks, 1, (size_t)FIRST_WALL_ROWS * WALL_COLUMNS);
    }
    evr_publish(builder->bus, WallBuilt, &builder->next);

    walls_stop(builder);
    builder->level = progress->level;
    if (pthread_create(&builder->worker, NULL, design_wall, builder) == 0)
        builder->frames_to_wait = WORKER_FRAMES;
}

static void keep_design(const WallDesigned *wall, void *user)
{
    walls *builder = user;
    memcpy(builder->next.bricks, wall->bricks, sizeof wall->bricks);
}

/* A headless game could finish a level before a busy machine had even started the thread. */
static void hurry_worker(const Tick *tick, void *user)
{
    (void)tick;
    walls *builder = user;
    if (builder->frames_to_wait > 1)
        builder->frames_to_wait--;
    else
        walls_stop(builder);
}

void walls_start(walls *builder)
{
    evr_subscribe(builder->bus, Progress, build_wall, builder);
    evr_subscribe(builder->bus, WallDesigned, keep_design, builder);
    evr_subscribe(builder->bus, Tick, hurry_worker, builder);
}
