/* What Linux shares with other POSIX systems. */
#define _GNU_SOURCE 1

#include "base/own_calls.h"
#include "platform/system.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>

bool evr_thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *context)
{
    EVR_OWN_CALLS;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes))
        return false;
    /* Some systems take only whole pages. */
    const size_t page_mask = 0xffff;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started =
        (!stack_bytes ||
         !pthread_attr_setstacksize(&attributes, (stack_bytes + page_mask) & ~page_mask)) &&
        !pthread_create(thread, &attributes, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

bool evr_run_with_stack(size_t stack_bytes, void *(*run)(void *), void *context)
{
    EVR_OWN_CALLS;
    pthread_t thread;
    return evr_thread_start(&thread, stack_bytes, run, context) && !pthread_join(thread, NULL);
}

void evr_yield(void)
{
    sched_yield();
}

uint64_t evr_monotonic_ns(void)
{
    EVR_OWN_CALLS;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

void *evr_pages_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void evr_pages_unmap(void *pages, size_t size)
{
    munmap(pages, size);
}
