#include "tools/formats/run_json.h"

#include "tools/analysis/wording/wording.h"
#include "tools/formats/record_json.h"

void evr_json_ending_members(evr_json *json, evr_recording *recording)
{
    static const char *const kinds[] = {NULL, "exit", "stop", "signal", "death"};
    const evr_run *run = evr_recording_run(recording);
    const evr_error *damage = evr_recording_error(recording);
    evr_json_bool(json, "live", run->live);
    evr_json_bool(json, "complete", !run->live && !run->cut && !damage);
    evr_json_string(json, "incomplete_because",
                    damage     ? damage->message
                    : run->cut ? evr_cut_reason(run->cut)
                               : NULL);
    evr_json_object(json, "ending");
    evr_json_string(json, "kind", kinds[run->ending.kind]);
    if (run->ending.kind == EVR_END_EXIT || run->ending.kind == EVR_END_SIGNAL)
        evr_json_int(json, "code", run->ending.code);
    else
        evr_json_null(json, "code");
    evr_json_name(json, "handler", recording, run->cut ? 0 : run->running.handler);
    evr_json_id(json, "event", run->cut ? 0 : run->running.event);
    evr_buffer text = {0};
    evr_say_ending(&text, recording);
    evr_json_string(json, "text", evr_buffer_text(&text));
    evr_buffer_free(&text);
    evr_json_end(json);
}
