/* Usage: rewind FRAMES [FILE]. Without a file it is a game with that many frames, each of which
 * takes a millisecond when it is replayed. With its recording, it views that, and prints as JSON
 * how long the first run through takes, the slowest jump and step back, and the checkpoints' peak
 * size. */
#include "platform/ticks.h"
#include "viewer/model.h"

#include <evr.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FRAME_NS = 1000000,
    WORLD_CELLS = 1 << 20,
    CHANGES_PER_FRAME = 2,
    JUMPS = 12,
    STEPS_AFTER_JUMP = 6,
    LOOK_NS = 5000000,
    KEY_PRESS_NS = 100000000
};

typedef struct {
    uint32_t roll;
} Tick;
EVR_DESCRIBE(Tick, roll);

static uint32_t next_random(uint32_t *state)
{
    return (*state = *state * 1664525u + 1013904223u) >> 8;
}

static void on_tick(const Tick *tick, void *context)
{
    uint32_t *const world = context, roll = tick->roll;
    for (int i = 0; i < CHANGES_PER_FRAME; i++)
        world[0] += world[next_random(&roll) % WORLD_CELLS] += roll;
    EVR_CHECK("world", world[0]);
    printf("%" PRIu32 "\n", world[0]);
}

static void play(uint64_t frames)
{
    static uint32_t world[WORLD_CELLS];
    uint32_t chance = 1;
    evr_bus *bus = evr_bus_create("main");
    evr_register(bus, Tick);
    evr_subscribe(bus, Tick, on_tick, world);
    for (uint64_t frame = 0; frame < frames; frame++) {
        if (evr_is_replaying())
            evr_sleep_ns(FRAME_NS);
        evr_input(bus, Tick, &(Tick){next_random(&chance)});
        evr_dispatch(bus);
    }
    evr_bus_destroy(bus);
}

static uint64_t peak_bytes;

static void update(viewer *model)
{
    evr_sleep_ns(LOOK_NS);
    viewer_update(model, (int64_t)evr_monotonic_ns());
    const uint64_t bytes = evr_checkpoints_bytes(&model->replay.rewind.kept);
    peak_bytes = bytes > peak_bytes ? bytes : peak_bytes;
}

/* Raises `worst_ns` to the time that it takes. The benchmark is void if it ends anywhere else. */
static void go(viewer *model, const char *keys, uint64_t frame, uint64_t *worst_ns)
{
    const uint64_t began_ns = evr_monotonic_ns();
    viewer_type(model, keys);
    while (model->replay.state <= RUN_RUNNING)
        update(model);
    const uint64_t ended_ns = evr_monotonic_ns();
    *worst_ns = ended_ns - began_ns > *worst_ns ? ended_ns - began_ns : *worst_ns;
    if (model->replay.state != RUN_PAUSED || model->replay.position.counts.frames != frame)
        exit(1);
    while (evr_monotonic_ns() - ended_ns < KEY_PRESS_NS)
        update(model);
}

static void jump(viewer *model, uint64_t frame, uint64_t *worst_ns)
{
    char keys[32];
    snprintf(keys, sizeof keys, ":%" PRIu64 "\rr", frame);
    go(model, keys, frame, worst_ns);
}

int main(int argc, char **argv)
{
    const uint64_t frames = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    if (argc == 2) {
        play(frames);
        return 0;
    }
    setlocale(LC_CTYPE, "C.UTF-8");
    const evr_checkpoint_limits limits = evr_checkpoint_limits_for(EVR_CHECKPOINT_BYTES);
    const viewer_options options = {
        .name = "run.evr", .program = (char *[]){argv[0], argv[1], NULL}, .checkpoints = &limits};
    evr_recording *recording = argc == 3 ? evr_recording_open(argv[2], NULL) : NULL;
    viewer *model = recording ? viewer_create(recording, &options) : NULL;
    if (!model)
        return 2;
    uint64_t run_ns = 0, jump_ns = 0, step_ns = 0, frame = frames - 1;
    uint32_t chance = 1;
    go(model, "", 0, &run_ns);
    jump(model, frame, &run_ns);
    for (int jumps = 0; jumps <= JUMPS; jumps++) {
        if (jumps)
            jump(model,
                 frame = STEPS_AFTER_JUMP + next_random(&chance) % (frames - STEPS_AFTER_JUMP),
                 &jump_ns);
        for (int step = 0; step < STEPS_AFTER_JUMP; step++)
            go(model, step < STEPS_AFTER_JUMP / 2 ? "<" : ",", --frame, &step_ns);
    }
    printf("{\"run\": %" PRIu64 ", \"jump\": %" PRIu64 ", \"step\": %" PRIu64
           ", \"memory\": %" PRIu64 "}\n",
           run_ns, jump_ns, step_ns, peak_bytes);
    viewer_destroy(model);
    evr_recording_close(recording);
}
