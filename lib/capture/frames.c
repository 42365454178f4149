#include "capture/frames.h"

#include "bus/thread.h"
#include "capture/output.h"
#include "capture/sites.h"
#include "stream/hooks.h"

static struct {
    uint64_t programs_own; /* as of the session's start */
    uint64_t ended;
    uint64_t last_with_screen; /* plus 1 */
    evr_frame_cause strongest;
} frames;

void evr_frames_begin(void)
{
    frames.programs_own = evr_this_thread.frames;
    frames.strongest = EVR_FRAME_BY_WAITING;
    frames.ended++;
}

void evr_call_end_frame(const evr_call *call, evr_frame_cause cause)
{
    if (!call->is_captured || evr_this_thread.frames != frames.programs_own ||
        cause < frames.strongest)
        return;
    frames.strongest = cause;
    frames.ended++;
    evr_output_check_all(call);
    EVR_REPORT(.kind = EVR_RECORD_FRAME, .names.site = evr_site_of_caller(call->caller));
}

uint64_t evr_frames_ended(void)
{
    return frames.ended + evr_this_thread.frames;
}

void evr_frame_add_screen(void)
{
    frames.last_with_screen = evr_frames_ended() + 1;
}

bool evr_frame_has_screen(void)
{
    return frames.last_with_screen == evr_frames_ended() + 1;
}

bool evr_waiting_ends_frames(void)
{
    return evr_this_thread.frames == frames.programs_own &&
           frames.strongest == EVR_FRAME_BY_WAITING;
}
