/* A random program that prints its own account of what it does, for verdicts to be checked against.
 *
 *     wanderer SEED OUTSIDE STEPS ENDING CHANGED_STEP
 *
 * SEED chooses the logic, and OUTSIDE the inputs, reads and times. After STEPS steps, wherever that
 * is, it ends by exit, _exit, abort or kill. The changed step is left out, repeated or altered. */
#include <errno.h>
#include <evr.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int64_t serial;
} Plain;
EVR_DESCRIBE(Plain, serial);

typedef struct {
    int64_t serial;
    char flag;
    double real;
    const char *text;
    unsigned noise;
} Rich;
EVR_DESCRIBE(Rich, serial, flag, real, text, EVR_IGNORED(noise));

enum {
    BUSES = 3,
    SLOTS = 4,
    DEPTH_MAX = 4,
    SCHEDULED_MAX = 1024
};

typedef struct {
    evr_bus *bus;
    const char *name;
    evr_source sources[SLOTS];
    evr_listener listeners[SLOTS];
    evr_ticket tickets[SLOTS];
    struct {
        evr_ticket ticket;
        int64_t serial;
        bool waits;
    } scheduled[SCHEDULED_MAX];
    unsigned scheduled_count;
    unsigned busy;
} station;

static station stations[BUSES] = {{.name = "main"}, {.name = "twin"}, {.name = "twin"}};
static uint64_t seed, outside, steps, last_step, changed_step, state, calls, swaps, reads;
static const char *ending;
static unsigned depth;

static uint64_t mix(uint64_t a, uint64_t b)
{
    a = (a * 0x9e3779b97f4a7c15u + b + 1) * 0xbf58476d1ce4e5b9u;
    a = (a ^ a >> 31) * 0x94d049bb133111ebu;
    return a ^ a >> 29;
}

static unsigned draw(uint64_t *dice, unsigned sides)
{
    *dice = mix(*dice, 0);
    return (unsigned)(*dice % sides);
}

static uint64_t clock_ns(void *unused)
{
    (void)unused;
    return (calls + swaps) * 100 + mix(outside, calls + swaps) % 100;
}

static const char *name_of(const station *at, evr_source source)
{
    const char *name = evr_source_name(at->bus, source);
    return name ? name : "-";
}

static void step(void);

static void handle(const char *handler, const evr_event *event, station *at)
{
    const int64_t serial = *(const int64_t *)event->payload;
    printf("call %s %s %lld %s %d %s\n", handler, event->type->name, (long long)serial,
           name_of(at, event->node), (int)event->phase, name_of(at, event->target));
    state = mix(state, serial < 0 ? (uint64_t)serial : 0);
    uint64_t dice = mix(seed, ~calls++);
    depth++;
    for (unsigned left = depth < DEPTH_MAX ? draw(&dice, 3) : 0; left; left--)
        step();
    depth--;
    const bool consumes = draw(&dice, 8) == 0;
    if (consumes)
        evr_consume(at->bus);
    printf("return %d\n", consumes);
}

static void first(const evr_event *event, void *at)
{
    handle("first", event, at);
}

static void second(const evr_event *event, void *at)
{
    handle("second", event, at);
}

static void open_station(station *at)
{
    *at = (station){.name = at->name};
    at->bus = evr_bus_create_with(at->name, .clock_ns = clock_ns);
    evr_register_with(at->bus, Plain, .categories = 1);
    evr_register_with(at->bus, Rich, .categories = 2);
    evr_watch(at->bus, EVR_EVERYTHING, first, at);
}

static evr_source live_source(const station *at, uint64_t *dice)
{
    const evr_source source = at->sources[draw(dice, SLOTS)];
    return evr_source_name(at->bus, source) ? source : EVR_NO_SOURCE;
}

static void keep_ticket(station *at, unsigned slot, int64_t serial, evr_ticket ticket)
{
    if (at->scheduled_count == SCHEDULED_MAX)
        abort();
    at->tickets[slot] = at->scheduled[at->scheduled_count].ticket = ticket;
    at->scheduled[at->scheduled_count++].serial = serial;
}

static void see_what_waits(station *at)
{
    for (unsigned i = 0; i < at->scheduled_count; i++)
        at->scheduled[i].waits = evr_is_scheduled(at->bus, at->scheduled[i].ticket);
}

static void print_what_was_cancelled(const station *at)
{
    for (unsigned i = 0; i < at->scheduled_count; i++)
        if (at->scheduled[i].waits && !evr_is_scheduled(at->bus, at->scheduled[i].ticket))
            printf("cancel %lld\n", (long long)at->scheduled[i].serial);
}

static void send_event(station *at, uint64_t dice, bool altered)
{
    static const double reals[] = {0.0, -0.0, NAN, INFINITY, 0.1};
    static const char *const texts[] = {NULL, "", "a\"b", "\xff"};
    static const char *const kinds[] = {"immediate", "queued", "queued", "timer", "timer"};
    const unsigned how = draw(&dice, 5), field = altered ? 1 + draw(&(uint64_t){~dice}, 3) : 0;
    const unsigned real = (draw(&dice, 5) + (field == 1)) % 5;
    const unsigned text = (draw(&dice, 4) + (field == 2)) % 4;
    const Rich rich = {(int64_t)(steps * 16 + state % 8 * 2 + (field == 3)), 'x', reals[real],
                       texts[text], (unsigned)outside};
    const bool plain = draw(&dice, 2);
    const evr_type *type = plain ? EVR_TYPE(Plain) : EVR_TYPE(Rich);
    const evr_source target = live_source(at, &dice);
    printf("event %s %s %lld %s %s %u\n", at->name, type->name, (long long)rich.serial, kinds[how],
           name_of(at, target), plain ? 0 : real * 4 + text);
    const evr_when whens[] = {EVR_NEXT_SWAP,
                              {EVR_UNIT_FRAMES, 1 + draw(&dice, 3), draw(&dice, 4) == 0},
                              {EVR_UNIT_NS, 1 + draw(&dice, 2000), draw(&dice, 4) == 0}};
    if (how == 0)
        evr_publish_at(at->bus, target, type, &rich, EVR_SITE);
    else if (how == 1)
        evr_enqueue_at(at->bus, target, type, &rich, EVR_SITE);
    else
        keep_ticket(at, draw(&dice, SLOTS), rich.serial,
                    evr_schedule_at(at->bus, target, whens[how - 2], type, &rich, EVR_SITE));
}

static void dispatch(station *at, uint64_t dice)
{
    uint64_t luck = mix(outside, ++swaps);
    for (unsigned left = draw(&luck, 3); left; left--)
        evr_input_to(at->bus, live_source(at, &luck), Plain,
                     &(Plain){-1 - (int64_t)draw(&luck, 1000000)});
    printf("swap %s\n", at->name);
    evr_dispatch_with(at->bus, .max_events = draw(&dice, 4) ? 0 : 2,
                      .max_ns = draw(&dice, 4) ? 0 : 250);
    printf("swapped\n");
}

static void rewire(station *at, uint64_t dice)
{
    static const char *const names[SLOTS] = {"north", "east", "south", "west"};
    const unsigned slot = draw(&dice, SLOTS), how = draw(&dice, 10);
    const evr_source source = live_source(at, &dice);
    const bool is_first = draw(&dice, 2);
    const evr_listener_options options = {.priority = (int32_t)draw(&dice, 3),
                                          .once = draw(&dice, 4) == 0,
                                          .capture = source.id && draw(&dice, 2),
                                          .source = source};
    if (how < 3)
        at->listeners[slot] = evr_watch_at(at->bus, 1 + draw(&dice, 3), is_first ? first : second,
                                           at, &options, is_first ? "first" : "second", EVR_SITE);
    else if (how == 3)
        evr_unsubscribe(at->bus, at->listeners[slot]);
    else if (how < 6)
        evr_cancel(at->bus, at->tickets[slot]);
    else if (how < 9 && !evr_source_name(at->bus, at->sources[slot]))
        at->sources[slot] = evr_source_create(at->bus, names[slot], source);
    else if (how < 9)
        evr_source_move(at->bus, at->sources[slot], source);
    else
        evr_source_destroy(at->bus, source);
}

static long fill(char bytes[4], uint64_t luck)
{
    memcpy(bytes, &luck, 4);
    errno = luck % 5 ? 0 : EAGAIN;
    return luck % 5 ? (long)(luck % 5) : -1;
}

static void read_outside(uint64_t dice)
{
    const char *name = draw(&dice, 2) ? "this" : "that";
    const uint64_t luck = mix(outside, ~reads++);
    const bool is_blob = draw(&dice, 2);
    char bytes[4] = {0};
    printf("read %s %d\n", name, is_blob);
    errno = 0;
    if (!is_blob)
        state = mix(state, EVR_VALUE(name, luck % 3));
    else if (EVR_BLOB(name, bytes, sizeof bytes, fill(bytes, luck)) > 0)
        state = mix(state, (uint8_t)bytes[0]);
    else
        state = mix(state, (uint64_t)errno);
}

static void act(uint64_t dice, bool altered)
{
    station *at = &stations[draw(&dice, 2) ? 0 : draw(&dice, BUSES)];
    const unsigned what = draw(&dice, 40);
    at->busy++;
    if (what < 14) {
        send_event(at, dice, altered);
    } else if (what < (depth ? 15 : 22)) {
        dispatch(at, dice + altered);
    } else if (what < 30) {
        see_what_waits(at);
        rewire(at, dice + altered);
        print_what_was_cancelled(at);
    } else if (what < 33) {
        read_outside(dice + altered);
    } else if (what < 36) {
        printf("check %u\n", (unsigned)(state % 1000) + altered);
        EVR_CHECK("state", (unsigned)(state % 1000) + altered);
    } else if (what < 39 && seed % 4) {
        printf("frame\n");
        evr_frame();
    } else if (what == 39 && at != stations && at->busy == 1) {
        if (evr_pending(at->bus))
            printf("cancel all %zu\n", evr_pending(at->bus));
        see_what_waits(at);
        evr_bus_destroy(at->bus);
        at->bus = NULL;
        print_what_was_cancelled(at);
        open_station(at);
        return;
    }
    at->busy--;
}

static void end(void)
{
    printf("end\n");
    fflush(stdout);
    if (strcmp(ending, "_exit") == 0)
        _exit(0);
    if (strcmp(ending, "exit") != 0)
        raise(strcmp(ending, "kill") == 0 ? SIGKILL : SIGABRT);
    exit(0);
}

static void step(void)
{
    if (steps++ == last_step)
        end();
    const uint64_t dice = mix(seed, steps);
    if (dice % 4 == 0)
        state = mix(state, EVR_POLL("key", 0, mix(outside, steps) % 2) +
                               EVR_CLOCK("time", clock_ns(NULL)));
    const uint64_t change = steps == changed_step ? 1 + mix(dice, 1) % 3 : 0;
    if (change != 1)
        act(dice, change == 2);
    if (change == 3)
        act(dice, false);
}

int main(int count, char **arguments)
{
    if (count != 6)
        return 2;
    seed = strtoull(arguments[1], NULL, 10);
    outside = strtoull(arguments[2], NULL, 10);
    last_step = strtoull(arguments[3], NULL, 10);
    ending = arguments[4];
    changed_step = strtoull(arguments[5], NULL, 10);
    for (size_t i = 0; i < BUSES; i++)
        open_station(&stations[i]);
    printf("check 0\n");
    EVR_CHECK("state", 0u);
    for (;;)
        step();
}
