/* Serving the program's reads from the recording. */
#ifndef EVR_REPLAY_READS_H
#define EVR_REPLAY_READS_H

#include "replay/replay_internal.h"

/* As the `serves` of an evr_supplier. False: the read is to be made live. */
bool evr_reads_serve(evr_replay *replay, evr_record *read, void *buffer, size_t capacity);

/* As its `peeks`. */
bool evr_reads_peek(evr_replay *replay, const char *poll, int64_t *result);

#endif
