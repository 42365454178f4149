/* Breakout. Whatever comes from outside goes through evr: keys and the worker's walls as inputs,
 * the seed and the clock as reads. Everything else follows from those, and is checked once a frame.
 */
#include "bot.h"
#include "dice.h"
#include "options.h"
#include "physics.h"
#include "rules.h"
#include "score.h"
#include "sound.h"
#include "terminal.h"
#include "walls.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

typedef struct game {
    evr_bus *bus;
    int64_t began_ms;
    State state;
    rules rules;
    physics physics;
    score score;
    walls walls;
    scene scene;
} game;

static int64_t monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void register_events(evr_bus *bus)
{
    evr_register(bus, Key);
    evr_register(bus, WallDesigned);
    evr_register(bus, Tick);
    evr_register(bus, Progress);
    evr_register(bus, WallBuilt);
    evr_register(bus, Moved);
    evr_register(bus, Touched);
    evr_register(bus, BrickHit);
    evr_register(bus, Scored);
    evr_register(bus, Sound);
}

static void set_up(game *g, evr_bus *bus, bug planted)
{
    const uint32_t seed = EVR_VALUE("seed", fresh_seed());
    *g = (game){.bus = bus,
                .began_ms = monotonic_ms(),
                .state = {.dice = seed},
                .rules = {.bus = bus, .bug = planted, .state = &g->state},
                .physics = {.bus = bus, .bug = planted, .state = &g->state},
                .score = {.bus = bus, .bug = planted, .state = &g->state},
                .walls = {.bus = bus, .dice = ~seed}};
    register_events(bus);
    physics_start(&g->physics);
    score_start(&g->score);
    sound_start(bus);
    walls_start(&g->walls);
    scene_start(&g->scene, bus);
    rules_start(&g->rules);
    evr_frame();
}

static void play_frame(game *g)
{
    evr_dispatch(g->bus);
    const Tick tick = {EVR_CLOCK("ms", monotonic_ms() - g->began_ms)};
    evr_publish(g->bus, Tick, &tick);
    evr_frame();
}

static uint64_t mix(uint64_t hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3u;
    return hash;
}

static void log_frame(const game *g, long frame)
{
    uint64_t hash = mix(1, &g->state, sizeof g->state);
    hash = mix(hash, g->physics.bricks, sizeof g->physics.bricks);
    hash = mix(hash, &g->score.clock_ms, sizeof g->score.clock_ms);
    printf("frame %ld state %016" PRIx64 "\n", frame, hash);
    fflush(stdout);
}

static void play(game *g, const options *chosen, bool on_screen)
{
    bot player = bot_create();
    for (long frame = 1; !g->rules.wants_to_quit; frame++) {
        if (on_screen)
            terminal_read_keys(g->bus);
        if (chosen->bot)
            bot_play(&player, &g->scene, g->bus);
        /* As an input, the stop is in the recording, and a replay does not need the option. */
        if (frame == chosen->frames)
            evr_input(g->bus, Key, &(Key){QUIT});

        play_frame(g);

        if (chosen->log)
            log_frame(g, frame);
        if (on_screen) {
            terminal_draw(&g->scene);
            terminal_wait();
        }
    }
}

int main(int count, char **arguments)
{
    const options chosen = options_parse(count, arguments);
    evr_bus *bus = evr_bus_create("game");
    if (!bus)
        return 1;
    const bool on_screen = !chosen.headless && terminal_open();
    if (!chosen.headless && !on_screen && !evr_is_replaying()) {
        fputs("breakout: there is no terminal to draw on; try --headless --bot --frames 600\n",
              stderr);
        evr_bus_destroy(bus);
        return 2;
    }

    game g;
    set_up(&g, bus, chosen.bug);
    EVR_TRACK_IN_BLOCK("state", State, &g.state);
    play(&g, &chosen, on_screen);

    walls_stop(&g.walls);
    evr_bus_destroy(bus);
    if (on_screen)
        terminal_close();
    return 0;
}
