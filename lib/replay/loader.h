/* The service thread that owns a replay's recording, so that the program's threads never touch
 * SQLite. It reads a few chunks ahead of the program, and runs any task that needs the recording.
 */
#ifndef EVR_REPLAY_LOADER_H
#define EVR_REPLAY_LOADER_H

#include "replay/stream.h"

typedef struct evr_loader evr_loader;

/* Runs on the loader's thread, the only one that may use the recording. */
typedef void (*evr_loader_task)(evr_recording *recording, void *context);

typedef struct evr_loader_options {
    const char *path;
    evr_strictness strictness;
    const char *ignore;
    bool in_process;
    evr_loader_task tick; /* if set, runs several times a second */
    void *context;
    bool keeps_stderr;
} evr_loader_options;

/* Waits until the recording is open. NULL on failure. */
evr_loader *evr_loader_start(const evr_loader_options *options, evr_error *error);
void evr_loader_stop(evr_loader *loader);

/* For a process that is ending. It frees nothing, since other threads may still be in a hook. */
void evr_loader_end_thread(evr_loader *loader);

const evr_outline *evr_loader_outline(const evr_loader *loader);

/* Waits for the next chunk, which the caller then owns. NULL after the last. */
evr_chunk *evr_loader_take(evr_loader *loader);
void evr_loader_recycle(evr_loader *loader, evr_chunk *chunk);

/* Once evr_loader_take has returned NULL: why the chunks stop before the recording does, or NULL.
 */
const char *evr_loader_unreadable(const evr_loader *loader);

/* From any thread. Waits until the task has run. */
void evr_loader_run(evr_loader *loader, evr_loader_task task, void *context);

#endif
