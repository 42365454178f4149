/* Random streams go into the builder, and must come out of the trace and the views unchanged. */
#include "tests/support/testing.h"

#include "store/resume.h"
#include "store/trace.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <stdlib.h>

enum {
    THREADS = 3,
    DEPTH_MAX = 12,
    HANDLERS = 4
};

typedef struct level {
    bool is_swap, is_zone;
    uint64_t event;
    uint32_t calls;
} level;

typedef struct model_thread {
    level levels[DEPTH_MAX];
    size_t depth;
    evr_buffer log;
} model_thread;

typedef struct model {
    const char *path;
    evr_builder *builder;
    uint64_t seed;
    int64_t now_ns;
    evr_name_id bus, site, handlers[HANDLERS];
    evr_type_id type;
    uint32_t thread;
    model_thread threads[THREADS];
    EVR_ARRAY(uint64_t) waiting;
    uint64_t events, frames, calls;
    bool has_zones;
} model;

static void log_line(evr_buffer *log, const char *what, uint64_t a, uint64_t b, int64_t time_ns)
{
    evr_buffer_printf(log, "%s %" PRIu64 " %" PRIu64 " at %" PRId64 "\n", what, a, b, time_ns);
}

static uint64_t add(const model *m, evr_record record)
{
    record.thread = m->thread;
    record.time_ns = m->now_ns;
    return evr_builder_add(m->builder, &record);
}

static level *top_of(model_thread *thread)
{
    return thread->depth ? &thread->levels[thread->depth - 1] : NULL;
}

static uint64_t cause_in(model_thread *thread)
{
    return top_of(thread) && !top_of(thread)->is_swap ? top_of(thread)->event : 0;
}

static void open_delivery(model *m, model_thread *thread, uint64_t event)
{
    thread->levels[thread->depth++] = (level){.event = event};
    log_line(&thread->log, "deliver", event, 0, m->now_ns);
}

/* The first call starts with its delivery, so it is made before any time passes. */
static void call_or_finish(model *m, model_thread *thread)
{
    level *delivery = top_of(thread);
    const evr_call_outcome previous = delivery->calls ? 1 + random_below(&m->seed, 4) : 0;
    if (delivery->calls)
        log_line(&thread->log, "return", delivery->event, previous, m->now_ns);
    if (random_below(&m->seed, 3) == 0) {
        add(m,
            (evr_record){.kind = EVR_RECORD_END, .span = EVR_SPAN_DELIVERY, .outcome = previous});
        log_line(&thread->log, "done", delivery->event, 0, m->now_ns);
        thread->depth--;
        return;
    }
    const evr_name_id handler = m->handlers[random_below(&m->seed, HANDLERS)];
    add(m,
        (evr_record){
            .kind = EVR_RECORD_CALL, .span = EVR_SPAN_CALL, .outcome = previous, .name = handler});
    log_line(&thread->log, "call", delivery->event, handler, m->now_ns);
    delivery->calls++;
    m->calls++;
}

static void publish(model *m, model_thread *thread, evr_event_kind kind)
{
    uint8_t payload[2000] = {0};
    const uint32_t size = random_below(&m->seed, 20) ? 8 : random_below(&m->seed, 1900);
    memcpy(payload, &size, sizeof size);
    const uint64_t id = add(m, (evr_record){.kind = EVR_RECORD_EVENT,
                                            .bus = m->bus,
                                            .type = evr_builder_find_type(m->builder, m->type),
                                            .site = m->site,
                                            .event_kind = kind,
                                            .data = {payload, size + 4},
                                            .event_id = m->events + 1});
    assert_int_equal(id, ++m->events);
    log_line(&thread->log, "event", id * 10000 + size + 4, cause_in(thread), m->now_ns);
    if (kind == EVR_EVENT_IMMEDIATE) {
        open_delivery(m, thread, id);
        call_or_finish(m, thread);
    } else {
        uint64_t *slot = EVR_ARRAY_PUSH(&m->waiting);
        assert_non_null(slot);
        if (slot)
            *slot = id;
    }
}

static uint64_t take_waiting(model *m)
{
    const size_t at = random_below(&m->seed, 4) ? 0 : random_below(&m->seed, m->waiting.count);
    const uint64_t id = m->waiting.items[at];
    memmove(&m->waiting.items[at], &m->waiting.items[at + 1],
            (--m->waiting.count - at) * sizeof id);
    return id;
}

static void step_in_swap(model *m, model_thread *thread)
{
    const uint32_t choice = random_below(&m->seed, 8);
    if (choice == 0) {
        publish(m, thread, EVR_EVENT_INPUT);
    } else if (choice > 1 && m->waiting.count && thread->depth < DEPTH_MAX) {
        const uint64_t id = take_waiting(m);
        add(m, (evr_record){.kind = EVR_RECORD_DELIVER, .span = EVR_SPAN_DELIVERY, .event_id = id});
        open_delivery(m, thread, id);
        call_or_finish(m, thread);
    } else {
        add(m, (evr_record){.kind = EVR_RECORD_END, .span = EVR_SPAN_SWAP});
        log_line(&thread->log, "swap_end", 0, 0, m->now_ns);
        thread->depth--;
    }
}

static void step_in_code(model *m, model_thread *thread)
{
    const uint32_t choice = random_below(&m->seed, 12);
    const bool has_room = thread->depth < DEPTH_MAX;
    if (choice < 2 && has_room) {
        publish(m, thread, EVR_EVENT_IMMEDIATE);
    } else if (choice < 4) {
        publish(m, thread, EVR_EVENT_QUEUED);
    } else if (choice == 4 && has_room) {
        add(m, (evr_record){.kind = EVR_RECORD_SWAP,
                            .span = EVR_SPAN_SWAP,
                            .ordinal = 1,
                            .bus = m->bus,
                            .site = m->site});
        log_line(&thread->log, "swap", 0, cause_in(thread), m->now_ns);
        thread->levels[thread->depth++] = (level){.is_swap = true};
    } else if (choice == 5 && m->waiting.count) {
        const uint64_t id = take_waiting(m);
        add(m, (evr_record){
                   .kind = EVR_RECORD_CANCEL, .event_id = id, .bus = m->bus, .site = m->site});
        log_line(&thread->log, "cancel", id, cause_in(thread), m->now_ns);
    } else if (choice == 6 && thread == m->threads) {
        add(m, (evr_record){.kind = EVR_RECORD_FRAME});
        log_line(&thread->log, "frame", m->frames++, 0, m->now_ns);
    } else if (choice == 7 && has_room && m->has_zones) {
        const uint64_t cause = cause_in(thread);
        add(m, (evr_record){.kind = EVR_RECORD_ZONE, .span = EVR_SPAN_ZONE, .site = m->site});
        log_line(&thread->log, "zone", 0, cause, m->now_ns);
        thread->levels[thread->depth++] = (level){.is_zone = true, .event = cause};
    } else if (thread->depth && top_of(thread)->is_zone) {
        add(m, (evr_record){.kind = EVR_RECORD_END, .span = EVR_SPAN_ZONE});
        log_line(&thread->log, "zone_end", 0, 0, m->now_ns);
        thread->depth--;
    } else if (thread->depth) {
        call_or_finish(m, thread);
    }
}

static void start_model(model *m, uint64_t seed)
{
    *m = (model){.path = fresh_path(".evr"), .seed = seed * 1000003, .has_zones = seed % 3};
    evr_ring_position position;
    assert_true(evr_builder_prepare(m->path, &(evr_setup){.format = seed % 3 ? 0 : 1}, 1, NULL));
    m->builder = evr_builder_resume(m->path, &position, NULL);
    assert_non_null(m->builder);
    m->bus = evr_builder_name(m->builder, EVR_ROLE_BUS, "main");
    m->site = evr_builder_name(m->builder, EVR_ROLE_SITE, "game.c:1");
    for (size_t i = 0; i < HANDLERS; i++)
        m->handlers[i] = evr_builder_name(m->builder, EVR_ROLE_HANDLER, &"abcd"[i]);
    evr_layout *layout = evr_layout_from_leaves(
        "Packet", false, &(evr_leaf){.name = "bytes", .kind = EVR_KIND_BLOB}, 1, NULL);
    m->type = evr_builder_type(m->builder, layout, EVR_TYPE_OF_EVENT, 0)->id;
    evr_layout_destroy(layout);
}

/* Commits come at random, and after some of them another builder takes over, as in a recovery. */
static void commit_sometimes(model *m)
{
    if (random_below(&m->seed, 150))
        return;
    evr_ring_position position = {.of = {m->events, m->calls}};
    assert_true(evr_builder_commit(m->builder, position));
    if (random_below(&m->seed, 2))
        return;
    evr_builder_abandon(m->builder);
    m->builder = evr_builder_resume(m->path, &position, NULL);
    assert_non_null(m->builder);
    assert_int_equal(position.of[1], m->calls);
}

static void build_random(model *m, uint64_t seed, unsigned steps)
{
    start_model(m, seed);
    for (unsigned step = 0; step < steps; step++) {
        const uint32_t number = random_below(&m->seed, 3) ? 0 : random_below(&m->seed, THREADS);
        model_thread *thread = &m->threads[number];
        m->now_ns += 1 + (int64_t)(random_next(&m->seed) >> (40 + random_below(&m->seed, 24)));
        m->thread = number;
        if (thread->depth && top_of(thread)->is_swap)
            step_in_swap(m, thread);
        else
            step_in_code(m, thread);
        commit_sometimes(m);
    }
    evr_error error;
    if (!evr_builder_finish(m->builder, (evr_ending){.kind = EVR_END_EXIT}, EVR_NOT_TRUNCATED,
                            &error))
        fail_msg("%s", error.message);
}

static void free_model(model *m)
{
    for (size_t i = 0; i < THREADS; i++)
        evr_buffer_free(&m->threads[i].log);
    free(m->waiting.items);
}

static void log_record(evr_buffer *log, const evr_record *record)
{
    const evr_stored_event *event = record->event;
    const int64_t time_ns = record->time_ns;
    if (record->outcome != EVR_CALL_NONE)
        log_line(log, "return", event->id, evr_record_closed_call(record)->outcome, time_ns);
    if (record->kind == EVR_RECORD_EVENT)
        log_line(log, "event", event->id * 10000 + record->data.size, event->cause.event, time_ns);
    if (evr_record_opens(record) == EVR_SPAN_DELIVERY)
        log_line(log, "deliver", record->event_id, 0, time_ns);
    else if (record->kind == EVR_RECORD_CALL)
        log_line(log, "call", event->id, record->name, time_ns);
    else if (record->kind == EVR_RECORD_END && record->span == EVR_SPAN_DELIVERY)
        log_line(log, "done", event->id, 0, time_ns);
    else if (record->kind == EVR_RECORD_END)
        log_line(log, record->span == EVR_SPAN_ZONE ? "zone_end" : "swap_end", 0, 0, time_ns);
    else if (record->kind == EVR_RECORD_ZONE)
        log_line(log, "zone", 0, record->cause.event, time_ns);
    else if (record->kind == EVR_RECORD_SWAP)
        log_line(log, "swap", 0, record->cause.event, time_ns);
    else if (record->kind == EVR_RECORD_FRAME)
        log_line(log, "frame", record->ended->number, 0, time_ns);
    else if (evr_record_is_mark(record))
        log_line(log, "cancel", record->event_id, record->cause.event, time_ns);
}

static evr_recording *open_model(const model *m)
{
    evr_error error;
    evr_recording *recording = evr_recording_open(m->path, &error);
    if (!recording)
        fail_msg("%s", error.message);
    return recording;
}

static void close_undamaged(evr_recording *recording)
{
    if (evr_recording_error(recording))
        fail_msg("%s", evr_recording_error(recording)->message);
    evr_recording_close(recording);
}

/* The trace must give the end of each thread's log; from frame 0, all of it. */
static void assert_trace_ends_logs(evr_trace *trace, model *m, bool whole)
{
    evr_buffer logs[THREADS] = {0};
    for (const evr_record *record; (record = evr_trace_next(trace));)
        log_record(&logs[record->thread], record);
    for (size_t i = 0; i < THREADS; i++) {
        const size_t skipped = whole ? 0 : m->threads[i].log.size - logs[i].size;
        assert_string_equal(evr_buffer_text(&logs[i]),
                            evr_buffer_text(&m->threads[i].log) + skipped);
        evr_buffer_free(&logs[i]);
    }
    evr_trace_close(trace);
}

static void trace_gives_back_what_was_built_from_any_frame_or_copy(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 12; seed++) {
        model m;
        build_random(&m, seed, 2500);
        evr_recording *recording = open_model(&m);
        assert_int_equal(evr_recording_run(recording)->calls, m.calls);
        assert_trace_ends_logs(evr_trace_open(recording, 0), &m, true);
        for (uint64_t frame = 1; frame <= m.frames + 1; frame += 17)
            assert_trace_ends_logs(evr_trace_open(recording, frame), &m, false);
        evr_trace *trace = evr_trace_open(recording, 0);
        for (unsigned i = 0; evr_trace_next(trace); i++)
            if (i % 701 == 0)
                assert_trace_ends_logs(evr_trace_copy(trace), &m, false);
        evr_trace_close(trace);
        close_undamaged(recording);
        free_model(&m);
    }
}

static void assert_call_rows(sqlite3_stmt *row, evr_recording *recording,
                             const evr_stored_event *event)
{
    sqlite3_bind_int64(row, 1, (int64_t)event->id);
    for (uint32_t i = 0; i < event->call_count; i++) {
        const evr_stored_call *call = &event->calls[i];
        assert_int_equal(sqlite3_step(row), SQLITE_ROW);
        assert_string_equal(sqlite3_column_text(row, 0),
                            evr_recording_name(recording, call->handler));
        assert_int_equal(sqlite3_column_int64(row, 1), call->start_ns);
        assert_int_equal(sqlite3_column_int64(row, 2), call->duration_ns);
        assert_int_equal(sqlite3_column_int64(row, 3), call->self_ns);
        assert_string_equal(sqlite3_column_text(row, 4), evr_call_outcome_name(call->outcome));
    }
    assert_int_equal(sqlite3_step(row), SQLITE_DONE);
    sqlite3_reset(row);
}

static void assert_event_row(sqlite3_stmt *row, const evr_stored_event *event)
{
    assert_int_equal(sqlite3_step(row), SQLITE_ROW);
    const uint64_t numbers[] = {event->id,      event->frame,       event->time_ns,  event->swap,
                                event->wait_ns, event->cause.event, event->delivery, event->thread};
    for (int i = 0; i < (int)EVR_COUNT_OF(numbers); i++)
        assert_int_equal(sqlite3_column_int64(row, i), numbers[i]);
    assert_string_equal(sqlite3_column_text(row, 8), evr_event_kind_name(event->kind));
    assert_string_equal(sqlite3_column_text(row, 9), evr_event_outcome_name(event->outcome));
}

static void views_agree_with_the_reader(void **state)
{
    (void)state;
    model m;
    build_random(&m, 99, 4000);
    evr_recording *recording = open_model(&m);
    sqlite3 *database;
    sqlite3_stmt *events, *calls;
    assert_int_equal(sqlite3_open_v2(m.path, &database, SQLITE_OPEN_READONLY, NULL), SQLITE_OK);
    sqlite3_exec(database, "PRAGMA trusted_schema = OFF", NULL, NULL, NULL);
    sqlite3_prepare_v2(database,
                       "SELECT id, frame, time_ns, swap, wait_ns, cause_event, delivery, thread, "
                       "kind, outcome FROM events ORDER BY id",
                       -1, &events, NULL);
    sqlite3_prepare_v2(database,
                       "SELECT handler, start_ns, duration_ns, self_ns, outcome FROM calls "
                       "WHERE event = ? ORDER BY position",
                       -1, &calls, NULL);
    for (uint64_t id = 1; id <= m.events; id++) {
        evr_stored_event event;
        assert_true(evr_recording_event(recording, id, &event));
        assert_event_row(events, &event);
        assert_call_rows(calls, recording, &event);
    }
    sqlite3_finalize(events);
    sqlite3_finalize(calls);
    sqlite3_close(database);
    close_undamaged(recording);
    free_model(&m);
}

static void effects_and_summaries_agree_with_a_scan(void **state)
{
    (void)state;
    model m;
    build_random(&m, 7, 4000);
    evr_recording *recording = open_model(&m);
    uint64_t with_cause = 0, found_as_effects = 0, total_ns = 0, self_ns = 0;
    for (uint64_t id = 1; id <= m.events; id++) {
        evr_stored_event event, effect = {0};
        assert_true(evr_recording_event(recording, id, &event));
        with_cause += event.cause.event != 0;
        for (uint32_t i = 0; i < event.call_count; i++) {
            total_ns += event.calls[i].handler == m.handlers[0] ? event.calls[i].duration_ns : 0;
            self_ns += event.calls[i].handler == m.handlers[0] ? event.calls[i].self_ns : 0;
        }
        while (evr_recording_effect(recording, &event, effect.id, &effect))
            found_as_effects++;
    }
    evr_summary summary;
    assert_true(evr_recording_summary(recording, EVR_SUMMARY_HANDLER, m.handlers[0], &summary));
    assert_true(with_cause > 100 && self_ns < total_ns);
    assert_int_equal(found_as_effects, with_cause);
    assert_int_equal(summary.total_ns, total_ns);
    assert_int_equal(summary.self_ns, self_ns);
    evr_summary_free(&summary);
    close_undamaged(recording);
    free_model(&m);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trace_gives_back_what_was_built_from_any_frame_or_copy),
        cmocka_unit_test(views_agree_with_the_reader),
        cmocka_unit_test(effects_and_summaries_agree_with_a_scan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
