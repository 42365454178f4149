#include "platform/shared.h"

#include "base/error.h"

#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void *evr_shared_create(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void evr_shared_destroy(void *memory, size_t size)
{
    if (memory)
        munmap(memory, size);
}

static void wake_all(evr_bell *bell)
{
    EVR_KEEP_ERRNO;
    syscall(SYS_futex, bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void evr_bell_ring(evr_bell *bell)
{
    ++*bell;
    wake_all(bell);
}

void evr_bell_set(evr_bell *bell, uint32_t state)
{
    *bell = state;
    wake_all(bell);
}

void evr_bell_wait(evr_bell *bell, uint32_t seen, uint64_t timeout_ns)
{
    EVR_KEEP_ERRNO;
    const struct timespec timeout = {(time_t)(timeout_ns / 1000000000),
                                     (long)(timeout_ns % 1000000000)};
    syscall(SYS_futex, bell, FUTEX_WAIT, seen, &timeout, NULL, 0);
}

/* How much can be moved at `position` without going round the end. */
static size_t piece_at(uint64_t position, uint64_t available, size_t wanted)
{
    const size_t to_end = EVR_PIPE_BYTES - position % EVR_PIPE_BYTES;
    const size_t most = available < to_end ? available : to_end;
    return wanted < most ? wanted : most;
}

size_t evr_pipe_write(evr_pipe *pipe, const uint8_t *from, size_t size)
{
    const uint64_t at = pipe->written;
    size = piece_at(at, EVR_PIPE_BYTES - (at - pipe->taken), size);
    memcpy(pipe->bytes + at % EVR_PIPE_BYTES, from, size);
    pipe->written = at + size;
    return size;
}

size_t evr_pipe_read(evr_pipe *pipe, uint8_t *into, size_t size)
{
    const uint64_t at = pipe->taken;
    size = piece_at(at, pipe->written - at, size);
    memcpy(into, pipe->bytes + at % EVR_PIPE_BYTES, size);
    pipe->taken = at + size;
    return size;
}
