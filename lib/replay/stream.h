/* The replay stream: the logic thread's part of a recording, read into memory a chunk at a time, so
 * that the program's thread only has to walk it.
 *
 * A chunk has two lists. The expected records are what the program must do, in order. The recorded
 * inputs and reads are what it is given, and it may ask for those in another order. */
#ifndef EVR_REPLAY_STREAM_H
#define EVR_REPLAY_STREAM_H

#include "store/recording.h"
#include "stream/compare.h"

enum {
    EVR_LIST_PREFETCH_BYTES = 1024
};

/* A list holds records one after another, each followed by its data. Passing memory from one
 * process to another is most of what a replay costs, so a list has only the front part of each
 * record: the members that a replay reads of that kind. */
static inline size_t evr_listed_bytes(const evr_record *record)
{
    if (record->span == EVR_SPAN_SWAP || record->kind > EVR_RECORD_END ||
        evr_record_is_input(record))
        return offsetof(evr_record, thread);
    return record->kind == EVR_RECORD_EVENT ? offsetof(evr_record, frame)
                                            : offsetof(evr_record, data);
}

/* The distance to the next one. */
static inline size_t evr_listed_size(const evr_record *record)
{
    return evr_listed_bytes(record) + (record->data.size + 7) / 8 * 8;
}

/* Copies of a constant size need no call. */
EVR_ALWAYS_INLINE void evr_copy_front(void *to, const void *from, size_t size)
{
    if (size == offsetof(evr_record, data))
        memcpy(to, from, offsetof(evr_record, data));
    else if (size == offsetof(evr_record, frame))
        memcpy(to, from, offsetof(evr_record, frame));
    else
        memcpy(to, from, offsetof(evr_record, thread));
}

/* Fills the front of `record` with the one at that offset, and returns the offset of the next. Its
 * data lasts until the list changes. */
EVR_ALWAYS_INLINE size_t evr_list_get(const evr_buffer *list, size_t at, evr_record *record)
{
    const uint8_t *listed = list->data + at;
    __builtin_prefetch(listed + EVR_LIST_PREFETCH_BYTES);
    memcpy(record, listed, offsetof(evr_record, names));
    const size_t size = evr_listed_bytes(record);
    record->data.size = 0;
    evr_copy_front(record, listed, size);
    record->data.data = listed + size;
    return at + size + (record->data.size + 7) / 8 * 8;
}

/* The record at that offset, where it lies, so with only its front part. It moves `at` to the next.
 */
EVR_ALWAYS_INLINE evr_record *evr_list_step(evr_buffer *list, size_t *at)
{
    evr_record *listed = (evr_record *)(void *)(list->data + *at);
    const size_t size = evr_listed_bytes(listed);
    *at += size > offsetof(evr_record, data) ? evr_listed_size(listed) : size;
    return listed;
}

/* Running out of memory shows in the buffer. */
EVR_ALWAYS_INLINE void evr_list_add(evr_buffer *list, const evr_record *record)
{
    const size_t size = evr_listed_bytes(record);
    uint8_t *room = evr_buffer_extend(list, evr_listed_size(record));
    if (!room)
        return;
    __builtin_prefetch(room + EVR_LIST_PREFETCH_BYTES, 1);
    evr_copy_front(room, record, size);
    if (record->data.size)
        memcpy(room + size, record->data.data, record->data.size);
}

/* It ends with a frame, unless one frame is too long for that. */
typedef struct evr_chunk {
    struct evr_chunk *next;
    evr_buffer expected;
    evr_buffer given;
    uint64_t frames; /* how many have ended by its end */
} evr_chunk;

static inline size_t evr_chunk_size(const evr_chunk *chunk)
{
    return chunk->expected.size + chunk->given.size;
}

/* Takes the chunks that follow it too. */
void evr_chunks_destroy(evr_chunk *chunk);

/* What a replay needs to know of its recording before it begins. */
typedef struct evr_outline {
    evr_run run;
    evr_comparator comparator;
    evr_selection selection;
    EVR_ARRAY(evr_type_info *) types;
    evr_record last;
    bool last_frame_is_empty;
    bool last_frame_is_epilogue; /* it has no swap and no read */
    bool in_process;
} evr_outline;

/* Format 1 knows the cancels that destroying a bus makes only by their lack of a site. A replay
 * that a call ends may end on either side of that moment, so in its last frame they are not
 * compared. A file that was made from text has no sites, so there any cancel may be one of them. */
static inline bool evr_is_final_cleanup(const evr_outline *outline, const evr_record *record,
                                        uint64_t frame)
{
    const bool has_site = record->names.site && *record->names.site;
    return record->kind == EVR_RECORD_CANCEL && outline->in_process &&
           outline->run.setup.format == 1 && frame >= outline->run.frames &&
           (!has_site || outline->run.setup.untimed);
}

typedef struct evr_replay_stream evr_replay_stream;

/* The stream borrows the recording, and so do its records. NULL on failure. */
evr_replay_stream *evr_replay_stream_open(evr_recording *recording, evr_strictness strictness,
                                          const char *ignore, bool in_process, evr_error *error);
void evr_replay_stream_close(evr_replay_stream *stream);
const evr_outline *evr_replay_stream_outline(const evr_replay_stream *stream);

/* Replaces the chunk's contents. False when they are the last. */
bool evr_replay_stream_fill(evr_replay_stream *stream, evr_chunk *chunk);

/* After the last chunk: why the stream stops before the recording does, or NULL. */
const char *evr_replay_stream_unreadable(const evr_replay_stream *stream);

#endif
