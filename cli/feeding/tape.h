/* What a recording feeds a program, held in memory so that parts of it can be left out. */
#ifndef EVR_CLI_TAPE_H
#define EVR_CLI_TAPE_H

#include "store/builder.h"
#include "store/recording.h"

typedef enum evr_tape_item_kind {
    EVR_TAPE_INPUT,
    EVR_TAPE_READS,
    EVR_TAPE_BLOB
} evr_tape_item_kind;

/* Names and types have the ids of the recording that the tape came from. */
typedef struct evr_tape_item {
    evr_tape_item_kind kind;
    bool kept; /* if not, an input is left out and a poll gives its idle value */
    uint64_t frame;
    size_t offset, size; /* of a payload or blob, in the tape's bytes */
    union {
        struct {
            const evr_stored_type *type;
            evr_name_id bus, source, site;
            uint32_t ordinal;
        } input;
        evr_new_read read;
    };
} evr_tape_item;

/* Zero is empty. */
typedef struct evr_tape {
    evr_recording *recording; /* borrowed */
    EVR_ARRAY(evr_tape_item) entries;
    evr_buffer bytes;
    /* A frame that is not kept loses its reads, and its inputs go to the next one that is. */
    bool *frames_kept;
    uint64_t frame_count;
} evr_tape;

bool evr_tape_load(evr_tape *tape, evr_recording *recording, evr_error *error);
void evr_tape_free(evr_tape *tape);

/* An input, or a poll that was not idle. */
bool evr_tape_item_is_stimulus(const evr_tape_item *item);

/* Leaves out everything after this many of the frames that are kept. */
void evr_tape_truncate(evr_tape *tape, uint64_t frames);

/* Writes what is kept as a recording to feed. */
bool evr_tape_write(const evr_tape *tape, const char *path, evr_error *error);

#endif
