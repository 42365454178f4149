// Writes to its checked state in many ways, in frame 3. With an argument, `total` goes wrong in
// frame 4: after a wrong event with "shout", and after two with "echo". With "noise" only the event
// does. The tests find the lines by their comments.
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <evr.h>
#include <map>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

struct Tick {
    int number;
};
EVR_DESCRIBE(Tick, number);

struct Shout {
    int volume;
};
EVR_DESCRIBE(Shout, volume);

struct Echo {
    int volume;
};
EVR_DESCRIBE(Echo, volume);

enum Mood {
    CALM,
    ANGRY
};
EVR_DESCRIBE_ENUM(Mood, CALM, ANGRY);

struct Monster {
    int id, hp;
};
EVR_DESCRIBE(Monster, EVR_KEY(id), hp);

struct Point {
    int x, y;
};
EVR_DESCRIBE(Point, x, y);

struct World {
    int total, early, copied, threaded, signalled, piped, pin;
    Mood mood;
    Point at;
    unsigned low : 3, high : 5;
    short cells[40];
    char name[24];
    std::string title;
    std::vector<Monster> monsters;
    std::map<int, int> stock;

    int doubled() const
    {
        return 2 * total;
    }
};
EVR_DESCRIBE(World, total, early, copied, threaded, signalled, piped, EVR_SECRET(pin),
             EVR_ENUM(mood, Mood), at, EVR_BITS(low), EVR_BITS(high), cells, name, title, monsters,
             stock, EVR_GETTER(doubled, doubled()));

struct Plain {
    int total, steps;
};
EVR_DESCRIBE(Plain, total, steps);

struct Guest {
    int age;
    const char *name;
};
EVR_DESCRIBE(Guest, age, name);

static World world;
static Guest *guest;
static Point level;
static evr_bus *bus;
static std::string bug;
static void *(*volatile copy)(void *, const void *, size_t) = memcpy;

static void write_on_thread()
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    world.threaded = 7; // threaded
}

static void on_signal(int)
{
    world.signalled = 8; // signalled
}

static void write_in_signal_handler()
{
    struct sigaction action = {};
    action.sa_handler = on_signal;
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, nullptr);
    raise(SIGUSR1);
}

static void write_through_kernel()
{
    const int number = 11;
    int ends[2];
    if (pipe(ends) != 0 || write(ends[1], &number, sizeof number) < 0 ||
        read(ends[0], &world.piped, sizeof number) < 0)
        exit(9);
}

#define STEP(...) (__VA_ARGS__, std::atomic_signal_fence(std::memory_order_seq_cst))

static void scribble()
{
    const int five = 5;
    STEP(copy(&world.copied, &five, sizeof five)); // copied
    STEP(copy(&world.copied, &five, sizeof five));
    STEP(world.mood = ANGRY); // mood
    STEP(world.at.y = 9);     // at
    STEP(world.low = 1);      // low
    STEP(world.high = 17);    // high
    STEP(world.cells[0] = 2);
    STEP(world.cells[37] = -4); // cell
    STEP(world.cells[36] = 1);  // neighbour
    const char *title = world.title.c_str();
    STEP(snprintf(world.name, sizeof world.name, "%s the unready", title)); // name
    STEP(world.title = "queen");
    STEP(world.monsters[1].hp -= 3); // hp
    STEP(world.stock.at(20) = 6);    // stock
    std::thread(write_on_thread).join();
    write_in_signal_handler();
    write_through_kernel();
}

static void shout()
{
    const Shout first = {!bug.empty() && bug != "bug"};
    const Echo second = {bug == "echo"};
    evr_publish(bus, Shout, &first);
    evr_publish(bus, Echo, &second);
}

// Their memory goes to something else.
static void remove_things()
{
    STEP(world.monsters[0].hp = 0); // killed
    world.monsters.erase(world.monsters.begin());
    STEP(level.x = 1); // level
    evr_untrack(&level);
    STEP(level.x = 2);
    STEP(guest->age = 30); // guest
    free(guest);
    guest = nullptr;
    static void *other = malloc(sizeof(Guest));
    const Guest junk = {77, reinterpret_cast<const char *>(8)};
    copy(other, &junk, sizeof junk);
}

static void on_tick(const Tick *tick, void *)
{
    STEP(world.total += tick->number); // total
    if (tick->number == 3)
        scribble();
    if (tick->number == 4)
        shout();
    if (tick->number == 4 && !bug.empty() && bug != "noise")
        STEP(world.total = -1); // bug
    if (tick->number == 5)
        world.monsters.pop_back();
    if (tick->number == 6)
        remove_things();
    if (tick->number == 8)
        world.monsters[0].hp = level.x = 3;
}

static void on_tick_later(const Tick *, void *plain)
{
    STEP(static_cast<Plain *>(plain)->steps = 1); // steps
}

__attribute__((noinline)) static void check_copies()
{
    const Point snapshot = world.at;
    EVR_CHECK_STRUCT("snapshot", Point, &snapshot);
    EVR_CHECK("sum", world.total);
}

int main(int count, char **words)
{
    bug = count > 1 ? words[1] : "";
    STEP(world.early = 42); // early
    world.title = "king";
    world.monsters = {{4, 10}, {17, 20}, {8, 30}};
    world.stock = {{10, 1}, {20, 2}};
    guest = static_cast<Guest *>(calloc(1, sizeof *guest));
    Plain plain = {0, 0};
    EVR_TRACK("level", Point, &level);
    bus = evr_bus_create("main");
    evr_register(bus, Shout);
    evr_register(bus, Echo);
    evr_register(bus, Tick);
    evr_subscribe(bus, Tick, on_tick, nullptr);
    evr_subscribe(bus, Tick, on_tick_later, &plain);
    for (Tick tick = {0}; tick.number < 100; tick.number++) {
        evr_publish(bus, Tick, &tick);
        EVR_CHECK_STRUCT("world", World, &world);
        EVR_CHECK_STRUCT("plain", Plain, &plain);
        if (guest)
            EVR_CHECK_STRUCT("guest", Guest, guest);
        check_copies();
        evr_frame();
    }
    evr_bus_destroy(bus);
}
