#include "scene.h"

static void show_bodies(const Moved *moved, void *user)
{
    scene *view = user;
    view->bodies = *moved;
}

static void show_wall(const WallBuilt *wall, void *user)
{
    scene *view = user;
    view->wall = *wall;
}

static void show_damage(const BrickHit *hit, void *user)
{
    scene *view = user;
    view->wall.bricks[hit->brick] = (uint8_t)hit->hits_left;
}

static void show_progress(const Progress *progress, void *user)
{
    scene *view = user;
    view->progress = *progress;
    if (progress->stage == BALL_READY || progress->stage == BALL_SERVED)
        view->ball_is_held = progress->stage == BALL_READY;
    if (progress->stage == GAME_BEGAN)
        view->score = (Scored){0};
}

static void show_score(const Scored *scored, void *user)
{
    scene *view = user;
    view->score = *scored;
    if (scored->total > view->best_total)
        view->best_total = scored->total;
}

static void show_sound(const Sound *sound, void *user)
{
    scene *view = user;
    view->sound = *sound;
    view->sounds++;
}

void scene_start(scene *view, evr_bus *bus)
{
    evr_subscribe(bus, Moved, show_bodies, view);
    evr_subscribe(bus, WallBuilt, show_wall, view);
    evr_subscribe(bus, BrickHit, show_damage, view);
    evr_subscribe(bus, Progress, show_progress, view);
    evr_subscribe(bus, Scored, show_score, view);
    evr_subscribe(bus, Sound, show_sound, view);
}
