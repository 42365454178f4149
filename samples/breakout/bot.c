#include "bot.h"

#include "dice.h"

enum {
    LEAST_PATIENCE_KEYS = 1100,
    KEYS_PER_BREAK = 300,
    KEYS_PER_AIM = 20
};

static const action take_a_break[] = {PAUSE, LEFT, PAUSE, QUIT};
static const action start_over[] = {PAUSE, NEW_GAME, PAUSE, QUIT};

static void regain_patience(bot *player)
{
    player->keys_to_boredom = LEAST_PATIENCE_KEYS + roll(&player->dice, 400);
}

bot bot_create(void)
{
    bot player = {.dice = fresh_seed()};
    regain_patience(&player);
    return player;
}

static void pick_up_habit(bot *player)
{
    if (player->keys_to_boredom <= 0) {
        player->habit = start_over;
        regain_patience(player);
    } else if (roll(&player->dice, KEYS_PER_BREAK) == 0) {
        player->habit = take_a_break;
    }
}

static action choose_key(bot *player, const scene *view)
{
    if (player->habit && *player->habit != QUIT)
        return *player->habit++;
    if (view->progress.stage == PAUSED)
        return PAUSE;
    if (view->ball_is_held || view->progress.stage == GAME_OVER)
        return SERVE;
    pick_up_habit(player);
    if (roll(&player->dice, KEYS_PER_AIM) == 0)
        player->aim = roll(&player->dice, 11) - 5;
    return view->bodies.ball[0] + player->aim < view->bodies.paddle ? LEFT : RIGHT;
}

/* It waits three frames or more between keys, by when the scene shows what the last one did. */
void bot_play(bot *player, const scene *view, evr_bus *bus)
{
    if (player->frames_to_act-- > 0)
        return;
    player->frames_to_act = 2 + roll(&player->dice, 3);
    player->keys_to_boredom--;
    evr_input(bus, Key, &(Key){choose_key(player, view)});
}
