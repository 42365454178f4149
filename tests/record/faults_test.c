/* Each allocation and each write of a recording fails in turn. Whatever is saved must then be
 * whole, or say that it is not; the sanitizer build sees to leaks. */
#include "tests/support/testing.h"

#include "bus/thread.h"
#include "platform/shared.h"
#include "platform/ticks.h"
#include "record/recorder.h"
#include "store/recovery.h"
#include "store/trace.h"
#include "tests/support/allocations.h"
#include "tests/support/removal.h"

#include <errno.h>
#include <evr.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FRAMES = 3,
    EVENTS = 2 * FRAMES
};

typedef struct Note {
    int32_t serial;
    const char *text;
} Note;
EVR_DESCRIBE(Note, serial, text);

static evr_bus *bus;
static int calls;
static const char *path;

static void on_note(const Note *note, void *user)
{
    (void)user;
    calls++;
    if (note->serial >= 0)
        evr_publish(bus, Note, &(Note){-1, "an effect"});
}

static void play(void)
{
    calls = 0;
    for (int32_t frame = 0; frame < FRAMES; frame++) {
        evr_enqueue(bus, Note, &(Note){frame, "a cause"});
        evr_dispatch(bus);
        EVR_CHECK("calls", calls + EVR_POLL("noise", 0, 0));
        evr_frame();
    }
}

/* Once the bus has played, it allocates nothing more, so every failure is the recorder's. */
static int set_up(void **state)
{
    (void)state;
    bus = evr_bus_create("main");
    evr_register(bus, Note);
    evr_subscribe(bus, Note, on_note, NULL);
    play();
    path = scratch_path("faults.evr");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    evr_bus_destroy(bus);
    return 0;
}

static bool start(void)
{
    const evr_record_options options = {.ring_bytes = 1};
    return evr_record_start(path, &options, NULL) == EVR_OK;
}

typedef enum result {
    NOT_STARTED,
    CUT,
    WHOLE,
    RESULTS
} result;

static result record(void)
{
    const bool started = start();
    play();
    if (!started)
        return NOT_STARTED;
    return evr_record_stop(NULL) == EVR_OK ? WHOLE : CUT;
}

/* False if reading failed. */
static bool read_back(evr_run *run, int *returns)
{
    evr_recording *recording = evr_recording_open(path, NULL);
    evr_trace *trace = recording ? evr_trace_open(recording, 0) : NULL;
    *returns = 0;
    for (const evr_record *next; trace && (next = evr_trace_next(trace));)
        *returns += next->outcome != EVR_CALL_NONE;
    const bool read = trace && !evr_recording_error(recording);
    *run = read ? *evr_recording_run(recording) : (evr_run){0};
    evr_trace_close(trace);
    evr_recording_close(recording);
    return read;
}

static void assert_saved_as(result told)
{
    evr_run run;
    int returns;
    assert_int_equal(calls, EVENTS);
    if (told == NOT_STARTED) {
        assert_int_equal(access(path, F_OK), -1);
        return;
    }
    assert_true(read_back(&run, &returns));
    if (told == WHOLE)
        assert_int_equal(run.truncation, EVR_NOT_TRUNCATED);
    if (run.truncation == EVR_NOT_TRUNCATED) {
        assert_int_equal(returns, EVENTS);
        assert_int_equal(run.checks, FRAMES);
    }
    assert_true(remove_recording(path));
}

static void each_allocation_may_fail_while_recording(void **state)
{
    (void)state;
    size_t seen[RESULTS] = {0};
    for (size_t skipped = 0, failed = true; failed; skipped++) {
        fail_allocation_after(skipped);
        const result told = record();
        failed = stop_failing_allocations();
        assert_saved_as(told);
        seen[told]++;
    }
    assert_true(seen[NOT_STARTED] && seen[CUT] && seen[WHOLE] > 1);
}

/* The writer is a fork. */
static struct {
    atomic_long writes_left;
    atomic_bool keeps_failing, has_failed, writes_block;
    _Atomic uint32_t flags;
    evr_succession succession;
} * shared;

static ssize_t failing_write(int file, const void *data, size_t size, off_t offset)
{
    while (shared->writes_block)
        usleep(1000);
    if (shared->writes_left-- == 0 || (shared->has_failed && shared->keeps_failing)) {
        shared->has_failed = true;
        errno = shared->keeps_failing ? ENOSPC : EIO;
        return -1;
    }
    return pwrite(file, data, size, offset);
}

static void fail_write_after(long successes, bool lasting)
{
    sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    system->xSetSystemCall(system, "pwrite", (sqlite3_syscall_ptr)failing_write);
    system->xSetSystemCall(system, "pwrite64", (sqlite3_syscall_ptr)failing_write);
    shared->has_failed = false;
    shared->keeps_failing = lasting;
    shared->writes_left = successes;
}

static bool stop_failing_writes(void)
{
    shared->writes_left = -1;
    return atomic_exchange(&shared->has_failed, false);
}

static void each_write_may_fail_once_or_from_then_on(void **state)
{
    (void)state;
    for (int lasting = 0; lasting < 2; lasting++) {
        size_t seen[RESULTS] = {0};
        for (long skipped = 0, failed = true; failed; skipped++) {
            fail_write_after(skipped, lasting);
            const result told = record();
            failed = stop_failing_writes();
            assert_saved_as(told);
            seen[told]++;
        }
        /* A write that fails only once is tried again, and then nothing is lost. */
        assert_true(seen[NOT_STARTED] && seen[WHOLE] > 1);
        assert_int_equal(seen[CUT] > 0, lasting);
    }
}

static void crash_while_recording(void)
{
    const pid_t child = fork();
    if (child == 0) {
        if (start())
            play();
        _exit(0);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
}

/* A recovery that fails must leave the ring for the next one. */
static void a_failed_recovery_or_read_loses_nothing(void **state)
{
    (void)state;
    for (int of_writes = 0; of_writes < 2; of_writes++) {
        for (long skipped = 0, failed = true; failed; skipped++) {
            evr_run run;
            int returns;
            crash_while_recording();
            if (of_writes)
                fail_write_after(skipped, true);
            else
                fail_allocation_after((size_t)skipped);
            if (read_back(&run, &returns) && run.truncation == EVR_NOT_TRUNCATED)
                assert_int_equal(returns, EVENTS);
            failed = of_writes ? stop_failing_writes() : stop_failing_allocations();
            calls = EVENTS;
            assert_saved_as(WHOLE);
        }
    }
}

static int warnings;

static void count_warning(const char *message)
{
    warnings += strstr(message, "the writer stalled") ? 1 : 100;
}

/* In a child, because the writer is left behind. */
static void play_beside_a_stalled_writer(void)
{
    shared->succession.holder = getpid();
    const evr_recorder_options options = {.path = path,
                                          .flags = &shared->flags,
                                          .succession = &shared->succession,
                                          .session = 1000,
                                          .ring_bytes = 1,
                                          .stall_ns = 50000000,
                                          .warn = count_warning};
    fail_write_after(-1, false);
    evr_this_thread.logic_of = options.session;
    evr_hooks = evr_recorder_start(&options, NULL);
    shared->writes_block = true;
    for (int i = 0; i < 1000; i++)
        play();
    const bool whole = evr_recorder_stop((evr_ending){.kind = EVR_END_EXIT}, NULL);
    _exit(!whole && warnings == 1 && calls == EVENTS ? 0 : 1);
}

static void the_program_outruns_a_stalled_writer_and_the_ring_is_still_recovered(void **state)
{
    (void)state;
    int status, returns;
    evr_run run;
    const pid_t child = fork();
    if (child == 0)
        play_beside_a_stalled_writer();
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    shared->writes_block = false;
    assert_true(read_back(&run, &returns));
    assert_int_equal(run.truncation, EVR_TRUNCATED_STALLED);
    assert_in_range(returns, 100, 1000);
    assert_true(remove_recording(path));
}

static atomic_int plays;

static bool main_thread_sleeps(void)
{
    char name[64], state = 0;
    snprintf(name, sizeof name, "/proc/self/task/%d/stat", (int)getpid());
    FILE *file = fopen(name, "re");
    if (!file || fscanf(file, "%*d (%*[^)]) %c", &state) != 1)
        abort();
    fclose(file);
    return state == 'S';
}

/* With writes blocked, a program that sleeps and gets no further is waiting for room in the ring.
 * This leaves it so for a while, and notes a time that it is known to have spent there. */
static void *hold_up_the_program(void *held_ns)
{
    for (int before = -1; before != plays;) {
        while (!main_thread_sleeps())
            evr_sleep_ns(1000000);
        before = plays;
        const uint64_t began_ns = evr_monotonic_ns();
        evr_sleep_ns(300000000);
        *(uint64_t *)held_ns = evr_monotonic_ns() - began_ns;
    }
    shared->writes_block = false;
    return NULL;
}

/* The session lies within the time measured here, and the wait within the session. So the bound
 * holds however slow the machine is. A tenth of the wait is left for the error between clocks. */
static void waiting_for_a_full_ring_is_not_charged_to_the_program(void **state)
{
    (void)state;
    pthread_t helper;
    evr_run run;
    int returns;
    uint64_t held_ns = 0;
    fail_write_after(-1, false);
    const uint64_t began_ns = evr_monotonic_ns();
    assert_true(start());
    shared->writes_block = true;
    pthread_create(&helper, NULL, hold_up_the_program, &held_ns);
    for (plays = 0; plays < 200; plays++)
        play();
    assert_int_equal(evr_record_stop(NULL), EVR_OK);
    const uint64_t session_ns = evr_monotonic_ns() - began_ns;
    pthread_join(helper, NULL);
    assert_true(read_back(&run, &returns));
    assert_int_equal(returns, 200 * EVENTS);
    assert_true((uint64_t)run.duration_ns < session_ns - held_ns / 10 * 9);
    assert_true(remove_recording(path));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail_while_recording),
        cmocka_unit_test(each_write_may_fail_once_or_from_then_on),
        cmocka_unit_test(a_failed_recovery_or_read_loses_nothing),
        cmocka_unit_test(the_program_outruns_a_stalled_writer_and_the_ring_is_still_recovered),
        cmocka_unit_test(waiting_for_a_full_ring_is_not_charged_to_the_program),
    };
    shared = evr_shared_create(sizeof *shared);
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
