/* The loader: the process that owns a replay's recording, so that the program never touches SQLite.
 * It reads a few chunks ahead of the program, and writes the verdict, which needs the recording
 * too. This is the program's side of it. */
#ifndef EVR_REPLAY_LOADER_H
#define EVR_REPLAY_LOADER_H

#include "replay/ending.h"
#include "replay/stream.h"

typedef struct evr_loader evr_loader;

typedef struct evr_loader_options {
    evr_channel *channel; /* its request names the recording */
    evr_strictness strictness;
    bool in_process;
    bool watches_for_hang;    /* and gives the verdict on one */
    bool watches_in_debugger; /* for as long as that lets the program run */
} evr_loader_options;

/* Waits until the recording is open. NULL on failure. */
evr_loader *evr_loader_start(const evr_loader_options *options, evr_error *error);
void evr_loader_stop(evr_loader *loader);

/* For a fork of the program. The first leaves the loader to the parent. The second starts another,
 * which goes on from the last chunk that was taken; in between, no other call may be made. */
void evr_loader_let_go(evr_loader *loader);
bool evr_loader_restart(evr_loader *loader, evr_error *error);

/* In place of the second: starts one at that frame of the recording that the request names now. It
 * owns the old one, whose names last. NULL on failure. */
evr_loader *evr_loader_replace(evr_loader *old, uint64_t frame);

const evr_outline *evr_loader_outline(const evr_loader *loader);

/* One thread at a time may call the next four. */

/* Of a piece that has been taken. It lasts as long as the loader. */
const evr_name *evr_loader_name(const evr_loader *loader, evr_name_id id);

/* Waits for the next chunk, which the caller then owns. NULL after the last. */
evr_chunk *evr_loader_take(evr_loader *loader);
void evr_loader_recycle(evr_loader *loader, evr_chunk *chunk);

/* Once evr_loader_take has returned NULL: why the chunks stop before the recording does, or NULL.
 */
const char *evr_loader_unreadable(const evr_loader *loader);

/* Any thread may call the rest. */

/* Puts a verdict in the channel, unless there is one: `finding`, or if that is NULL, the one that
 * `halt` calls for. False if there was one. */
bool evr_loader_conclude(evr_loader *loader, const evr_finding *finding, evr_halt halt);

/* Completes a finding's report. */
void evr_loader_write_report(evr_loader *loader, evr_finding *finding);

/* Sleeps until the loader has found a hang. False if the wait is called off first. */
bool evr_loader_await_hang(evr_loader *loader);
void evr_loader_call_off_wait(evr_loader *loader);

#endif
