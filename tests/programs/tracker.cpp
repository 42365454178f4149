/* A world that evr tracks. `tracker drive FILE` replays with evr_replay_drive; `tracker sleep` ends
 * no frames itself, for --capture. With `drift` the world goes wrong in its third step. With
 * `aside` as the second argument, another thread takes the steps in a world of its own. */
#include <evr.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

enum class Mood {
    CALM,
    ANGRY
};
EVR_DESCRIBE_ENUM(Mood, CALM, ANGRY);

struct Monster {
    int id;
    int hp;
    Mood mood;
};
EVR_DESCRIBE(Monster, EVR_KEY(id), hp, EVR_ENUM(mood, Mood));

struct Step {
    int size;
};
EVR_DESCRIBE(Step, size);

struct World {
    int steps = 0;
    float at[2] = {0, 0};
    std::string motto = "a,\"b\"\x1b[31m";
    std::vector<Monster> monsters = {{7, 10, Mood::CALM}, {17, 20, Mood::CALM}};
    std::map<std::string, int> stock = {{"gold", 5}};
    std::optional<int> target;
};
EVR_DESCRIBE(World, steps, at, motto, monsters, stock, target);

static bool drifts;

static void take_step(const Step *step, void *user)
{
    World &world = *static_cast<World *>(user);
    world.steps += step->size;
    world.at[1] += 0.5f;
    world.monsters.back().hp -= world.steps % 2 + (drifts && world.steps == 3);
    if (world.steps == 4) {
        world.monsters.erase(world.monsters.begin());
        world.monsters.back().mood = Mood::ANGRY;
        world.target = 17;
    }
    EVR_CHECK("luck", EVR_VALUE("dice", world.steps * 3) + 1);
}

/* Its swaps, of which any number are idle, are all that it has for frames. */
static void work_aside()
{
    World world;
    EVR_TRACK_IN_BLOCK("world", World, &world);
    evr_bus *bus = evr_bus_create("aside");
    evr_register(bus, Step);
    evr_subscribe(bus, Step, take_step, &world);
    for (int step = 0; step < 4; step++) {
        evr_enqueue(bus, Step, Step{1});
        evr_dispatch(bus);
        evr_dispatch(bus);
    }
    evr_bus_destroy(bus);
}

int main(int count, char **arguments)
{
    const auto has = [&](const char *word) {
        return count > 1 && !std::strcmp(arguments[1], word);
    };
    drifts = has("drift");
    World world;
    EVR_TRACK_IN_BLOCK("world", World, &world);
    if (has("sleep")) {
        for (; world.steps < 3; world.steps++)
            usleep(1);
        return 0;
    }
    if (count > 2 && !std::strcmp(arguments[2], "aside")) {
        std::thread(work_aside).join();
        evr_frame();
        return 0;
    }
    if (has("drive"))
        evr_replay_start(arguments[2], nullptr, nullptr);
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Step);
    evr_subscribe(bus, Step, take_step, &world);
    if (has("drive")) {
        evr_replay_drive(bus);
        evr_bus_destroy(bus);
        const evr_verdict verdict = evr_replay_finish();
        std::fputs(verdict.report, stdout);
        return verdict.result;
    }
    for (int frame = 0; frame < 6; frame++) {
        evr_input(bus, Step, Step{1});
        evr_dispatch(bus);
        if (frame)
            evr_frame();
    }
    evr_bus_destroy(bus);
    return 0;
}
