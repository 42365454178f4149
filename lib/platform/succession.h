/* Which process has a session. That changes when a program daemonises.
 *
 * At a fork nobody can know yet which side will carry on, so the holder makes an *offer*. It and
 * its forks from then on are the *heirs*, until they exit or exec, and the first of them to take
 * the offer is the holder. lib/session/forks.c says who may try. */
#ifndef EVR_PLATFORM_SUCCESSION_H
#define EVR_PLATFORM_SUCCESSION_H

#include "platform/headcount.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

/* It lives in memory that the session's processes share. */
typedef struct evr_succession {
    _Atomic pid_t holder;
    _Atomic int offer; /* the id of the count of its heirs; 0 if there is none, and negated as it is
                          taken */
    _Atomic int left_offer; /* the one that was open when its maker exited */
    _Atomic int left_status;
} evr_succession;

/* For the holder. False if the system refuses. A process that leaves the count is no longer an
 * heir, but can still take the offer with `claim`. */
bool evr_succession_offer(evr_succession *self, evr_headcount *claim);

/* Makes this process the holder, unless another was first. Either way it is no longer an heir. */
bool evr_succession_take(evr_succession *self, evr_headcount *claim);

/* For the holder, as it exits. */
void evr_succession_leave(evr_succession *self, const evr_headcount *claim, int status);

/* Whether an offer is open, and has heirs. */
bool evr_succession_has_heirs(const evr_succession *self);

/* Whether the holder has exited, and no heir has taken over. */
static inline bool evr_succession_is_vacant(const evr_succession *self)
{
    const int offer = self->offer;
    return offer && offer == self->left_offer;
}

/* Whether the holder is alive, or an heir may yet take its place. */
bool evr_succession_goes_on(const evr_succession *self);

#endif
