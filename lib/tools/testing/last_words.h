/* What a program says on stderr as it fails, by which two failures that end alike are told
 * apart. */
#ifndef EVR_TESTING_LAST_WORDS_H
#define EVR_TESTING_LAST_WORDS_H

#include "base/buffer.h"

enum {
    EVR_LAST_WORDS_LINES = 20
};

/* A line is known by its shape, which is a hash that leaves out its numbers. 0 is no line. */
typedef struct evr_last_words {
    uint64_t lines[EVR_LAST_WORDS_LINES]; /* each must be said */
    uint64_t last, last_error;            /* and these must be the last of their kind */
    bool ignores_last, ignores_last_error;
} evr_last_words;

/* Each of these takes all that one run wrote to stderr. */

evr_last_words evr_last_words_of(evr_bytes failing);

/* From a second run of the same inputs: what it does not say again cannot be asked of any run. */
void evr_last_words_drop_unsteady(evr_last_words *self, evr_bytes failing_again);

/* From a run that did not fail: what it says too is only the program's log. */
void evr_last_words_drop_routine(evr_last_words *self, evr_bytes passing);

/* For an abort. An assertion or a sanitizer names its fault in one line, and the rest, such as an
 * allocator's complaint, changes with the heap. */
void evr_last_words_keep_only_error(evr_last_words *self);

bool evr_last_words_are_in(const evr_last_words *self, evr_bytes output);

/* Adds those lines as this run said them, in order and escaped. */
void evr_last_words_quote(const evr_last_words *self, evr_bytes output, evr_buffer *out);

#endif
