/* A monotonic clock that moves only while the program under test hangs, for preloading into the
 * process that watches it. A timeout then comes at the hang and never before, however slow the
 * machine is. The program says that it hangs by holding a lock; see tests/support/hanging.h. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef STEP_MS
#define STEP_MS 200 /* for each reading during a hang */
#endif

static atomic_long now_ms = 1000;

/* Whatever this process starts has the real clock. */
__attribute__((constructor)) static void keep_from_children(void)
{
    unsetenv("LD_PRELOAD");
}

static bool program_hangs(void)
{
    const int saved_errno = errno;
    const char *path = getenv("HANG_CLOCK_LOCK");
    const int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    const bool locked = file >= 0 && flock(file, LOCK_SH | LOCK_NB) != 0;
    if (file >= 0)
        close(file);
    errno = saved_errno;
    return locked;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock, now);
    const long shown_ms = atomic_fetch_add(&now_ms, program_hangs() ? STEP_MS : 0);
    *now = (struct timespec){shown_ms / 1000, shown_ms % 1000 * 1000000};
    return 0;
}
