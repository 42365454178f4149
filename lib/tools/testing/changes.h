/* A summary of how two recordings differ: in their endings, their frames, and how often the logic
 * thread met each event type, handler and check. It only counts. Whether a run matches is for the
 * comparator (stream/compare.h) to say. */
#ifndef EVR_TESTING_CHANGES_H
#define EVR_TESTING_CHANGES_H

#include "base/map.h"
#include "store/recording.h"

enum {
    EVR_OLD,
    EVR_NEW
};

typedef struct evr_name_count {
    const char *noun; /* "event", "handler" or "check" */
    char *name;
    uint64_t counts[2]; /* old, new */
} evr_name_count;

/* Zero is empty. */
typedef struct evr_changes {
    evr_run runs[2]; /* old, new; without their setups' text */
    size_t added;
    EVR_ARRAY(evr_name_count) names;
    evr_map index; /* from the hash of a noun and name to its place in `names`, plus 1 */
} evr_changes;

/* Call it for the old recording, and then for the new. Fails if the file cannot be read. */
bool evr_changes_add(evr_changes *changes, const char *path, evr_error *error);
void evr_changes_free(evr_changes *changes);

/* Each adds indented lines that are safe for a terminal. Losses are the ways in which the new
 * recording would test less than the old. */
void evr_changes_describe(const evr_changes *changes, evr_buffer *out);
void evr_changes_describe_losses(const evr_changes *changes, evr_buffer *out);

/* A scenario is a text recording that lists only inputs, and so expects nothing. */
bool evr_changes_old_is_scenario(const evr_changes *changes);

#endif
