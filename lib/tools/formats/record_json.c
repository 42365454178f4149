#include "tools/formats/record_json.h"

#include "base/assertion.h"
#include "stream/runs.h"
#include "tools/analysis/wording/wording.h"
#include "types/print.h"
#include "types/walk.h"

static void write_element(evr_json *json, const char *key, const evr_leaf *leaf, uint64_t bits,
                          const evr_json_spelling *spelling)
{
    const char *enumerator = evr_enum_name(leaf, bits);
    if (enumerator)
        evr_json_string(json, key, enumerator);
    else
        spelling->number(json, key, leaf->kind, bits);
}

const evr_json_spelling evr_report_spelling = {evr_json_number, evr_json_text, evr_json_hex, false,
                                               0};

bool evr_json_brackets_element(const evr_leaf *container)
{
    const evr_leaf *only =
        evr_layout_is_bare(container->element) ? container->element->leaves : NULL;
    return container->kind == EVR_KIND_LIST ||
           (only && (!only->wire_size || only->kind == EVR_KIND_STRING ||
                     only->kind == EVR_KIND_OPTIONAL || only->kind == EVR_KIND_CASE));
}

static void write_container(evr_json *json, const char *key, const evr_leaf *leaf,
                            evr_elements elements, const evr_json_spelling *spelling)
{
    if (!elements.count && leaf->kind != EVR_KIND_LIST) {
        evr_json_null(json, key);
        return;
    }
    const bool has_brackets = evr_json_brackets_element(leaf);
    if (has_brackets)
        evr_json_array(json, key);
    for (uint32_t i = 0; i < elements.count; i++) {
        const evr_layout *layout = elements.layout;
        const evr_bytes wire = evr_element_at(&elements, i);
        if (evr_layout_is_bare(layout))
            evr_json_leaf(json, has_brackets ? NULL : key, layout, layout->leaves, wire, spelling);
        else
            evr_json_fields(json, has_brackets ? NULL : key, layout, wire, spelling);
    }
    if (has_brackets)
        evr_json_end(json);
}

void evr_json_leaf(evr_json *json, const char *key, const evr_layout *layout, const evr_leaf *leaf,
                   evr_bytes wire, const evr_json_spelling *spelling)
{
    if (!leaf->wire_size) {
        evr_json_null(json, key);
    } else if (leaf->element) {
        write_container(json, key, leaf, evr_wire_elements(layout, leaf, wire), spelling);
    } else if (!evr_kind_is_number(leaf->kind)) {
        const evr_bytes text = evr_wire_text(layout, leaf, wire);
        if (leaf->kind == EVR_KIND_BLOB)
            spelling->blob(json, key, text);
        else if (text.data)
            spelling->text(json, key, text);
        else
            evr_json_null(json, key);
    } else if (!leaf->count) {
        write_element(json, key, leaf, evr_wire_bits(leaf, wire, 0), spelling);
    } else {
        evr_json_array(json, key);
        for (uint32_t i = 0; i < leaf->count; i++)
            write_element(json, NULL, leaf, evr_wire_bits(leaf, wire, i), spelling);
        evr_json_end(json);
    }
}

bool evr_json_has_leaf(const evr_layout *layout, const evr_leaf *leaf, evr_bytes wire,
                       const evr_json_spelling *spelling)
{
    return (leaf->wire_size || !spelling->omits_unstored) &&
           !(leaf->flags & spelling->omitted_flags) && !evr_case_is_absent(layout, leaf, wire);
}

void evr_json_fields(evr_json *json, const char *key, const evr_layout *layout, evr_bytes wire,
                     const evr_json_spelling *spelling)
{
    evr_json_object(json, key);
    for (const evr_leaf *leaf = layout->leaves; leaf < layout->leaves + layout->leaf_count; leaf++)
        if (evr_json_has_leaf(layout, leaf, wire, spelling))
            evr_json_leaf(json, leaf->name, layout, leaf, wire, spelling);
    evr_json_end(json);
}

static void add_payload(evr_json *json, const evr_layout *layout, evr_bytes wire)
{
    evr_json_fields(json, "fields", layout, wire, &evr_report_spelling);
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
    if (is_known && !evr_recording_run(recording)->setup.untimed)
        evr_json_int(json, key, time_ns);
    else
        evr_json_null(json, key);
}

static void add_call(evr_json *json, evr_recording *recording, const evr_stored_call *call)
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

static void add_actor(evr_json *json, evr_recording *recording, evr_actor actor)
{
    evr_json_uint(json, "thread", actor.thread);
    evr_json_name(json, "thread_name", recording, actor.thread_name);
    evr_json_name(json, "job", recording, actor.job);
    if (actor.job)
        evr_json_uint(json, "job_key", actor.job_key);
    else
        evr_json_null(json, "job_key");
}

static void add_deliverer(evr_json *json, evr_recording *recording, const evr_stored_event *event)
{
    const evr_actor actor = event->delivery ? evr_deliverer_of(recording, event) : (evr_actor){0};
    if (event->delivery)
        evr_json_uint(json, "delivery_thread", actor.thread);
    else
        evr_json_null(json, "delivery_thread");
    evr_json_name(json, "delivery_thread_name", recording, actor.thread_name);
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
    add_actor(json, recording, evr_publisher_of(recording, event));
    evr_json_id(json, "delivery", event->delivery);
    add_deliverer(json, recording, event);
    add_payload(json, event->type->layout, event->payload);
    evr_json_array(json, "calls");
    for (uint32_t i = 0; i < event->call_count; i++) {
        evr_json_object(json, NULL);
        add_call(json, recording, &event->calls[i]);
        evr_json_end(json);
    }
    evr_json_end(json);
}

void evr_json_site_and_cause(evr_json *json, evr_recording *recording, evr_name_id site,
                             evr_cause cause)
{
    evr_json_name(json, "site", recording, site);
    evr_json_id(json, "cause_event", cause.event);
    evr_json_name(json, "cause_handler", recording, cause.handler);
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

static void add_job(evr_json *json, evr_recording *recording, const evr_record *mark)
{
    const evr_stored_job job = evr_job_around(recording, mark);
    evr_json_time(json, "duration_ns", recording, job.finished, job.duration_ns);
}

/* A kind that is not named here gets the members that all marks have, and its payload. */
static void add_details(evr_json *json, evr_recording *recording, const evr_record *mark)
{
    switch (mark->kind) {
    case EVR_RECORD_SWAP:
        evr_json_uint(json, "swap", mark->swap->id);
        evr_json_time(json, "duration_ns", recording, mark->swap->finished,
                      mark->swap->duration_ns);
        evr_json_uint(json, "delivered", mark->swap->delivered);
        evr_json_uint(json, "carried", mark->swap->left);
        return;
    case EVR_RECORD_READ:
        add_read(json, mark);
        return;
    case EVR_RECORD_CANCEL:
    case EVR_RECORD_RECEIVE:
        evr_json_id(json, "event", mark->event_id);
        evr_json_bool(json, "with_bus", mark->posting.with_bus);
        return;
    case EVR_RECORD_THREAD:
        evr_json_string(json, "edge", evr_edge_name(mark->edge));
        return;
    case EVR_RECORD_JOB:
        add_job(json, recording, mark);
        return;
    case EVR_RECORD_TURN:
        evr_json_uint(json, "idle_swaps", mark->number);
        return;
    case EVR_RECORD_DELAY:
        evr_json_string(json, "kind", evr_delay_kind_name(mark->delay_kind));
        evr_json_uint(json, "delay", mark->number);
        return;
    case EVR_RECORD_SUBSCRIBE:
    case EVR_RECORD_UNSUBSCRIBE:
        add_listener(json, mark);
        return;
    case EVR_RECORD_SOURCE:
        evr_json_string(json, "change", evr_source_change_name(mark->change));
        evr_json_name(json, "parent", recording, mark->parent);
        return;
    case EVR_RECORD_FAILURE:
        evr_json_string(json, "status", evr_status_name(mark->failure));
        evr_json_text(json, "detail", mark->data);
        return;
    case EVR_RECORD_ZONE:
        evr_json_time(json, "duration_ns", recording, mark->zone.finished, mark->zone.duration_ns);
        evr_json_time(json, "self_ns", recording, mark->zone.finished, mark->zone.self_ns);
        return;
    case EVR_RECORD_LOG:
        evr_json_text(json, "message", mark->data);
        return;
    default:
        if (mark->type && evr_traits[mark->kind].has_payload)
            add_payload(json, mark->type->layout, mark->data);
    }
}

static void add_mark(evr_json *json, evr_recording *recording, const evr_record *mark)
{
    evr_json_uint(json, "frame", mark->frame);
    add_actor(json, recording, evr_author_of(recording, mark));
    evr_json_time(json, "time_ns", recording, true, mark->time_ns);
    evr_json_name(json, "name", recording, mark->name);
    evr_json_string(json, "type", mark->type ? mark->type->layout->name : NULL);
    evr_json_name(json, "bus", recording, mark->bus);
    evr_json_name(json, "source", recording, mark->source);
    evr_json_site_and_cause(json, recording, mark->site, mark->cause);
    add_details(json, recording, mark);
}

static void begin_record(evr_json *json, evr_record_kind kind, uint32_t depth)
{
    evr_json_object(json, NULL);
    evr_json_string(json, "record", evr_traits[kind].word);
    evr_json_uint(json, "depth", depth);
}

void evr_json_frame(evr_json *json, evr_recording *recording, const evr_stored_frame *frame)
{
    begin_record(json, EVR_RECORD_FRAME, 0);
    evr_json_uint(json, "frame", frame->number);
    evr_json_time(json, "time_ns", recording, true, frame->time_ns);
    evr_json_time(json, "duration_ns", recording, frame->finished, frame->duration_ns);
    evr_json_uint(json, "events", frame->events);
    evr_json_end(json);
}

void evr_json_record(evr_json *json, evr_recording *recording, const evr_record *record)
{
    EVR_ASSERT(record->kind != EVR_RECORD_END && record->kind != EVR_RECORD_FRAME);
    const bool is_delivery = record->span == EVR_SPAN_DELIVERY;
    begin_record(json, is_delivery ? EVR_RECORD_DELIVER : record->kind, record->depth + 1);
    if (record->call) {
        evr_json_uint(json, "event", record->event->id);
        add_call(json, recording, record->call);
    } else if (record->event) {
        evr_json_event_members(json, recording, record->event);
    } else {
        add_mark(json, recording, record);
    }
    evr_json_end(json);
}

void evr_json_ending_members(evr_json *json, evr_recording *recording)
{
    static const char *const kinds[] = {NULL, "exit", "stop", "signal", "death", "saved"};
    const evr_run *run = evr_recording_run(recording);
    const evr_error *damage = evr_recording_error(recording);
    evr_json_bool(json, "live", run->live);
    evr_json_bool(json, "complete", !run->live && !run->truncation && !damage);
    const char *truncation = run->truncation ? evr_truncation_reason(run->truncation) : NULL;
    evr_json_string(json, "incomplete_because", damage ? damage->message : truncation);
    evr_json_object(json, "ending");
    evr_json_string(json, "kind", kinds[run->ending.kind]);
    if (run->ending.kind == EVR_END_EXIT || run->ending.kind == EVR_END_SIGNAL)
        evr_json_int(json, "code", run->ending.code);
    else
        evr_json_null(json, "code");
    evr_json_name(json, "handler", recording, run->truncation ? 0 : run->running.handler);
    evr_json_id(json, "event", run->truncation ? 0 : run->running.event);
    evr_buffer text = {0};
    evr_say_ending(&text, recording);
    evr_json_string(json, "text", evr_buffer_text(&text));
    evr_buffer_free(&text);
    evr_json_end(json);
}

void evr_json_stretch(evr_json *json, const evr_run *run)
{
    const evr_stretch *stretch = &run->stretch;
    if (!stretch->history)
        return;
    evr_json_object(json, "stretch");
    evr_json_string(json, "earlier", stretch->history == EVR_HISTORY_LEAN ? "lean" : "dropped");
    evr_json_uint(json, "frame", stretch->frame);
    evr_json_int(json, "time_ns", stretch->time_ns);
    evr_json_uint(json, "earlier_events", stretch->earlier_events);
    evr_json_end(json);
}
