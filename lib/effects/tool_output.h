/* The files that coverage tools and sanitizers write. They are about the replay, not by the
 * program, and so they are real. */
#ifndef EVR_EFFECTS_TOOL_OUTPUT_H
#define EVR_EFFECTS_TOOL_OUTPUT_H

#include <stdbool.h>

bool evr_is_coverage_file(const char *path);

/* Whether evr itself is opening the ring of a replay that is being recorded. */
bool evr_is_own_ring(const char *path);

/* Makes the real folders that lead to it. */
void evr_make_coverage_folder(const char *path);

/* Tells of each file that they are going to write, as far as that is known now. A path need only be
 * right up to its last slash. */
void evr_find_tool_output(void (*found)(const char *path, void *context), void *context);

#endif
