/* Has a field of each kind that only C's shaped members describe. It prints the input that it gets.
 *
 *     dungeon [CHANGE]
 *
 * CHANGE alters one thing in what it computes. With "deaf" it posts an input of zeroes, so that
 * what it prints in a replay can only have come from the recording. dungeon_rebuilt.c has other
 * types. */
#include <evr.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef REBUILT
typedef enum {
    IDLE,
    MOUSE,
    SCROLL,
    KEY
} Kind;
EVR_DESCRIBE_ENUM(Kind, IDLE, MOUSE, SCROLL, KEY);
typedef long long Health;
#define NAME title
#else
typedef enum {
    IDLE,
    KEY,
    MOUSE
} Kind;
EVR_DESCRIBE_ENUM(Kind, IDLE, KEY, MOUSE);
typedef int Health;
#define NAME name
#endif

typedef struct {
    float x, y;
} Vec2;
EVR_DESCRIBE(Vec2, x, y);

typedef struct {
    int id;
    Health hp;
    float speed;
    const char *NAME;
    short *loot;
    unsigned char loot_count;
    int stamp;
#ifdef REBUILT
    int armour;
#endif
} Monster;
#ifdef REBUILT
EVR_DESCRIBE(Monster, armour, EVR_KEY(id), hp, EVR_APPROX(speed, 0.1), EVR_FORMERLY(title, name),
             EVR_LIST(loot, loot_count), loot_count, EVR_IGNORED(stamp));
#else
EVR_DESCRIBE(Monster, EVR_KEY(id), hp, EVR_APPROX(speed, 0.1), name, EVR_LIST(loot, loot_count),
             loot_count, EVR_IGNORED(stamp));
#endif

typedef struct {
    int id;
    bool open;
} Door;
EVR_DESCRIBE(Door, EVR_KEY(id), open);

typedef struct {
    Monster monsters[6];
    int count;
    Door doors[2];
    unsigned char tiles[20];
    unsigned alive : 1;
    int lives : 4;
    unsigned long long score : 40;
    bool paused : 1;
} World;
EVR_DESCRIBE(World, EVR_LIST(EVR_STRUCT(monsters, Monster), count), count, EVR_STRUCT(doors, Door),
             tiles, EVR_BITS(alive), EVR_BITS(lives), EVR_BITS(score), EVR_BITS(paused));

typedef struct {
    Kind kind;
    union {
        struct {
            int code;
            const char *text;
        } key;
        Vec2 mouse;
    } u;
    const Vec2 *path;
    int steps;
    unsigned shift : 1;
} Command;
EVR_DESCRIBE(Command, EVR_ENUM(kind, Kind), EVR_WHEN(u.key.code, kind, KEY),
             EVR_WHEN(u.key.text, kind, KEY), EVR_WHEN(EVR_STRUCT(u.mouse, Vec2), kind, MOUSE),
             EVR_LIST(EVR_STRUCT(path, Vec2), steps), steps, EVR_BITS(shift));

typedef struct {
    Command command;
} Obeyed;
EVR_DESCRIBE(Obeyed, EVR_STRUCT(command, Command));

typedef struct {
    Vec2 stick;
    bool buttons[2];
    char name[8];
    unsigned battery : 3;
} Pad;
EVR_DESCRIBE(Pad, EVR_STRUCT(stick, Vec2), buttons, name, EVR_BITS(battery));

static const char *change = "";

static bool is(const char *word)
{
    return strcmp(change, word) == 0;
}

static Pad read_pad(void)
{
    return is("deaf")
               ? (Pad){0}
               : (Pad){.stick = {0.5f, -1}, .buttons = {false, true}, .name = "left", .battery = 5};
}

static void obey(const Command *command, void *bus)
{
    if (command->kind == KEY)
        printf("key %d %s", command->u.key.code, command->u.key.text);
    else if (command->kind == MOUSE)
        printf("mouse %g %g", (double)command->u.mouse.x, (double)command->u.mouse.y);
    for (int i = 0; i < command->steps; i++)
        printf(" via %g", (double)command->path[i].y);
    printf(" shift %d\n", command->shift);

    Obeyed obeyed = {*command};
    if (is("case") && command->kind == MOUSE)
        obeyed.command.u.mouse.y++;
    if (is("tag"))
        obeyed.command.kind = IDLE;
    /* No case holds these bytes. */
    if (is("unchosen") && command->kind == MOUSE)
        obeyed.command.u.key.text = (const char *)bus;
    if (is("count"))
        obeyed.command.steps = -1;
    if (evr_enqueue(bus, Obeyed, &obeyed) != EVR_OK)
        puts(evr_bus_error(bus)->message);
}

static void post(evr_bus *bus)
{
    Vec2 *path = malloc(2 * sizeof *path);
    char *text = strdup("enter");
    path[0] = (Vec2){1, 2};
    path[1] = (Vec2){3, 4};
    evr_input(bus, Command,
              is("deaf") ? &(Command){0} : &(Command){KEY, .u.key = {13, text}, path, 2, 1});
    evr_input(bus, Command, is("deaf") ? &(Command){0} : &(Command){MOUSE, .u.mouse = {7, 8}});
    free(path);
    free(text);
}

static World make_world(void)
{
    static short loot[] = {5, 6, 7}, more_loot[] = {5, 9, 6, 7};
    World world = {
        .monsters = {{.id = 3, .hp = 30, .NAME = "rat"},
                     {.id = 17, .hp = 50, .speed = 1, .NAME = "orc", .loot = loot, .loot_count = 3},
                     {.id = 21, .hp = 70}},
        .count = 3,
        .doors = {{8, true}, {9, false}},
        .tiles = {[19] = 4},
        .alive = 1,
        .lives = -3,
        .score = 1ull << 39};
    Monster *const orc = &world.monsters[1], rat = world.monsters[0];
    orc->hp -= is("hp");
    orc->speed += is("slightly") ? 0.05f : is("speed") ? 0.5f : 0;
    orc->stamp = is("stamp");
    world.monsters[5].hp = is("spare");
    world.doors[1].open = is("door");
    world.lives = is("bits") ? -4 : -3;
    if (is("loot")) {
        orc->loot = more_loot;
        orc->loot_count++;
    } else if (is("insert")) {
        memmove(world.monsters + 1, world.monsters, 3 * sizeof rat);
        world.monsters[0] = (Monster){.id = 1, .hp = 9};
        world.count++;
    } else if (is("remove")) {
        memmove(world.monsters, world.monsters + 1, 2 * sizeof rat);
        world.count--;
    } else if (is("swap")) {
        world.monsters[0] = *orc;
        *orc = rat;
    }
    return world;
}

int main(int argc, char **argv)
{
    change = argc > 1 ? argv[1] : "";
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Command);
    evr_register(bus, Obeyed);
    evr_register(bus, World);
    evr_subscribe(bus, Command, obey, bus);
    const Pad pad = EVR_VALUE_STRUCT("pad", Pad, read_pad());
    printf("pad %g %d %s %d\n", (double)pad.stick.y, pad.buttons[1], pad.name, pad.battery);
    if (!is("quiet"))
        post(bus);
    evr_dispatch(bus);
    evr_dispatch(bus);
    const World world = make_world();
    evr_publish(bus, World, &world);
    EVR_CHECK_STRUCT("world", World, &world);
    EVR_CHECK("lives", world.lives);
    EVR_CHECK("score", EVR_VALUE("score", world.score));
    evr_frame();
    evr_bus_destroy(bus);
    return 0;
}
