/* How a run ended, as JSON. */
#ifndef EVR_FORMATS_RUN_JSON_H
#define EVR_FORMATS_RUN_JSON_H

#include "store/recording.h"
#include "tools/formats/json.h"

/* Adds the members "live", "complete", "incomplete_because" and "ending". */
void evr_json_ending_members(evr_json *json, evr_recording *recording);

#endif
