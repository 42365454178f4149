/* Suggestions for a misspelt name. */
#ifndef EVR_BASE_NEAREST_H
#define EVR_BASE_NEAREST_H

#include "base/buffer.h"

#define EVR_NEAREST_MAX 3

/* Start with {.wanted = text}, then offer every real name. Names are borrowed. */
typedef struct evr_nearest {
    const char *wanted;
    size_t count;
    const char *names[EVR_NEAREST_MAX]; /* nearest first */
    size_t distances[EVR_NEAREST_MAX];
} evr_nearest;

/* Keeps the name if it is a few edits away from the wanted one, or if one contains the other.
 * Case is ignored. */
void evr_nearest_offer(evr_nearest *nearest, const char *name);

/* Adds `; did you mean "a" or "b"?` with `prefix` before each name, or nothing if none is near. */
void evr_nearest_describe(const evr_nearest *nearest, const char *prefix, evr_buffer *out);

#endif
