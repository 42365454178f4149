/* Memory that a process shares with those that it forks, and waiting for a change in it. None of it
 * takes a descriptor, which the program could close. */
#ifndef EVR_PLATFORM_SHARED_H
#define EVR_PLATFORM_SHARED_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed; or NULL. */
void *evr_shared_create(size_t size);
void evr_shared_destroy(void *memory, size_t size);

/* Counts the times that it has rung. To miss none, read it, test the condition, and then wait. */
typedef _Atomic uint32_t evr_bell;

void evr_bell_ring(evr_bell *bell);

/* For one that holds a state instead of a count. */
void evr_bell_set(evr_bell *bell, uint32_t state);

/* Returns once the count is not `seen`, after the timeout, or for no reason. */
void evr_bell_wait(evr_bell *bell, uint32_t seen, uint64_t timeout_ns);

enum {
    EVR_PIPE_BYTES = 2 << 20
};

/* Bytes from one writer to one reader. Zero is empty. */
typedef struct evr_pipe {
    _Alignas(128) _Atomic uint64_t written;
    _Alignas(128) _Atomic uint64_t taken;
    _Alignas(128) uint8_t bytes[EVR_PIPE_BYTES];
} evr_pipe;

/* Each moves as much as it can without waiting, and returns how much that was. */
size_t evr_pipe_write(evr_pipe *pipe, const uint8_t *from, size_t size);
size_t evr_pipe_read(evr_pipe *pipe, uint8_t *into, size_t size);

#endif
