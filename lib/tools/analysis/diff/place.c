#include "tools/analysis/diff/place.h"

#include "store/streams.h"
#include "tools/analysis/wording/wording.h"

#include <inttypes.h>

static void place_event(evr_diff_place *place, evr_recording *recording,
                        const evr_stored_event *event, const char *verb)
{
    evr_buffer_add_text(&place->text, verb);
    evr_say_event(&place->text, event, EVR_DIFF_TEXT_LIMIT);
    evr_buffer_add_text(&place->text, " (");
    evr_say_posting(&place->text, recording, event);
    evr_buffer_add_text(&place->text, ")");
    place->site = event->site;
    place->cause = event->cause;
}

static void place_call(evr_buffer *out, evr_recording *recording, const evr_record *record,
                       bool begins)
{
    const evr_stored_call *call = begins ? record->call : evr_record_closed_call(record);
    evr_say_named(out, begins ? "calls " : "leaves ", recording, call->handler);
    evr_say_named(out, " at ", recording, call->node);
    if (!begins || call->phase != EVR_CALL_DIRECT)
        evr_buffer_printf(out, " (%s)",
                          begins ? evr_call_phase_name(call->phase)
                                 : evr_call_outcome_name(call->outcome));
    evr_buffer_add_text(out, " for ");
    evr_say_event(out, record->event, EVR_DIFF_TEXT_LIMIT);
}

static void place_end(evr_buffer *out, evr_recording *recording, const evr_record *end)
{
    if (end->span == EVR_SPAN_DELIVERY) {
        evr_buffer_add_text(out, "calls no more handlers for ");
        evr_say_event(out, end->event, EVR_DIFF_TEXT_LIMIT);
        return;
    }
    evr_say_named(out, "ends the swap of ", recording, end->swap->bus);
    if (end->left)
        evr_buffer_printf(out, ", with %" PRIu64 " left over", end->left);
}

static void place_frame(evr_buffer *out, evr_recording *recording, const evr_record *record)
{
    const evr_frame_totals *frame = &record->totals;
    if (!record->thread) {
        evr_buffer_add_text(out, record->kind == EVR_RECORD_FRAME ? "ends the frame after "
                                                                  : "stops after ");
        evr_say_counted(out, frame->events, "event");
    } else if (record->bus) {
        evr_say_named(out, "goes on to swap ", recording, record->bus);
    } else {
        evr_buffer_add_text(out, record->kind == EVR_RECORD_FRAME
                                     ? "ends"
                                     : "has got no further when the run ends");
    }
    if (frame->has_digests)
        evr_buffer_printf(out,
                          ", with the digests %016" PRIx64 " (events) and %016" PRIx64 " (calls)",
                          frame->digests.events, frame->digests.calls);
}

static void place_receipt(evr_diff_place *place, evr_recording *recording,
                          const evr_record *receipt)
{
    evr_stored_event post;
    if (!evr_recording_event(recording, receipt->event_id, &post))
        return;
    place_event(place, recording, &post, receipt->posting.with_bus ? "drops " : "receives ");
    evr_buffer_add_text(&place->text, " from ");
    evr_sender_describe(&place->text, evr_receipt_sender(receipt), receipt->names.name,
                        receipt->posting.job_key);
    if (receipt->posting.ordinal > 1 && !receipt->posting.with_bus)
        evr_buffer_printf(&place->text, ", in swap %" PRIu32 " of the frame",
                          receipt->posting.ordinal);
    place->event = post.id;
}

static void place_record(evr_diff_place *place, evr_recording *recording, const evr_record *record)
{
    switch (record->kind) {
    case EVR_RECORD_EVENT:
        place_event(place, recording, record->event,
                    evr_record_is_input(record)  ? "takes in "
                    : evr_record_is_post(record) ? "posts "
                                                 : "publishes ");
        return;
    case EVR_RECORD_RECEIVE:
        place_receipt(place, recording, record);
        return;
    case EVR_RECORD_JOB:
        evr_buffer_add_text(&place->text, "runs it");
        place->site = record->site;
        return;
    case EVR_RECORD_DELIVER:
        place_event(place, recording, record->event, "delivers ");
        return;
    case EVR_RECORD_CALL:
        place_call(&place->text, recording, record, true);
        return;
    case EVR_RECORD_END:
        place_end(&place->text, recording, record);
        return;
    case EVR_RECORD_FRAME:
    case EVR_RECORD_LAST:
        place_frame(&place->text, recording, record);
        return;
    default:
        evr_buffer_add_text(&place->text, record->swap ? "goes on to " : "");
        evr_say_mark(&place->text, recording, record, EVR_DIFF_TEXT_LIMIT);
        place->site = record->site;
        place->cause = record->cause;
        return;
    }
}

void evr_diff_say_ending(evr_buffer *out, evr_recording *recording)
{
    const evr_ending ending = evr_recording_run(recording)->ending;
    evr_say_ending(out, recording);
    if (ending.posts_left) {
        evr_say_counted_after(out, ", with ", ending.posts_left, "awaited post");
        evr_buffer_add_text(out, " left over");
    }
    if (ending.wrapper_status)
        evr_buffer_printf(out, ", and its command with status %" PRIu32, ending.wrapper_status);
}

void evr_diff_place_fill_reads(evr_diff_place *place, const evr_read_tally *tally, size_t side)
{
    evr_buffer_printf(&place->text, "reads %s \"", evr_read_kind_name(tally->kind));
    evr_escape_text(&place->text, tally->name);
    evr_say_counted_after(&place->text, "\" ", tally->counts[side], "time");
    place->site = tally->sites[side];
}

void evr_diff_place_fill(evr_diff_place *place, evr_recording *recording, const evr_record *record,
                         bool in_outcome)
{
    if (!record) {
        evr_diff_say_ending(&place->text, recording);
        return;
    }
    if (in_outcome && record->outcome)
        place_call(&place->text, recording, record, false);
    else
        place_record(place, recording, record);
    if (record->event)
        place->event = record->event->id;
}

static evr_diff_subject subject_of(const evr_record *record, bool in_outcome)
{
    if (!record)
        return EVR_DIFF_ENDING;
    if (record->kind == EVR_RECORD_TOLERANT || record->kind == EVR_RECORD_DELAY)
        return EVR_DIFF_EVENT;
    if (record->kind == EVR_RECORD_EVENT)
        return record->event->kind == EVR_EVENT_INPUT ? EVR_DIFF_INPUT : EVR_DIFF_EVENT;
    if (record->kind == EVR_RECORD_CALL || (in_outcome && record->outcome))
        return EVR_DIFF_CALL;
    if (record->kind == EVR_RECORD_RECEIVE)
        return EVR_DIFF_RECEIPT;
    if (record->kind == EVR_RECORD_CHECK)
        return EVR_DIFF_CHECK;
    if (record->kind == EVR_RECORD_READ)
        return EVR_DIFF_READ;
    const bool ends_frame = record->kind == EVR_RECORD_FRAME || record->kind == EVR_RECORD_LAST;
    return ends_frame && (!record->thread || record->totals.has_digests) ? EVR_DIFF_FRAME
                                                                         : EVR_DIFF_FLOW;
}

evr_diff_subject evr_diff_subject_between(const evr_record *first, const evr_record *second)
{
    static const evr_diff_subject ranked[] = {EVR_DIFF_ENDING, EVR_DIFF_INPUT, EVR_DIFF_RECEIPT,
                                              EVR_DIFF_EVENT,  EVR_DIFF_CALL,  EVR_DIFF_CHECK,
                                              EVR_DIFF_READ};
    const bool in_outcome = evr_diff_is_in_outcome(first, second);
    const evr_diff_subject a = subject_of(first, in_outcome), b = subject_of(second, in_outcome);
    for (size_t i = 0; i < EVR_COUNT_OF(ranked); i++)
        if (a == ranked[i] || b == ranked[i])
            return ranked[i];
    return a == b ? a : EVR_DIFF_FLOW;
}
