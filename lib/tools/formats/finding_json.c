#include "tools/formats/finding_json.h"

#include "base/escape.h"
#include "effects/held_back.h"
#include "tools/formats/stack_json.h"

const char *evr_result_word(evr_result result)
{
    if (result == EVR_MATCHED)
        return "matched";
    return result == EVR_DIVERGED ? "failed" : "unverified";
}

const char *evr_finding_kind_word(evr_finding_kind kind)
{
    switch (kind) {
    case EVR_FOUND_MATCH:
        return "match";
    case EVR_FOUND_SURVIVAL:
        return "survival";
    case EVR_FOUND_GAP:
        return "gap";
    case EVR_FOUND_PROCESS:
        return "process";
    case EVR_FOUND_DIVERGENCE:
        return "divergence";
    case EVR_FOUND_CRASH:
        return "crash";
    case EVR_FOUND_EXIT:
        return "exit";
    case EVR_FOUND_HANG:
        return "hang";
    default:
        return "unverifiable";
    }
}

static void write_counts(const evr_counts *counts, evr_json *json)
{
    evr_json_object(json, "counts");
    evr_json_uint(json, "frames", counts->frames);
    evr_json_uint(json, "inputs", counts->inputs);
    evr_json_uint(json, "reads", counts->reads);
    evr_json_uint(json, "events", counts->events);
    evr_json_uint(json, "calls", counts->calls);
    evr_json_uint(json, "checks", counts->checks);
    evr_json_uint(json, "not_verified", counts->not_verified);
    evr_json_end(json);
}

void evr_gaps_write_json(const evr_verdict *verdict, evr_json *json)
{
    evr_json_array(json, "gaps");
    for (uint32_t i = 0; i < verdict->gap_count; i++) {
        evr_json_object(json, NULL);
        evr_json_string(json, "name", verdict->gaps[i].name);
        evr_json_bool(json, "passes", verdict->gaps[i].passes);
        evr_json_string(json, "text", verdict->gaps[i].text);
        evr_json_end(json);
    }
    evr_json_end(json);
}

static void write_held_back(const evr_held_back *list, evr_json *json)
{
    evr_json_array(json, "held_back");
    for (uint32_t i = 0; i < EVR_HELD_MAX; i++) {
        char target[EVR_HELD_TEXT];
        const char *kind = evr_held_back_item(list, i, target);
        if (!kind)
            continue;
        evr_buffer escaped = {0};
        evr_escape_text(&escaped, target);
        evr_json_object(json, NULL);
        evr_json_string(json, "effect", kind);
        evr_json_string(json, "target", evr_buffer_text(&escaped));
        evr_json_end(json);
        evr_buffer_free(&escaped);
    }
    evr_json_end(json);
    evr_json_bool(json, "more_held_back", list->count > EVR_HELD_MAX);
}

static void write_if_known(evr_json *json, const char *key, const char *text)
{
    if (*text)
        evr_json_string(json, key, text);
}

static void write_escaped(evr_json *json, const char *key, const char *text)
{
    evr_buffer escaped = {0};
    evr_escape_text(&escaped, text);
    write_if_known(json, key, evr_buffer_text(&escaped));
    evr_buffer_free(&escaped);
}

void evr_unrecorded_write_json(const evr_unrecorded_call *calls, size_t count, const char *key,
                               evr_json *json)
{
    evr_json_array(json, key);
    for (size_t i = 0; i < count; i++) {
        evr_json_object(json, NULL);
        write_escaped(json, "function", calls[i].function);
        evr_json_string(json, "kind", evr_outside_kind_name(calls[i].kind));
        write_escaped(json, "subject", calls[i].subject);
        write_escaped(json, "site", calls[i].site);
        evr_json_bool(json, "other_thread", calls[i].is_on_other_thread);
        evr_json_bool(json, "changed", calls[i].has_changed);
        evr_json_end(json);
    }
    evr_json_end(json);
}

void evr_finding_write_json(const evr_finding *finding, evr_json *json)
{
    evr_json_string(json, "result", evr_result_word(finding->verdict.result));
    evr_json_string(json, "finding", evr_finding_kind_word(finding->kind));
    evr_json_string(json, "summary", finding->summary);
    evr_json_uint(json, "frame", finding->frame);
    if (finding->event)
        evr_json_uint(json, "event", finding->event);
    write_if_known(json, "subject", finding->subject);
    write_if_known(json, "handler", finding->handler);
    write_if_known(json, "field", finding->field);
    write_if_known(json, "expected", finding->expected);
    write_if_known(json, "actual", finding->actual);
    write_if_known(json, "screens", finding->screens);
    write_if_known(json, "site", finding->site);
    write_if_known(json, "recorded_site", finding->recorded_site);
    if (*finding->stack)
        evr_json_stack(json, "stack", finding->stack);
    write_if_known(json, "picture", finding->picture);
    write_if_known(json, "hint", finding->hint);
    if (finding->build != EVR_BUILD_UNKNOWN)
        evr_json_bool(json, "recorded_build", finding->build != EVR_BUILD_OTHER);
    if (finding->ending.kind == EVR_END_EXIT)
        evr_json_int(json, "exit_status", finding->ending.code);
    if (finding->ending.kind == EVR_END_SIGNAL)
        evr_json_int(json, "signal", finding->ending.code);
    write_counts(&finding->verdict.counts, json);
    evr_gaps_write_json(&finding->verdict, json);
    write_held_back(&finding->held_back, json);
    if (finding->suspect_count)
        evr_unrecorded_write_json(
            finding->suspects,
            finding->suspect_count < EVR_SUSPECTS_KEPT ? finding->suspect_count : EVR_SUSPECTS_KEPT,
            "unrecorded", json);
    evr_json_string(json, "report", finding->verdict.report);
}
