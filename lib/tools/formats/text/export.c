/* Writes a recording's records as text, one JSON object a line. A line's depth counts the
 * swaps, deliveries and zones open around it, so nothing needs a closing line. A delivery's calls
 * are listed in its own line, and go on in a "then" line if a handler did something in between. */
#include "tools/formats/text/text.h"

#include "base/assertion.h"
#include "store/subjects.h"
#include "tools/formats/text/exporter.h"
#include "tools/formats/text/run_lines.h"
#include "tools/formats/text/words.h"
#include "tools/formats/text/write_value.h"

#include <errno.h>

/* Past this much text without a swap or frame, reads are no longer joined across it. */
enum {
    PENDING_MAX = 16 << 20
};

static bool flush(text_exporter *x)
{
    export_close_line(x);
    if (!text_pending_flush(&x->pending, x->out))
        return EVR_FAIL_MEMORY(x->error);
    return !ferror(x->out) ||
           EVR_FAIL(x->error, EVR_ERROR_IO, "cannot write the text: %s", strerror(errno));
}

/* A replay needs the types that no line has. A lean recording's digests were made from them, and
 * one that was listened for is not new if it is published one day. */
static bool declare_remaining_types(text_exporter *x, const evr_run *run)
{
    evr_map known = {0};
    const bool has_them = run->setup.lean || run->setup.format >= 2;
    bool declared = !has_them || evr_recording_list_types(x->recording, &known);
    for (evr_type_id id = 0; declared && known.count && id < run->types; id++) {
        const evr_type_info *type = evr_recording_type(x->recording, id + 1);
        declared = type && (!evr_use_is_event(type->use) || evr_map_get(&x->written, type->id) ||
                            !evr_map_get(&known, type->name_hash) || export_declare(x, type));
    }
    evr_map_free(&known);
    return declared;
}

static bool write_event(text_exporter *x, const evr_stored_event *event, const char *verb)
{
    const evr_layout *layout = event->type->layout;
    if (!export_declare(x, event->type))
        return false;
    evr_json *json = export_begin_line(x, verb, layout->name);
    export_bus(x, event->bus, false);
    if (event->source)
        text_write_name(json, "source", export_name(x, event->source));
    const bool injected = event->kind == EVR_EVENT_INPUT;
    text_write_fields(json, layout, event->payload, injected ? 0 : EVR_FIELD_IGNORED);
    return true;
}

static bool write_published(text_exporter *x, const evr_stored_event *event)
{
    if (event->kind == EVR_EVENT_POSTED)
        return export_post(x, event);
    if (!write_event(x, event, text_event_words.items[event->kind]))
        return false;
    if (event->kind == EVR_EVENT_IMMEDIATE || event->outcome == EVR_OUTCOME_UNTRACED)
        return true;
    return export_start_waiting(x, event->id, event->bus, event->type);
}

/* False for an event that a thread in no stream published, before it handed over its bus. */
static bool write_waiting(text_exporter *x, const evr_stored_event *event, const char *verb)
{
    const uint64_t waiting_id = evr_map_get(&x->waiting_ids, event->id);
    if (!waiting_id)
        return false;
    evr_map_remove(&x->waiting_ids, event->id);
    evr_json *json = export_begin_line(x, verb, event->type->layout->name);
    export_bus(x, event->bus, false);
    text_write_count(json, "skip", text_waiting_remove(&x->waiting, waiting_id), 0);
    return true;
}

/* The line for an event that stops waiting, since it is delivered or cancelled. */
static bool write_dequeued(text_exporter *x, const evr_stored_event *event, const char *verb)
{
    if (write_waiting(x, event, verb))
        return true;
    if (event->kind == EVR_EVENT_POSTED || !write_event(x, event, verb))
        return false;
    text_write_name(&x->json, "inherited", text_event_words.items[event->kind]);
    return true;
}

static void write_call(text_exporter *x, const evr_stored_call *call)
{
    EVR_ASSERT(x->order.stream->depth); /* its delivery is open */
    evr_json *json = &x->json;
    export_enter_section(x);
    if (json->depth == TEXT_LINE_CLOSED || x->line_depth + 1 != x->order.stream->depth)
        evr_json_array(export_open_line(x, x->order.stream->depth - 1), "then");
    else if (json->depth == TEXT_LINE_BEFORE_HANDLERS)
        evr_json_array(json, "to");

    const bool has_outcome = call->outcome > EVR_CALL_RETURNED;
    if (!has_outcome && !call->node && call->phase == EVR_CALL_DIRECT) {
        text_write_name(json, NULL, export_name(x, call->handler));
        return;
    }
    evr_json_object(json, NULL);
    text_write_name(json, "handler", export_name(x, call->handler));
    if (call->node)
        text_write_name(json, "node", export_name(x, call->node));
    if (call->phase != EVR_CALL_DIRECT)
        evr_json_string(json, "phase", evr_call_phase_name(call->phase));
    if (has_outcome)
        evr_json_string(json, "outcome", evr_call_outcome_name(call->outcome));
    evr_json_end(json);
}

static bool write_swap(text_exporter *x, const evr_stored_swap *swap)
{
    if (!flush(x))
        return false;
    evr_json *json = export_begin_line(x, "swap", export_name(x, swap->bus));
    export_bus(x, swap->bus, true);
    text_write_count(json, "nth", swap->ordinal, evr_map_get(&x->ordinals, swap->bus) + 1);
    text_write_count(json, "left", swap->left, 0);
    x->segment++;
    return !swap->ordinal || export_remember(x, &x->ordinals, swap->bus, swap->ordinal);
}

static bool write_check(text_exporter *x, const evr_record *mark)
{
    const evr_type_info *type = mark->type;
    const bool is_new = evr_map_get(&x->check_types, mark->name) != type->id;
    if (is_new && !export_declare(x, type))
        return false;
    const evr_layout *layout = type->layout;
    evr_json *json = export_begin_line(x, "check", export_name(x, mark->name));
    if (is_new)
        text_write_name(json, "as", layout->name);
    if (type->use == EVR_TYPE_OF_SCALAR && layout->leaf_count == 1 && layout->fixed_size) {
        evr_json_leaf(json, "is", layout, layout->leaves, mark->data, &text_spelling);
    } else {
        text_write_fields(json, layout, mark->data, EVR_FIELD_IGNORED);
    }
    return export_remember(x, &x->check_types, mark->name, type->id);
}

static bool write_read_details(text_exporter *x, evr_json *json, const evr_record *mark)
{
    const uint64_t key = text_read_key(mark->read_kind, mark->name);
    if (evr_map_get(&x->read_kinds, key) != mark->read.number)
        text_write_name(json, "as", evr_kind_name(mark->read.number));
    if (!export_is_in_side(x))
        text_write_count(json, "segment", mark->read.segment, x->segment);
    return export_remember(x, &x->read_kinds, key, mark->read.number);
}

static bool write_blob(text_exporter *x, const evr_record *mark)
{
    evr_json *json = export_begin_line(x, "blob", export_name(x, mark->name));
    if (!write_read_details(x, json, mark))
        return false;
    text_write_bytes(json, "is", mark->data);
    if (mark->read.bits != mark->data.size)
        text_write_number(json, "result", EVR_KIND_I64, mark->read.bits);
    text_write_count(json, "errno", (uint32_t)mark->read.error, 0);
    return true;
}

static bool write_reads(text_exporter *x, const evr_record *mark)
{
    text_read_group *group = text_pending_find_group(&x->pending, mark);
    if (group && mark->read_kind == EVR_READ_VALUE && group->depth != x->order.stream->depth)
        group = NULL;
    if (!group) {
        export_enter_section(x);
        export_close_line(x);
        if (!(group = text_pending_start_group(&x->pending, mark, x->order.stream->depth)))
            return EVR_FAIL_MEMORY(x->error);
        evr_json *json = &group->json;
        text_begin_line(json, group->depth + export_is_in_side(x));
        text_write_name(json, evr_read_kind_name(mark->read_kind), export_name(x, mark->name));
        if (!write_read_details(x, json, mark))
            return false;
        if (mark->read.idle)
            text_write_number(json, "idle", mark->read.number, mark->read.idle);
    }
    return text_group_extend(group, mark) || EVR_FAIL_MEMORY(x->error);
}

static bool write_cancel(text_exporter *x, const evr_record *mark)
{
    evr_stored_event event;
    if (!mark->event_id) {
        evr_json_null(export_open_line(x, x->order.stream->depth), "cancel");
        export_bus(x, mark->bus, false);
        text_write_count(&x->json, "age", mark->posting.ticket_age, 0);
    } else if (!evr_recording_event(x->recording, mark->event_id, &event) ||
               !write_dequeued(x, &event, "cancel")) {
        return false;
    }
    if (mark->posting.with_bus)
        evr_json_bool(&x->json, "with_bus", true);
    return true;
}

static bool write_delay(text_exporter *x, const evr_record *mark)
{
    if (!mark->type || !export_declare(x, mark->type))
        return false;
    evr_json *json = export_begin_line(x, "delay", mark->type->layout->name);
    export_bus(x, mark->bus, false);
    text_write_number(json, evr_delay_kind_name(mark->delay_kind), EVR_KIND_U64, mark->number);
    return true;
}

static bool write_tolerant(text_exporter *x, const evr_record *mark)
{
    if (!export_declare(x, mark->type))
        return false;
    const evr_layout *layout = mark->type->layout;
    text_write_fields(export_begin_line(x, "tolerant", layout->name), layout, mark->data,
                      EVR_FIELD_IGNORED);
    return true;
}

static bool write_frame(text_exporter *x, const evr_stored_frame *ended)
{
    export_enter_section(x);
    if (ended->has_digests)
        export_digests(x, ended->digests);
    if (!flush(x))
        return false;
    evr_json *json = export_open_line(x, x->order.stream->depth);
    evr_json_uint(json, "frame", ended->number + 1);
    if (ended->by_dispatch)
        text_write_name(json, "after", "dispatch");
    x->segment = 0;
    evr_map_clear(&x->ordinals);
    return true;
}

static void write_failure(text_exporter *x, const evr_record *failure)
{
    export_begin_line(x, "failure", evr_status_name(failure->failure));
    if (!failure->name)
        return;
    const evr_name_role role = evr_recording_name_role(x->recording, failure->name);
    const char *key = role == EVR_ROLE_CHECK ? "of_check" : "of_read";
    text_write_name(&x->json, role == EVR_ROLE_BUS ? "of_dispatcher" : key,
                    export_name(x, failure->name));
}

static bool write_line(text_exporter *x, const evr_record *record)
{
    switch (record->kind) {
    case EVR_RECORD_EVENT:
        return write_published(x, record->event);
    case EVR_RECORD_DELIVER:
        return write_dequeued(x, record->event, "deliver");
    case EVR_RECORD_CALL:
        write_call(x, record->call);
        return true;
    case EVR_RECORD_END:
        /* The "leave" line says how far a side stream has got. */
        if (record->thread)
            export_enter_section(x);
        export_close_line(x);
        return true;
    case EVR_RECORD_THREAD:
    case EVR_RECORD_JOB:
        export_edge(x, record);
        return true;
    case EVR_RECORD_TURN:
        export_turn(x, record);
        return true;
    case EVR_RECORD_RECEIVE:
        return export_receipt(x, record);
    case EVR_RECORD_SWAP:
        return write_swap(x, record->swap);
    case EVR_RECORD_FRAME:
        return write_frame(x, record->ended);
    case EVR_RECORD_READ:
        return record->read_kind == EVR_READ_BLOB ? write_blob(x, record) : write_reads(x, record);
    case EVR_RECORD_CHECK:
        return write_check(x, record);
    case EVR_RECORD_CANCEL:
        return write_cancel(x, record);
    case EVR_RECORD_DELAY:
        return write_delay(x, record);
    case EVR_RECORD_TOLERANT:
        return write_tolerant(x, record);
    case EVR_RECORD_FAILURE:
        write_failure(x, record);
        return true;
    case EVR_RECORD_ZONE:
        export_begin_line(x, "zone", export_name(x, record->name));
        return true;
    case EVR_RECORD_LOG:
        text_write_bytes(export_open_line(x, x->order.stream->depth), "log", record->data);
        return true;
    default:
        return true; /* replay neither injects nor expects it */
    }
}

/* Calls are listed in their delivery's line, so they add no depth. */
static bool adds_depth(evr_span span)
{
    return span != EVR_SPAN_NONE && span != EVR_SPAN_CALL;
}

static bool write_record(text_exporter *x, const evr_record *record)
{
    text_stream *stream = x->order.stream;
    const bool written = write_line(x, record);
    if (adds_depth(record->span))
        stream->depth = record->kind == EVR_RECORD_END ? stream->depth - 1 : stream->depth + 1;
    return written;
}

/* Whether the recording has events or checks that no stream has, and so the text has not. */
static bool leaves_out_records(evr_recording *recording)
{
    evr_streams streams;
    if (evr_streams_open(&streams, recording, 0, false))
        while (evr_streams_next(&streams))
            continue;
    const bool leaves_out = streams.left_out;
    evr_streams_close(&streams);
    return leaves_out;
}

static bool write_end(text_exporter *x, const evr_run *run)
{
    evr_stored_frame last;
    if (evr_recording_frame(x->recording, run->frames, &last) && last.has_digests)
        export_digests(x, last.digests);
    const text_threads threads = {.has_lines = x->has_side_lines,
                                  .is_left_out = x->order.has_other_threads &&
                                                 leaves_out_records(x->recording)};
    text_write_ending(export_open_line(x, x->order.logic.depth), x->recording, threads);
    return !evr_recording_error(x->recording) && flush(x);
}

static bool write_trace(text_exporter *x)
{
    const evr_run *run = evr_recording_run(x->recording);
    text_write_header(export_open_line(x, 0), run);
    evr_json_uint(export_open_line(x, 0), "frame", 0);
    export_clashes(x);
    for (const evr_record *record; (record = text_order_next(&x->order));) {
        evr_recording_trim_names(x->recording);
        x->has_side_lines |= record->thread || evr_record_is_post(record);
        const size_t pending =
            x->pending.text.size + x->pending.groups.count * sizeof(text_read_group);
        if ((pending > PENDING_MAX && record->kind == EVR_RECORD_EVENT && !flush(x)) ||
            !write_record(x, record))
            return false;
    }
    return !evr_recording_error(x->recording) && declare_remaining_types(x, run) &&
           write_end(x, run);
}

bool evr_text_export(evr_recording *recording, FILE *out, evr_error *error)
{
    const char *path = evr_recording_path(recording);
    if (evr_recording_run(recording)->live)
        return EVR_FAIL(error, EVR_ERROR_STATE,
                        "%s: its program is still running; export it once that has ended", path);
    evr_error_set(error, EVR_ERROR_FORMAT, "%s: a record refers to something missing", path);

    text_exporter x = {.recording = recording, .out = out, .error = error};
    x.json = text_json(&x.pending.text);
    x.section = &x.order.logic;
    const bool written = text_order_open(&x.order, recording) && write_trace(&x);
    if (!written && error && evr_recording_error(recording))
        *error = *evr_recording_error(recording);

    text_order_close(&x.order);
    text_pending_free(&x.pending);
    text_waiting_free(&x.waiting);
    evr_map *maps[] = {&x.ordinals,   &x.declared,    &x.written, &x.check_types,
                       &x.read_kinds, &x.waiting_ids, &x.senders, &x.sender_keys};
    for (size_t i = 0; i < EVR_COUNT_OF(maps); i++)
        evr_map_free(maps[i]);
    return written;
}
