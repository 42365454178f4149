#include "cli/dump/printer.h"

#include "stream/runs.h"
#include "tools/analysis/wording/wording.h"
#include "tools/formats/record_json.h"

static void begin(evr_dump *dump, const char *kind, uint32_t depth)
{
    evr_json_object(&dump->json, NULL);
    evr_json_string(&dump->json, "record", kind);
    evr_json_uint(&dump->json, "depth", depth);
}

static void print_frame(evr_dump *dump, const evr_stored_frame *frame)
{
    evr_json *json = &dump->json;
    begin(dump, "frame", 0);
    evr_json_uint(json, "frame", frame->number);
    evr_json_time(json, "time_ns", dump->recording, true, frame->time_ns);
    evr_json_time(json, "duration_ns", dump->recording, frame->finished, frame->duration_ns);
    evr_json_uint(json, "events", frame->events);
    evr_json_end(json);
}

static void add_read(evr_json *json, const evr_record *mark)
{
    evr_json_string(json, "kind", evr_read_kind_name(mark->read_kind));
    if (mark->read_kind == EVR_READ_BLOB) {
        evr_json_int(json, "result", (int64_t)mark->read.bits);
        evr_json_int(json, "errno", mark->read.error);
        evr_json_hex(json, "bytes", mark->data);
        return;
    }
    evr_json_array(json, "runs");
    for (evr_read_runs runs = {.scanner = {.rest = mark->data}}; evr_read_runs_next(&runs);) {
        evr_json_object(json, NULL);
        evr_json_number(json, "value", mark->read.number, runs.run.bits);
        evr_json_uint(json, "count", runs.run.count);
        evr_json_int(json, "errno", runs.run.error);
        evr_json_end(json);
    }
    evr_json_end(json);
}

static void add_listener(evr_json *json, const evr_record *mark)
{
    evr_json_uint(json, "categories", mark->listener.categories);
    evr_json_int(json, "priority", mark->listener.priority);
    evr_json_bool(json, "once", mark->listener.once);
    evr_json_bool(json, "capture", mark->listener.capture);
    if (mark->kind == EVR_RECORD_UNSUBSCRIBE)
        evr_json_string(json, "removal", evr_removal_name(mark->removal));
}

static void add_details(evr_dump *dump, const evr_record *mark)
{
    evr_json *json = &dump->json;
    switch (mark->kind) {
    case EVR_RECORD_SWAP:
        evr_json_uint(json, "swap", mark->swap->id);
        evr_json_time(json, "duration_ns", dump->recording, mark->swap->finished,
                      mark->swap->duration_ns);
        evr_json_uint(json, "delivered", mark->swap->delivered);
        evr_json_uint(json, "carried", mark->swap->left);
        return;
    case EVR_RECORD_READ:
        add_read(json, mark);
        return;
    case EVR_RECORD_CANCEL:
        evr_json_id(json, "event", mark->event_id);
        return;
    case EVR_RECORD_SUBSCRIBE:
    case EVR_RECORD_UNSUBSCRIBE:
        add_listener(json, mark);
        return;
    case EVR_RECORD_SOURCE:
        evr_json_string(json, "change", evr_source_change_name(mark->change));
        evr_json_name(json, "parent", dump->recording, mark->parent);
        return;
    case EVR_RECORD_FAILURE:
        evr_json_string(json, "status", evr_status_name(mark->failure));
        evr_json_text(json, "detail", mark->data);
        return;
    default:
        if (evr_traits[mark->kind].has_payload)
            evr_json_payload(json, "fields", mark->type->layout, mark->data);
    }
}

static void add_mark(evr_dump *dump, const evr_record *mark)
{
    evr_json *json = &dump->json;
    evr_json_uint(json, "frame", mark->frame);
    evr_json_uint(json, "thread", mark->thread);
    evr_json_time(json, "time_ns", dump->recording, true, mark->time_ns);
    evr_json_name(json, "name", dump->recording, mark->name);
    evr_json_string(json, "type", mark->type ? mark->type->layout->name : NULL);
    evr_json_name(json, "bus", dump->recording, mark->bus);
    evr_json_name(json, "source", dump->recording, mark->source);
    evr_json_name(json, "site", dump->recording, mark->site);
    evr_json_id(json, "cause_event", mark->cause.event);
    evr_json_name(json, "cause_handler", dump->recording, mark->cause.handler);
    add_details(dump, mark);
}

static void print_record(evr_dump *dump, const evr_record *record)
{
    const bool is_delivery = record->span == EVR_SPAN_DELIVERY;
    begin(dump, evr_traits[is_delivery ? EVR_RECORD_DELIVER : record->kind].word,
          record->depth + 1);
    if (record->call) {
        evr_json_uint(&dump->json, "event", record->event->id);
        evr_json_call_members(&dump->json, dump->recording, record->call);
    } else if (record->event) {
        evr_json_event_members(&dump->json, dump->recording, record->event);
    } else {
        add_mark(dump, record);
    }
    evr_json_end(&dump->json);
}

static void print_match(evr_dump *dump, const evr_stored_event *event)
{
    print_record(dump, &(evr_record){.kind = EVR_RECORD_DELIVER, .event = event});
}

const evr_dump_printer evr_dump_as_json = {print_frame, print_record, print_match};
