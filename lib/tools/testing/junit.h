/* A suite's results as JUnit XML. That has no schema, so this keeps to the elements that every CI
 * system reads. The totals come first in the file, so the cases are gathered in a buffer. */
#ifndef EVR_TESTING_JUNIT_H
#define EVR_TESTING_JUNIT_H

#include "tools/testing/test_result.h"

void evr_junit_add_case(evr_buffer *cases, const char *path, const evr_test_result *result);

/* `counts` has the number of cases for each evr_result. Write errors are left in the stream. */
void evr_junit_write(FILE *out, const char *cases, const size_t *counts, uint64_t duration_ns);

#endif
