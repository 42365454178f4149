/* A count is a System V segment that nobody reads. The kernel counts the processes that have it
 * mapped, through every fork, exec and death, and needs no descriptor for that. */
#include "platform/headcount.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/shm.h>

bool evr_headcount_start(evr_headcount *self)
{
    const int segment = shmget(IPC_PRIVATE, 1, IPC_CREAT | 0444);
    if (segment < 0)
        return false;
    const void *mapping = shmat(segment, NULL, SHM_RDONLY);
    shmctl(segment, IPC_RMID, NULL);
    if ((intptr_t)mapping == -1)
        return false;
    *self = (evr_headcount){segment + 1, mapping};
    return true;
}

void evr_headcount_leave(evr_headcount *self)
{
    if (self->mapping)
        shmdt(self->mapping);
    self->mapping = NULL;
}

unsigned evr_headcount_read(int id)
{
    struct shmid_ds segment;
    return id > 0 && shmctl(id - 1, IPC_STAT, &segment) == 0 ? (unsigned)segment.shm_nattch : 0;
}
