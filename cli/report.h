/* The opening and closing steps of a command that reads a recording and prints to stdout. */
#ifndef EVR_CLI_REPORT_H
#define EVR_CLI_REPORT_H

#include "cli/command.h"
#include "tools/formats/page.h"

/* Returns the exit status. */
typedef int evr_reporter(const evr_invocation *call, evr_recording *recording, evr_page *page);

/* Calls `report` with the recording that the first operand names, and a page on stdout. Returns its
 * status; but if the recording cannot be opened, reading met damage or the page ran out of memory,
 * says so and returns EVR_EXIT_TROUBLE. */
int evr_run_report(const evr_invocation *call, evr_reporter *report);

/* The page that such a report gets. The caller frees its line. */
evr_page evr_report_page(const evr_recording *recording);

#endif
