/* An offer is a System V segment that nobody reads. The kernel counts the processes that have it
 * mapped, through every fork, exec and death, and needs no descriptor for that. */
#include "platform/succession.h"

#include "platform/process.h"

#include <stdint.h>
#include <sys/shm.h>
#include <unistd.h>

bool evr_succession_offer(evr_succession *self, evr_claim *claim)
{
    const int segment = shmget(IPC_PRIVATE, 1, IPC_CREAT | 0444);
    if (segment < 0)
        return false;
    const void *mapping = shmat(segment, NULL, SHM_RDONLY);
    shmctl(segment, IPC_RMID, NULL);
    if ((intptr_t)mapping == -1)
        return false;
    *claim = (evr_claim){segment + 1, mapping};
    self->offer = claim->offer;
    return true;
}

void evr_claim_release(evr_claim *claim)
{
    if (claim->mapping)
        shmdt(claim->mapping);
    claim->mapping = NULL;
}

bool evr_succession_take(evr_succession *self, evr_claim *claim)
{
    /* Until the holder is set, the offer must look open to those who ask whether the run goes on,
     * and taken to the other heirs. */
    int open = claim->offer;
    const bool taken = open && atomic_compare_exchange_strong(&self->offer, &open, -claim->offer);
    if (taken) {
        self->holder = getpid();
        self->offer = 0;
    }
    evr_claim_release(claim);
    claim->offer = 0;
    return taken;
}

void evr_succession_leave(evr_succession *self, const evr_claim *claim, int status)
{
    self->left_status = status;
    self->left_offer = claim->offer;
}

bool evr_succession_has_heirs(const evr_succession *self)
{
    const int offer = self->offer;
    struct shmid_ds segment;
    return offer > 0 && shmctl(offer - 1, IPC_STAT, &segment) == 0 && segment.shm_nattch > 0;
}

bool evr_succession_goes_on(const evr_succession *self)
{
    /* In this order, an heir that takes over meanwhile is seen by one of the three. */
    return (evr_succession_is_vacant(self) && evr_succession_has_heirs(self)) || self->offer < 0 ||
           evr_process_is_alive(self->holder);
}
