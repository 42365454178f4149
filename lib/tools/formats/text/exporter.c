#include "tools/formats/text/exporter.h"

#include "base/assertion.h"
#include "tools/formats/text/words.h"

#include <inttypes.h>

bool export_remember(text_exporter *x, evr_map *map, uint64_t key, uint64_t value)
{
    return evr_map_put(map, key, value) || EVR_FAIL_MEMORY(x->error);
}

void export_close_line(text_exporter *x)
{
    if (x->json.depth == TEXT_LINE_IN_HANDLERS)
        evr_json_end(&x->json);
    if (x->json.depth == TEXT_LINE_BEFORE_HANDLERS)
        text_end_line(&x->json, x->line_depth);
    EVR_ASSERT(x->json.depth == TEXT_LINE_CLOSED);
}

static evr_json *open_line(text_exporter *x, uint32_t indentation, uint32_t depth)
{
    export_close_line(x);
    text_begin_line(&x->json, indentation);
    x->line_depth = depth;
    return &x->json;
}

evr_json *export_leave_section(text_exporter *x, evr_edge edge)
{
    const bool keeps_spans = edge == EVR_EDGE_NONE || edge == EVR_EDGE_CUT;
    evr_json *json = open_line(x, 0, keeps_spans ? x->section->depth : 0);
    evr_json_string(json, "leave", text_leave_words.items[edge]);
    x->section = &x->order.logic;
    return json;
}

void export_enter_section(text_exporter *x)
{
    text_stream *stream = x->order.stream;
    if (stream != x->section && export_is_in_side(x))
        export_leave_section(x, EVR_EDGE_NONE);
    if (stream == x->section)
        return;
    evr_json *json = open_line(x, 0, 0);
    if (stream->kind == EVR_SENT_ANONYMOUSLY)
        evr_json_null(json, "thread");
    else
        text_write_name(json, stream->kind == EVR_SENT_BY_JOB ? "job" : "thread", stream->name);
    if (stream->kind == EVR_SENT_BY_JOB)
        text_write_number(json, "key", EVR_KIND_U64, stream->key);
    if (stream->kind == EVR_SENT_BY_JOB && stream->is_open)
        evr_json_uint(json, "resumes", text_order_rank(&x->order, stream));
    export_close_line(x);
    stream->is_open = true;
    x->section = stream;
}

evr_json *export_open_line(text_exporter *x, uint32_t depth)
{
    export_enter_section(x);
    return open_line(x, depth + export_is_in_side(x), depth);
}

evr_json *export_begin_line(text_exporter *x, const char *verb, const char *name)
{
    text_write_name(export_open_line(x, x->order.stream->depth), verb, name);
    return &x->json;
}

void export_bus(text_exporter *x, evr_name_id bus, bool named_already)
{
    text_stream *stream = x->section;
    if (!named_already && (!stream->has_bus || bus != stream->first_bus))
        text_write_name(&x->json, "bus", export_name(x, bus));
    if (!stream->has_bus)
        stream->first_bus = bus;
    stream->has_bus = true;
}

bool export_declare(text_exporter *x, const evr_type_info *type)
{
    const uint64_t key = evr_hash_text(type->layout->name);
    if (evr_map_get(&x->declared, key) == type->id)
        return true;
    export_enter_section(x);
    export_close_line(x);
    return text_write_type(&x->json, type, x->error) &&
           export_remember(x, &x->declared, key, type->id) &&
           export_remember(x, &x->written, type->id, true);
}

void export_digests(text_exporter *x, evr_digests digests)
{
    evr_json_array(export_open_line(x, x->order.stream->depth), "digests");
    evr_json_raw(&x->json, NULL, "\"%016" PRIx64 "\"", digests.events);
    evr_json_raw(&x->json, NULL, "\"%016" PRIx64 "\"", digests.calls);
    evr_json_end(&x->json);
}

bool export_start_waiting(text_exporter *x, uint64_t event, uint64_t owner,
                          const evr_type_info *type)
{
    const uint64_t waiting_id = text_waiting_add(&x->waiting, owner, type->layout->name);
    return waiting_id ? export_remember(x, &x->waiting_ids, event, waiting_id)
                      : EVR_FAIL_MEMORY(x->error);
}
