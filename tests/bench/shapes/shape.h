/* What the shapes share. A shape does `count` items of one kind of work. */
#ifndef EVR_BENCH_SHAPE_H
#define EVR_BENCH_SHAPE_H

#include <evr.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PER_FRAME = 100,
    UNITS = 1000
};

typedef struct Plain {
    uint64_t serial, rest[3];
} Plain;
EVR_DESCRIBE(Plain, serial, rest);

typedef struct Padded {
    uint64_t serial;
    uint8_t kind;
    float speed;
    bool is_on;
    double angle;
} Padded;
EVR_DESCRIBE(Padded, serial, kind, speed, is_on, angle);

typedef struct Named {
    uint64_t serial;
    const char *name;
} Named;
EVR_DESCRIBE(Named, serial, name);

typedef struct shape {
    const char *name;
    void (*run)(void);
} shape;

#define SHAPE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }

/* Each ends with a zero. */
extern const shape event_shapes[], state_shapes[], crowd_shapes[], session_shapes[], new_shapes[];

extern evr_bus *bus;
extern uint64_t count, total;
extern const char *recording;

#define EACH_ITEM(i) for (uint64_t i = 0; i < count; i++) /* NOLINT(bugprone-macro-parentheses) */

void on_plain(const Plain *event, void *user);
void on_any(const evr_event *event, void *user);

static inline uint64_t scattered(uint64_t number)
{
    return number * UINT64_C(0x9e3779b97f4a7c15) >> 40;
}

/* It lasts until the next call. */
static inline const char *numbered(const char *word, uint64_t number)
{
    static char name[48];
    snprintf(name, sizeof name, "%s %" PRIu64, word, number);
    return name;
}

static inline void end_frame(void)
{
    evr_dispatch(bus);
    EVR_CHECK("total", total);
    evr_frame();
}

static inline void end_frame_after(uint64_t item)
{
    if (item % PER_FRAME == PER_FRAME - 1)
        end_frame();
}

#endif
