/* The processor's watchpoints, on this process's own memory. They need no ptrace and no privilege.
 * A thread that writes to what is watched gets SIGTRAP just after the instruction. What the kernel
 * writes is not seen. */
#ifndef EVR_PLATFORM_WATCHPOINTS_H
#define EVR_PLATFORM_WATCHPOINTS_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    EVR_WATCHPOINTS = 4,
    EVR_WATCHPOINT_BYTES = 8
};

/* They apply to the calling thread, and to all that start from it later. Returns 0 or an errno. */
int evr_watchpoints_open(void);

typedef enum evr_watch_fit {
    EVR_WATCHES_NOTHING,
    EVR_WATCHES_EXACTLY,
    EVR_WATCHES_MORE, /* some bytes beside it too */
    EVR_WATCHES_PART  /* only as far as it can up to the byte at `focus`, or else from the start */
} evr_watch_fit;

/* Watches those bytes, in place of any others; with a size of 0, none. It is safe in a signal
 * handler. */
evr_watch_fit evr_watchpoints_set(uintptr_t start, size_t size, size_t focus);

bool evr_is_watched(uintptr_t address);

bool evr_is_watchpoint_trap(const siginfo_t *info);

/* Whether the trap was blocked for a while, so that the thread has moved on. */
bool evr_trap_is_late(const siginfo_t *info);

#endif
