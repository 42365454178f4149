#include "platform/process_traits.h"

#include "base/own_calls.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

evr_process_traits evr_process_traits_save(const char *terminal)
{
    EVR_OWN_CALLS;
    evr_process_traits traits = {0};
    prctl(PR_GET_NAME, traits.name);
    getitimer(ITIMER_REAL, &traits.alarm);
    sigpending(&traits.pending);
    const int file = terminal ? open(terminal, O_RDONLY | O_NOCTTY | O_CLOEXEC) : -1;
    traits.has_terminal = file >= 0 && tcgetattr(file, &traits.modes) == 0;
    if (file >= 0)
        close(file);
    return traits;
}

void evr_process_traits_restore(const evr_process_traits *traits, const char *terminal)
{
    EVR_OWN_CALLS;
    prctl(PR_SET_NAME, traits->name);
    setitimer(ITIMER_REAL, &traits->alarm, NULL);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&traits->pending, number) == 1)
            kill(getpid(), number);
    const int file = traits->has_terminal ? open(terminal, O_RDONLY | O_NOCTTY | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    ioctl(file, TIOCSCTTY, 0);
    tcsetattr(file, TCSANOW, &traits->modes);
    close(file);
}
