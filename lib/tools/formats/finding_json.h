/* A replay's finding, for other programs to read. */
#ifndef EVR_FORMATS_FINDING_JSON_H
#define EVR_FORMATS_FINDING_JSON_H

#include "replay/finding.h"
#include "tools/formats/json.h"

/* "matched", "failed" or "unverified" */
const char *evr_result_word(evr_result result);
/* "match", "divergence" and so on. */
const char *evr_finding_kind_word(evr_finding_kind kind);

/* Adds the members of a finding, as schemas/replay.schema.json has them, to the open object. */
void evr_finding_write_json(const evr_finding *finding, evr_json *json);

/* Adds the member "gaps". */
void evr_gaps_write_json(const evr_verdict *verdict, evr_json *json);

/* Adds a member that lists those calls. */
void evr_unrecorded_write_json(const evr_unrecorded_call *calls, size_t count, const char *key,
                               evr_json *json);

#endif
