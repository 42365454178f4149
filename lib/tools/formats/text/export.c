/* Writes the logic thread's records as text, one JSON object a line. A line's depth counts the
 * swaps, deliveries and zones open around it, so nothing needs a closing line. A delivery's calls
 * are listed in its own line, and go on in a "then" line if a handler did something in between.
 *
 * A line leaves out what the reader can work out from those before it, such as the bus or a
 * check's type. So the writer keeps the same state as the reader does, in importer.h. */
#include "tools/formats/text/text.h"

#include "base/assertion.h"
#include "base/hash.h"
#include "store/streams.h"
#include "store/subjects.h"
#include "store/trace.h"
#include "tools/formats/text/pending.h"
#include "tools/formats/text/run_lines.h"
#include "tools/formats/text/waiting.h"
#include "tools/formats/text/words.h"
#include "tools/formats/text/write_value.h"

#include <errno.h>
#include <inttypes.h>

/* Past this much text without a swap or frame, reads are no longer joined across it. */
enum {
    PENDING_MAX = 16 << 20
};

/* How far the current line is open, as the JSON writer's depth. */
enum {
    LINE_CLOSED,
    LINE_BEFORE_HANDLERS,
    LINE_IN_HANDLERS
};

typedef struct exporter {
    evr_recording *recording;
    FILE *out;
    evr_error *error;
    text_pending pending;
    evr_json json; /* adds to the pending text */
    uint32_t depth;
    uint32_t line_depth; /* a delivery's line stays open while handlers can be added to it */
    bool has_given_away; /* another thread has delivered one of the logic thread's events */
    bool has_bus;
    evr_name_id first_bus;
    uint32_t segment;    /* swaps so far in this frame */
    evr_map ordinals;    /* that of this frame's last swap, by bus */
    evr_map declared;    /* the type that each name now means */
    evr_map written;     /* the ids of the types that have been declared */
    evr_map check_types; /* by name */
    evr_map read_kinds;  /* the kind of number, by text_read_key */
    evr_map waiting_ids; /* an event's id in `waiting`, by its id in the recording */
    text_waiting waiting;
} exporter;

static const char *name_of(const exporter *x, evr_name_id id)
{
    return evr_recording_name(x->recording, id);
}

static bool remember(exporter *x, evr_map *map, uint64_t key, uint64_t value)
{
    return evr_map_put(map, key, value) || EVR_FAIL_MEMORY(x->error);
}

static void close_line(exporter *x)
{
    if (x->json.depth == LINE_IN_HANDLERS)
        evr_json_end(&x->json);
    if (x->json.depth == LINE_BEFORE_HANDLERS)
        text_end_line(&x->json, x->line_depth);
    EVR_ASSERT(x->json.depth == LINE_CLOSED);
}

/* The line ends when the next one begins. */
static evr_json *open_line(exporter *x, uint32_t depth)
{
    close_line(x);
    text_begin_line(&x->json, depth);
    x->line_depth = depth;
    return &x->json;
}

/* Most lines start with a verb and a name: {"check":"score" */
static evr_json *begin_line(exporter *x, const char *verb, const char *name)
{
    text_write_name(open_line(x, x->depth), verb, name);
    return &x->json;
}

static bool flush(exporter *x)
{
    close_line(x);
    if (!text_pending_flush(&x->pending, x->out))
        return EVR_FAIL_MEMORY(x->error);
    return !ferror(x->out) ||
           EVR_FAIL(x->error, EVR_ERROR_IO, "cannot write the text: %s", strerror(errno));
}

/* A line that names no bus means the first bus that the file named. */
static void write_bus(exporter *x, evr_name_id bus, bool named_already)
{
    if (!named_already && (!x->has_bus || bus != x->first_bus))
        text_write_name(&x->json, "bus", name_of(x, bus));
    if (!x->has_bus)
        x->first_bus = bus;
    x->has_bus = true;
}

static bool declare(exporter *x, const evr_type_info *type)
{
    const uint64_t key = evr_hash_text(type->layout->name);
    if (evr_map_get(&x->declared, key) == type->id)
        return true;
    close_line(x);
    return text_write_type(&x->json, type, x->error) && remember(x, &x->declared, key, type->id) &&
           remember(x, &x->written, type->id, true);
}

/* A replay needs the types that no line has. A lean recording's digests were made from them, and
 * one that was listened for is not new if it is published one day. */
static bool declare_remaining_types(exporter *x, const evr_run *run)
{
    evr_map known = {0};
    const bool has_them = run->setup.lean || run->setup.format >= 2;
    bool declared = !has_them || evr_recording_list_types(x->recording, &known);
    for (evr_type_id id = 0; declared && known.count && id < run->types; id++) {
        const evr_type_info *type = evr_recording_type(x->recording, id + 1);
        declared = type && (!evr_use_is_event(type->use) || evr_map_get(&x->written, type->id) ||
                            !evr_map_get(&known, type->name_hash) || declare(x, type));
    }
    evr_map_free(&known);
    return declared;
}

static bool write_event(exporter *x, const evr_stored_event *event, const char *verb)
{
    const evr_layout *layout = event->type->layout;
    if (!declare(x, event->type))
        return false;
    evr_json *json = begin_line(x, verb, layout->name);
    write_bus(x, event->bus, false);
    if (event->source)
        text_write_name(json, "source", name_of(x, event->source));
    const bool injected = event->kind == EVR_EVENT_INPUT;
    text_write_fields(json, layout, event->payload, injected ? 0 : EVR_FIELD_IGNORED);
    return true;
}

static bool write_published(exporter *x, const evr_stored_event *event)
{
    if (!write_event(x, event, text_event_words.items[event->kind]))
        return false;
    if (event->kind == EVR_EVENT_IMMEDIATE || event->outcome == EVR_OUTCOME_UNTRACED)
        return true;
    const uint64_t waiting_id =
        text_waiting_add(&x->waiting, event->bus, event->type->layout->name);
    return waiting_id ? remember(x, &x->waiting_ids, event->id, waiting_id)
                      : EVR_FAIL_MEMORY(x->error);
}

/* False for an event that another thread published, before it handed over its bus. */
static bool write_waiting(exporter *x, const evr_stored_event *event, const char *verb)
{
    const uint64_t waiting_id = evr_map_get(&x->waiting_ids, event->id);
    if (!waiting_id)
        return false;
    evr_map_remove(&x->waiting_ids, event->id);
    evr_json *json = begin_line(x, verb, event->type->layout->name);
    write_bus(x, event->bus, false);
    text_write_count(json, "skip", text_waiting_remove(&x->waiting, waiting_id), 0);
    return true;
}

/* The line for an event that stops waiting, since it is delivered or cancelled. */
static bool write_dequeued(exporter *x, const evr_stored_event *event, const char *verb)
{
    if (write_waiting(x, event, verb))
        return true;
    if (!write_event(x, event, verb))
        return false;
    text_write_name(&x->json, "inherited", text_event_words.items[event->kind]);
    return true;
}

static void write_call(exporter *x, const evr_stored_call *call)
{
    EVR_ASSERT(x->depth); /* its delivery is open */
    evr_json *json = &x->json;
    if (json->depth == LINE_CLOSED || x->line_depth + 1 != x->depth)
        evr_json_array(open_line(x, x->depth - 1), "then");
    else if (json->depth == LINE_BEFORE_HANDLERS)
        evr_json_array(json, "to");

    const bool has_outcome = call->outcome > EVR_CALL_RETURNED;
    if (!has_outcome && !call->node && call->phase == EVR_CALL_DIRECT) {
        text_write_name(json, NULL, name_of(x, call->handler));
        return;
    }
    evr_json_object(json, NULL);
    text_write_name(json, "handler", name_of(x, call->handler));
    if (call->node)
        text_write_name(json, "node", name_of(x, call->node));
    if (call->phase != EVR_CALL_DIRECT)
        evr_json_string(json, "phase", evr_call_phase_name(call->phase));
    if (has_outcome)
        evr_json_string(json, "outcome", evr_call_outcome_name(call->outcome));
    evr_json_end(json);
}

static bool write_swap(exporter *x, const evr_stored_swap *swap)
{
    if (!flush(x))
        return false;
    evr_json *json = begin_line(x, "swap", name_of(x, swap->bus));
    write_bus(x, swap->bus, true);
    text_write_count(json, "nth", swap->ordinal, evr_map_get(&x->ordinals, swap->bus) + 1);
    text_write_count(json, "left", swap->left, 0);
    x->segment++;
    return !swap->ordinal || remember(x, &x->ordinals, swap->bus, swap->ordinal);
}

static bool write_check(exporter *x, const evr_record *mark)
{
    const evr_type_info *type = mark->type;
    const bool is_new = evr_map_get(&x->check_types, mark->name) != type->id;
    if (is_new && !declare(x, type))
        return false;
    const evr_layout *layout = type->layout;
    evr_json *json = begin_line(x, "check", name_of(x, mark->name));
    if (is_new)
        text_write_name(json, "as", layout->name);
    if (type->use == EVR_TYPE_OF_SCALAR && layout->leaf_count == 1 && layout->fixed_size) {
        evr_json_leaf(json, "is", layout, layout->leaves, mark->data, &text_spelling);
    } else {
        text_write_fields(json, layout, mark->data, EVR_FIELD_IGNORED);
    }
    return remember(x, &x->check_types, mark->name, type->id);
}

static bool write_read_details(exporter *x, evr_json *json, const evr_record *mark)
{
    const uint64_t key = text_read_key(mark->read_kind, mark->name);
    if (evr_map_get(&x->read_kinds, key) != mark->read.number)
        text_write_name(json, "as", evr_kind_name(mark->read.number));
    text_write_count(json, "segment", mark->read.segment, x->segment);
    return remember(x, &x->read_kinds, key, mark->read.number);
}

static bool write_blob(exporter *x, const evr_record *mark)
{
    evr_json *json = begin_line(x, "blob", name_of(x, mark->name));
    if (!write_read_details(x, json, mark))
        return false;
    text_write_bytes(json, "is", mark->data);
    if (mark->read.bits != mark->data.size)
        text_write_number(json, "result", EVR_KIND_I64, mark->read.bits);
    text_write_count(json, "errno", (uint32_t)mark->read.error, 0);
    return true;
}

static bool write_reads(exporter *x, const evr_record *mark)
{
    text_read_group *group = text_pending_find_group(&x->pending, mark);
    if (group && mark->read_kind == EVR_READ_VALUE && group->depth != x->depth)
        group = NULL;
    if (!group) {
        close_line(x);
        if (!(group = text_pending_start_group(&x->pending, mark, x->depth)))
            return EVR_FAIL_MEMORY(x->error);
        evr_json *json = &group->json;
        text_begin_line(json, x->depth);
        text_write_name(json, evr_read_kind_name(mark->read_kind), name_of(x, mark->name));
        if (!write_read_details(x, json, mark))
            return false;
        if (mark->read.idle)
            text_write_number(json, "idle", mark->read.number, mark->read.idle);
    }
    return text_group_extend(group, mark) || EVR_FAIL_MEMORY(x->error);
}

static bool write_cancel(exporter *x, const evr_record *mark)
{
    evr_stored_event event;
    if (!mark->event_id) {
        evr_json_null(open_line(x, x->depth), "cancel");
        write_bus(x, mark->bus, false);
        text_write_count(&x->json, "age", mark->posting.ticket_age, 0);
    } else if (!evr_recording_event(x->recording, mark->event_id, &event) ||
               !write_dequeued(x, &event, "cancel")) {
        return false;
    }
    if (mark->posting.with_bus)
        evr_json_bool(&x->json, "with_bus", true);
    return true;
}

static bool write_delay(exporter *x, const evr_record *mark)
{
    if (!mark->type || !declare(x, mark->type))
        return false;
    evr_json *json = begin_line(x, "delay", mark->type->layout->name);
    write_bus(x, mark->bus, false);
    text_write_number(json, evr_delay_kind_name(mark->delay_kind), EVR_KIND_U64, mark->number);
    return true;
}

static bool write_tolerant(exporter *x, const evr_record *mark)
{
    if (!declare(x, mark->type))
        return false;
    const evr_layout *layout = mark->type->layout;
    text_write_fields(begin_line(x, "tolerant", layout->name), layout, mark->data,
                      EVR_FIELD_IGNORED);
    return true;
}

static void write_digests(exporter *x, const evr_stored_frame *frame)
{
    if (!frame->has_digests)
        return;
    evr_json_array(open_line(x, x->depth), "digests");
    evr_json_raw(&x->json, NULL, "\"%016" PRIx64 "\"", frame->digests.events);
    evr_json_raw(&x->json, NULL, "\"%016" PRIx64 "\"", frame->digests.calls);
    evr_json_end(&x->json);
}

static bool write_frame(exporter *x, const evr_stored_frame *ended)
{
    write_digests(x, ended);
    if (!flush(x))
        return false;
    evr_json *json = open_line(x, x->depth);
    evr_json_uint(json, "frame", ended->number + 1);
    if (ended->by_dispatch)
        text_write_name(json, "after", "dispatch");
    x->segment = 0;
    evr_map_clear(&x->ordinals);
    return true;
}

static void write_failure(exporter *x, const evr_record *failure)
{
    begin_line(x, "failure", evr_status_name(failure->failure));
    if (!failure->name)
        return;
    const evr_name_role role = evr_recording_name_role(x->recording, failure->name);
    const char *key = role == EVR_ROLE_CHECK ? "of_check" : "of_read";
    text_write_name(&x->json, role == EVR_ROLE_BUS ? "of_dispatcher" : key,
                    name_of(x, failure->name));
}

static bool write_line(exporter *x, const evr_record *record)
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
        close_line(x);
        return true;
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
        begin_line(x, "zone", name_of(x, record->name));
        return true;
    case EVR_RECORD_LOG:
        text_write_bytes(open_line(x, x->depth), "log", record->data);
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

static bool write_record(exporter *x, const evr_record *record)
{
    const bool written = write_line(x, record);
    if (adds_depth(record->span))
        x->depth = record->kind == EVR_RECORD_END ? x->depth - 1 : x->depth + 1;
    return written;
}

static bool write_end(exporter *x, const evr_run *run)
{
    evr_stored_frame last;
    if (evr_recording_frame(x->recording, run->frames, &last))
        write_digests(x, &last);
    text_write_ending(open_line(x, x->depth), x->recording, x->has_given_away);
    return !evr_recording_error(x->recording) && flush(x);
}

static bool write_trace(exporter *x, evr_trace *trace)
{
    const evr_run *run = evr_recording_run(x->recording);
    text_write_header(open_line(x, 0), run);
    evr_json_uint(open_line(x, 0), "frame", 0);
    for (const evr_record *record; (record = evr_trace_next(trace));) {
        x->has_given_away |=
            record->thread && record->kind == EVR_RECORD_DELIVER && !record->event->thread;
        if (record->thread)
            continue;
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

    exporter x = {.recording = recording, .out = out, .error = error};
    x.json = text_json(&x.pending.text);
    evr_trace *trace = evr_trace_open(recording, 0);
    const bool written = trace && write_trace(&x, trace);
    if (!written && error && evr_recording_error(recording))
        *error = *evr_recording_error(recording);

    evr_trace_close(trace);
    text_pending_free(&x.pending);
    text_waiting_free(&x.waiting);
    evr_map *maps[] = {&x.ordinals,    &x.declared,   &x.written,
                       &x.check_types, &x.read_kinds, &x.waiting_ids};
    for (size_t i = 0; i < EVR_COUNT_OF(maps); i++)
        evr_map_free(maps[i]);
    return written;
}
