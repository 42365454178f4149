#include "tools/formats/record_json.h"

#include "types/print.h"

void evr_json_number(evr_json *json, const char *key, evr_kind kind, uint64_t bits)
{
    if (kind == EVR_KIND_BOOL)
        evr_json_bool(json, key, bits != 0);
    else if (kind == EVR_KIND_F32)
        evr_json_float(json, key, (float)evr_bits_to_double(kind, bits));
    else if (kind == EVR_KIND_F64)
        evr_json_double(json, key, evr_bits_to_double(kind, bits));
    else if (evr_kind_is_signed(kind))
        evr_json_int(json, key, (int64_t)bits);
    else
        evr_json_uint(json, key, bits);
}

static void write_element(evr_json *json, const char *key, const evr_leaf *leaf, evr_bytes wire,
                          uint32_t element)
{
    const uint64_t bits = evr_wire_bits(leaf, wire, element);
    const char *enumerator = evr_enum_name(leaf, bits);
    if (enumerator)
        evr_json_string(json, key, enumerator);
    else
        evr_json_number(json, key, leaf->kind, bits);
}

static void write_text(evr_json *json, const char *key, evr_kind kind, evr_bytes text)
{
    if (kind == EVR_KIND_BLOB)
        evr_json_hex(json, key, text);
    else if (text.data)
        evr_json_text(json, key, text);
    else
        evr_json_null(json, key);
}

void evr_json_leaf(evr_json *json, const char *key, const evr_layout *layout, const evr_leaf *leaf,
                   evr_bytes wire)
{
    if (!leaf->wire_size) {
        evr_json_null(json, key);
    } else if (!evr_kind_is_number(leaf->kind)) {
        write_text(json, key, leaf->kind, evr_wire_text(layout, leaf, wire));
    } else if (!leaf->count) {
        write_element(json, key, leaf, wire, 0);
    } else {
        evr_json_array(json, key);
        for (uint32_t i = 0; i < leaf->count; i++)
            write_element(json, NULL, leaf, wire, i);
        evr_json_end(json);
    }
}

void evr_json_payload(evr_json *json, const char *key, const evr_layout *layout, evr_bytes wire)
{
    evr_json_object(json, key);
    for (uint32_t i = 0; i < layout->leaf_count; i++)
        evr_json_leaf(json, layout->leaves[i].name, layout, &layout->leaves[i], wire);
    evr_json_end(json);
}

void evr_json_name(evr_json *json, const char *key, evr_recording *recording, evr_name_id name)
{
    evr_json_string(json, key, name ? evr_recording_name(recording, name) : NULL);
}

void evr_json_id(evr_json *json, const char *key, uint64_t id)
{
    if (id)
        evr_json_uint(json, key, id);
    else
        evr_json_null(json, key);
}

void evr_json_time(evr_json *json, const char *key, const evr_recording *recording, bool is_known,
                   int64_t time_ns)
{
    if (is_known && !evr_recording_run(recording)->origin.untimed)
        evr_json_int(json, key, time_ns);
    else
        evr_json_null(json, key);
}

void evr_json_call_members(evr_json *json, evr_recording *recording, const evr_stored_call *call)
{
    const bool ended = call->outcome != EVR_CALL_NONE;
    evr_json_name(json, "handler", recording, call->handler);
    evr_json_time(json, "start_ns", recording, true, call->start_ns);
    evr_json_time(json, "duration_ns", recording, ended, call->duration_ns);
    evr_json_time(json, "self_ns", recording, ended, call->self_ns);
    evr_json_string(json, "outcome", evr_call_outcome_name(call->outcome));
    evr_json_string(json, "phase", evr_call_phase_name(call->phase));
    evr_json_name(json, "node", recording, call->node);
}

void evr_json_event_members(evr_json *json, evr_recording *recording, const evr_stored_event *event)
{
    const bool began = event->delivery != 0;
    evr_json_uint(json, "id", event->id);
    evr_json_uint(json, "frame", event->frame);
    evr_json_name(json, "bus", recording, event->bus);
    evr_json_string(json, "type", event->type->layout->name);
    evr_json_string(json, "kind", evr_event_kind_name(event->kind));
    evr_json_time(json, "time_ns", recording, true, event->time_ns);
    evr_json_id(json, "swap", event->swap);
    evr_json_time(json, "wait_ns", recording, began, event->wait_ns);
    evr_json_time(json, "duration_ns", recording, began && event->outcome != EVR_OUTCOME_RUNNING,
                  event->duration_ns);
    evr_json_string(json, "outcome", evr_event_outcome_name(event->outcome));
    evr_json_id(json, "cause_event", event->cause.event);
    evr_json_name(json, "cause_handler", recording, event->cause.handler);
    evr_json_name(json, "site", recording, event->site);
    evr_json_name(json, "source", recording, event->source);
    evr_json_uint(json, "thread", event->thread);
    evr_json_id(json, "delivery", event->delivery);
    evr_json_payload(json, "fields", event->type->layout, event->payload);
    evr_json_array(json, "calls");
    for (uint32_t i = 0; i < event->call_count; i++) {
        evr_json_object(json, NULL);
        evr_json_call_members(json, recording, &event->calls[i]);
        evr_json_end(json);
    }
    evr_json_end(json);
}
