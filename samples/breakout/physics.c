#include "physics.h"

#include "dice.h"

#include <stdlib.h>
#include <string.h>

enum {
    CELL = 256,
    FIRST_SPEED = 48,
    SPEED_PER_LEVEL = 8,
    TOP_SPEED = 110, /* under a cell a frame, so the ball cannot jump a brick */
    CELLS_PER_KEY = 4,
    FALLING_SPEED = 24,
    BRICKS_PER_GIFT = 4,
    GIFT_FRAMES = 10 * FRAMES_PER_SECOND
};

static int clamp(int value, int least, int most)
{
    return value < least ? least : value > most ? most : value;
}

static void touch(const physics *world, surface touched)
{
    evr_enqueue(world->bus, Touched, &(Touched){touched});
}

static bool is_on_paddle(const physics *world, const body *thing)
{
    return abs(thing->x / CELL - world->state->paddle) <= paddle_reach(world->active_gift) + 1;
}

static void hit_brick(physics *world, int brick)
{
    world->bricks[brick] = world->active_gift == FIREBALL ? 0 : (uint8_t)(world->bricks[brick] - 1);
    int bricks_left = 0;
    for (int i = 0; i < WALL_BRICKS; i++)
        bricks_left += world->bricks[i] > 0;
    evr_enqueue(world->bus, BrickHit, &(BrickHit){brick, world->bricks[brick], bricks_left});

    world->speed = clamp(world->speed + 1, 0, TOP_SPEED);
    if (!world->falling_gift && roll(&world->state->dice, BRICKS_PER_GIFT) == 0) {
        world->falling = (body){world->state->ball.x, world->state->ball.y, 0, FALLING_SPEED};
        world->falling_gift = roll(&world->state->dice, 2) ? WIDE_PADDLE : FIREBALL;
    }
}

/* Whether the ball bounces off what is at this point. */
static bool strikes(physics *world, int x, int y)
{
    if (x < 0 || x >= FIELD_WIDTH * CELL || y < 0) {
        touch(world, EDGE);
        return true;
    }
    const int row = y / CELL - WALL_TOP;
    const int brick = row * WALL_COLUMNS + x / CELL / BRICK_WIDTH;
    if (row < 0 || row >= WALL_ROWS || !world->bricks[brick])
        return false;
    hit_brick(world, brick);
    return world->active_gift != FIREBALL;
}

/* The further from the paddle's middle, the flatter the ball leaves. */
static void return_ball(physics *world)
{
    const int offset = world->state->ball.x - (world->state->paddle * CELL + CELL / 2);
    const int reach = (paddle_reach(world->active_gift) + 2) * CELL;
    world->state->ball.dx = 2 * world->speed * offset / reach + roll(&world->state->dice, 9) - 4;
    world->state->ball.dy = -world->speed;
    touch(world, PADDLE);
}

static void move_ball(physics *world)
{
    body *ball = &world->state->ball;
    if (strikes(world, ball->x + ball->dx, ball->y))
        ball->dx = -ball->dx;
    else
        ball->x += ball->dx;
    if (strikes(world, ball->x, ball->y + ball->dy))
        ball->dy = -ball->dy + (world->bug == BUG_PHYSICS);
    else
        ball->y += ball->dy;

    if (ball->dy > 0 && ball->y / CELL == PADDLE_ROW && is_on_paddle(world, ball)) {
        return_ball(world);
    } else if (ball->y / CELL > PADDLE_ROW) {
        world->ball_is_held = true;
        touch(world, FLOOR);
    }
}

static void move_gift(physics *world)
{
    if (world->gift_frames && --world->gift_frames == 0)
        world->active_gift = NO_GIFT;
    if (!world->falling_gift)
        return;
    world->falling.y += world->falling.dy;
    if (world->falling.y / CELL < PADDLE_ROW)
        return;
    if (is_on_paddle(world, &world->falling)) {
        world->active_gift = world->falling_gift;
        world->gift_frames = GIFT_FRAMES;
        touch(world, GIFT);
    }
    world->falling_gift = NO_GIFT;
}

static void move_paddle(physics *world)
{
    const int reach = paddle_reach(world->active_gift);
    world->paddle_goal = clamp(world->paddle_goal, reach, FIELD_WIDTH - 1 - reach);
    world->state->paddle += clamp(world->paddle_goal - world->state->paddle, -1, 1);
}

static void move_bodies(const Tick *tick, void *user)
{
    (void)tick;
    physics *world = user;
    move_paddle(world);
    move_gift(world);
    if (world->ball_is_held)
        world->state->ball =
            (body){world->state->paddle * CELL + CELL / 2, (PADDLE_ROW - 1) * CELL, 0, 0};
    else
        move_ball(world);

    const Moved now = {{world->state->ball.x / CELL, world->state->ball.y / CELL},
                       world->state->paddle,
                       {world->falling.x / CELL, world->falling.y / CELL},
                       world->falling_gift,
                       world->active_gift};
    if (memcmp(&now, &world->shown, sizeof now) != 0)
        evr_publish(world->bus, Moved, &now);
    world->shown = now;
}

/* A terminal reports no key releases, so each press or repeat sends the paddle a little way. */
static void steer_paddle(const Key *key, void *user)
{
    physics *world = user;
    const int direction = (key->action == RIGHT) - (key->action == LEFT);
    if (direction)
        world->paddle_goal = world->state->paddle + direction * CELLS_PER_KEY;
}

static void place_ball(const Progress *progress, void *user)
{
    physics *world = user;
    if (progress->stage == BALL_READY) {
        world->ball_is_held = true;
        world->falling_gift = world->active_gift = NO_GIFT;
        world->speed = clamp(FIRST_SPEED + SPEED_PER_LEVEL * (progress->level - 1), 0, TOP_SPEED);
    } else if (progress->stage == BALL_SERVED) {
        if (world->bug == BUG_RANDOM)
            world->state->dice = fresh_seed();
        world->ball_is_held = false;
        world->state->ball.dx = (world->speed / 2 + roll(&world->state->dice, world->speed)) *
                                (roll(&world->state->dice, 2) ? 1 : -1);
        world->state->ball.dy = -world->speed;
    }
}

static void place_bricks(const WallBuilt *wall, void *user)
{
    physics *world = user;
    memcpy(world->bricks, wall->bricks, sizeof world->bricks);
}

void physics_start(physics *world)
{
    world->state->paddle = world->paddle_goal = FIELD_WIDTH / 2;
    evr_subscribe(world->bus, Tick, move_bodies, world);
    evr_subscribe(world->bus, Key, steer_paddle, world);
    evr_subscribe(world->bus, Progress, place_ball, world);
    evr_subscribe(world->bus, WallBuilt, place_bricks, world);
}
