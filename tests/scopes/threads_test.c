/* Scopes, tokens and zones on several threads at once, and without memory. */
#include "record/recorder_internal.h"
#include "store/trace.h"
#include "tests/support/allocations.h"
#include "tests/support/testing.h"

#include <evr.h>
#include <pthread.h>
#include <sched.h>

enum {
    WORKERS = 3,
    ROUNDS = 500
};

typedef struct Job {
    int size;
} Job;
EVR_DESCRIBE(Job, size);

typedef struct counts {
    uint64_t delivered, caused, zones, failures;
} counts;

static _Atomic uint64_t mailbox = 0;
static atomic_bool must_stop;
static atomic_uint rounds[WORKERS];

/* Queues a job, and delivers the one that any thread queued before. */
static void exchange_job(void)
{
    static const Job job = {1};
    EVR_ZONE("exchange");
    const evr_token taken = {atomic_exchange(&mailbox, EVR_TRACE_ENQUEUE("jobs", Job, &job).id)};
    EVR_TRACE_DELIVERY("jobs", taken, Job, &job);
    EVR_TRACE_HANDLER("run");
    EVR_LOG("running %d", job.size);
    EVR_TRACE_EVENT("jobs", Job, &job);
}

static void *work_a_while(void *unused)
{
    for (int i = 0; i < ROUNDS; i++)
        exchange_job();
    return unused;
}

static void *work_until_stopped(void *own_rounds)
{
    for (atomic_uint *done = own_rounds; !must_stop; ++*done)
        exchange_job();
    return NULL;
}

/* Starting a recording forks, and AddressSanitizer's malloc is not safe across a fork. After a
 * whole round without a session, a worker allocates nothing. */
static void await_whole_rounds(void)
{
    for (int i = 0; i < WORKERS; i++)
        for (const unsigned before = rounds[i]; rounds[i] - before < 2;)
            sched_yield();
}

static void start_workers(pthread_t *workers, void *(*work)(void *))
{
    for (int i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_create(&workers[i], NULL, work, &rounds[i]), 0);
}

static void join_workers(const pthread_t *workers)
{
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}

static const char *start_recording(void)
{
    const char *path = fresh_path(".evr");
    mailbox = EVR_UNTRACED_TOKEN.id;
    assert_int_equal(evr_record_start(path, NULL, NULL), EVR_OK);
    return path;
}

/* Fails unless the whole recording can be read. */
static counts count_in(const char *path)
{
    evr_recording *recording = evr_recording_open(path, NULL);
    assert_non_null(recording);
    counts found = {.failures = evr_recording_run(recording)->failures};
    evr_trace *trace = evr_trace_open(recording, 0);
    for (const evr_record *record; trace && (record = evr_trace_next(trace));) {
        found.delivered += record->kind == EVR_RECORD_DELIVER;
        found.caused += record->kind == EVR_RECORD_EVENT && record->event->cause.handler;
        found.zones += record->kind == EVR_RECORD_ZONE && record->zone.finished;
    }
    evr_trace_close(trace);
    assert_null(evr_recording_error(recording));
    evr_recording_close(recording);
    return found;
}

static void tokens_pass_between_threads_and_each_keeps_its_own_nesting(void **state)
{
    (void)state;
    pthread_t workers[WORKERS];
    const char *path = start_recording();
    start_workers(workers, work_a_while);
    work_a_while(NULL);
    join_workers(workers);
    assert_int_equal(evr_record_stop(NULL), EVR_OK);
    const counts found = count_in(path);
    assert_int_equal(found.delivered, (WORKERS + 1) * ROUNDS);
    assert_int_equal(found.caused, found.delivered);
    assert_int_equal(found.zones, found.delivered);
    assert_int_equal(found.failures, 0);
}

static void sessions_come_and_go_while_threads_are_in_scopes(void **state)
{
    (void)state;
    pthread_t workers[WORKERS];
    start_workers(workers, work_until_stopped);
    for (int session = 0; session < 3; session++) {
        await_whole_rounds();
        const char *path = start_recording();
        exchange_job();
        assert_int_equal(evr_record_stop(NULL), EVR_OK);
        assert_true(count_in(path).zones > 0);
    }
    must_stop = true;
    join_workers(workers);
}

static void *exchange_without_memory(void *skipped)
{
    fail_allocation_after(*(const size_t *)skipped);
    exchange_job();
    return stop_failing_allocations() ? skipped : NULL;
}

/* Each thread allocates its own state afresh. The recorder may give up, but never takes a stream
 * that is not well nested. */
static void a_failed_allocation_leaves_a_recording_that_can_be_read(void **state)
{
    (void)state;
    void *has_failed = &has_failed;
    for (size_t skipped = 0; has_failed && skipped < 16; skipped++) {
        pthread_t thread;
        const char *path = start_recording();
        assert_int_equal(pthread_create(&thread, NULL, exchange_without_memory, &skipped), 0);
        pthread_join(thread, &has_failed);
        evr_error error = {0};
        if (evr_record_stop(&error) != EVR_OK)
            assert_contains(error.message, "memory");
        count_in(path);
    }
}

/* A program with no frames has hung if it falls silent. */
static void zones_and_logs_do_not_break_a_silence(void **state)
{
    (void)state;
    start_recording();
    const evr_ring_header *header = evr_the_recorder.writer.ring.header;
    EVR_CHECK("step", 1);
    const uint64_t before = evr_watch_position(header);
    for (int i = 0; i < 3; i++) {
        EVR_ZONE("waiting");
        EVR_LOG("try %d", i);
    }
    assert_int_equal(evr_watch_position(header), before);
    EVR_CHECK("step", 2);
    EVR_LOG("done");
    assert_true(evr_watch_position(header) > before);
    assert_int_equal(evr_record_stop(NULL), EVR_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_pass_between_threads_and_each_keeps_its_own_nesting),
        cmocka_unit_test(sessions_come_and_go_while_threads_are_in_scopes),
        cmocka_unit_test(a_failed_allocation_leaves_a_recording_that_can_be_read),
        cmocka_unit_test(zones_and_logs_do_not_break_a_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
