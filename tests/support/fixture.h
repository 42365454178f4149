/* Builds recordings whose timings are known exactly. Time passes only where a call says so.
 *
 *     fixture *f = fixture_create(fresh_path(".evr"));
 *     fixture_swap(f);
 *     fixture_deliver(f, fixture_input(f, "Key", 32));
 *     fixture_call(f, "on_key", 500);
 *     fixture_publish(f, "Jump", 1); // by on_key, 500 ns into it
 *     fixture_call(f, "on_jump", 200);
 *     fixture_done(f); // Jump
 *     fixture_done(f); // Key
 *     fixture_swap_end(f, 0);
 *     fixture_frame(f);
 *     evr_recording *recording = fixture_open(f);
 *
 * A mistake prints its cause and aborts. This does not use cmocka, so test programs can link it. */
#ifndef EVR_TESTS_FIXTURE_H
#define EVR_TESTS_FIXTURE_H

#include "base/map.h"
#include "store/builder.h"
#include "store/recording.h"

typedef struct fixture {
    /* A test may read these, and set them for the calls that follow. */
    evr_builder *builder;
    int64_t now_ns;
    uint32_t thread;
    evr_name_id bus;          /* "main" */
    evr_name_id site;         /* "game.c:10" */
    evr_name_id source;       /* none */
    evr_call_outcome outcome; /* of the next call to end; then EVR_CALL_RETURNED again */
    int64_t waited_ns;        /* how long before its swap the next input was posted; then 0 */
    evr_ending ending;        /* exit status 0 */
    evr_truncation truncation;

    const char *path;
    uint64_t events;
    uint64_t subscriptions;
    evr_map swaps_by_bus;     /* in this frame */
    EVR_ARRAY(bool) has_call; /* for each open delivery */
    EVR_ARRAY(evr_type_info *) types;
} fixture;

/* `path` must outlive the fixture. */
fixture *fixture_create(const char *path);
fixture *fixture_create_from(const char *path, evr_setup setup);

/* Both finish the file and destroy the fixture. The caller closes the recording. */
void fixture_finish(fixture *f);
evr_recording *fixture_open(fixture *f);

evr_name_id fixture_name(fixture *f, evr_name_role role, const char *text);

/* A type that is used before it is defined has the one i32 field "value". */
evr_type_id fixture_define(fixture *f, const char *name, const evr_leaf *leaves, size_t leaf_count);
evr_type_id fixture_type(fixture *f, const char *name);

void fixture_wait(fixture *f, int64_t duration_ns);

/* Each returns the event's id, which is also its ticket. An immediate event's delivery begins at
 * once, and ends with fixture_done. Inputs come inside a swap, before its deliveries. */
uint64_t fixture_event(fixture *f, evr_event_kind kind, const char *type, evr_bytes wire);
uint64_t fixture_publish(fixture *f, const char *type, int32_t value);
uint64_t fixture_enqueue(fixture *f, const char *type, int32_t value);
uint64_t fixture_timer(fixture *f, const char *type, int32_t value);
uint64_t fixture_input(fixture *f, const char *type, int32_t value);
void fixture_cancel(fixture *f, uint64_t event);

void fixture_deliver(fixture *f, uint64_t event);
/* Starts a call and lets time pass. It lasts until this delivery's next call or its end. */
void fixture_call(fixture *f, const char *handler, int64_t duration_ns);
void fixture_done(fixture *f);

/* A whole immediate event with one call. */
uint64_t fixture_handled(fixture *f, const char *type, int32_t value, const char *handler,
                         int64_t duration_ns);

void fixture_swap(fixture *f);
void fixture_swap_end(fixture *f, uint64_t left);
void fixture_frame(fixture *f);

/* A NULL type listens to everything. Returns the serial. */
uint64_t fixture_subscribe(fixture *f, const char *handler, const char *type);
void fixture_unsubscribe(fixture *f, const char *handler, const char *type, uint64_t serial);
void fixture_check(fixture *f, const char *name, int64_t value);
void fixture_failure(fixture *f, evr_status status, const char *detail);

/* Begins a zone and lets time pass. */
void fixture_zone(fixture *f, const char *name, int64_t duration_ns);
void fixture_zone_end(fixture *f);
void fixture_log(fixture *f, const char *message);

/* A post is received inside a swap, or else dropped with its bus. */
uint64_t fixture_post(fixture *f, const char *type, int32_t value);
void fixture_receive(fixture *f, uint64_t post, bool is_dropped);
void fixture_thread(fixture *f, const char *name, evr_edge edge);
void fixture_turn(fixture *f, uint64_t idle_swaps);
/* Begins a job with its zone, and lets time pass. */
void fixture_job(fixture *f, const char *name, uint64_t key, int64_t duration_ns);
void fixture_job_end(fixture *f, const char *name, uint64_t key);

#endif
