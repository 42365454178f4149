/* Most such pipes lead to another program, which a replay must not write to. Whether one leads back
 * to the program shows only when it opens the second end, so each end leaves a mark. */
#include "effects/pipes.h"

#include "base/error.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    LOOKS_MAX = 1000,
    LOOK_INTERVAL_NS = 1000000
};

bool evr_pipe_has_both_ends(const evr_place *place, bool reads, bool writes, bool may_wait)
{
    EVR_KEEP_ERRNO;
    if (reads && writes)
        return true;
    const evr_mark own = reads ? EVR_MARK_READ : EVR_MARK_WRITTEN;
    const evr_mark other = reads ? EVR_MARK_WRITTEN : EVR_MARK_READ;
    const bool waits = may_wait && !evr_place_has_mark(place, own);
    evr_place_mark(place, own);
    for (int look = 0; waits && look < LOOKS_MAX && !evr_place_has_mark(place, other); look++)
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = LOOK_INTERVAL_NS}, NULL);
    return evr_place_has_mark(place, other);
}
