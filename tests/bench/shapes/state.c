/* Checks and reads. */
#include "tests/bench/shapes/shape.h"

typedef struct Unit {
    float place[2], speed[2];
    int32_t health, team;
} Unit;
EVR_DESCRIBE(Unit, place, speed, health, team);

typedef struct World {
    Unit units[UNITS];
} World;
EVR_DESCRIBE(World, EVR_STRUCT(units, Unit));

/* 24 KB, of which 0.2% changes in a frame. */
static void world(void)
{
    static World state;
    for (size_t i = 0; i < UNITS; i++)
        state.units[i] = (Unit){{(float)scattered(i), (float)i}, {0.5f, 1}, 100, (int32_t)i % 2};
    EACH_ITEM (i) {
        for (uint64_t k = 0; k < 12; k++)
            state.units[scattered(i * 12 + k) % UNITS].place[0] += 1;
        EVR_CHECK_STRUCT("world", World, &state);
        end_frame();
    }
}

static void bytes(void)
{
    static uint8_t screen[1 << 20];
    EACH_ITEM (i) {
        screen[scattered(i) % sizeof screen]++;
        EVR_CHECK_BYTES("screen", screen, sizeof screen);
        end_frame();
    }
}

static void checks(void)
{
    EACH_ITEM (i) {
        EVR_CHECK("item", i);
        end_frame_after(i);
    }
}

/* One struct of `count` units, checked in ten frames. */
static void wide(void)
{
    static Unit *units;
    static evr_type type;
    static evr_field field;
    type = *EVR_TYPE(World);
    field = type.fields[0];
    field.count = count;
    type.size = field.size = count * sizeof *units;
    type.fields = &field;
    units = calloc(count, sizeof *units);
    for (uint64_t frame = 0; units && frame < 10; frame++, end_frame()) {
        units[scattered(frame) % count].health--;
        evr_check_struct("world", &type, units, EVR_SITE);
    }
}

/* Each check has a name of its own. */
static void names(void)
{
    EACH_ITEM (i) {
        EVR_CHECK(numbered("health", i), i);
        end_frame_after(i);
    }
}

static void values(void)
{
    EACH_ITEM (i) {
        total += EVR_VALUE("dice", scattered(i));
        end_frame_after(i);
    }
}

/* A keyboard is scanned in every frame. */
static void polls(void)
{
    static char keys[PER_FRAME][16];
    for (int key = 0; key < PER_FRAME; key++)
        snprintf(keys[key], sizeof keys[key], "key %d", key);
    EACH_ITEM (i) {
        total += EVR_POLL(keys[i % PER_FRAME], 0u, scattered(i) % 500 == 0 ? 1u : 0u);
        end_frame_after(i);
    }
}

static long receive(uint32_t *words, size_t size)
{
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = (uint32_t)scattered(total + i);
    return (long)size;
}

static void blobs(void)
{
    static uint32_t packet[16 << 10];
    EACH_ITEM (i) {
        EVR_BLOB("packet", packet, sizeof packet, receive(packet, sizeof packet));
        total += packet[1];
        end_frame();
    }
}

const shape state_shapes[] = {SHAPE(world),  SHAPE(wide),  SHAPE(bytes),
                              SHAPE(checks), SHAPE(names), SHAPE(values),
                              SHAPE(polls),  SHAPE(blobs), {0}};
