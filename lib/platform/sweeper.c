#include "platform/sweeper.h"

#include "platform/files.h"
#include "platform/ticks.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LOOK_INTERVAL_NS = 100000000
};

/* Without the exit hooks of a sanitizer, which would speak for the program. */
static void leave(int status)
{
    syscall(SYS_exit_group, status);
}

static void sweep_after(pid_t owner, const char *folder)
{
    prctl(PR_SET_NAME, "evr-sweeper");
    closefrom(0);
    struct pollfd ended = {.fd = (int)syscall(SYS_pidfd_open, owner, 0), .events = POLLIN};
    if (ended.fd >= 0)
        TEMP_FAILURE_RETRY(poll(&ended, 1, -1));
    while (ended.fd < 0 && kill(owner, 0) == 0)
        evr_sleep_ns(LOOK_INTERVAL_NS);
    evr_folder_remove(folder);
}

bool evr_sweeper_start(const char *folder)
{
    const pid_t owner = getpid(), child = fork();
    if (child == 0) {
        setsid();
        const pid_t sweeper = fork();
        if (sweeper == 0)
            sweep_after(owner, folder);
        leave(sweeper < 0 ? errno : 0);
    }
    if (child < 0)
        return false;
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    errno = WEXITSTATUS(status);
    return status == 0;
}
