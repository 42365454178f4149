/* A bus with a clock that the test moves, and listeners that log their calls. */
#ifndef EVR_TESTS_BUS_PROBES_H
#define EVR_TESTS_BUS_PROBES_H

#include "evr.h"
#include "tests/support/testing.h"

enum {
    GAME = 1,
    SOUND = 2,
    PROBES_MAX = 16
};

typedef struct Ping {
    int value;
} Ping;

typedef struct Pong {
    int value;
} Pong;

typedef struct Note {
    const char *text;
    evr_blob bytes;
} Note;

EVR_DESCRIBE(Ping, value);
EVR_DESCRIBE(Pong, value);
EVR_DESCRIBE(Note, text, bytes);

/* Logs its name and the event's value, as "a1 ", and then does `then`. */
typedef struct probe {
    struct world *world;
    char name;
    void (*then)(struct probe *self, int value);
    struct probe *other;
    evr_listener listener;
    evr_source source;
    evr_ticket ticket;
    evr_event event; /* of its latest call */
} probe;

/* Ping is in GAME, Pong in GAME and SOUND, and Note in no category. */
typedef struct world {
    evr_bus *bus;
    uint64_t now_ns;
    char log[1024];
    probe probes[PROBES_MAX];
    int probe_count;
} world;

int world_set_up(void **state);
int world_tear_down(void **state);
#define WORLD_TEST(test) cmocka_unit_test_setup_teardown(test, world_set_up, world_tear_down)

/* Replaces the bus. */
void world_reopen(world *w, evr_bus_options options);

/* They are named a, b, c and so on. */
probe *new_probe(world *w);
probe *ping_probe(world *w, evr_listener_options options);
#define add_probe(w, ...) ping_probe(w, (evr_listener_options){__VA_ARGS__})

void on_ping(const Ping *ping, void *self);
void on_pong(const Pong *pong, void *self);
void on_any(const evr_event *event, void *self);

void then_consume(probe *self, int value);
void then_dispatch(probe *self, int value);

#define assert_ok(call) assert_int_equal(call, EVR_OK)
#define publish_ping(w, value) assert_ok(evr_publish((w)->bus, Ping, &(Ping){value}))
#define enqueue_ping(w, value) assert_ok(evr_enqueue((w)->bus, Ping, &(Ping){value}))

/* These empty the log. */
#define assert_log(w, expected)                                                                    \
    do {                                                                                           \
        assert_string_equal((w)->log, expected);                                                   \
        (w)->log[0] = '\0';                                                                        \
    } while (0)
#define assert_swap(w, expected)                                                                   \
    do {                                                                                           \
        assert_ok(evr_dispatch((w)->bus));                                                         \
        assert_log(w, expected);                                                                   \
    } while (0)

#define assert_error(w, expected, words)                                                           \
    do {                                                                                           \
        assert_int_equal(evr_bus_error((w)->bus)->status, expected);                               \
        assert_contains(evr_bus_error((w)->bus)->message, words);                                  \
    } while (0)
#define assert_refused(w, call, expected, words)                                                   \
    do {                                                                                           \
        assert_int_equal(call, expected);                                                          \
        assert_error(w, expected, words);                                                          \
    } while (0)
#define assert_no_handle(w, call, expected, words)                                                 \
    do {                                                                                           \
        assert_int_equal((call).id, 0);                                                            \
        assert_error(w, expected, words);                                                          \
    } while (0)

#endif
