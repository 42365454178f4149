#include "tests/support/crew.h"

enum {
    US = 1000,
    MS = 1000000
};

static void deliver(fixture *f, uint64_t post, const char *handler)
{
    fixture_deliver(f, post);
    fixture_call(f, handler, 10L * US);
    fixture_done(f);
}

static uint64_t think(fixture *f, uint64_t ask, evr_name_id main_bus)
{
    f->thread = 1;
    fixture_wait(f, 100L * US);
    fixture_thread(f, "ai", EVR_EDGE_BEGIN);
    fixture_turn(f, 3);
    fixture_swap(f);
    fixture_receive(f, ask, false);
    fixture_deliver(f, ask);
    fixture_call(f, "think", 200L * US);
    fixture_check(f, "goals", 1);
    f->bus = main_bus;
    const uint64_t plan = fixture_post(f, "Plan", 3);
    fixture_done(f);
    fixture_swap_end(f, 0);
    return plan;
}

static uint64_t find_route(fixture *f)
{
    f->thread = 2;
    fixture_job(f, "route", 7, 10L * US);
    fixture_job(f, "step", 1, 20L * US);
    fixture_post(f, "Step", 4);
    fixture_job_end(f, "step", 1);
    fixture_zone(f, "route", 30L * US);
    fixture_check(f, "cost", 12);
    fixture_zone_end(f);
    const uint64_t route = fixture_post(f, "Route", 5);
    fixture_job_end(f, "route", 7);
    return route;
}

void fixture_write_crew(fixture *f)
{
    const evr_name_id main_bus = f->bus;
    fixture_wait(f, MS);
    fixture_swap(f);
    fixture_deliver(f, fixture_input(f, "Key", 1));
    fixture_call(f, "on_key", 10L * US);
    f->bus = fixture_name(f, EVR_ROLE_BUS, "ai");
    const uint64_t ask = fixture_post(f, "Ask", 2);
    fixture_done(f);
    fixture_swap_end(f, 0);
    fixture_check(f, "score", 0);
    const uint64_t plan = think(f, ask, main_bus), route = find_route(f);
    const uint64_t note = fixture_post(f, "Note", 6);
    f->thread = 0;
    f->now_ns = 10L * MS;
    fixture_frame(f);

    fixture_swap(f);
    for (uint64_t post = plan; post <= route; post++)
        fixture_receive(f, post, false);
    deliver(f, plan, "on_plan");
    deliver(f, plan + 1, "on_step");
    deliver(f, route, "on_route");
    fixture_swap_end(f, 0);
    f->thread = 1;
    fixture_thread(f, "ai", EVR_EDGE_END);
    f->thread = 0;
    f->now_ns = 20L * MS;
    fixture_frame(f);

    fixture_receive(f, note, true);
    f->thread = 2;
    fixture_job(f, "route", 8, 0);
    f->thread = 0;
}
