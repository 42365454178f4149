/* Most of a screen's checks hold only what has changed, and now and then one holds it all. So the
 * search starts a little way back, and ever further back until it meets such a one. */
#include "store/screens.h"

#include "store/trace.h"
#include "stream/captured_names.h"

enum {
    FRAMES_BACK = 64,
    GROWTH = 4
};

static bool has_screens(evr_recording *recording)
{
    const evr_run *run = evr_recording_run(recording);
    for (evr_name_id id = 1; run->setup.captured && id <= run->names; id++)
        if (strcmp(evr_recording_name(recording, id), EVR_SCREEN_CHECK) == 0)
            return true;
    return false;
}

static void apply_from(evr_recording *recording, uint64_t first_frame, uint64_t frame,
                       uint64_t last_mark, evr_screen *screen)
{
    evr_trace *trace = evr_trace_open(recording, first_frame);
    for (evr_record *record; trace && (record = evr_trace_next(trace)) && record->frame <= frame;) {
        if (record->kind != EVR_RECORD_CHECK)
            continue;
        if (record->id > last_mark)
            break;
        evr_recording_resolve(recording, record);
        evr_screen_apply(screen, evr_screen_value(record));
    }
    evr_trace_close(trace);
}

bool evr_recording_screen(evr_recording *recording, uint64_t frame, uint64_t last_mark,
                          evr_screen *screen)
{
    evr_screen_free(screen);
    if (!has_screens(recording))
        return false;
    const uint64_t frames = evr_recording_run(recording)->frames;
    frame = frame < frames ? frame : frames;
    for (uint64_t back = FRAMES_BACK, first = 1; first && !screen->cells; back *= GROWTH) {
        first = frame > back ? frame - back : 0;
        apply_from(recording, first, frame, last_mark, screen);
    }
    return screen->cells;
}
