#include "capture/frames.h"

#include "bus/tracking.h"
#include "capture/output.h"
#include "stream/hooks.h"

static struct {
    uint64_t programs_own; /* as of the session's start */
    uint64_t programs_own_lately;
    uint64_t ended;
    uint64_t last_with_screen; /* plus 1 */
    evr_frame_cause strongest;
} frames;

void evr_frames_begin(void)
{
    frames.programs_own = frames.programs_own_lately = evr_this_thread.frames;
    frames.strongest = EVR_FRAME_BY_WAITING;
    frames.ended++;
}

void evr_call_end_frame_anyway(const evr_call *call)
{
    frames.ended++;
    evr_output_check_all(call);
    evr_check_tracked();
    EVR_REPORT(.kind = EVR_RECORD_FRAME, .names.site = evr_call_site(call));
}

/* A bus that is dispatched only now and then must not leave a game's loop without frames. */
static bool program_ends_frames(evr_frame_cause cause)
{
    if (cause == EVR_FRAME_BY_WAITING)
        return evr_this_thread.frames != frames.programs_own;
    const bool has_just_ended_one = evr_this_thread.frames != frames.programs_own_lately;
    frames.programs_own_lately = evr_this_thread.frames;
    return has_just_ended_one || evr_this_thread.calls_frame;
}

void evr_call_end_frame(const evr_call *call, evr_frame_cause cause)
{
    if (!call->is_captured || cause < frames.strongest)
        return;
    frames.strongest = cause;
    if (!program_ends_frames(cause))
        evr_call_end_frame_anyway(call);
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
