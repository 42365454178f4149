#include "platform/succession.h"

#include "platform/process.h"

#include <unistd.h>

bool evr_succession_offer(evr_succession *self, evr_headcount *claim)
{
    if (!evr_headcount_start(claim))
        return false;
    self->offer = claim->id;
    return true;
}

bool evr_succession_take(evr_succession *self, evr_headcount *claim)
{
    /* Until the holder is set, the offer must look open to those who ask whether the run goes on,
     * and taken to the other heirs. */
    int open = claim->id;
    const bool taken = open && atomic_compare_exchange_strong(&self->offer, &open, -claim->id);
    if (taken) {
        self->holder = getpid();
        self->offer = 0;
    }
    evr_headcount_leave(claim);
    claim->id = 0;
    return taken;
}

void evr_succession_leave(evr_succession *self, const evr_headcount *claim, int status)
{
    /* A later holder may have left since. */
    if (self->offer != claim->id)
        return;
    self->left_status = status;
    self->left_offer = claim->id;
}

bool evr_succession_has_heirs(const evr_succession *self)
{
    return evr_headcount_read(self->offer) > 0;
}

bool evr_succession_goes_on(const evr_succession *self)
{
    /* In this order, an heir that takes over meanwhile is seen by one of the three. */
    return (evr_succession_is_vacant(self) && evr_succession_has_heirs(self)) || self->offer < 0 ||
           evr_process_is_alive(self->holder);
}
