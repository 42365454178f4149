/* An output file that appears whole or not at all. It is written under a temporary name, which a
 * signal or a failure removes. Calls that return false have told the user why. */
#ifndef EVR_CLI_OUTPUT_H
#define EVR_CLI_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

typedef struct evr_output {
    FILE *stream;          /* after evr_output_open */
    const char *temporary; /* after evr_output_reserve: where to make the recording */
    const char *path;
    bool force;
} evr_output;

/* For text. NULL and "-" mean stdout, and a device or pipe is written directly. Without `force`, a
 * file that exists is refused. */
bool evr_output_open(evr_output *output, const char *path, bool force);

/* For a recording, which the caller or a program then makes at `temporary`, and closes. */
bool evr_output_reserve(evr_output *output, const char *path, bool force);

/* Checks for write errors and gives the file its name. It ends the output, whatever the result. */
bool evr_output_commit(evr_output *output);

/* Does nothing to an output that is zero or has ended. */
void evr_output_discard(evr_output *output);

/* Whether a SQLite recording may have that name: one that is read as text would not open again. */
bool evr_output_suits_recording(const char *path);

#endif
