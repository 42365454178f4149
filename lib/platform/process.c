#include "platform/process.h"

#include "base/own_calls.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    TEXT_BYTES = 1024,
    STATUS_BYTES = 8192,
    ADDRESS_ARGUMENT = 0, /* of the futex call */
    TIMEOUT_ARGUMENT = 3,
    FLAGS_FIELD = 7,       /* in stat, counting from the one after the name */
    TOOK_FAULT = 0x200,    /* the kernel's PF_DUMPCORE */
    DIED_OF_SIGNAL = 0x400 /* PF_SIGNALED */
};

/* The start of a file about the process, or nothing. */
static void read_start(pid_t pid, const char *name, char *text, size_t capacity)
{
    snprintf(text, capacity, "/proc/%ld/%s", (long)pid, name);
    const int file = open(text, O_RDONLY | O_CLOEXEC);
    const ssize_t size = file < 0 ? 0 : read(file, text, capacity - 1);
    text[size > 0 ? size : 0] = '\0';
    if (file >= 0)
        close(file);
}

static void read_about(pid_t pid, const char *name, char text[TEXT_BYTES])
{
    read_start(pid, name, text, TEXT_BYTES);
}

/* Linux marks the thread that takes such a signal, whether or not a core is then written, and keeps
 * the main thread's marks until the process is reaped. */
evr_faulting_thread evr_process_faulting_thread(pid_t pid, int signal_number)
{
    if (signal_number != SIGSEGV && signal_number != SIGBUS && signal_number != SIGFPE &&
        signal_number != SIGILL && signal_number != SIGABRT && signal_number != SIGTRAP &&
        signal_number != SIGSYS)
        return EVR_FAULT_UNKNOWN;
    char text[TEXT_BYTES];
    read_about(pid, "stat", text);
    const char *field = strrchr(text, ')');
    for (int i = 0; field && i < FLAGS_FIELD; i++)
        field = strchr(field + 1, ' ');
    const unsigned long flags = field ? strtoul(field, NULL, 10) : 0;
    if (flags & TOOK_FAULT)
        return EVR_FAULT_ON_MAIN_THREAD;
    return flags & DIED_OF_SIGNAL ? EVR_FAULT_ON_OTHER_THREAD : EVR_FAULT_UNKNOWN;
}

evr_process_state evr_process_look(pid_t pid)
{
    EVR_OWN_CALLS;
    char text[TEXT_BYTES];
    read_about(pid, "status", text);
    return (evr_process_state){
        .traced = strstr(text, "\nTracerPid:\t") && !strstr(text, "\nTracerPid:\t0"),
        .stopped = strcasestr(text, "\nState:\tT") != NULL,
        .running = strstr(text, "\nState:\tR") || strstr(text, "\nState:\tD"),
    };
}

pid_t evr_own_thread_id(void)
{
    EVR_OWN_CALLS;
    return gettid();
}

bool evr_process_find_thread(pid_t pid, bool (*is_so)(pid_t thread, void *context), void *context)
{
    EVR_OWN_CALLS;
    char path[32] = "/proc/self/task";
    if (pid)
        snprintf(path, sizeof path, "/proc/%ld/task", (long)pid);
    DIR *tasks = opendir(path);
    bool found = false;
    for (const struct dirent *task; tasks && !found && (task = readdir(tasks));) {
        const pid_t id = (pid_t)strtol(task->d_name, NULL, 10);
        found = id && id != gettid() && is_so(id, context);
    }
    if (tasks)
        closedir(tasks);
    return found;
}

static bool runs(pid_t thread, void *unused)
{
    (void)unused;
    return evr_process_look(thread).running;
}

bool evr_other_threads_run(void)
{
    return evr_process_find_thread(0, runs, NULL);
}

typedef struct write_count {
    pid_t left_out;
    uint64_t bytes;
} write_count;

static bool add_written(pid_t thread, void *context)
{
    static const char label[] = "wchar:";
    write_count *count = context;
    char name[32], text[TEXT_BYTES];
    snprintf(name, sizeof name, "task/%ld/io", (long)thread);
    read_about(thread, name, text);
    const char *line = strstr(text, label);
    if (line && thread != count->left_out)
        count->bytes += strtoull(line + strlen(label), NULL, 10);
    return false;
}

uint64_t evr_other_threads_written(pid_t pid, pid_t thread)
{
    write_count count = {.left_out = thread};
    evr_process_find_thread(pid, add_written, &count);
    return count.bytes;
}

static bool is_in_mask(const char *status, const char *label, int signal_number)
{
    const char *line = strstr(status, label);
    return line && strtoull(line + strlen(label), NULL, 16) >> (signal_number - 1) & 1;
}

bool evr_thread_handles(pid_t thread, int signal_number)
{
    EVR_OWN_CALLS;
    char status[STATUS_BYTES];
    read_start(thread, "status", status, sizeof status);
    return is_in_mask(status, "\nSigCgt:", signal_number) &&
           !is_in_mask(status, "\nSigBlk:", signal_number) && !strstr(status, "\nState:\tZ");
}

/* That argument of the futex call in which the thread sleeps. False if it is in none. */
static bool read_futex_argument(pid_t thread, int index, uintptr_t *value)
{
    EVR_OWN_CALLS;
    char text[TEXT_BYTES], *rest;
    read_about(thread, "syscall", text);
    if (strtol(text, &rest, 10) != SYS_futex)
        return false;
    for (int i = 0; i <= index; i++)
        *value = strtoul(rest, &rest, 16);
    return true;
}

static bool count_if_parked(pid_t thread, void *count)
{
    uintptr_t timeout;
    *(unsigned *)count += read_futex_argument(thread, TIMEOUT_ARGUMENT, &timeout) && !timeout;
    return false;
}

unsigned evr_parked_thread_count(void)
{
    unsigned count = 0;
    evr_process_find_thread(0, count_if_parked, &count);
    return count;
}

/* In glibc a mutex starts with its futex, and names its owner. */
static bool wants_callers_mutex(pid_t thread, void *unused)
{
    (void)unused;
#ifdef __GLIBC__
    uintptr_t address;
    if (!read_futex_argument(thread, ADDRESS_ARGUMENT, &address))
        return false;
    /* It may be something else, or gone by now, so it is read in a way that cannot fault. */
    const int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return false;
    int owner = 0;
    const off_t place = (off_t)(address + offsetof(pthread_mutex_t, __data.__owner));
    const bool is_read = pread(memory, &owner, sizeof owner, place) == sizeof owner;
    close(memory);
    return is_read && owner == gettid();
#else
    (void)thread;
    return false;
#endif
}

bool evr_holds_wanted_mutex(void)
{
    return evr_process_find_thread(0, wants_callers_mutex, NULL);
}

evr_wait_reason evr_process_wait_reason(pid_t pid)
{
    EVR_OWN_CALLS;
    char function[TEXT_BYTES];
    read_about(pid, "wchan", function);
    if (strstr(function, "nanosleep"))
        return EVR_WAITS_FOR_TIME;
    return strcmp(function, "do_wait") == 0 ? EVR_WAITS_FOR_CHILD : EVR_WAITS_FOR_OTHER;
}

uint64_t evr_process_cpu_ns(pid_t pid)
{
    EVR_OWN_CALLS;
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return 0;
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

/* Only the start of a long command is compared. */
bool evr_process_has_command(pid_t pid, char *const *words)
{
    EVR_OWN_CALLS;
    char text[TEXT_BYTES] = "";
    read_about(pid, "cmdline", text);
    for (size_t at = 0; *words && at + strlen(*words) < TEXT_BYTES - 1; at += strlen(*words++) + 1)
        if (strcmp(text + at, *words) != 0)
            return false;
    return true;
}

static uint64_t bytes_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? 1024 * strtoull(found + strlen(label), NULL, 10) : 0;
}

evr_process_memory evr_process_measure(pid_t pid)
{
    EVR_OWN_CALLS;
    char pages[TEXT_BYTES], status[TEXT_BYTES];
    read_about(pid, "smaps_rollup", pages);
    read_about(pid, "status", status);
    return (evr_process_memory){
        bytes_after(pages, "\nAnonymous:"), bytes_after(pages, "\nPss_Anon:"),
        bytes_after(pages, "\nPrivate_Dirty:"), bytes_after(status, "\nVmPTE:")};
}

bool evr_is_in_debugger(void)
{
    EVR_OWN_CALLS;
    return evr_process_look(getpid()).traced;
}

/* A main thread that has ended before the others looks like a zombie too. */
bool evr_process_is_alive(pid_t pid)
{
    EVR_OWN_CALLS;
    if (kill(pid, 0) != 0 && errno == ESRCH)
        return false;
    char text[TEXT_BYTES];
    read_about(pid, "stat", text);
    const char *name_end = strrchr(text, ')');
    return !name_end || name_end[2] != 'Z' || evr_process_thread_count(pid) > 1;
}

unsigned evr_process_thread_count(pid_t pid)
{
    EVR_OWN_CALLS;
    char path[32] = "/proc/self/task";
    if (pid != getpid())
        snprintf(path, sizeof path, "/proc/%ld/task", (long)pid);
    /* A folder has two links, and one more for each folder in it. */
    struct stat tasks;
    return stat(path, &tasks) == 0 && tasks.st_nlink > 2 ? (unsigned)(tasks.st_nlink - 2) : 0;
}
