#include "tools/analysis/cause/why_not.h"

#include "tools/analysis/wording/wording.h"

#include <inttypes.h>

const char *evr_absence_reason_name(evr_absence_reason reason)
{
    static const char *const names[] = {
        [EVR_ABSENCE_RAN] = "ran",
        [EVR_ABSENCE_UNTRACED] = "untraced",
        [EVR_ABSENCE_NEVER_SUBSCRIBED] = "never_subscribed",
        [EVR_ABSENCE_OTHER_BUS] = "other_bus",
        [EVR_ABSENCE_OTHER_TYPE] = "other_type",
        [EVR_ABSENCE_OTHER_CATEGORY] = "other_category",
        [EVR_ABSENCE_OTHER_SOURCE] = "other_source",
        [EVR_ABSENCE_NOT_YET_SUBSCRIBED] = "not_yet_subscribed",
        [EVR_ABSENCE_REMOVED] = "removed",
        [EVR_ABSENCE_NO_BUBBLE] = "no_bubble",
        [EVR_ABSENCE_UNEXPLAINED] = "unexplained",
        [EVR_ABSENCE_STILL_QUEUED] = "still_queued",
        [EVR_ABSENCE_CANCELLED] = "cancelled",
        [EVR_ABSENCE_CONSUMED] = "consumed",
        [EVR_ABSENCE_STOPPED] = "stopped",
        [EVR_ABSENCE_ABORTED] = "aborted",
        [EVR_ABSENCE_UNFINISHED] = "unfinished",
    };
    return names[reason];
}

/* " in frame 3 by on_quit handling #12 Key (game.c:40)" */
static void say_occasion(evr_buffer *out, evr_recording *recording, const evr_record *mark)
{
    if (!mark->id)
        return;
    evr_buffer_printf(out, " in frame %" PRIu64, mark->frame);
    if (mark->cause.event) {
        evr_buffer_add_text(out, " by ");
        evr_say_cause(out, recording, mark->cause);
    }
    evr_say_named(out, " (", recording, mark->site);
    evr_buffer_add_text(out, mark->site ? ")" : "");
}

static void say_mismatch(evr_buffer *out, evr_recording *recording, const evr_absence *absence,
                         const char *what)
{
    evr_buffer_printf(out, "%s; it subscribed to ", what);
    evr_say_interest(out, recording, &absence->subscription);
    say_occasion(out, recording, &absence->subscription);
}

static void say_other_handler(evr_buffer *out, evr_recording *recording,
                              const evr_stored_call *call, const char *deed)
{
    evr_say_name(out, recording, call->handler);
    evr_buffer_add_text(out, deed);
    evr_say_named(out, " at ", recording, call->node);
    if (call->phase != EVR_CALL_DIRECT)
        evr_buffer_printf(out, ", in the %s phase", evr_call_phase_name(call->phase));
}

static void say_reason(evr_buffer *out, evr_recording *recording, const evr_absence *absence)
{
    const bool live = evr_recording_run(recording)->live;
    switch (absence->reason) {
    case EVR_ABSENCE_OTHER_BUS:
        say_mismatch(out, recording, absence, "it listens on another bus");
        return;
    case EVR_ABSENCE_OTHER_TYPE:
        say_mismatch(out, recording, absence, "it does not listen to this type");
        return;
    case EVR_ABSENCE_OTHER_CATEGORY:
        say_mismatch(out, recording, absence, "the type is in none of its categories");
        return;
    case EVR_ABSENCE_OTHER_SOURCE:
        say_mismatch(out, recording, absence, "it listens to another source");
        return;
    case EVR_ABSENCE_NO_BUBBLE:
        say_mismatch(out, recording, absence, "the event does not bubble");
        return;
    case EVR_ABSENCE_NOT_YET_SUBSCRIBED:
        say_mismatch(out, recording, absence, "it was not yet subscribed when the delivery began");
        return;
    case EVR_ABSENCE_REMOVED:
        evr_buffer_add_text(out, "it was removed");
        evr_say_removal(out, absence->ending.removal);
        say_occasion(out, recording, &absence->ending);
        return;
    case EVR_ABSENCE_CANCELLED:
        evr_buffer_add_text(out, "the event was cancelled");
        say_occasion(out, recording, &absence->ending);
        return;
    case EVR_ABSENCE_STILL_QUEUED:
        evr_buffer_add_text(out, live ? "the event is still queued"
                                      : "the event was still queued when the recording ended");
        return;
    case EVR_ABSENCE_CONSUMED:
        say_other_handler(out, recording, &absence->call, " consumed the event first");
        return;
    case EVR_ABSENCE_STOPPED:
        say_other_handler(out, recording, &absence->call, " stopped propagation");
        return;
    case EVR_ABSENCE_ABORTED:
        say_other_handler(out, recording, &absence->call, " left by an exception or longjmp");
        return;
    case EVR_ABSENCE_UNFINISHED:
        if (absence->call.handler)
            say_other_handler(out, recording, &absence->call,
                              live ? " is still running" : " never returned");
        else
            evr_buffer_add_text(out, "the recording ends before its turn");
        return;
    case EVR_ABSENCE_NEVER_SUBSCRIBED:
        evr_buffer_add_text(out, "the recording has no subscription for it");
        return;
    default:
        say_mismatch(out, recording, absence, "the recording does not show why");
    }
}

void evr_say_absence(evr_buffer *out, evr_recording *recording, const evr_absence *absence)
{
    if (absence->reason == EVR_ABSENCE_UNTRACED) {
        evr_buffer_add_text(out, "this recording does not hold the event's delivery; "
                                 "`evr replay --record` gives the full trace");
        return;
    }
    evr_say_name(out, recording, absence->handler);
    if (absence->reason == EVR_ABSENCE_RAN) {
        evr_buffer_add_text(out, " did run: ");
        evr_say_call(out, recording, &absence->call);
        return;
    }
    evr_buffer_add_text(out, " did not run: ");
    say_reason(out, recording, absence);
}
