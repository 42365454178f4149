#include "replay/waits_report.h"

#include "base/escape.h"
#include "replay/finding.h"
#include "store/streams.h"

#include <inttypes.h>

enum {
    STREAMS_LISTED = 12
};

static const char *name_in(evr_recording *recording, uint32_t id)
{
    return id <= evr_recording_run(recording)->names ? evr_recording_name(recording, id) : "";
}

static const char *subject_of_next(evr_recording *recording, evr_record_kind kind, uint32_t id)
{
    const evr_run *run = evr_recording_run(recording);
    if (kind != EVR_RECORD_EVENT && kind != EVR_RECORD_DELIVER && kind != EVR_RECORD_END &&
        kind != EVR_RECORD_CANCEL && kind != EVR_RECORD_DELAY && kind != EVR_RECORD_TOLERANT)
        return name_in(recording, id);
    const evr_type_info *type = id <= run->types ? evr_recording_type(recording, id) : NULL;
    return type ? type->layout->name : "";
}

void evr_waits_describe_next(evr_buffer *out, const evr_progress *progress,
                             evr_recording *recording)
{
    const uint64_t next = progress->next;
    const uint32_t code = (uint32_t)(next >> 32), subject = (uint32_t)next;
    evr_record_kind kind = evr_code_kind(code);
    if (kind == EVR_RECORD_FRAME && progress->holder && !subject) {
        evr_buffer_add_text(out, "its end");
        return;
    }
    kind = kind == EVR_RECORD_FRAME && subject ? EVR_RECORD_SWAP : kind;
    evr_record_describe(out, kind, evr_code_span(code), subject_of_next(recording, kind, subject));
}

static void add_wait(evr_buffer *out, const evr_progress *progress, evr_recording *recording)
{
    evr_stored_event event;
    evr_buffer_printf(out, " waits for #%" PRIu64 " ", (uint64_t)progress->awaited);
    if (evr_recording_event(recording, progress->awaited, &event))
        evr_escape_text(out, event.type->layout->name);
    evr_buffer_add_text(out, " from ");
    evr_sender_describe(out, (evr_sender_kind)(progress->awaited_sender % 4),
                        &(evr_name){.text = name_in(recording, progress->awaited_name)},
                        progress->awaited_key);
}

static void add_stream(evr_buffer *out, const evr_channel *channel, uint32_t place,
                       evr_recording *recording)
{
    const evr_progress *progress = evr_channel_progress(channel, place);
    const evr_position position = evr_channel_position_of(channel, place);
    const evr_record_kind next = evr_code_kind((uint32_t)(progress->next >> 32));
    evr_buffer_add_text(out, "  ");
    evr_channel_describe_stream(channel, place, out);
    if (progress->awaited) {
        add_wait(out, progress, recording);
    } else if (next == EVR_RECORD_LAST) {
        evr_buffer_add_text(out, " has done all that was recorded");
    } else if (next == EVR_RECORD_NONE) {
        evr_buffer_add_text(out, " has more to do");
    } else {
        evr_buffer_add_text(out, " has yet to come to ");
        evr_waits_describe_next(out, progress, recording);
    }
    if (*position.handler) {
        evr_buffer_add_text(out, ", in ");
        evr_escape_text(out, position.handler);
    }
    evr_buffer_add_text(out, "\n");
}

void evr_waits_place_crash(evr_finding *finding, const evr_channel *channel)
{
    evr_buffer names = {0};
    uint32_t count = 0, suspect = 0;
    for (uint32_t place = 1; place < evr_channel_places(channel); place++) {
        const evr_progress *progress = evr_channel_progress(channel, place);
        if (!progress->holder || progress->waiting ||
            (progress->holder != EVR_SENT_BY_JOB && !progress->type))
            continue;
        evr_buffer_add_text(&names, count++ ? ", " : "; at work: ");
        evr_channel_describe_stream(channel, suspect = place, &names);
    }
    EVR_SET_TEXT(finding->thread, "another thread than the logic thread%s",
                 evr_buffer_text(&names));
    evr_buffer_free(&names);
    const evr_position position = count == 1 ? evr_channel_position_of(channel, suspect)
                                             : (evr_position){.handler = "", .site = ""};
    finding->stream = suspect;
    finding->event = position.event;
    EVR_SET_TEXT(finding->handler, "%s", position.handler);
    EVR_SET_TEXT(finding->site, "%s", position.site);
}

void evr_waits_report(evr_buffer *out, const evr_finding *finding, const evr_channel *channel,
                      evr_recording *recording)
{
    uint32_t listed = 0;
    for (uint32_t place = 1; place < evr_channel_places(channel); place++) {
        if (!evr_channel_progress(channel, place)->holder)
            continue;
        if (!listed++) {
            evr_buffer_add_text(out, "The threads:\n");
            add_stream(out, channel, 0, recording);
        }
        if (listed < STREAMS_LISTED)
            add_stream(out, channel, place, recording);
    }
    if (listed >= STREAMS_LISTED)
        evr_buffer_printf(out, "  and %" PRIu32 " more\n", listed - STREAMS_LISTED + 1);
    if (!finding->overdue_job.name)
        return;
    evr_buffer_add_text(out, listed ? "  " : "The threads:\n  ");
    const evr_name job = {.text = evr_channel_name(channel, finding->overdue_job.name)};
    evr_sender_describe(out, EVR_SENT_BY_JOB, &job, finding->overdue_job.key);
    evr_buffer_add_text(out, " has not begun\n");
}
