/* How a recording that accept has just made differs from the one that it would replace. */
#ifndef EVR_CLI_CHANGES_H
#define EVR_CLI_CHANGES_H

#include "base/map.h"
#include "store/recording.h"

typedef struct evr_name_count {
    const char *noun; /* "event", "handler" or "check" */
    char *name;
    uint64_t counts[2]; /* old, new */
} evr_name_count;

/* Zero is empty. Only the logic thread counts. */
typedef struct evr_changes {
    evr_run runs[2]; /* without their origins' text */
    size_t added;
    EVR_ARRAY(evr_name_count) tallies;
    evr_map numbers;
} evr_changes;

/* First the old recording, then the new. */
bool evr_changes_add(evr_changes *changes, const char *path, evr_error *error);
void evr_changes_free(evr_changes *changes);

/* Each adds indented lines, safe for a terminal. Losses are ways in which it would test less. */
void evr_changes_describe(const evr_changes *changes, evr_buffer *out);
void evr_changes_describe_losses(const evr_changes *changes, evr_buffer *out);

/* Whether the old one is a scenario, which expects nothing. */
bool evr_changes_begin_with_scenario(const evr_changes *changes);

#endif
