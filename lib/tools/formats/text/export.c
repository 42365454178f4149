/* Writes thread 0's trace as text. A line's depth counts the swaps and deliveries open around it,
 * so nothing needs a closing line. */
#include "tools/formats/text/text.h"

#include "base/hash.h"
#include "store/trace.h"
#include "tools/formats/text/waiting.h"
#include "tools/formats/text/words.h"
#include "tools/formats/text/write_reads.h"
#include "tools/formats/text/write_value.h"

#include <errno.h>
#include <inttypes.h>

/* Past this much text without a swap or frame, reads are no longer joined across it. */
enum {
    HELD_MAX = 16 << 20
};

typedef enum open_line {
    LINE_CLOSED,
    LINE_BEFORE_HANDLERS,
    LINE_IN_HANDLERS
} open_line;

typedef struct exporter {
    evr_recording *recording;
    evr_ending ending;
    FILE *out;
    evr_error *error;
    text_held held;
    uint32_t depth;
    open_line line; /* a delivery's line stays open while handlers can be added to it */
    uint32_t line_depth;
    bool has_bus;
    evr_name_id first_bus;
    uint32_t segment;
    evr_map ordinals;    /* this frame's last, by bus */
    evr_map declared;    /* the type that each name now means */
    evr_map written;     /* the ids of the types that have been declared */
    evr_map check_types; /* by name */
    evr_map read_kinds;  /* by read key */
    evr_map tickets;     /* by event id */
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
    if (x->line == LINE_IN_HANDLERS)
        evr_buffer_add_text(&x->held.text, "]");
    if (x->line != LINE_CLOSED)
        text_line_end(&x->held.text, x->line_depth);
    x->line = LINE_CLOSED;
}

/* The line ends when the next one begins. `name` may be NULL, for the caller to write the value. */
static evr_buffer *begin_line(exporter *x, const char *verb, const char *name)
{
    close_line(x);
    text_line_begin(&x->held.text, x->depth, verb);
    if (name)
        text_write_name(&x->held.text, name);
    x->line = LINE_BEFORE_HANDLERS;
    x->line_depth = x->depth;
    return &x->held.text;
}

static bool flush(exporter *x)
{
    close_line(x);
    if (!text_held_flush(&x->held, x->out))
        return EVR_FAIL_MEMORY(x->error);
    return !ferror(x->out) ||
           EVR_FAIL(x->error, EVR_ERROR_IO, "cannot write the text: %s", strerror(errno));
}

static void write_count(evr_buffer *out, const char *key, uint64_t count, uint64_t usual)
{
    if (count == usual)
        return;
    evr_buffer_printf(out, ",\"%s\":", key);
    text_write_number(out, EVR_KIND_U64, NULL, count);
}

/* The first bus to be named is meant wherever none is. */
static void write_bus(exporter *x, evr_name_id bus, bool named_already)
{
    if (!named_already && (!x->has_bus || bus != x->first_bus))
        text_write_member(&x->held.text, "bus", name_of(x, bus));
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
    return text_write_type(&x->held.text, type, x->error) &&
           remember(x, &x->declared, key, type->id) && remember(x, &x->written, type->id, true);
}

/* A replay needs these to tell a changed type from a changed event, and what digests leave out. */
static bool declare_digested_types(exporter *x, const evr_run *run)
{
    for (evr_type_id id = 0; run->origin.lean && id < run->types; id++) {
        const evr_type_info *type = evr_recording_type(x->recording, id + 1);
        if (!type)
            return false;
        const bool is_missing = evr_use_is_event(type->use) && !evr_map_get(&x->written, type->id);
        if (is_missing && !declare(x, type))
            return false;
    }
    return true;
}

static bool write_event(exporter *x, const evr_stored_event *event, const char *verb)
{
    const evr_layout *layout = event->type->layout;
    if (!declare(x, event->type))
        return false;
    evr_buffer *out = begin_line(x, verb, layout->name);
    write_bus(x, event->bus, false);
    if (event->source)
        text_write_member(out, "source", name_of(x, event->source));
    const bool injected = event->kind == EVR_EVENT_INPUT;
    text_write_fields(out, "with", layout, event->payload, injected ? 0 : EVR_FIELD_IGNORED);
    return true;
}

static bool write_published(exporter *x, const evr_stored_event *event)
{
    if (!write_event(x, event, text_event_words.items[event->kind]))
        return false;
    if (event->kind == EVR_EVENT_IMMEDIATE || event->outcome == EVR_OUTCOME_UNTRACED)
        return true;
    const uint64_t ticket = text_waiting_add(&x->waiting, event->bus, event->type->layout->name);
    return ticket ? remember(x, &x->tickets, event->id, ticket) : EVR_FAIL_MEMORY(x->error);
}

/* False for an event that another thread published, before it handed over its bus. */
static bool write_waiting(exporter *x, const evr_stored_event *event, const char *verb)
{
    const uint64_t ticket = evr_map_get(&x->tickets, event->id);
    if (!ticket)
        return false;
    evr_map_remove(&x->tickets, event->id);
    evr_buffer *out = begin_line(x, verb, event->type->layout->name);
    write_bus(x, event->bus, false);
    write_count(out, "skip", text_waiting_remove(&x->waiting, ticket), 0);
    return true;
}

static bool write_taken(exporter *x, const evr_stored_event *event, const char *verb)
{
    if (write_waiting(x, event, verb))
        return true;
    if (!write_event(x, event, verb))
        return false;
    text_write_member(&x->held.text, "inherited", text_event_words.items[event->kind]);
    return true;
}

static void write_call(exporter *x, const evr_stored_call *call)
{
    evr_buffer *out = &x->held.text;
    const bool continues = x->line != LINE_CLOSED && x->line_depth + 1 == x->depth;
    if (continues) {
        evr_buffer_add_text(out, x->line == LINE_IN_HANDLERS ? "," : ",\"to\":[");
    } else {
        x->depth--;
        evr_buffer_add_text(begin_line(x, "then", NULL), "[");
        x->depth++;
    }
    x->line = LINE_IN_HANDLERS;

    const bool unusual = call->outcome > EVR_CALL_RETURNED;
    const bool detailed = unusual || call->node || call->phase != EVR_CALL_DIRECT;
    evr_buffer_add_text(out, detailed ? "{\"handler\":" : "");
    text_write_name(out, name_of(x, call->handler));
    if (call->node)
        text_write_member(out, "node", name_of(x, call->node));
    if (call->phase != EVR_CALL_DIRECT)
        text_write_member(out, "phase", text_phase_words.items[call->phase]);
    if (unusual)
        text_write_member(out, "outcome", text_outcome_words.items[call->outcome]);
    evr_buffer_add_text(out, detailed ? "}" : "");
}

static bool write_swap(exporter *x, const evr_stored_swap *swap)
{
    if (!flush(x))
        return false;
    evr_buffer *out = begin_line(x, "swap", name_of(x, swap->bus));
    write_bus(x, swap->bus, true);
    write_count(out, "nth", swap->ordinal, evr_map_get(&x->ordinals, swap->bus) + 1);
    write_count(out, "left", swap->left, 0);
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
    evr_buffer *out = begin_line(x, "check", name_of(x, mark->name));
    if (is_new)
        text_write_member(out, "as", layout->name);
    if (type->use == EVR_TYPE_OF_SCALAR && layout->leaf_count == 1 && layout->fixed_size) {
        evr_buffer_add_text(out, ",\"is\":");
        text_write_leaf(out, layout, layout->leaves, mark->data);
    } else {
        text_write_fields(out, "with", layout, mark->data, EVR_FIELD_IGNORED);
    }
    return remember(x, &x->check_types, mark->name, type->id);
}

static bool write_read_details(exporter *x, evr_buffer *out, const evr_record *mark)
{
    const uint64_t key = text_read_key(mark->read_kind, mark->name);
    if (evr_map_get(&x->read_kinds, key) != mark->read.number)
        text_write_member(out, "as", evr_kind_name(mark->read.number));
    write_count(out, "segment", mark->read.segment, x->segment);
    return remember(x, &x->read_kinds, key, mark->read.number);
}

static bool write_blob(exporter *x, const evr_record *mark)
{
    evr_buffer *out = begin_line(x, "blob", name_of(x, mark->name));
    if (!write_read_details(x, out, mark))
        return false;
    evr_buffer_add_text(out, ",\"is\":");
    text_write_bytes(out, mark->data);
    if (mark->read.bits != mark->data.size) {
        evr_buffer_add_text(out, ",\"result\":");
        text_write_number(out, EVR_KIND_I64, NULL, mark->read.bits);
    }
    write_count(out, "errno", (uint32_t)mark->read.error, 0);
    return true;
}

static bool write_reads(exporter *x, const evr_record *mark)
{
    text_series *series = text_held_find(&x->held, mark);
    if (series && mark->read_kind == EVR_READ_VALUE && series->depth != x->depth)
        series = NULL;
    if (!series) {
        close_line(x);
        if (!(series = text_held_start(&x->held, mark, x->depth)))
            return EVR_FAIL_MEMORY(x->error);
        evr_buffer *out = &series->opening;
        text_line_begin(out, x->depth, text_read_words.items[mark->read_kind]);
        text_write_name(out, name_of(x, mark->name));
        if (!write_read_details(x, out, mark))
            return false;
        if (mark->read.idle) {
            evr_buffer_add_text(out, ",\"idle\":");
            text_write_number(out, mark->read.number, NULL, mark->read.idle);
        }
    }
    return text_series_extend(series, mark) || EVR_FAIL_MEMORY(x->error);
}

static bool write_cancel(exporter *x, const evr_record *mark)
{
    evr_stored_event event;
    if (mark->event_id)
        return evr_recording_event(x->recording, mark->event_id, &event) &&
               write_taken(x, &event, "cancel");
    evr_buffer_add_text(begin_line(x, "cancel", NULL), "null");
    write_bus(x, mark->bus, false);
    return true;
}

static void write_digests(exporter *x, const evr_stored_frame *frame)
{
    if (!frame->has_digests)
        return;
    evr_buffer *out = begin_line(x, "digests", NULL);
    evr_buffer_printf(out, "[\"%016" PRIx64 "\",\"%016" PRIx64 "\"]", frame->digests.events,
                      frame->digests.calls);
}

static bool write_frame(exporter *x, const evr_stored_frame *ended)
{
    write_digests(x, ended);
    if (!flush(x))
        return false;
    evr_buffer *out = begin_line(x, "frame", NULL);
    evr_buffer_printf(out, "%" PRIu64, ended->number + 1);
    if (ended->by_dispatch)
        text_write_member(out, "after", "dispatch");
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
    text_write_member(&x->held.text, role == EVR_ROLE_CHECK ? "of_check" : "of_read",
                      name_of(x, failure->name));
}

static bool write_line(exporter *x, const evr_record *record)
{
    switch (record->kind) {
    case EVR_RECORD_EVENT:
        return write_published(x, record->event);
    case EVR_RECORD_DELIVER:
        return write_taken(x, record->event, "deliver");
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
    case EVR_RECORD_FAILURE:
        write_failure(x, record);
        return true;
    default:
        return true; /* replay neither injects nor expects it */
    }
}

/* Calls are listed in their delivery's line, so they add no depth. */
static bool write_record(exporter *x, const evr_record *record)
{
    const bool written = write_line(x, record);
    if (record->kind == EVR_RECORD_END)
        x->depth--;
    else if (record->span != EVR_SPAN_NONE && record->span != EVR_SPAN_CALL)
        x->depth++;
    return written;
}

static bool write_end(exporter *x, const evr_run *run)
{
    evr_stored_frame last;
    if (evr_recording_frame(x->recording, run->frames, &last))
        write_digests(x, &last);
    evr_buffer *out = begin_line(x, "end", text_end_words.items[x->ending.kind]);
    const char *signal_name = sigabbrev_np(x->ending.code);
    if (x->ending.kind == EVR_END_EXIT)
        evr_buffer_printf(out, ",\"status\":%" PRId32, x->ending.code);
    else if (x->ending.kind == EVR_END_SIGNAL && signal_name)
        evr_buffer_printf(out, ",\"signal\":\"SIG%s\"", signal_name);
    else if (x->ending.kind == EVR_END_SIGNAL)
        evr_buffer_printf(out, ",\"signal\":%" PRId32, x->ending.code);
    if (run->cut != EVR_CUT_NONE)
        text_write_member(out, "cut", text_cut_words.items[run->cut]);
    return !evr_recording_error(x->recording) && flush(x);
}

static bool write_trace(exporter *x, evr_trace *trace)
{
    const evr_run *run = evr_recording_run(x->recording);
    evr_buffer_printf(&x->held.text, "{\"evr\":%d%s}\n{\"frame\":0}\n", TEXT_FORMAT,
                      run->origin.lean ? ",\"lean\":true" : "");
    for (const evr_record *record; (record = evr_trace_next(trace));) {
        if (record->thread)
            continue;
        const size_t held = x->held.text.size + x->held.series.count * sizeof(text_series);
        if ((held > HELD_MAX && record->kind == EVR_RECORD_EVENT && !flush(x)) ||
            !write_record(x, record))
            return false;
    }
    return !evr_recording_error(x->recording) && declare_digested_types(x, run) &&
           write_end(x, run);
}

bool evr_text_export_ending(evr_recording *recording, evr_ending ending, FILE *out,
                            evr_error *error)
{
    const char *path = evr_recording_path(recording);
    if (evr_recording_run(recording)->live)
        return EVR_FAIL(error, EVR_ERROR_STATE,
                        "%s: its program is still running; export it once that has ended", path);
    evr_error_set(error, EVR_ERROR_FORMAT, "%s: a record refers to something missing", path);

    exporter x = {.recording = recording, .ending = ending, .out = out, .error = error};
    evr_trace *trace = evr_trace_open(recording, 0);
    const bool written = trace && write_trace(&x, trace);
    if (!written && error && evr_recording_error(recording))
        *error = *evr_recording_error(recording);

    evr_trace_close(trace);
    text_held_free(&x.held);
    text_waiting_free(&x.waiting);
    evr_map *maps[] = {&x.ordinals,    &x.declared,   &x.written,
                       &x.check_types, &x.read_kinds, &x.tickets};
    for (size_t i = 0; i < EVR_COUNT_OF(maps); i++)
        evr_map_free(maps[i]);
    return written;
}

bool evr_text_export(evr_recording *recording, FILE *out, evr_error *error)
{
    return evr_text_export_ending(recording, evr_recording_run(recording)->ending, out, error);
}
