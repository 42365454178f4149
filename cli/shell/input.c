#include "cli/shell/input.h"

#include "cli/shell/command.h"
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

evr_filter *evr_input_filter(evr_recording *recording, char *const *terms, size_t count)
{
    evr_error error;
    evr_filter *filter =
        evr_filter_from_words(recording, (const char *const *)terms, count, &error);
    if (!filter)
        evr_input_trouble(recording, &error);
    else if (evr_filter_warning(filter))
        evr_tell("warning: %s", evr_filter_warning(filter));
    return filter;
}

int evr_input_trouble(const evr_recording *recording, const evr_error *error)
{
    return evr_recording_error(recording) ? EVR_EXIT_TROUBLE : evr_trouble("%s", error->message);
}

int evr_input_close(evr_recording *recording, int status)
{
    const evr_error *error = evr_recording_error(recording);
    if (error)
        status = evr_trouble("%s", error->message);
    evr_recording_close(recording);
    return status;
}
