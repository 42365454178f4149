/* Giving a forked copy of a replay its own private files, descriptors and shared memory, so that
 * neither it nor the process that it came from sees what the other does next. */
#ifndef EVR_EFFECTS_SEPARATION_SEPARATION_H
#define EVR_EFFECTS_SEPARATION_SEPARATION_H

#include "base/error.h"

#include <stdint.h>
#include <sys/stat.h>

typedef struct evr_separation_options {
    /* Its private folder from now on. This must exist, inside the replay's first one, under a name
     * that starts with a dot. Such names at the top of a private folder are not copied. */
    const char *folder;
    dev_t output_device; /* of the terminal or pipe that leads to the tool */
    ino_t output_inode;
    const char *output; /* the path of the one that takes its place; empty to keep it */
    const void *shared; /* the start of one mapping that is to stay shared */
    uint64_t bytes_max;
    void (*copied_file)(const struct stat *old, const struct stat *copy);
} evr_separation_options;

/* In a process with one thread, whose effects are held, while the other process waits. It neither
 * locks nor allocates. `bytes` gets how much was copied. A failure's message says what the program
 * has that cannot be copied, and the process is then fit only to exit. The status is
 * EVR_ERROR_STATE if that is something which two processes cannot have at once. */
bool evr_separate(const evr_separation_options *options, uint64_t *bytes, evr_error *error);

#endif
