/* A summary of changes, for other programs to read. */
#ifndef EVR_FORMATS_CHANGES_JSON_H
#define EVR_FORMATS_CHANGES_JSON_H

#include "tools/analysis/changes/changes.h"
#include "tools/formats/json.h"

/* Adds the member "changes", as schemas/replay.schema.json has it, to the open object. */
void evr_changes_write_json(const evr_changes *changes, evr_json *json);

#endif
