/* The logic thread's part of a recording, laid out so that a replay only has to walk it.
 *
 * Cues are what the program must do, in order. Supplies are what it is given: inputs and the
 * results of reads, which it may ask for in another order. */
#ifndef EVR_REPLAY_SCRIPT_H
#define EVR_REPLAY_SCRIPT_H

#include "replay/channel.h"
#include "replay/outline.h"

/* Immutable, and lasts as long as the script. */
typedef struct evr_known_name {
    const char *text;
    uint64_t hash; /* 0 for no name */
} evr_known_name;

typedef struct evr_cue {
    uint8_t step;     /* evr_step */
    uint8_t how;      /* the event's kind, call's phase or read's kind; a frame's by_dispatch */
    uint8_t outcome;  /* of the handler that has just ended */
    uint32_t subject; /* the recorded id of the type or name that a report gives */
    uint32_t data_at; /* in the chunk's data: a payload, a check's value or a frame's digests */
    uint32_t data_size;
    const evr_known_name *name;   /* of the bus, handler, read or check */
    const evr_known_name *source; /* of the event or call */
    const evr_stored_type *type;
    const char *site;
    uint64_t number; /* the event's id; or a count: of reads, events left over, a frame's swaps */
    int64_t time_ns;
} evr_cue;

enum {
    EVR_SUPPLY_INPUT = EVR_READ_BUDGET + 1 /* the other kinds of supply are those of reads */
};

/* Followed by its data: a payload, a blob's bytes, or runs (store/runs.h). */
typedef struct evr_supply {
    const evr_known_name *name; /* of the read, or the input's bus */
    uint64_t frame;
    uint32_t segment; /* a read's, or the ordinal of an input's swap */
    uint32_t data_size;
    uint32_t kind;
    union {
        struct {
            evr_kind number;
            int32_t error;
            uint64_t count;
            uint64_t bits;
        } read;
        struct {
            uint64_t id;
            const evr_stored_type *type;
            const evr_known_name *source;
            const char *site;
        } input;
    };
} evr_supply;

static inline evr_bytes evr_supply_data(const evr_supply *supply)
{
    return (evr_bytes){(const uint8_t *)(supply + 1), supply->data_size};
}

/* The distance to the next one. */
static inline size_t evr_supply_size(const evr_supply *supply)
{
    return sizeof *supply + ((size_t)supply->data_size + 7) / 8 * 8;
}

/* A stretch of the script. It ends with a frame, whose checksum has then been verified, unless one
 * frame is too long for that. */
typedef struct evr_chunk {
    struct evr_chunk *next;
    EVR_ARRAY(evr_cue) cues;
    evr_buffer data;
    evr_buffer supplies;
    uint64_t frames; /* how many have ended by its end */
} evr_chunk;

size_t evr_chunk_size(const evr_chunk *chunk);
/* Takes the chunks that follow it too. */
void evr_chunks_destroy(evr_chunk *chunk);

/* Which cues a script has. Each level adds to the one before. */
typedef enum evr_detail {
    EVR_DETAIL_FRAMES,
    EVR_DETAIL_EFFECTS, /* events and checks */
    EVR_DETAIL_ALL
} evr_detail;

typedef struct evr_script evr_script;

/* The script borrows the recording. NULL on failure. */
evr_script *evr_script_open(evr_recording *recording, evr_detail detail, evr_error *error);
void evr_script_close(evr_script *script);
const evr_outline *evr_script_outline(const evr_script *script);

/* Replaces the chunk's contents. False when they are the last. */
bool evr_script_fill(evr_script *script, evr_chunk *chunk);

/* After the last chunk: why the script stops before the recording does, or NULL. */
const char *evr_script_gap(const evr_script *script);

#endif
