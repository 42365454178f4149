/* schemas/ndjson.schema.json describes each line. */
#include "cli/export/formats.h"
#include "tools/formats/record_json.h"

bool evr_export_ndjson(const evr_export *request, evr_error *error)
{
    (void)error;
    evr_json json = {.out = request->out};
    evr_search search = evr_search_begin(request->recording, request->filter, request->monitor);
    evr_stored_event event;
    while (!ferror_unlocked(request->out) && evr_search_next(&search, &event)) {
        evr_json_object(&json, NULL);
        evr_json_event_members(&json, request->recording, &event);
        evr_json_end(&json);
    }
    return true;
}
