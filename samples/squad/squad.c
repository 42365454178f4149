/* A game on six threads. The game thread reports each idle unit to the AI thread, which picks a
 * goal for it. A pool of four threads then works out the routes. Answers come in a different order
 * and frame on every run, and a replay has each thread compute them again.
 *
 *     squad [--frames N] [--bug game|ai|job|crash] */
#include "pool.h"

#include <evr.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

enum {
    UNITS = 6,
    CELLS = 64,
    BUGGY_UNIT = 3
};

typedef struct {
    int unit, cell;
} Idle, Goal;

typedef struct {
    int unit, cell, cost;
} Route;

typedef struct {
    int frames;
} Quit;

EVR_DESCRIBE(Idle, unit, cell);
EVR_DESCRIBE(Goal, unit, cell);
EVR_DESCRIBE(Route, unit, cell, cost);
EVR_DESCRIBE(Quit, frames);

typedef struct game {
    evr_bus *bus, *ai;
    pool pool;
    int cells[UNITS];
    bool is_busy[UNITS];
    int routes_asked, spent;
} game;

typedef struct mind {
    evr_bus *bus, *game;
    int goals;
    bool has_quit;
} mind;

static const char *bug = "";

static bool has_bug(const char *name, int unit)
{
    return unit == BUGGY_UNIT && strcmp(bug, name) == 0;
}

static unsigned roll(void)
{
    unsigned number = 0;
    return getrandom(&number, sizeof number, 0) == sizeof number ? number : 0;
}

/* On the AI thread. */
static void choose_goal(const Idle *idle, void *user)
{
    mind *self = user;
    const int distance = 1 + (int)(EVR_VALUE("whim", roll()) % 9) + has_bug("ai", idle->unit);
    self->goals++;
    EVR_CHECK("goals", self->goals);
    evr_enqueue(self->game, Goal, &(Goal){idle->unit, (idle->cell + distance) % CELLS});
}

static void quit(const Quit *event, void *user)
{
    (void)event;
    ((mind *)user)->has_quit = true;
}

static void *think(void *user)
{
    mind *self = user;
    evr_bus_adopt(self->bus);
    evr_subscribe(self->bus, Idle, choose_goal, self);
    evr_subscribe(self->bus, Quit, quit, self);
    while (!self->has_quit) {
        evr_wait(self->bus, EVR_FOREVER);
        evr_dispatch(self->bus);
    }
    evr_bus_destroy(self->bus);
    return NULL;
}

/* On any thread of the pool. */
static void find_route(const task *work)
{
    EVR_JOB("route", work->number);
    const int mud = (int)(EVR_VALUE("mud", roll()) % 3);
    int cost = has_bug("job", work->unit);
    for (int cell = work->from; cell != work->to; cell = (cell + 1) % CELLS)
        cost += 1 + cell % 3 * mud;
    EVR_CHECK("cost", cost);
    if (has_bug("crash", work->unit) && work->to < work->from)
        abort();
    evr_enqueue(work->context, Route, &(Route){work->unit, work->to, cost});
}

static void plan_route(const Goal *goal, void *user)
{
    game *self = user;
    pool_submit(&self->pool, (task){find_route, self->bus, self->routes_asked++, goal->unit,
                                    self->cells[goal->unit], goal->cell});
}

static void follow_route(const Route *route, void *user)
{
    game *self = user;
    self->cells[route->unit] = route->cell;
    self->is_busy[route->unit] = false;
    self->spent += route->cost + has_bug("game", route->unit);
}

static void play_frame(game *self)
{
    for (int unit = 0; unit < UNITS; unit++) {
        if (!self->is_busy[unit])
            evr_enqueue(self->ai, Idle, &(Idle){unit, self->cells[unit]});
        self->is_busy[unit] = true;
    }
    evr_dispatch(self->bus);
    EVR_CHECK("spent", self->spent);
    if (!evr_is_replaying())
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    evr_frame();
}

int main(int argc, char **argv)
{
    int frames = 200;
    for (int i = 1; i < argc; i += 2) {
        if (i + 1 < argc && strcmp(argv[i], "--frames") == 0) {
            frames = (int)strtol(argv[i + 1], NULL, 10);
        } else if (i + 1 < argc && strcmp(argv[i], "--bug") == 0) {
            bug = argv[i + 1];
        } else {
            fprintf(stderr, "usage: squad [--frames N] [--bug game|ai|job|crash]\n");
            return 2;
        }
    }

    game self = {.bus = evr_bus_create("game"), .ai = evr_bus_create("ai")};
    evr_register(self.bus, Goal);
    evr_register(self.bus, Route);
    evr_register(self.ai, Idle);
    evr_register(self.ai, Quit);
    evr_subscribe(self.bus, Goal, plan_route, &self);
    evr_subscribe(self.bus, Route, follow_route, &self);

    /* Whichever thread adopts this bus is known to a replay as "ai". */
    mind ai = {.bus = self.ai, .game = self.bus};
    pthread_t thread;
    evr_bus_release(self.ai);
    pthread_create(&thread, NULL, think, &ai);
    pool_start(&self.pool);

    for (int frame = 0; frame < frames; frame++)
        play_frame(&self);

    evr_enqueue(self.ai, Quit, &(Quit){frames});
    pthread_join(thread, NULL);
    pool_stop(&self.pool);
    evr_bus_destroy(self.bus);
    printf("%d routes cost %d\n", self.routes_asked, self.spent);
    return 0;
}
