#include "tools/analysis/stats/workload.h"

#include <stdlib.h>

static evr_handler_load *load_of(evr_workload *workload, evr_name_id handler)
{
    if (!EVR_ARRAY_RESERVE(&workload->load_by_handler, (size_t)handler + 1))
        return NULL;
    uint32_t *place = &workload->load_by_handler.items[handler];
    if (!*place) {
        evr_handler_load *load = EVR_ARRAY_PUSH(&workload->loads);
        if (!load)
            return NULL;
        *load = (evr_handler_load){.share.handler = handler, .slowest_ns = -1};
        *place = (uint32_t)workload->loads.count;
    }
    return &workload->loads.items[*place - 1];
}

static bool add_call(evr_workload *workload, const evr_stored_call *call, uint64_t event)
{
    evr_handler_load *load = load_of(workload, call->handler);
    if (!load)
        return false;
    workload->handlers_ns += (uint64_t)call->self_ns;
    load->share.self_ns += (uint64_t)call->self_ns;
    load->share.calls++;
    if (call->self_ns > load->slowest_ns) {
        load->slowest_ns = call->self_ns;
        load->share.event = event;
    }
    return true;
}

bool evr_workload_see(evr_workload *workload, const evr_record *record)
{
    if (record->thread)
        return true;
    if (record->outcome != EVR_CALL_NONE && workload->counted_calls) {
        workload->counted_calls--;
        if (!add_call(workload, evr_record_closed_call(record), record->event->id))
            return false;
    }
    if (record->kind == EVR_RECORD_CALL)
        workload->counted_calls++;
    else if (record->kind == EVR_RECORD_SWAP)
        workload->counted_calls = 0;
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

void evr_workload_end_frame(evr_workload *workload, evr_frame_profile *profile)
{
    profile->handlers_ns = workload->handlers_ns;
    profile->share_count = 0;
    for (size_t i = 0; i < workload->loads.count; i++) {
        const evr_frame_share share = workload->loads.items[i].share;
        rank_share(profile, share);
        workload->load_by_handler.items[share.handler] = 0;
    }
    workload->loads.count = 0;
    workload->handlers_ns = 0;
    workload->counted_calls = 0;
}

void evr_workload_free(evr_workload *workload)
{
    free(workload->loads.items);
    free(workload->load_by_handler.items);
}
