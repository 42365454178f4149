/* How a run ended, as JSON. */
#ifndef EVR_CLI_REPORT_RUN_JSON_H
#define EVR_CLI_REPORT_RUN_JSON_H

#include "cli/shell/json.h"
#include "store/recording.h"

/* Adds the members "live", "complete", "incomplete_because" and "ending". */
void evr_json_ending_members(evr_json *json, evr_recording *recording);

#endif
