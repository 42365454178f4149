/* schemas/ndjson.schema.json describes an event's line, and dump.schema.json a mark's. */
#include "tools/formats/export/export.h"
#include "tools/formats/record_json.h"

bool evr_export_ndjson(const evr_export *request, evr_error *error)
{
    (void)error;
    evr_json json = {.buffer = &request->page->line};
    evr_search search = evr_search_begin(request->recording, request->filter, request->monitor);
    evr_stored_event event;
    while (evr_page_is_writable(request->page) && evr_search_next(&search, &event)) {
        evr_json_object(&json, NULL);
        evr_json_event_members(&json, request->recording, &event);
        evr_json_end(&json);
        evr_page_flush(request->page);
        evr_recording_trim_names(request->recording);
    }
    return true;
}

bool evr_export_state_ndjson(const evr_export *request, evr_error *error)
{
    evr_json json = {.buffer = &request->page->line};
    evr_mark_search search;
    evr_mark_search_begin(&search, request->recording, request->filter, request->monitor);
    for (const evr_record *mark; (mark = evr_export_next_mark(request, &search));) {
        evr_json_record(&json, request->recording, mark);
        evr_page_flush(request->page);
    }
    evr_mark_reader_free(&search.marks);
    return evr_operation_end(&search.operation, true, error);
}
