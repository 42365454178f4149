/* A path that the user gave, as a recording that the library can replay. A text recording is
 * imported into a temporary file. */
#ifndef EVR_FILES_REPLAYABLE_H
#define EVR_FILES_REPLAYABLE_H

#include "store/recording.h"

typedef struct evr_replayable {
    const char *name; /* the user's path, for messages */
    const char *path; /* to open or replay */
    bool is_text;
} evr_replayable;

/* `name` is borrowed. Fails if it is neither valid text nor a readable recording that has its
 * start. */
bool evr_replayable_open(evr_replayable *replayable, const char *name, evr_error *error);

/* Does nothing to one that is zero or failed to open. */
void evr_replayable_close(evr_replayable *replayable);

/* `suffix` includes its dot, and matches in any case. */
bool evr_path_has_suffix(const char *path, const char *suffix);

/* Both go by the name alone: a text recording ends in .jsonl, and a SQLite one usually in .evr. */
bool evr_path_is_text(const char *path);
bool evr_path_is_recording(const char *path);

#endif
