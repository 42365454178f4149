/* The work that every contender does: 32-byte events of 16 types in a random order, each with two
 * small handlers of its own. work.c has main; a contender supplies the three functions at the end.
 */
#ifndef EVR_BENCH_WORK_H
#define EVR_BENCH_WORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */
#define EACH_TYPE(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
/* clang-format on */

enum {
    TYPE_COUNT = 16,
    /* Too long for a branch predictor to learn. */
    ORDER_LENGTH = 1 << 18
};

typedef struct totals {
    uint64_t first[TYPE_COUNT];
    uint64_t second[TYPE_COUNT];
} totals;

#define DECLARE_TYPE(n)                                                                            \
    typedef struct Event##n {                                                                      \
        uint64_t serial;                                                                           \
        int32_t x, y;                                                                              \
        float speed, angle;                                                                        \
        uint64_t owner;                                                                            \
    } Event##n;                                                                                    \
    void first##n(const Event##n *event, void *sums);                                              \
    void second##n(const Event##n *event, void *sums);
EACH_TYPE(DECLARE_TYPE)

#define EVENT_VALUE(serial)                                                                        \
    {                                                                                              \
        serial, (int32_t)((serial)&1023), 7, 1.5f, 0.25f, (serial)*3                               \
    }

extern uint8_t type_order[ORDER_LENGTH];
extern totals sums;

/* Sends `count` events, numbered from `first`, by `CASE(n)`, which has `serial` in scope. */
#define SEND_EVENTS(first, count, CASE)                                                            \
    for (uint64_t serial = (first); serial < (first) + (count); serial++) {                        \
        switch (type_order[serial % ORDER_LENGTH]) {                                               \
            EACH_TYPE(CASE)                                                                        \
        }                                                                                          \
    }

/* `output` is where a tracer writes. */
void contender_start(const char *output);
void contender_frame(uint64_t first, uint64_t count, bool queued);
void contender_finish(void);

#ifdef __cplusplus
}
#endif

#endif
