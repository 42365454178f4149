/* An output file that appears whole or not at all. It is written under a temporary name in the same
 * folder, and renamed at the end. Without `force`, a file that exists is refused; one that a
 * program is recording to always is. A file that is replaced keeps its mode. Every error's message
 * starts with the path. */
#ifndef EVR_FILES_OUTPUT_H
#define EVR_FILES_OUTPUT_H

#include "base/error.h"

#include <stdio.h>

typedef struct evr_output {
    FILE *stream;          /* after evr_output_open */
    const char *temporary; /* after evr_output_reserve: where to make the recording */
    const char *path;      /* borrowed */
    bool force;
} evr_output;

/* Whether a file could be written at `path`, so that long work can fail before it begins. */
bool evr_output_check(const char *path, bool force, evr_error *error);

/* For text. NULL and "-" mean stdout, and a device or pipe is written directly. A new file is its
 * owner's alone, as a recording is, since it may hold the same inputs. */
bool evr_output_open(evr_output *output, const char *path, bool force, evr_error *error);

/* The same for a report that is meant for others: the umask decides who may read a new file. */
bool evr_output_open_shared(evr_output *output, const char *path, bool force, evr_error *error);

/* For a SQLite recording, which the caller or a program then makes at `temporary`, and closes. A
 * name that ends in .jsonl is refused, since the file would later be read as text. */
bool evr_output_reserve(evr_output *output, const char *path, bool force, evr_error *error);

/* Checks for write errors and gives the file its name. It ends the output, whatever the result. */
bool evr_output_commit(evr_output *output, evr_error *error);

/* Ends the output and leaves no file. Does nothing to one that is zero, failed or has ended. */
void evr_output_discard(evr_output *output);

#endif
