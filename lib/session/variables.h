/* The EVR_* variables, as a request. A setuid program sees none of them. */
#ifndef EVR_SESSION_VARIABLES_H
#define EVR_SESSION_VARIABLES_H

#include "replay/channel.h"

/* NULL when it is unset or empty. */
const char *evr_variable(const char *name);

/* For EVR_RECORD and EVR_REPLAY, and their options. */
bool evr_variables_read(evr_request *request, double *speed, evr_error *error);

/* For every replay that no tool runs: takes EVR_BREAK, and the command that a report shows. */
bool evr_variables_read_debugging(evr_request *request, evr_error *error);

/* So that the program's children do not attach. */
void evr_variables_clear(void);

#endif
