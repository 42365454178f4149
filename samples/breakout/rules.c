#include "rules.h"

enum {
    LIVES = 3,
    SERVE_DELAY_FRAMES = 3 * FRAMES_PER_SECOND,
    RESUME_DELAY_FRAMES = FRAMES_PER_SECOND,
    BEFORE_THE_REST = 10
};

static void announce(const rules *game, stage reached)
{
    evr_enqueue(game->bus, Progress, &(Progress){reached, game->level, game->state->lives});
}

static void ready_ball(rules *game)
{
    game->turn.frames_to_serve = SERVE_DELAY_FRAMES;
    announce(game, BALL_READY);
}

static void begin_level(rules *game)
{
    game->level++;
    announce(game, LEVEL_BEGAN);
    ready_ball(game);
}

static void begin_game(rules *game)
{
    game->level = 0;
    game->state->lives = LIVES;
    game->paused_turn = NULL;
    if (game->bug != BUG_CRASH)
        game->is_paused = false;
    announce(game, GAME_BEGAN);
    begin_level(game);
}

/* UBSan is kept out so that --bug crash ends the same way in every build. */
__attribute__((no_sanitize("undefined"))) static void toggle_pause(rules *game)
{
    if (game->is_paused && game->paused_turn->frames_to_serve)
        game->paused_turn->frames_to_serve = RESUME_DELAY_FRAMES;
    game->is_paused = !game->is_paused;
    game->paused_turn = game->is_paused ? &game->turn : NULL;
    announce(game, game->is_paused ? PAUSED : RESUMED);
}

static void obey_key(const Key *key, void *user)
{
    rules *game = user;
    if (key->action == QUIT)
        game->wants_to_quit = true;
    else if (key->action == NEW_GAME || (key->action == SERVE && !game->state->lives))
        begin_game(game);
    else if (key->action == PAUSE && game->state->lives)
        toggle_pause(game);
    else if (game->paused_turn)
        evr_consume(game->bus);
    else if (key->action == SERVE && game->turn.frames_to_serve)
        game->turn.frames_to_serve = 1;
}

/* Consuming the tick stops everything that moves. */
static void keep_time(const Tick *tick, void *user)
{
    (void)tick;
    rules *game = user;
    if (game->paused_turn || !game->state->lives)
        evr_consume(game->bus);
    else if (game->turn.frames_to_serve && --game->turn.frames_to_serve == 0)
        announce(game, BALL_SERVED);
}

static void count_lives(const Touched *touched, void *user)
{
    rules *game = user;
    if (touched->surface != FLOOR)
        return;
    if (--game->state->lives)
        ready_ball(game);
    else
        announce(game, GAME_OVER);
}

static void count_bricks(const BrickHit *hit, void *user)
{
    if (!hit->bricks_left)
        begin_level(user);
}

void rules_start(rules *game)
{
    evr_subscribe_with(game->bus, Key, obey_key, game, .priority = BEFORE_THE_REST);
    evr_subscribe_with(game->bus, Tick, keep_time, game, .priority = BEFORE_THE_REST);
    evr_subscribe(game->bus, Touched, count_lives, game);
    evr_subscribe(game->bus, BrickHit, count_bricks, game);
    begin_game(game);
}
