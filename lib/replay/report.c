#include "replay/report.h"

#include "base/escape.h"
#include "base/quantity.h"
#include "base/quote.h"
#include "types/print.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    CAUSES_SHOWN = 6,
    CAUSES_FOLLOWED = 100000,
    RECENT_SHOWN = 5,
    RECENT_SEARCHED = 1000,
    PAYLOAD_SHOWN = 100,
    HINT_COLUMNS = 67 /* with its label, a line fits in 80 */
};

const char evr_hint_path[] =
    "if the program is unchanged, something outside steers it: wrap that read in EVR_VALUE, "
    "EVR_CLOCK, EVR_POLL or EVR_BLOB, or send that event with evr_input";

static void copy_to_fit(char *text, size_t capacity, evr_buffer *source)
{
    const char *whole = evr_buffer_text(source);
    size_t size = strlen(whole);
    const bool fits = size < capacity;
    if (!fits)
        for (size = capacity - sizeof "..."; size && (whole[size] & 0xc0) == 0x80;)
            size--;
    snprintf(text, capacity, "%.*s%s", (int)size, whole, fits ? "" : "...");
}

void evr_text_set(char *text, size_t capacity, const char *format, ...)
{
    char raw[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    evr_buffer safe = {0};
    evr_escape_text(&safe, raw);
    copy_to_fit(text, capacity, &safe);
    evr_buffer_free(&safe);
}

void evr_text_list(char *list, size_t capacity, const char *name)
{
    char item[EVR_FINDING_TEXT];
    EVR_SET_TEXT(item, "%s", name);
    const size_t length = strlen(item);
    for (const char *at = list; length && (at = strstr(at, item)); at++)
        if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ','))
            return;
    evr_text_set(list, capacity, "%s%s%s", list, *list ? ", " : "", item);
}

void evr_list_fields(char list[EVR_FINDING_TEXT], const char *type, const evr_plan *plan,
                     evr_pairing pairing)
{
    for (uint32_t i = 0; i < plan->pair_count; i++) {
        char name[EVR_FINDING_TEXT];
        if (plan->pairs[i].pairing != pairing)
            continue;
        EVR_SET_TEXT(name, "%s.%s", type, plan->pairs[i].name);
        evr_text_list(list, EVR_FINDING_TEXT, name);
    }
}

void evr_record_describe(evr_buffer *out, evr_record_kind kind, evr_span span, const char *subject)
{
    evr_buffer_add_text(out, evr_record_phrase(kind, span));
    evr_escape_text(out, kind == EVR_RECORD_CANCEL && !*subject ? "a repeating timer" : subject);
}

void evr_finding_begin(evr_finding *finding, evr_finding_kind kind, const evr_channel *channel)
{
    const evr_position position = evr_channel_position(channel);
    *finding = (evr_finding){.kind = kind, .frame = position.frame, .event = position.event};
    EVR_SET_TEXT(finding->handler, "%s", position.handler);
    EVR_SET_TEXT(finding->site, "%s", position.site);
    EVR_SET_TEXT(finding->live_reads, "%.*s", (int)sizeof finding->live_reads - 1,
                 channel->finding.live_reads);
    EVR_SET_TEXT(finding->lost_fields, "%.*s", (int)sizeof finding->lost_fields - 1,
                 channel->finding.lost_fields);
}

static void add_row(evr_buffer *out, const char *label, const char *text)
{
    if (!*text)
        return;
    evr_buffer_printf(out, "  %-9s ", label);
    evr_escape(out, (evr_bytes){(const uint8_t *)text, strnlen(text, EVR_FINDING_TEXT)});
    evr_buffer_add_text(out, "\n");
}

static void add_hint(evr_buffer *out, const char *hint)
{
    const char *label = "hint";
    for (size_t left = strnlen(hint, EVR_FINDING_TEXT); left; label = "") {
        const char *space = left > HINT_COLUMNS ? memrchr(hint, ' ', HINT_COLUMNS + 1) : NULL;
        const size_t taken = space ? (size_t)(space - hint) + 1 : left;
        char line[EVR_FINDING_TEXT];
        snprintf(line, sizeof line, "%.*s", (int)taken - (space != NULL), hint);
        add_row(out, label, line);
        hint += taken;
        left -= taken;
    }
}

static void add_counts(evr_buffer *out, const evr_counts *counts, bool compares)
{
    evr_say_counted_after(out, "  injected  ", counts->inputs, "input");
    evr_say_counted_after(out, ", ", counts->reads, "read");
    if (compares) {
        evr_say_counted_after(out, "\n  compared  ", counts->events, "event");
        evr_say_counted_after(out, ", ", counts->calls, "handler call");
        evr_say_counted_after(out, ", ", counts->checks, "check");
    }
    evr_buffer_add_text(out, "\n");
}

static void add_caveat(evr_buffer *out, const char *what, const char *list)
{
    if (*list)
        evr_buffer_printf(out, "  not verified: %s: %.*s\n", what, EVR_FINDING_TEXT - 1, list);
}

static void list_tolerant_fields(char list[EVR_FINDING_TEXT], const evr_layout *layout)
{
    for (uint32_t i = 0; i < layout->leaf_count && strlen(list) < EVR_FINDING_TEXT - 8; i++) {
        char name[EVR_FINDING_TEXT];
        if (layout->leaves[i].tolerance > 0 && !layout->leaves[i].flags) {
            EVR_SET_TEXT(name, "%s.%s", layout->name, layout->leaves[i].name);
            evr_text_list(list, EVR_FINDING_TEXT, name);
        }
    }
}

static void add_type_caveats(evr_buffer *out, evr_recording *recording)
{
    const evr_run *run = evr_recording_run(recording);
    char partial[EVR_FINDING_TEXT] = "", tolerant[EVR_FINDING_TEXT] = "";
    for (evr_type_id id = 0; id < run->types; id++) {
        const evr_type_info *type = evr_recording_type(recording, id + 1);
        if (!type)
            break;
        if (type->layout->partial)
            EVR_LIST_NAME(partial, type->layout->name);
        if (run->setup.lean && type->use == EVR_TYPE_OF_EVENT)
            list_tolerant_fields(tolerant, type->layout);
    }
    add_caveat(out, "unlisted members of partly compared types", partial);
    add_caveat(out, "tolerant fields, which a lean recording's digests leave out", tolerant);
}

static void add_caveats(evr_buffer *out, const evr_finding *finding, const evr_channel *channel,
                        evr_recording *recording)
{
    if (finding->verdict.counts.not_verified) {
        evr_buffer_add_text(out, "  not verified: ");
        evr_say_count(out, finding->verdict.counts.not_verified);
        evr_buffer_add_text(out, " events, checks and reads on other threads\n");
    }
    if (channel->request.loose)
        evr_buffer_add_text(out, "  not verified: handler calls and the order of reads (loose)\n");
    add_caveat(out, "fields that only one side compares", channel->skipped_fields);
    if (!recording)
        return;
    add_type_caveats(out, recording);
    const evr_run *run = evr_recording_run(recording);
    evr_stored_frame last;
    if (run->setup.lean && evr_recording_frame(recording, run->frames, &last) && !last.has_digests)
        evr_buffer_add_text(out, "  not verified: the last frame's events, which have no digest\n");
}

static void add_event(evr_buffer *out, evr_recording *recording, const evr_stored_event *event)
{
    evr_buffer_printf(out, "  #%" PRIu64 " ", event->id);
    evr_escape_text(out, event->type->layout->name);
    evr_buffer_add_text(out, " {");
    evr_print_payload(out, event->type->layout, event->payload, PAYLOAD_SHOWN);
    evr_buffer_printf(out, "}  frame %" PRIu64 ", %s", event->frame,
                      evr_event_kind_name(event->kind));
    if (event->cause.handler) {
        evr_buffer_add_text(out, " from ");
        evr_escape(out, evr_text_bytes(evr_recording_name(recording, event->cause.handler)));
    }
    evr_buffer_add_text(out, "\n");
}

/* A long chain shows its newest links and its root. */
static void add_causes(evr_buffer *out, evr_recording *recording, uint64_t id)
{
    evr_stored_event event;
    for (uint64_t hops = 0; id && evr_recording_event(recording, id, &event); hops++) {
        id = event.cause.event < id && hops < CAUSES_FOLLOWED ? event.cause.event : 0;
        if (!hops)
            evr_buffer_add_text(out, "Caused by, newest first:\n");
        if (!id && hops > CAUSES_SHOWN)
            evr_buffer_printf(out, "  (%" PRIu64 " more)\n", hops - CAUSES_SHOWN);
        if (!id || hops < CAUSES_SHOWN)
            add_event(out, recording, &event);
    }
}

static void add_recent(evr_buffer *out, evr_recording *recording, uint64_t last)
{
    uint64_t ids[RECENT_SHOWN];
    size_t count = 0;
    evr_stored_event event;
    for (uint64_t id = last; id && last - id < RECENT_SEARCHED && count < RECENT_SHOWN; id--)
        if (evr_recording_event(recording, id, &event) && !event.thread)
            ids[count++] = id;
    if (count)
        evr_buffer_add_text(out, "The last events before it:\n");
    while (count && evr_recording_event(recording, ids[--count], &event))
        add_event(out, recording, &event);
}

static void add_debug_command(evr_buffer *out, const evr_finding *finding,
                              const evr_request *request)
{
    const int path_limit = 1024, command_limit = (int)sizeof request->shown_command - 1;
    if (!request->shown_command[0] || request->mode == EVR_MODE_RERUN)
        return;
    evr_buffer_add_text(out, finding->kind == EVR_FOUND_DIVERGENCE ? "To stop there in gdb:\n"
                                                                   : "To run it in gdb:\n");
    if (!request->shown_path[0]) {
        evr_buffer_printf(out, "  EVR_BREAK=diverge gdb -ex run --args %.*s\n", command_limit,
                          request->shown_command);
        return;
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", path_limit, request->shown_path);
    evr_buffer_add_text(out, "  evr replay ");
    evr_quote_word(out, evr_text_bytes(path));
    evr_buffer_printf(out, "%s --break diverge -- %.*s\n", request->loose ? " --loose" : "",
                      command_limit, request->shown_command);
}

static void add_place(evr_buffer *out, const evr_finding *finding, const evr_position *position)
{
    char text[EVR_FINDING_TEXT];
    if (finding->event && finding->event != position->event) {
        EVR_SET_TEXT(text, "#%" PRIu64 " %s", finding->event, finding->subject);
        add_row(out, "event", text);
    }
    add_row(out, "handler", finding->handler);
    if (position->event)
        EVR_SET_TEXT(text, "#%" PRIu64 " %s", position->event, position->type);
    add_row(out, "handling", position->event ? text : position->type);
}

static void add_failure(evr_buffer *out, const evr_finding *finding, const evr_channel *channel,
                        evr_recording *recording)
{
    const evr_position position = evr_channel_position(channel);
    add_place(out, finding, &position);
    add_row(out, "field", finding->field);
    add_row(out, "expected", finding->expected);
    add_row(out, "actual", finding->actual);
    add_row(out, "at", finding->site);
    add_row(out, "note", channel->drift);
    add_hint(out, finding->hint);
    if (recording) {
        add_causes(out, recording, position.event);
        add_recent(out, recording, position.last_event);
    }
    add_debug_command(out, finding, &channel->request);
}

static evr_result result_of(evr_finding_kind kind)
{
    if (kind == EVR_FOUND_MATCH || kind == EVR_FOUND_SURVIVAL || kind == EVR_FOUND_RERUN_ENDED)
        return EVR_MATCHED;
    const bool open = kind == EVR_FOUND_MISSING_VALUE || kind == EVR_FOUND_UNVERIFIABLE;
    return open ? EVR_CANNOT_VERIFY : EVR_DIVERGED;
}

static void add_heading(evr_buffer *out, const evr_finding *finding)
{
    static const char *const words[] = {
        [EVR_FOUND_MATCH] = "matched",
        [EVR_FOUND_SURVIVAL] = "matched",
        [EVR_FOUND_RERUN_ENDED] = "fed",
        [EVR_FOUND_DIVERGENCE] = "diverged",
        [EVR_FOUND_CRASH] = "crashed",
        [EVR_FOUND_EXIT] = "diverged",
        [EVR_FOUND_HANG] = "hung",
        [EVR_FOUND_MISSING_VALUE] = "cannot verify",
        [EVR_FOUND_UNVERIFIABLE] = "cannot verify",
    };
    evr_buffer_add_text(out, words[finding->kind]);
    if (finding->verdict.result == EVR_DIVERGED)
        evr_buffer_printf(out, " in frame %" PRIu64, finding->frame);
    evr_buffer_printf(out, ": %s\n", finding->summary);
}

void evr_report_write(evr_finding *finding, const evr_channel *channel, evr_recording *recording)
{
    evr_verdict *verdict = &finding->verdict;
    verdict->result = result_of(finding->kind);
    verdict->counts = evr_channel_position(channel).counts;
    const evr_run *run = recording ? evr_recording_run(recording) : NULL;
    if (run && verdict->result == EVR_MATCHED &&
        verdict->counts.not_verified < run->side_events + run->side_checks)
        verdict->counts.not_verified = run->side_events + run->side_checks;

    const bool compares = channel->request.mode != EVR_MODE_RERUN;
    evr_buffer out = {0};
    add_heading(&out, finding);
    if (verdict->result == EVR_DIVERGED)
        add_failure(&out, finding, channel, recording);
    else if (verdict->result == EVR_MATCHED || verdict->counts.frames)
        add_counts(&out, &verdict->counts, compares);
    if (verdict->result == EVR_MATCHED && compares)
        add_caveats(&out, finding, channel, recording);
    if (verdict->result == EVR_CANNOT_VERIFY)
        add_hint(&out, finding->hint);

    if (out.failed)
        snprintf(verdict->report, sizeof verdict->report, "out of memory for the report\n");
    else
        copy_to_fit(verdict->report, sizeof verdict->report, &out);
    evr_buffer_free(&out);
}

void evr_finding_refuse(evr_finding *finding, const char *reason)
{
    *finding = (evr_finding){.kind = EVR_FOUND_UNVERIFIABLE, .verdict.result = EVR_CANNOT_VERIFY};
    EVR_SET_TEXT(finding->summary, "%s", reason);
    snprintf(finding->verdict.report, sizeof finding->verdict.report, "cannot verify: %s\n",
             finding->summary);
}
