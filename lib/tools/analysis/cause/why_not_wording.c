#include "tools/analysis/cause/why_not.h"

#include "tools/analysis/wording/wording.h"

#include <inttypes.h>

/* Each reason's name, and the phrase that its sentence is built around. */
static const struct {
    const char *name, *phrase;
} reasons[] = {
    [EVR_WHY_NOT_RAN] = {"ran", NULL},
    [EVR_WHY_NOT_UNTRACED] = {"untraced", NULL},
    [EVR_WHY_NOT_NEVER_SUBSCRIBED] = {"never_subscribed",
                                      "the recording has no subscription for it"},
    [EVR_WHY_NOT_OTHER_BUS] = {"other_bus", "it listens on another bus"},
    [EVR_WHY_NOT_OTHER_TYPE] = {"other_type", "it does not listen to this type"},
    [EVR_WHY_NOT_OTHER_CATEGORY] = {"other_category", "the type is in none of its categories"},
    [EVR_WHY_NOT_OTHER_SOURCE] = {"other_source", "it listens to another source"},
    [EVR_WHY_NOT_NOT_YET_SUBSCRIBED] = {"not_yet_subscribed",
                                        "it was not yet subscribed when the delivery began"},
    [EVR_WHY_NOT_REMOVED] = {"removed", "it was removed"},
    [EVR_WHY_NOT_NO_BUBBLE] = {"no_bubble", "the event does not bubble"},
    [EVR_WHY_NOT_UNEXPLAINED] = {"unexplained", "the recording does not show why"},
    [EVR_WHY_NOT_STILL_QUEUED] = {"still_queued",
                                  "the event was still queued when the recording ended"},
    [EVR_WHY_NOT_CANCELLED] = {"cancelled", "the event was cancelled"},
    [EVR_WHY_NOT_CONSUMED] = {"consumed", " consumed the event first"},
    [EVR_WHY_NOT_STOPPED] = {"stopped", " stopped propagation"},
    [EVR_WHY_NOT_ABORTED] = {"aborted", " left by an exception or longjmp"},
    [EVR_WHY_NOT_UNFINISHED] = {"unfinished", " never returned"},
};

const char *evr_why_not_reason_name(evr_why_not_reason reason)
{
    return reasons[reason].name;
}

/* " in frame 3 by on_quit handling #12 Key (game.c:40)" */
static void say_when(evr_buffer *out, evr_recording *recording, const evr_record *mark)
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

static void say_other_handler(evr_buffer *out, evr_recording *recording,
                              const evr_stored_call *call, const char *action)
{
    evr_say_name(out, recording, call->handler);
    evr_buffer_add_text(out, action);
    evr_say_named(out, " at ", recording, call->node);
    if (call->phase != EVR_CALL_DIRECT)
        evr_buffer_printf(out, ", in the %s phase", evr_call_phase_name(call->phase));
}

static void say_reason(evr_buffer *out, evr_recording *recording, const evr_why_not *why_not)
{
    const bool live = evr_recording_run(recording)->live;
    const char *const phrase = reasons[why_not->reason].phrase;
    switch (why_not->reason) {
    case EVR_WHY_NOT_NEVER_SUBSCRIBED:
        evr_buffer_add_text(out, phrase);
        return;
    case EVR_WHY_NOT_REMOVED:
        evr_buffer_add_text(out, phrase);
        evr_say_removal(out, why_not->ending.removal);
        say_when(out, recording, &why_not->ending);
        return;
    case EVR_WHY_NOT_CANCELLED:
        evr_buffer_add_text(out, phrase);
        evr_buffer_add_text(out, why_not->ending.posting.with_bus ? " with its bus" : "");
        say_when(out, recording, &why_not->ending);
        return;
    case EVR_WHY_NOT_STILL_QUEUED:
        evr_buffer_add_text(out, live ? "the event is still queued" : phrase);
        return;
    case EVR_WHY_NOT_CONSUMED:
    case EVR_WHY_NOT_STOPPED:
    case EVR_WHY_NOT_ABORTED:
        say_other_handler(out, recording, &why_not->call, phrase);
        return;
    case EVR_WHY_NOT_UNFINISHED:
        if (why_not->call.handler)
            say_other_handler(out, recording, &why_not->call, live ? " is still running" : phrase);
        else
            evr_buffer_add_text(out, "the recording ends before its turn");
        return;
    default:
        evr_buffer_printf(out, "%s; it subscribed to ", phrase);
        evr_say_interest(out, recording, &why_not->subscription);
        say_when(out, recording, &why_not->subscription);
    }
}

void evr_say_why_not(evr_buffer *out, evr_recording *recording, const evr_why_not *why_not)
{
    if (why_not->reason == EVR_WHY_NOT_UNTRACED) {
        evr_buffer_add_text(out, "this recording does not hold the event's delivery; "
                                 "`evr replay --record` gives the full trace");
        return;
    }
    evr_say_name(out, recording, why_not->handler);
    if (why_not->reason == EVR_WHY_NOT_RAN) {
        evr_buffer_add_text(out, " did run: ");
        evr_say_call(out, recording, &why_not->call);
        return;
    }
    evr_buffer_add_text(out, " did not run: ");
    say_reason(out, recording, why_not);
}
