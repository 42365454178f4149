/* JUnit XML has no schema, so this keeps to the elements that every CI system reads. */
#ifndef EVR_CLI_JUNIT_H
#define EVR_CLI_JUNIT_H

#include "cli/running/scoreboard.h"

void evr_junit_add_case(evr_buffer *cases, const evr_test_result *result);
void evr_junit_write(FILE *out, evr_scoreboard *board, uint64_t duration_ns);

#endif
