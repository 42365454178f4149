/* What a recording feeds a program, held in memory so that parts of it can be left out. */
#ifndef EVR_CLI_SCRIPT_H
#define EVR_CLI_SCRIPT_H

#include "store/builder.h"
#include "store/recording.h"

typedef enum evr_cue_kind {
    EVR_CUE_INPUT,
    EVR_CUE_READS,
    EVR_CUE_BLOB
} evr_cue_kind;

/* Names and types have the ids of the recording that the script came from. */
typedef struct evr_cue {
    evr_cue_kind kind;
    bool kept; /* if not, an input is left out and a poll gives its idle value */
    uint64_t frame;
    size_t offset, size; /* of a payload or blob, in the script's bytes */
    union {
        struct {
            const evr_stored_type *type;
            evr_name_id bus, source, site;
            uint32_t ordinal;
        } input;
        evr_new_read read;
    };
} evr_cue;

/* Zero is empty. */
typedef struct evr_script {
    evr_recording *recording; /* borrowed */
    EVR_ARRAY(evr_cue) cues;
    evr_buffer bytes;
    /* A frame that is not kept loses its reads, and its inputs go to the next one that is. */
    bool *frames_kept;
    uint64_t frame_count;
} evr_script;

bool evr_script_load(evr_script *script, evr_recording *recording, evr_error *error);
void evr_script_free(evr_script *script);

/* An input, or a poll that was not idle. */
bool evr_cue_is_stimulus(const evr_cue *cue);

/* Leaves out everything after this many of the frames that are kept. */
void evr_script_truncate(evr_script *script, uint64_t frames);

/* Writes what is kept as a recording to feed. */
bool evr_script_write(const evr_script *script, const char *path, evr_error *error);

#endif
