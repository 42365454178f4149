/* The names by which a replay and the tools know some records of a captured run. */
#ifndef EVR_STREAM_CAPTURED_NAMES_H
#define EVR_STREAM_CAPTURED_NAMES_H

#include <stdbool.h>
#include <string.h>

#define EVR_STDOUT_CHECK "stdout"
#define EVR_SENT_PREFIX "to "
#define EVR_ARRIVAL_PREFIX "from "

/* A check of the program's output. It is never new: a run that has none had no such output. */
static inline bool evr_is_output_name(const char *name)
{
    return strcmp(name, EVR_STDOUT_CHECK) == 0 ||
           strncmp(name, EVR_SENT_PREFIX, strlen(EVR_SENT_PREFIX)) == 0;
}

/* A blob of something that arrived. The program could as well have run without any of its lines. */
static inline bool evr_is_arrival_name(const char *name)
{
    return strncmp(name, EVR_ARRIVAL_PREFIX, strlen(EVR_ARRIVAL_PREFIX)) == 0;
}

#endif
