/* One event or sample a row. Each type that occurs has a column for each stored field, named
 * Type.field, so the types are found first. A row leaves the other types' columns empty. */
#include "tools/formats/csv.h"
#include "base/escape.h"
#include "store/threads.h"
#include "tools/formats/export/export.h"
#include "tools/formats/record_json.h"
#include "types/elements.h"
#include "types/print.h"

#include <inttypes.h>
#include <stdlib.h>

/* Each column makes every row longer, and SQLite imports no more than 2,000 of them. */
enum {
    FIELD_COLUMNS_MAX = 1900
};

typedef struct type_columns {
    bool occurs;
    size_t first; /* among the columns of fields */
} type_columns;

typedef struct sheet {
    evr_recording *recording;
    bool timed;
    EVR_ARRAY(type_columns) types; /* indexed by id */
    size_t field_columns;
    evr_buffer *row;
    evr_buffer text; /* one cell, before it is quoted */
} sheet;

/* The recording's summaries say which types there are, unless a filter may leave some out. */
static void find_event_types(sheet *s, const evr_export *request)
{
    if (evr_filter_is_empty(request->filter)) {
        for (evr_type_id id = 1; id < s->types.count; id++) {
            evr_summary published = {0};
            evr_recording_summary(s->recording, EVR_SUMMARY_PUBLISHED, id, &published);
            s->types.items[id].occurs = published.count > 0;
            evr_summary_free(&published);
        }
        return;
    }
    evr_search search = evr_search_begin(s->recording, request->filter, request->monitor);
    for (evr_stored_event event; evr_search_next(&search, &event);)
        s->types.items[event.type->id].occurs = true;
}

static void add_text(sheet *s, evr_bytes text)
{
    evr_buffer_add(s->row, ",", 1);
    evr_csv_add_text(s->row, text);
}

/* Adds `s->text` as a cell, and empties it. */
static void add_prepared_text(sheet *s)
{
    s->row->failed |= s->text.failed;
    add_text(s, evr_buffer_bytes(&s->text));
    evr_buffer_clear(&s->text);
}

static void add_name(sheet *s, evr_name_id name)
{
    add_text(s, evr_text_bytes(name ? evr_recording_name(s->recording, name) : NULL));
}

static void add_number(sheet *s, bool known, evr_kind kind, uint64_t bits)
{
    evr_buffer_add(s->row, ",", 1);
    if (known)
        evr_print_number(s->row, kind, bits);
}

static void add_id(sheet *s, uint64_t id)
{
    add_number(s, id, EVR_KIND_U64, id);
}

static void add_time(sheet *s, bool known, int64_t time_ns)
{
    add_number(s, known && s->timed, EVR_KIND_I64, (uint64_t)time_ns);
}

static void add_empty_cells(sheet *s, size_t count)
{
    uint8_t *commas = count ? evr_buffer_extend(s->row, count) : NULL;
    if (commas)
        memset(commas, ',', count);
}

static bool name_is_taken(const sheet *s, const evr_type_info *type)
{
    for (evr_type_id id = 1; id < type->id; id++) {
        const evr_type_info *other =
            s->types.items[id].occurs ? evr_recording_type(s->recording, id) : NULL;
        if (other && strcmp(other->layout->name, type->layout->name) == 0)
            return true;
    }
    return false;
}

static void add_field_headings(sheet *s, const evr_type_info *type)
{
    const bool taken = type->layout->fixed_size && name_is_taken(s, type);
    s->types.items[type->id].first = s->field_columns;
    for (uint32_t i = 0; i < type->layout->leaf_count; i++) {
        if (!type->layout->leaves[i].wire_size)
            continue;
        evr_buffer_add_text(&s->text, type->layout->name);
        if (taken)
            evr_buffer_printf(&s->text, "#%" PRIu32, type->id);
        evr_buffer_printf(&s->text, ".%s", type->layout->leaves[i].name);
        add_prepared_text(s);
        s->field_columns++;
    }
}

static bool write_headings(sheet *s, const evr_export *request, const char *first, evr_error *error)
{
    evr_buffer_add_text(s->row, first);
    for (evr_type_id id = 1; id < s->types.count && s->field_columns <= FIELD_COLUMNS_MAX; id++) {
        const evr_type_info *type =
            s->types.items[id].occurs ? evr_recording_type(s->recording, id) : NULL;
        if (type)
            add_field_headings(s, type);
    }
    if (s->field_columns > FIELD_COLUMNS_MAX)
        return EVR_FAIL(error, EVR_ERROR_TOO_LARGE,
                        "these %s have more than %d fields, too many for columns; choose fewer "
                        "with %s=NAME, or use --format ndjson",
                        request->kind == EVR_RECORD_EVENT ? "events" : "checks", FIELD_COLUMNS_MAX,
                        request->kind == EVR_RECORD_EVENT ? "type" : "check");
    evr_page_end_line(request->page);
    return true;
}

static void add_field(sheet *s, const evr_layout *layout, const evr_leaf *leaf, evr_bytes wire);

/* An optional value is that value or an empty cell. Anything else is JSON. */
static void add_container(sheet *s, const evr_layout *layout, const evr_leaf *leaf, evr_bytes wire)
{
    const evr_elements elements = evr_wire_elements(layout, leaf, wire);
    if (leaf->kind != EVR_KIND_LIST && !elements.count) {
        add_empty_cells(s, 1);
    } else if (!evr_json_brackets_element(leaf) && evr_layout_is_bare(leaf->element)) {
        add_field(s, leaf->element, leaf->element->leaves, evr_element_at(&elements, 0));
    } else {
        evr_json json = {.buffer = &s->text};
        evr_json_leaf(&json, NULL, layout, leaf, wire, &evr_report_spelling);
        s->text.size -= s->text.size && s->text.data[s->text.size - 1] == '\n';
        add_prepared_text(s);
    }
}

static void add_field(sheet *s, const evr_layout *layout, const evr_leaf *leaf, evr_bytes wire)
{
    if (leaf->element) {
        add_container(s, layout, leaf, wire);
    } else if (leaf->kind == EVR_KIND_BLOB) {
        evr_escape_hex(&s->text, evr_wire_text(layout, leaf, wire));
        add_prepared_text(s);
    } else if (!evr_kind_is_number(leaf->kind)) {
        add_text(s, evr_wire_text(layout, leaf, wire));
    } else if (leaf->count) {
        evr_print_leaf(&s->text, layout, leaf, wire, 0);
        add_prepared_text(s);
    } else {
        const uint64_t bits = evr_wire_bits(leaf, wire, 0);
        const char *enumerator = evr_enum_name(leaf, bits);
        if (enumerator)
            add_text(s, evr_text_bytes(enumerator));
        else
            add_number(s, true, leaf->kind, bits);
    }
}

static void add_fields(sheet *s, const evr_type_info *type, evr_bytes wire)
{
    const evr_layout *layout = type->layout;
    size_t column = s->types.items[type->id].first;
    add_empty_cells(s, column);
    for (uint32_t i = 0; i < layout->leaf_count; i++) {
        if (!layout->leaves[i].wire_size)
            continue;
        add_field(s, layout, &layout->leaves[i], wire);
        column++;
    }
    add_empty_cells(s, s->field_columns - column);
}

static void add_actors(sheet *s, const evr_stored_event *event)
{
    const evr_actor from = evr_publisher_of(s->recording, event);
    const evr_actor to = event->delivery ? evr_deliverer_of(s->recording, event) : (evr_actor){0};
    add_number(s, event->delivery, EVR_KIND_U32, to.thread);
    add_name(s, to.thread_name);
    add_name(s, from.thread_name);
    add_name(s, from.job);
    add_number(s, from.job, EVR_KIND_U64, from.job_key);
}

static void add_event(sheet *s, const evr_stored_event *event)
{
    evr_print_number(s->row, EVR_KIND_U64, event->id);
    add_number(s, true, EVR_KIND_U64, event->frame);
    add_name(s, event->bus);
    add_text(s, evr_text_bytes(event->type->layout->name));
    add_text(s, evr_text_bytes(evr_event_kind_name(event->kind)));
    add_time(s, true, event->time_ns);
    add_id(s, event->swap);
    add_time(s, event->delivery, event->wait_ns);
    add_time(s, event->delivery && event->outcome != EVR_OUTCOME_RUNNING, event->duration_ns);
    add_text(s, evr_text_bytes(evr_event_outcome_name(event->outcome)));
    add_id(s, event->cause.event);
    add_name(s, event->cause.handler);
    add_name(s, event->site);
    add_name(s, event->source);
    add_number(s, true, EVR_KIND_U32, event->thread);
    add_id(s, event->delivery);
    add_number(s, true, EVR_KIND_U32, event->call_count);
    add_actors(s, event);
    add_fields(s, event->type, event->payload);
}

static bool write_events(sheet *s, const evr_export *request, evr_error *error)
{
    find_event_types(s, request);
    if (!write_headings(s, request,
                        "id,frame,bus,type,kind,time_ns,swap,wait_ns,duration_ns,outcome,"
                        "cause_event,cause_handler,site,source,thread,delivery,calls,"
                        "delivery_thread,delivery_thread_name,thread_name,job,job_key",
                        error))
        return false;
    evr_search search = evr_search_begin(s->recording, request->filter, request->monitor);
    evr_stored_event event;
    while (evr_page_is_writable(request->page) && evr_search_next(&search, &event)) {
        if (!s->types.items[event.type->id].occurs)
            return EVR_FAIL(error, EVR_ERROR_FORMAT,
                            "%s changed while it was being read, or its counts are damaged",
                            evr_recording_path(s->recording));
        add_event(s, &event);
        evr_recording_trim_names(s->recording);
        evr_page_end_line(request->page);
    }
    return true;
}

static void add_sample(sheet *s, const evr_record *mark, const evr_samples *sample)
{
    const bool is_read = mark->kind == EVR_RECORD_READ;
    const evr_layout *layout = sample->value.layout;
    evr_print_number(s->row, EVR_KIND_U64, mark->id);
    add_number(s, true, EVR_KIND_U64, mark->frame);
    add_time(s, true, mark->time_ns);
    add_text(s, evr_text_bytes(is_read ? evr_read_kind_name(mark->read_kind) : "check"));
    add_name(s, mark->name);
    add_id(s, mark->cause.event);
    add_name(s, mark->cause.handler);
    add_name(s, mark->site);
    add_number(s, true, EVR_KIND_U32, mark->thread);
    add_number(s, true, EVR_KIND_U64, sample->count);
    if (!sample->is_scalar) {
        add_empty_cells(s, 1);
        add_fields(s, mark->type, mark->data);
        return;
    }
    if (layout->leaves->kind == EVR_KIND_TEXT) {
        evr_escape_hex(&s->text, evr_wire_text(layout, layout->leaves, sample->value.wire));
        add_prepared_text(s);
    } else if (layout->leaves->wire_size) {
        add_field(s, layout, layout->leaves, sample->value.wire);
    } else {
        add_empty_cells(s, 1);
    }
    add_empty_cells(s, s->field_columns);
}

static bool write_state(sheet *s, const evr_export *request, evr_error *error)
{
    evr_mark_search search;
    evr_samples samples = {0};
    evr_mark_search_begin(&search, s->recording, request->filter, request->monitor);
    const uint64_t first = search.marks.next;
    for (const evr_record *mark; (mark = evr_export_next_mark(request, &search));) {
        evr_samples_begin(&samples, mark);
        if (mark->kind == EVR_RECORD_CHECK && evr_samples_next(&samples) && !samples.is_scalar)
            s->types.items[mark->type->id].occurs = true;
    }
    search.marks.next = first;
    const bool fits = write_headings(
        s, request, "id,frame,time_ns,kind,name,cause_event,cause_handler,site,thread,count,value",
        error);
    for (const evr_record *mark; fits && (mark = evr_export_next_mark(request, &search));)
        for (evr_samples_begin(&samples, mark); evr_samples_next(&samples);)
            if (evr_filter_sample(request->filter, mark, &samples)) {
                add_sample(s, mark, &samples);
                evr_page_end_line(request->page);
            }
    const bool is_complete = !samples.text.failed;
    evr_samples_free(&samples);
    evr_mark_reader_free(&search.marks);
    return fits && evr_operation_end(&search.operation, is_complete, error);
}

static bool write_sheet(const evr_export *request,
                        bool (*write)(sheet *, const evr_export *, evr_error *), evr_error *error)
{
    const evr_run *run = evr_recording_run(request->recording);
    sheet s = {
        .recording = request->recording, .row = &request->page->line, .timed = !run->setup.untimed};
    s.types.count = (size_t)run->types + 1;
    const bool ok = EVR_ARRAY_RESERVE(&s.types, s.types.count) ? write(&s, request, error)
                                                               : EVR_FAIL_MEMORY(error);
    free(s.types.items);
    evr_buffer_free(&s.text);
    return ok;
}

bool evr_export_csv(const evr_export *request, evr_error *error)
{
    return write_sheet(request, write_events, error);
}

bool evr_export_state_csv(const evr_export *request, evr_error *error)
{
    return write_sheet(request, write_state, error);
}
