/* Everything that the parts of the game say to each other. Positions are in screen cells. */
#ifndef BREAKOUT_EVENTS_H
#define BREAKOUT_EVENTS_H

#include <evr.h>

enum {
    FIELD_WIDTH = 60,
    FIELD_HEIGHT = 20,
    PADDLE_ROW = FIELD_HEIGHT - 1,
    WALL_TOP = 2,
    WALL_ROWS = 5,
    WALL_COLUMNS = 10,
    WALL_BRICKS = WALL_ROWS * WALL_COLUMNS,
    BRICK_WIDTH = FIELD_WIDTH / WALL_COLUMNS,
    FRAMES_PER_SECOND = 60
};

/* Inputs: these come from outside, so a replay injects them. */

typedef enum action {
    LEFT,
    RIGHT,
    SERVE,
    PAUSE,
    NEW_GAME,
    QUIT
} action;
EVR_DESCRIBE_ENUM(action, LEFT, RIGHT, SERVE, PAUSE, NEW_GAME, QUIT);

typedef struct Key {
    action action;
} Key;
EVR_DESCRIBE(Key, EVR_ENUM(action, action));

/* From the worker thread. Each brick is the number of hits that it takes. */
typedef struct WallDesigned {
    uint8_t bricks[WALL_BRICKS];
} WallDesigned;
EVR_DESCRIBE(WallDesigned, bricks);

/* The rest are worked out by the game, so a replay compares them. */

typedef struct Tick {
    int64_t clock_ms;
} Tick;
EVR_DESCRIBE(Tick, clock_ms);

typedef enum stage {
    GAME_BEGAN,
    LEVEL_BEGAN,
    BALL_READY,
    BALL_SERVED,
    PAUSED,
    RESUMED,
    GAME_OVER
} stage;
EVR_DESCRIBE_ENUM(stage, GAME_BEGAN, LEVEL_BEGAN, BALL_READY, BALL_SERVED, PAUSED, RESUMED,
                  GAME_OVER);

typedef struct Progress {
    stage stage;
    int level;
    int lives;
} Progress;
EVR_DESCRIBE(Progress, EVR_ENUM(stage, stage), level, lives);

typedef struct WallBuilt {
    uint8_t bricks[WALL_BRICKS];
} WallBuilt;
EVR_DESCRIBE(WallBuilt, bricks);

typedef enum gift {
    NO_GIFT,
    WIDE_PADDLE,
    FIREBALL
} gift;
EVR_DESCRIBE_ENUM(gift, NO_GIFT, WIDE_PADDLE, FIREBALL);

/* Sent only when something has reached another cell. */
typedef struct Moved {
    int ball[2];
    int paddle; /* its middle */
    int falling[2];
    gift falling_gift;
    gift active_gift;
} Moved;
EVR_DESCRIBE(Moved, ball, paddle, falling, EVR_ENUM(falling_gift, gift),
             EVR_ENUM(active_gift, gift));

typedef enum surface {
    EDGE,
    PADDLE,
    FLOOR,
    GIFT /* the paddle caught it */
} surface;
EVR_DESCRIBE_ENUM(surface, EDGE, PADDLE, FLOOR, GIFT);

typedef struct Touched {
    surface surface;
} Touched;
EVR_DESCRIBE(Touched, EVR_ENUM(surface, surface));

typedef struct BrickHit {
    int brick;
    int hits_left;
    int bricks_left;
} BrickHit;
EVR_DESCRIBE(BrickHit, brick, hits_left, bricks_left);

typedef struct Scored {
    int points;
    int combo;
    int total;
} Scored;
EVR_DESCRIBE(Scored, points, combo, total);

typedef struct Sound {
    char caption[8];
    bool loud;
} Sound;
EVR_DESCRIBE(Sound, caption, loud);

/* How many cells the paddle covers on each side of its middle. */
static inline int paddle_reach(gift active)
{
    return active == WIDE_PADDLE ? 8 : 5;
}

#endif
