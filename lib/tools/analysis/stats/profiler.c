#include "tools/analysis/stats/profiler.h"

#include <stdlib.h>

static evr_handler_load *load_of(evr_profiler *profiler, evr_name_id name)
{
    if (!EVR_ARRAY_RESERVE(&profiler->load_by_name, (size_t)name + 1))
        return NULL;
    uint32_t *slot = &profiler->load_by_name.items[name];
    if (!*slot) {
        evr_handler_load *load = EVR_ARRAY_PUSH(&profiler->loads);
        if (!load)
            return NULL;
        *load = (evr_handler_load){.share.name = name, .slowest_ns = -1};
        *slot = (uint32_t)profiler->loads.count;
    }
    return &profiler->loads.items[*slot - 1];
}

static bool add_call(evr_profiler *profiler, const evr_stored_call *call, uint64_t event)
{
    evr_handler_load *load = load_of(profiler, call->handler);
    if (!load)
        return false;
    profiler->handlers_ns += (uint64_t)call->self_ns;
    load->share.self_ns += (uint64_t)call->self_ns;
    load->share.calls++;
    if (call->self_ns > load->slowest_ns) {
        load->slowest_ns = call->self_ns;
        load->share.event = event;
    }
    return true;
}

static void find_zone(evr_profiler *profiler, const evr_trace *trace)
{
    const evr_record *zone = evr_trace_zone(trace, 0, 0);
    profiler->zone = zone ? zone->name : 0;
}

void evr_profiler_begin(evr_profiler *profiler, const evr_trace *trace,
                        const evr_stored_frame *frame)
{
    profiler->has_zones = true;
    profiler->now_ns = frame->time_ns;
    find_zone(profiler, trace);
}

static bool add_to_zone(evr_profiler *profiler, evr_name_id name, uint64_t begun, uint64_t time_ns)
{
    evr_handler_load *load = load_of(profiler, name);
    if (!load)
        return false;
    load->share.is_zone = true;
    load->share.self_ns += time_ns;
    load->share.calls += begun;
    if (profiler->counted_calls || profiler->awaits_call)
        profiler->handlers_ns += time_ns;
    else
        profiler->zones_ns += time_ns;
    return true;
}

static bool follow_zones(evr_profiler *profiler, const evr_trace *trace, const evr_record *record)
{
    const evr_name_id running = profiler->zone;
    const int64_t passed_ns =
        record->time_ns > profiler->now_ns ? record->time_ns - profiler->now_ns : 0;
    profiler->now_ns += passed_ns;
    find_zone(profiler, trace);
    return (!running || add_to_zone(profiler, running, 0, (uint64_t)passed_ns)) &&
           (record->kind != EVR_RECORD_ZONE || add_to_zone(profiler, record->name, 1, 0));
}

bool evr_profiler_add(evr_profiler *profiler, const evr_trace *trace, const evr_record *record)
{
    if (record->thread)
        return true;
    profiler->has_zones |= record->kind == EVR_RECORD_ZONE;
    if (profiler->has_zones && (record->span || record->kind == EVR_RECORD_FRAME) &&
        !follow_zones(profiler, trace, record))
        return false;
    if (record->span == EVR_SPAN_DELIVERY || record->span == EVR_SPAN_CALL)
        profiler->awaits_call = evr_record_opens(record) == EVR_SPAN_DELIVERY;
    if (record->outcome != EVR_CALL_NONE && profiler->counted_calls) {
        profiler->counted_calls--;
        if (!add_call(profiler, evr_record_closed_call(record), record->event->id))
            return false;
    }
    if (record->kind == EVR_RECORD_CALL)
        profiler->counted_calls++;
    else if (record->kind == EVR_RECORD_SWAP)
        profiler->counted_calls = 0;
    return true;
}

bool evr_profiler_add_calls(evr_profiler *profiler, const evr_stored_event *event)
{
    profiler->awaits_call = false;
    for (uint32_t i = 0; i < event->call_count; i++)
        if (!add_call(profiler, &event->calls[i], event->id))
            return false;
    return true;
}

static void rank_share(evr_frame_profile *profile, evr_frame_share share)
{
    size_t at = profile->share_count;
    if (at < EVR_FRAME_SHARES_MAX)
        profile->share_count++;
    for (; at > 0 && profile->shares[at - 1].self_ns < share.self_ns; at--)
        if (at < EVR_FRAME_SHARES_MAX)
            profile->shares[at] = profile->shares[at - 1];
    if (at < EVR_FRAME_SHARES_MAX)
        profile->shares[at] = share;
}

void evr_profiler_end_frame(evr_profiler *profiler, evr_frame_profile *profile)
{
    profile->handlers_ns = profiler->handlers_ns;
    profile->zones_ns = profiler->zones_ns;
    profile->share_count = 0;
    for (size_t i = 0; i < profiler->loads.count; i++) {
        evr_frame_share share = profiler->loads.items[i].share;
        share.calls += !share.calls; /* a zone that began in an earlier frame */
        rank_share(profile, share);
        profiler->load_by_name.items[share.name] = 0;
    }
    profiler->loads.count = 0;
    profiler->handlers_ns = profiler->zones_ns = 0;
    profiler->counted_calls = 0;
}

void evr_profiler_free(evr_profiler *profiler)
{
    free(profiler->loads.items);
    free(profiler->load_by_name.items);
}
