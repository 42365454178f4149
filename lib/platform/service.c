/* A service is a background thread inside the user's program, and could disturb it in three ways.
 * It could take a signal that was meant for the program, so it blocks them all. The program could
 * close or reuse its descriptors, so it has a table of its own. And it would keep the process alive
 * after the program's last thread had called pthread_exit. So when a thread that started a service
 * ends, a watcher thread begins to poll /proc, and calls exit once only our threads are left. */
#include "platform/service.h"

#include "base/assertion.h"
#include "base/error.h"
#include "base/own_calls.h"
#include "platform/ticks.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FIRST_OWN_DESCRIPTOR = 400,
    CLOSED_DESCRIPTOR_MAX = 65536, /* where they have to be closed one by one */
    LAST_THREAD_POLL_NS = 20000000
};

static atomic_uint running_services;
static atomic_bool has_watcher;
static pthread_key_t starter_key;
static _Thread_local bool is_service __attribute__((tls_model("initial-exec")));

static bool start_without_signals(pthread_t *thread, void *(*run)(void *), void *context,
                                  int *result)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    *result = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return *result == 0;
}

/* Besides the services, the count includes the watcher, and the main thread as a zombie. */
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
    return state == 'Z' && threads <= running_services + 2;
}

/* The C library exits when the last thread ends, and a service would never let that happen. This
 * thread does it instead; unlike a service it has the program's descriptors, for exit to flush. */
static void *exit_after_last_thread(void *unused)
{
    (void)unused;
    while (running_services) {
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
    pthread_t watcher;
    int result;
    if (running_services && !atomic_exchange(&has_watcher, true) &&
        start_without_signals(&watcher, exit_after_last_thread, NULL, &result))
        pthread_detach(watcher);
}

static void reset_after_fork(void)
{
    running_services = 0;
    has_watcher = false;
}

static void prepare_process(void)
{
    pthread_key_create(&starter_key, on_starting_thread_exit);
    pthread_atfork(NULL, NULL, reset_after_fork);
}

/* This uses raw system calls, because a sanitizer tracks one table of descriptors for the whole
 * process and would take these closes for the program's. For the same reason the low numbers are
 * used up, so that a service's descriptors do not have the same numbers as the program's. */
static void unshare_descriptors(bool keeps_stderr)
{
    if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0u, CLOSE_RANGE_UNSHARE) != 0) {
        if (unshare(CLONE_FILES) != 0)
            return;
        const long open_max = sysconf(_SC_OPEN_MAX);
        for (long file = open_max < CLOSED_DESCRIPTOR_MAX ? open_max : CLOSED_DESCRIPTOR_MAX;
             file > STDERR_FILENO; file--)
            syscall(SYS_close, file);
    }
    /* Holding the program's pipes open would keep whoever reads them waiting. */
    for (int file = 0; file < (keeps_stderr ? STDERR_FILENO : STDERR_FILENO + 1); file++)
        syscall(SYS_close, file);
    const long spare = syscall(SYS_openat, AT_FDCWD, "/", O_PATH | O_CLOEXEC);
    const long limit = sysconf(_SC_OPEN_MAX) / 2;
    for (long file = spare; file >= 0 && file < FIRST_OWN_DESCRIPTOR && file < limit;)
        file = syscall(SYS_dup, spare);
}

/* LeakSanitizer's, if the program has it. */
extern void __lsan_disable(void) __attribute__((weak));
extern void __lsan_enable(void) __attribute__((weak));

/* A fork child has a service's memory but not its thread, so the program's leak checker would fail
 * the child for it. When the library itself is sanitized, its leaks are what is being looked for.
 */
static void hide_from_leak_checker(bool hide)
{
#ifndef __SANITIZE_ADDRESS__
    if (hide && __lsan_disable)
        __lsan_disable();
    else if (!hide && __lsan_enable)
        __lsan_enable();
#endif
    (void)hide;
}

static void *run_service(void *argument)
{
    const evr_service *service = argument;
    is_service = true;
    evr_makes_own_calls = true;
    pthread_setname_np(pthread_self(), "evr");
    unshare_descriptors(service->keeps_stderr);
    hide_from_leak_checker(true);
    service->run(service->context);
    hide_from_leak_checker(false);
    EVR_ASSERT(running_services > 0);
    running_services--;
    return NULL;
}

bool evr_service_start(evr_service *service, evr_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_process);
    /* Any value but NULL has the key's destructor called when this thread ends. */
    pthread_setspecific(starter_key, &starter_key);
    int result;
    running_services++;
    if (start_without_signals(&service->thread, run_service, service, &result))
        return true;
    running_services--;
    return EVR_FAIL(error, EVR_ERROR_MEMORY, "cannot start a thread: %s", strerror(result));
}

void evr_service_join(evr_service *service)
{
    EVR_ASSERT(!pthread_equal(service->thread, pthread_self()));
    pthread_join(service->thread, NULL);
}

bool evr_is_service_thread(void)
{
    return is_service;
}

bool evr_program_has_threads(void)
{
    EVR_OWN_CALLS;
    /* A folder has two links, and one more for each folder in it. */
    struct stat tasks;
    return stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink > 3 + running_services;
}
