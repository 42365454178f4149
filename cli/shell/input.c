#include "cli/shell/input.h"

#include "cli/shell/diagnostic.h"

#include <inttypes.h>

evr_recording *evr_input_open(const char *path)
{
    evr_error error;
    evr_recording *recording = evr_recording_open(path, &error);
    if (!recording) {
        evr_tell("%s", error.message);
        return NULL;
    }
    const evr_run *run = evr_recording_run(recording);
    if (run->cut != EVR_CUT_NONE)
        evr_tell("warning: %s is incomplete: it stops in frame %" PRIu64 " because %s", path,
                 run->frames, evr_cut_reason(run->cut));
    return recording;
}

int evr_input_close(evr_recording *recording, int status)
{
    const evr_error *error = evr_recording_error(recording);
    if (error)
        status = evr_trouble("%s", error->message);
    evr_recording_close(recording);
    return status;
}
