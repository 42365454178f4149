/* The ring's file. Whoever holds its first byte's lock is a live writer, which lasts exactly as
 * long as that process does; whoever holds its second's is recovering. */
#ifndef EVR_STORE_RING_RING_FILE_H
#define EVR_STORE_RING_RING_FILE_H

#include "store/ring/ring.h"

enum {
    EVR_RING_WRITER_LOCK,
    EVR_RING_RECOVERY_LOCK
};

/* Claims a recording's path, which must be free, by making and locking its ring. `settings` gives
 * the sizes and the clock. Returns the locked descriptor, or -1. */
int evr_ring_create(const char *path, evr_ring_settings settings, evr_ring *ring, evr_error *error);

/* Sets the moment from which times count, before the first record is written. */
void evr_ring_begin(evr_ring *ring, uint64_t ticks);

/* Turns the ring into plain memory, so that the file can go while a thread may still be writing. */
void evr_ring_detach(const evr_ring *ring);

/* Reads a dead writer's ring into memory. EVR_ERROR_FORMAT if it is not a whole ring. */
bool evr_ring_load(int file, evr_ring *ring, evr_error *error);

void evr_ring_unmap(evr_ring *ring);

/* Removes the file once the recording is closed. While a reader keeps the log alive it is emptied
 * instead, as a sign for a later recovery to tidy up. */
void evr_ring_retire(const char *path, int file);

#endif
