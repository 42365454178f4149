/* The results of `evr test`, as text or JSON on stdout, and as JUnit XML. */
#ifndef EVR_CLI_SCOREBOARD_H
#define EVR_CLI_SCOREBOARD_H

#include "cli/running/replaying.h"
#include "tools/formats/json.h"

typedef struct evr_test_result {
    const char *path;
    evr_finding finding;
    uint64_t duration_ns;
    evr_buffer output; /* the end of it, escaped, if the test did not pass */
} evr_test_result;

typedef struct evr_scoreboard {
    evr_json json;                        /* `out` is NULL for text */
    size_t counts[EVR_CANNOT_VERIFY + 1]; /* by evr_result */
    evr_buffer junit_cases;
    uint64_t started_ns;
} evr_scoreboard;

void evr_scoreboard_begin(evr_scoreboard *board, bool as_json);
void evr_scoreboard_add(evr_scoreboard *board, const evr_test_result *result);

/* Prints the summary, and writes JUnit XML unless `junit` is NULL. Returns the exit status. */
int evr_scoreboard_end(evr_scoreboard *board, FILE *junit);

void evr_scoreboard_free(evr_scoreboard *board);

#endif
