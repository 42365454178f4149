#include "stream/record.h"

#include "types/wire.h"

#include "base/quantity.h"

#include <inttypes.h>

enum {
    NS_PER_MS = 1000000
};

const evr_record_traits evr_traits[EVR_RECORD_KINDS] = {
    [EVR_RECORD_NONE] = {.phrase = "more", .activity = "the start"},
    [EVR_RECORD_EVENT] = {.word = "post",
                          .phrase = "event ",
                          .activity = "publishing an event",
                          .compared = EVR_COMPARE_LOOSE,
                          .has_payload = true},
    [EVR_RECORD_DELIVER] = {.word = "event",
                            .phrase = "the delivery of ",
                            .activity = "the start of a delivery",
                            .compared = EVR_COMPARE_STRICT},
    [EVR_RECORD_CALL] = {.word = "call",
                         .phrase = "a call to ",
                         .activity = "entering a handler",
                         .role = EVR_ROLE_HANDLER,
                         .compared = EVR_COMPARE_STRICT},
    [EVR_RECORD_END] = {.compared = EVR_COMPARE_STRICT},
    [EVR_RECORD_FRAME] = {.word = "frame",
                          .phrase = "the end of the frame",
                          .activity = "the end of a frame",
                          .compared = EVR_COMPARE_FRAMES,
                          .in_lean = true},
    [EVR_RECORD_LAST] = {.phrase = "the end of the run"},
    [EVR_RECORD_SWAP] = {.word = "swap",
                         .phrase = "a dispatch of bus ",
                         .activity = "the start of a dispatch",
                         .compared = EVR_COMPARE_STRICT},
    [EVR_RECORD_READ] = {.word = "read",
                         .phrase = "a read of ",
                         .activity = "a read",
                         .role = EVR_ROLE_READ,
                         .compared = EVR_COMPARE_STRICT,
                         .in_lean = true},
    [EVR_RECORD_CHECK] = {.word = "check",
                          .phrase = "check ",
                          .activity = "a check",
                          .role = EVR_ROLE_CHECK,
                          .compared = EVR_COMPARE_LOOSE,
                          .in_lean = true,
                          .has_payload = true},
    [EVR_RECORD_CANCEL] = {.word = "cancel",
                           .phrase = "the cancelling of ",
                           .activity = "cancelling an event",
                           .compared = EVR_COMPARE_LOOSE},
    [EVR_RECORD_SUBSCRIBE] = {.word = "subscribe", .role = EVR_ROLE_HANDLER},
    [EVR_RECORD_UNSUBSCRIBE] = {.word = "unsubscribe", .role = EVR_ROLE_HANDLER},
    [EVR_RECORD_SOURCE] = {.word = "source"},
    [EVR_RECORD_FAILURE] = {.word = "failure"},
    [EVR_RECORD_DELAY] = {.word = "delay",
                          .phrase = "the delay of timer ",
                          .activity = "setting a timer",
                          .compared = EVR_COMPARE_LOOSE,
                          .since_format = 2},
    [EVR_RECORD_TOLERANT] = {.word = "tolerant",
                             .phrase = "event ",
                             .activity = "publishing an event",
                             .compared = EVR_COMPARE_LOOSE,
                             .since_format = 2,
                             .in_lean = true,
                             .has_payload = true},
    [EVR_RECORD_ZONE] = {.word = "zone", .role = EVR_ROLE_ZONE, .since_format = 2},
    [EVR_RECORD_LOG] = {.word = "log", .since_format = 2},
    [EVR_RECORD_THUMBNAIL] = {.word = "thumbnail", .since_format = 2, .in_lean = true},
    [EVR_RECORD_THREAD] = {.word = "thread",
                           .activity = "its start",
                           .role = EVR_ROLE_THREAD,
                           .since_format = 2,
                           .in_lean = true},
    [EVR_RECORD_JOB] = {.word = "job",
                        .phrase = "job ",
                        .activity = "its start",
                        .role = EVR_ROLE_JOB,
                        .since_format = 2,
                        .in_lean = true},
    [EVR_RECORD_TURN] = {.word = "turn", .since_format = 2, .in_lean = true},
    [EVR_RECORD_RECEIVE] = {.word = "receive", .since_format = 2, .in_lean = true},
};

static const evr_record_traits end_traits[EVR_SPANS] = {
    [EVR_SPAN_SWAP] = {.phrase = "the end of the dispatch", .activity = "the end of a dispatch"},
    [EVR_SPAN_DELIVERY] = {.phrase = "no more handlers for ", .activity = "the end of a delivery"},
};

/* The numbers may come from memory that a broken program has written over. */
static const evr_record_traits *words_of(evr_record_kind kind, evr_span span)
{
    if (kind == EVR_RECORD_END && span < EVR_SPANS)
        return &end_traits[span];
    return &evr_traits[kind < EVR_RECORD_KINDS ? kind : EVR_RECORD_NONE];
}

const char *evr_record_phrase(evr_record_kind kind, evr_span span)
{
    const char *phrase = words_of(kind, span)->phrase;
    return phrase ? phrase : evr_traits[EVR_RECORD_NONE].phrase;
}

const char *evr_record_activity(evr_record_kind kind, evr_span span)
{
    const char *activity = words_of(kind, span)->activity;
    return activity ? activity : evr_traits[EVR_RECORD_NONE].activity;
}

const char *evr_event_kind_name(evr_event_kind kind)
{
    return EVR_WORD_FOR(kind, "input", "immediate", "queued", "timer", "posted");
}

const char *evr_call_outcome_name(evr_call_outcome outcome)
{
    return EVR_WORD_FOR(outcome, "running", "returned", "consumed", "stopped", "aborted");
}

const char *evr_call_phase_name(evr_call_phase phase)
{
    return EVR_WORD_FOR(phase, "direct", "capture", "target", "bubble");
}

const char *evr_read_kind_name(evr_read_kind kind)
{
    return EVR_WORD_FOR(kind, "value", "blob", "poll", "clock", "budget");
}

const char *evr_delay_kind_name(evr_delay_kind kind)
{
    return EVR_WORD_FOR(kind, "after_ns", "after_frames", "every_ns", "every_frames");
}

void evr_delay_describe(evr_buffer *out, const evr_record *delay)
{
    evr_buffer_add_text(out, delay->delay_kind >= EVR_DELAY_EVERY_NS ? "every " : "after ");
    if (delay->delay_kind == EVR_DELAY_AFTER_FRAMES || delay->delay_kind == EVR_DELAY_EVERY_FRAMES)
        evr_say_counted(out, delay->number, "frame");
    else if (delay->number % NS_PER_MS == 0)
        evr_buffer_printf(out, "%" PRIu64 " ms", delay->number / NS_PER_MS);
    else
        evr_buffer_printf(out, "%" PRIu64 " ns", delay->number);
}

const char *evr_edge_name(evr_edge edge)
{
    return EVR_WORD_FOR(edge, "", "begin", "end", "pause", "cut");
}

const char *evr_removal_name(evr_removal removal)
{
    return EVR_WORD_FOR(removal, "call", "once", "owner", "source");
}

const char *evr_source_change_name(evr_source_change change)
{
    return EVR_WORD_FOR(change, "created", "moved", "destroyed");
}

evr_bytes evr_checked_text(const evr_record *check)
{
    if (!check->type || !check->data.data)
        return (evr_bytes){0};
    const evr_layout *layout = check->type->layout;
    return layout->leaf_count == 1 && layout->leaves->kind == EVR_KIND_STRING &&
                   evr_wire_is_valid(layout, check->data)
               ? evr_wire_text(layout, layout->leaves, check->data)
               : (evr_bytes){0};
}
