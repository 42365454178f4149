#include "replay/outline.h"

#include "store/trace.h"

#include <stdlib.h>

enum {
    EPILOGUE_RECORDS = 10000
};

static bool survey_last_frame(evr_recording *recording, evr_outline *outline)
{
    evr_trace *trace = evr_trace_open(recording, outline->run.frames);
    if (!trace)
        return false;
    evr_recording_frame(recording, outline->run.frames, &outline->last_frame);
    bool empty = !outline->run.origin.lean || !outline->last_frame.events, epilogue = true;
    size_t seen = 0;
    for (const evr_record *record; epilogue && (record = evr_trace_next(trace));) {
        const evr_stored_mark *mark = record->kind == EVR_RECORD_MARK ? record->mark : NULL;
        const bool reads = mark && mark->kind == EVR_MARK_READ;
        if (record->thread || (mark && !reads && mark->kind != EVR_MARK_CHECK))
            continue;
        empty = false;
        epilogue = !reads && record->kind != EVR_RECORD_SWAP && ++seen < EPILOGUE_RECORDS;
    }
    outline->last_frame_is_empty = empty;
    outline->last_frame_is_epilogue = epilogue;
    evr_trace_close(trace);
    return true;
}

static bool list_types(evr_recording *recording, evr_outline *outline)
{
    for (evr_type_id id = 0; id < outline->run.types; id++) {
        const evr_stored_type *type = evr_recording_type(recording, id + 1);
        const evr_stored_type **listed = type ? EVR_ARRAY_PUSH(&outline->types) : NULL;
        if (!listed)
            return false;
        *listed = type;
    }
    return true;
}

bool evr_outline_read(evr_outline *outline, evr_recording *recording)
{
    outline->run = *evr_recording_run(recording);
    return list_types(recording, outline) && survey_last_frame(recording, outline);
}

void evr_outline_free(evr_outline *outline)
{
    free(outline->types.items);
}
