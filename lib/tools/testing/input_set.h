/* A recording's inputs and reads, held in memory so that the shrinker can leave parts out. */
#ifndef EVR_TESTING_INPUT_SET_H
#define EVR_TESTING_INPUT_SET_H

#include "store/streams.h"

/* An input, a blob, a line of an arrival, or a read's result with how many times in a row it came.
 * Or else a post, a receipt, or a side stream's JOB or FRAME, which are never left out one by one.
 */
typedef struct evr_input_item {
    evr_record record; /* with the ids of the recording that it came from, and the logic's frame */
    uint32_t stream;   /* from 1, in the set's; 0 for the logic */
    size_t offset;     /* of its data, in the set's bytes */
    bool kept;         /* if not, an input is left out and a poll gives its idle value */
    bool is_line, ends_blob;
    bool has_receipts, has_inputs; /* the turn that a FRAME begins */
} evr_input_item;

typedef struct evr_input_stream {
    bool is_job;
    evr_name_id name;
    uint64_t key;
    size_t turn; /* its latest FRAME so far, from 1 */
} evr_input_stream;

/* In which swaps a rerun takes in the events that threads post to each other. */
typedef enum evr_post_schedule {
    EVR_POSTS_AS_THEY_COME,  /* and each of the logic's frames waits for the work under way */
    EVR_POSTS_TO_LOGIC_KEPT, /* the logic's keep to the recorded swaps */
    EVR_POSTS_ALL_KEPT       /* so do those of other threads, which is slow where one is lacking */
} evr_post_schedule;

/* Zero is empty. */
typedef struct evr_input_set {
    evr_recording *recording;       /* borrowed */
    EVR_ARRAY(evr_input_item) list; /* in the recorded order */
    EVR_ARRAY(evr_input_stream) streams;
    evr_buffer bytes;
    evr_post_schedule schedule;
    bool has_threads; /* it has side streams or posts */
    /* A frame that is not kept loses its receipts, and its reads but for those of jobs. Its inputs
     * go to the next one that is. */
    bool *frames_kept;
    uint64_t frame_count;
} evr_input_set;

/* Everything starts as kept. Free the set even if this fails. */
bool evr_input_set_load(evr_input_set *set, evr_recording *recording, evr_error *error);
void evr_input_set_free(evr_input_set *set);

/* Whether leaving the item out would change the run: it is an input, a line, or a poll that is not
 * idle, and has not gone already. Values and other blobs always stay, since the program needs some
 * result. */
bool evr_input_set_can_remove(const evr_input_set *set, const evr_input_item *item);

/* Leaves out everything after this many of the frames that are kept. */
void evr_input_set_truncate(evr_input_set *set, uint64_t frames);

static inline evr_bytes evr_input_item_data(const evr_input_set *set, const evr_input_item *item)
{
    const size_t size = item->record.data.size;
    return (evr_bytes){size ? set->bytes.data + item->offset : NULL, size};
}

/* In candidate.c. Writes what is kept as a new recording, to rerun the program on. */
bool evr_input_set_write(const evr_input_set *set, const char *path, evr_error *error);

typedef struct evr_input_size {
    uint64_t inputs, active_polls;
    uint64_t frames; /* without the last, which never ends; the other commands count the same way */
} evr_input_size;

/* How much is kept. */
evr_input_size evr_input_set_size(const evr_input_set *set);

/* "3 inputs, 2 active polls, 5 frames" */
void evr_say_input_size(evr_buffer *out, evr_input_size size);

#endif
