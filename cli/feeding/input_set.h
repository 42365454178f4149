/* What a recording feeds a program, held in memory so that parts of it can be left out. */
#ifndef EVR_CLI_FEEDING_INPUT_SET_H
#define EVR_CLI_FEEDING_INPUT_SET_H

#include "store/builder.h"
#include "store/recording.h"

/* An input, a blob, or one run of a read's results. */
typedef struct evr_input_item {
    evr_record record; /* with the ids of the recording that it came from */
    size_t offset;     /* of its data, in the set's bytes */
    bool kept;         /* if not, an input is left out and a poll gives its idle value */
} evr_input_item;

/* Zero is empty. */
typedef struct evr_input_set {
    evr_recording *recording; /* borrowed */
    EVR_ARRAY(evr_input_item) entries;
    evr_buffer bytes;
    /* A frame that is not kept loses its reads, and its inputs go to the next one that is. */
    bool *frames_kept;
    uint64_t frame_count;
} evr_input_set;

bool evr_input_set_load(evr_input_set *tape, evr_recording *recording, evr_error *error);
void evr_input_set_free(evr_input_set *tape);

/* An input, or a poll that was not idle. */
bool evr_input_item_is_stimulus(const evr_input_item *item);

/* Leaves out everything after this many of the frames that are kept. */
void evr_input_set_truncate(evr_input_set *tape, uint64_t frames);

/* Writes what is kept as a recording to feed. */
bool evr_input_set_write(const evr_input_set *tape, const char *path, evr_error *error);

#endif
