/* Reading a recording. The file is untrusted: every row is validated, and has passed its checksum,
 * before it is handed out. In format 1, the first call for a row therefore reads the whole frames
 * that hold its parts.
 *
 * A call that meets damage or runs out of memory returns false (or NULL, or "") and leaves the
 * cause in evr_recording_error, where it stays. No call leaves a transaction open on a live
 * recording. One thread uses a recording at a time. */
#ifndef EVR_STORE_RECORDING_H
#define EVR_STORE_RECORDING_H

#include "store/rows.h"
#include "store/rows/summary.h"
#include "stream/unrecorded.h"

typedef struct evr_recording evr_recording;

/* If the recording's program died, this first recovers what the ring still holds. The message names
 * the path and the cause. */
evr_recording *evr_recording_open(const char *path, evr_error *error);
/* The same, for a file that stands in for the one that the user knows as `shown_path`. */
evr_recording *evr_recording_open_as(const char *path, const char *shown_path, evr_error *error);
void evr_recording_close(evr_recording *recording);

/* NULL while all is well. */
const evr_error *evr_recording_error(const evr_recording *recording);
/* The same for a caller with an error of its own to fill, which may be NULL. */
bool evr_recording_is_sound(const evr_recording *recording, evr_error *error);
/* Has it fail with that cause, for a caller that reads through it. Returns false. */
bool evr_recording_lacks_memory(evr_recording *recording);
/* For whatever replays or compares a run: has the recording fail if its start was dropped. */
bool evr_recording_needs_start(evr_recording *recording);

const char *evr_recording_path(const evr_recording *recording);

static inline uint32_t evr_run_old_ways(const evr_run *run)
{
    return run->setup.format == 1 ? EVR_WAYS_OF_FORMAT_1 : run->ending.flags & EVR_WAYS_OF_FORMAT_1;
}

static inline bool evr_run_is_whole(const evr_run *run)
{
    return !run->live && run->truncation == EVR_NOT_TRUNCATED;
}

/* As of the open or the last refresh. The pointer stays valid until the close. */
const evr_run *evr_recording_run(const evr_recording *recording);

/* `tick` is called now and then while a very long frame of format 1 is being verified, with a
 * `total` of 0. If it returns false, the recording fails with EVR_ERROR_STATE. It may be NULL. */
typedef bool evr_recording_tick(void *context, uint64_t done, uint64_t total);
void evr_recording_watch(evr_recording *recording, evr_recording_tick *tick, void *context);

/* Catches up with a live recording, recovering it if its program has died. True if it changed. */
bool evr_recording_refresh(evr_recording *recording);

/* Names and types stay valid until the close, or a trim. Name 0 is "", and type 0 is NULL. In the
 * command, a site is as users see it (stream/site.h). */
const char *evr_recording_name(evr_recording *recording, evr_name_id id);
/* It is quick for a caller that asks about every name from the first, and skips none. */
evr_name_role evr_recording_name_role(evr_recording *recording, evr_name_id id);
evr_type_info *evr_recording_type(evr_recording *recording, evr_type_id id);

enum {
    EVR_PASSING_NAMES_MAX = 1 << 15
};

/* A program may have millions of short-lived sources and buses. Once many of their names have been
 * loaded, this frees them all, so call it only while nothing points to any. */
void evr_recording_trim_names(evr_recording *recording);

/* Sets a record's `names` from its ids. */
void evr_recording_resolve(evr_recording *recording, evr_record *record);

/* These return false, with no error, for an id that the recording does not reach. An event's
 * payload and calls last until the next evr_recording_event or evr_recording_effect. Events are
 * cached in blocks, so a loop over ids is the fastest scan. */
bool evr_recording_event(evr_recording *recording, uint64_t id, evr_stored_event *event);
bool evr_recording_frame(evr_recording *recording, uint64_t number, evr_stored_frame *frame);
bool evr_recording_swap(evr_recording *recording, uint64_t id, evr_stored_swap *swap);

/* A frame's times and ids, without `by_dispatch` and the digests. It is for going through many
 * frames: the next frame's row repeats these, so even in format 1 no records need be read. */
bool evr_recording_frame_extent(evr_recording *recording, uint64_t number, evr_stored_frame *frame);

/* The first event after `after` (0 to begin) that a handler of `cause` published. */
bool evr_recording_effect(evr_recording *recording, const evr_stored_event *cause, uint64_t after,
                          evr_stored_event *effect);

/* The first mark of a kind after mark `after`. Kinds from EVR_RECORD_CANCEL on have an index. Its
 * data lasts until the next call. */
bool evr_recording_mark(evr_recording *recording, evr_record_kind kind, uint64_t after,
                        evr_record *mark);

/* The frame in which an event's delivery began, or in which it was published if none did. */
uint64_t evr_recording_delivery_frame(evr_recording *recording, const evr_stored_event *event);

/* Fills `summary`, for the caller to free; it is empty when nothing was counted. */
bool evr_recording_summary(evr_recording *recording, evr_summary_kind kind, uint32_t subject,
                           evr_summary *summary);

/* Fills an empty list, for the caller to free either way. Its sites may still be addresses. */
bool evr_recording_unrecorded(evr_recording *recording, evr_unrecorded_list *list);

/* Adds the stack of the crash or hang that ended the run, if it has one, named: see stream/stack.h.
 */
void evr_recording_stack(evr_recording *recording, evr_buffer *out);

/* Where the recovered file is: `path`, unless a private copy was made, as of a file in a read-only
 * folder or a live one under --keep-last. */
const char *evr_recording_database_path(const evr_recording *recording);

/* Unlinks a private copy now, for a process that may never reach the close. The recording can still
 * be read, but no longer by its database path. */
void evr_recording_unlink_copy(evr_recording *recording);

#endif
