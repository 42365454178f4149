#include "tools/analysis/stats/profiler.h"

#include <stdlib.h>

static evr_handler_load *load_of(evr_profiler *profiler, evr_name_id handler)
{
    if (!EVR_ARRAY_RESERVE(&profiler->load_by_handler, (size_t)handler + 1))
        return NULL;
    uint32_t *slot = &profiler->load_by_handler.items[handler];
    if (!*slot) {
        evr_handler_load *load = EVR_ARRAY_PUSH(&profiler->loads);
        if (!load)
            return NULL;
        *load = (evr_handler_load){.share.handler = handler, .slowest_ns = -1};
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

bool evr_profiler_add(evr_profiler *profiler, const evr_record *record)
{
    if (record->thread)
        return true;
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
    profile->share_count = 0;
    for (size_t i = 0; i < profiler->loads.count; i++) {
        const evr_frame_share share = profiler->loads.items[i].share;
        rank_share(profile, share);
        profiler->load_by_handler.items[share.handler] = 0;
    }
    profiler->loads.count = 0;
    profiler->handlers_ns = 0;
    profiler->counted_calls = 0;
}

void evr_profiler_free(evr_profiler *profiler)
{
    free(profiler->loads.items);
    free(profiler->load_by_handler.items);
}
