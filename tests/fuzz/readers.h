/* Everything that reads a recording, run in this process. Each aborts if a promise is broken: a
 * failure with no message, output that is unsafe for a terminal, JSON that is not, or no end. */
#ifndef EVR_TESTS_READERS_H
#define EVR_TESTS_READERS_H

#include "base/buffer.h"

typedef struct reading {
    int status;       /* as the command's; for a replay, its evr_result */
    const char *out;  /* valid until the next reading */
    const char *told; /* stderr */
} reading;

enum {
    READER_TEXT,   /* the text form, which is all that a replay uses */
    READER_REPLAY, /* prints a hash of all that the program was given */
    READER_LOOSE_REPLAY,
    READERS = 24
};

const char *reader_name(unsigned reader);
reading read_with(unsigned reader, const char *path);

#endif
