/* A background thread would keep the process alive after the program's last thread had called
 * pthread_exit. So it is stopped if the thread that started it ends as the last. If that one leaves
 * others, a watcher thread begins to poll /proc, and calls exit once only ours are left. */
#include "platform/background.h"

#include "base/own_calls.h"
#include "platform/process.h"
#include "platform/shared.h"
#include "platform/ticks.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#if __GLIBC_PREREQ(2, 32)
#include <sys/single_threaded.h>
#else
#define __libc_single_threaded false
#endif

enum {
    LAST_THREAD_POLL_NS = 20000000
};

typedef void (*task)(void);

static _Atomic task running;
static _Atomic task interrupter; /* set until the thread has been joined */
static pthread_t background;
static evr_bell has_begun;
static atomic_bool has_watcher;
static pthread_key_t starter_key;

/* The count includes the background thread, the watcher, and the main thread as a zombie. */
static bool only_our_threads_are_left(void)
{
    char line[1024], state = 0;
    unsigned threads = 0;
    FILE *file = fopen("/proc/self/status", "re");
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, "State:\t", 7) == 0)
            state = line[7];
        if (strncmp(line, "Threads:", 8) == 0)
            threads = (unsigned)strtoul(line + 8, NULL, 10);
    }
    if (file)
        fclose(file);
    return state == 'Z' && threads <= 3;
}

static void *exit_after_last_thread(void *unused)
{
    (void)unused;
    evr_makes_own_calls = true;
    while (running) {
        if (only_our_threads_are_left())
            exit(0);
        evr_sleep_ns(LAST_THREAD_POLL_NS);
    }
    has_watcher = false;
    return NULL;
}

static void on_starting_thread_exit(void *unused)
{
    (void)unused;
    EVR_OWN_CALLS;
    if (!evr_program_has_threads())
        evr_background_stop();
    pthread_t watcher;
    if (running && !atomic_exchange(&has_watcher, true) &&
        evr_thread_start(&watcher, 0, exit_after_last_thread, NULL))
        pthread_detach(watcher);
}

static void reset_after_fork(void)
{
    running = interrupter = (task)0;
    has_watcher = false;
}

static void prepare_process(void)
{
    pthread_key_create(&starter_key, on_starting_thread_exit);
    pthread_atfork(NULL, NULL, reset_after_fork);
}

static void *run_in_background(void *unused)
{
    (void)unused;
    evr_makes_own_calls = true;
    pthread_setname_np(pthread_self(), "evr");
    evr_bell_ring(&has_begun);
    running();
    running = (task)0;
    return NULL;
}

bool evr_background_start(void (*run)(void), void (*interrupt)(void))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_process);
    /* Any value but NULL has the key's destructor called when this thread ends. */
    pthread_setspecific(starter_key, &starter_key);
    running = run;
    const uint32_t seen = has_begun;
    if (!evr_thread_start(&background, 0, run_in_background, NULL)) {
        running = (task)0;
        return false;
    }
    /* A thread that is starting may hold a sanitizer's locks, which a fork would leave locked. */
    while (has_begun == seen)
        evr_bell_wait(&has_begun, seen, LAST_THREAD_POLL_NS);
    interrupter = interrupt;
    return true;
}

void evr_background_stop(void)
{
    void (*const interrupt)(void) = atomic_exchange(&interrupter, NULL);
    if (!interrupt)
        return;
    interrupt();
    pthread_join(background, NULL);
}

unsigned evr_program_thread_count(void)
{
    EVR_OWN_CALLS;
    const unsigned count = evr_process_thread_count(getpid());
    return count > 1 && running ? count - 1 : count;
}

bool evr_program_has_threads(void)
{
    const unsigned count = evr_program_thread_count();
    /* After a chroot there is no /proc, and the C library knows only if there ever was a thread. */
    return count ? count > 1 : !__libc_single_threaded;
}
