/* Keys become commands through a table that the player can change. Holding the attack key charges
 * it: a timer is set when the key goes down, and cancelled if it comes up too soon. */
#include <evr.h>

#include <stdio.h>

enum {
    CHARGE_FRAMES = 30,
    LAST_FRAME = 120
};

typedef enum Move {
    MOVE_NONE,
    MOVE_JUMP,
    MOVE_ATTACK
} Move;

typedef struct {
    unsigned char key;
    bool down;
} Key;

typedef struct {
    unsigned char key;
    Move move;
} Rebind;

typedef struct {
    Move move;
    bool begins;
} Command;

typedef struct {
    int damage;
} Strike;

EVR_DESCRIBE_ENUM(Move, MOVE_NONE, MOVE_JUMP, MOVE_ATTACK);
EVR_DESCRIBE(Key, key, down);
EVR_DESCRIBE(Rebind, key, EVR_ENUM(move, Move));
EVR_DESCRIBE(Command, EVR_ENUM(move, Move), begins);
EVR_DESCRIBE(Strike, damage);
EVR_DEFINE_EMPTY(Charged);

typedef struct game {
    evr_bus *bus;
    int frame;
    Move bindings[256];
    evr_ticket charging;
    bool charged;
    int enemy_health;
} game;

static void on_key(const Key *key, void *user)
{
    const game *g = user;
    const Move move = g->bindings[key->key];
    if (move != MOVE_NONE)
        evr_publish(g->bus, Command, &(Command){move, key->down});
}

static void on_rebind(const Rebind *rebind, void *user)
{
    game *g = user;
    for (size_t key = 0; key < sizeof g->bindings / sizeof *g->bindings; key++)
        if (g->bindings[key] == rebind->move)
            g->bindings[key] = MOVE_NONE;
    g->bindings[rebind->key] = rebind->move;
    printf("frame %3d: rebound to '%c'\n", g->frame, rebind->key);
}

static void on_jump(const Command *command, void *user)
{
    const game *g = user;
    if (command->move == MOVE_JUMP && command->begins)
        printf("frame %3d: jump\n", g->frame);
}

static void on_attack(const Command *command, void *user)
{
    game *g = user;
    if (command->move != MOVE_ATTACK)
        return;
    if (evr_is_scheduled(g->bus, g->charging))
        evr_cancel(g->bus, g->charging);
    if (command->begins)
        g->charging = evr_schedule(g->bus, EVR_AFTER_FRAMES(CHARGE_FRAMES), Charged, &(Charged){0});
    else
        evr_enqueue(g->bus, Strike, &(Strike){g->charged ? 25 : 5});
    g->charged = false;
}

static void on_charged(const Charged *charged, void *user)
{
    (void)charged;
    game *g = user;
    g->charged = true;
    printf("frame %3d: charged\n", g->frame);
}

static void on_strike(const Strike *strike, void *user)
{
    game *g = user;
    g->enemy_health -= strike->damage;
    printf("frame %3d: strike for %d, enemy at %d\n", g->frame, strike->damage, g->enemy_health);
}

/* Stands in for a keyboard and a settings screen. */
static void poll_player(evr_bus *bus, int frame)
{
    static const struct {
        int frame;
        Key key;
    } presses[] = {
        {2, {'j', true}},  {6, {'j', false}},  {10, {' ', true}}, {12, {' ', false}},
        {30, {'j', true}}, {32, {'j', false}}, {40, {'k', true}}, {90, {'k', false}},
    };
    if (frame == 20)
        evr_input(bus, Rebind, &(Rebind){'k', MOVE_ATTACK});
    for (size_t i = 0; i < sizeof presses / sizeof *presses; i++)
        if (presses[i].frame == frame)
            evr_input(bus, Key, &presses[i].key);
}

int main(void)
{
    game g = {.bus = evr_bus_create("combo"),
              .bindings = {[' '] = MOVE_JUMP, ['j'] = MOVE_ATTACK},
              .enemy_health = 100};
    evr_register(g.bus, Key);
    evr_register(g.bus, Rebind);
    evr_register(g.bus, Command);
    evr_register(g.bus, Charged);
    evr_register(g.bus, Strike);
    evr_subscribe(g.bus, Key, on_key, &g);
    evr_subscribe(g.bus, Rebind, on_rebind, &g);
    evr_subscribe(g.bus, Command, on_jump, &g);
    evr_subscribe(g.bus, Command, on_attack, &g);
    evr_subscribe(g.bus, Charged, on_charged, &g);
    evr_subscribe(g.bus, Strike, on_strike, &g);

    for (; g.frame <= LAST_FRAME; g.frame++) {
        poll_player(g.bus, g.frame);
        evr_dispatch(g.bus);
        EVR_CHECK("enemy_health", g.enemy_health);
        evr_frame();
    }
    evr_bus_destroy(g.bus);
    return 0;
}
