/* Events that wait for a swap, and the inputs that they descend from. */
#include "store/write/building.h"

#include <stdlib.h>

evr_pending_event *evr_pending_find(const evr_builder *builder, uint64_t ticket)
{
    const uint64_t found = evr_map_get(&builder->waiting_by_ticket, ticket);
    return found ? &builder->waiting.items[found - 1] : NULL;
}

evr_pending_event *evr_pending_add(evr_builder *builder, uint64_t ticket)
{
    if (!ticket || evr_map_get(&builder->waiting_by_ticket, ticket)) {
        EVR_MISFIT(builder, "a waiting event has no ticket of its own");
        return NULL;
    }
    uint64_t slot = builder->unused_waiting;
    if (slot)
        builder->unused_waiting = builder->waiting.items[slot - 1].event.id;
    else if (EVR_ARRAY_RESERVE(&builder->waiting, builder->waiting.count + 1))
        slot = ++builder->waiting.count;
    if (!slot || !evr_map_put(&builder->waiting_by_ticket, ticket, slot)) {
        EVR_NO_MEMORY(&builder->database);
        return NULL;
    }
    builder->waiting.items[slot - 1] = (evr_pending_event){.ticket = ticket};
    return &builder->waiting.items[slot - 1];
}

void evr_pending_remove(evr_builder *builder, evr_pending_event *waiting)
{
    evr_map_remove(&builder->waiting_by_ticket, waiting->ticket);
    waiting->ticket = 0;
    waiting->event.id = builder->unused_waiting;
    builder->unused_waiting = (uint64_t)(waiting - builder->waiting.items) + 1;
}

uint32_t evr_chain_start(evr_builder *builder, const evr_unfinished *input)
{
    uint32_t chain = builder->unused_chain;
    if (chain)
        builder->unused_chain = (uint32_t)builder->chains.items[chain - 1].input;
    else if (EVR_ARRAY_RESERVE(&builder->chains, builder->chains.count + 1))
        chain = (uint32_t)++builder->chains.count;
    if (chain)
        builder->chains.items[chain - 1] =
            (evr_chain){input->id, input->type, 1, input->time_ns, -1};
    else
        EVR_NO_MEMORY(&builder->database);
    return chain;
}

static void count_latency(evr_builder *builder, const evr_chain *chain)
{
    const int64_t latency_ns = chain->last_end_ns - chain->posted_ns;
    if (chain->last_end_ns >= 0)
        evr_totals_add(builder, EVR_SUMMARY_LATENCY, chain->type, latency_ns < 0 ? 0 : latency_ns,
                       0, chain->input);
}

void evr_chain_release(evr_builder *builder, uint32_t chain)
{
    if (!chain || --builder->chains.items[chain - 1].holders)
        return;
    count_latency(builder, &builder->chains.items[chain - 1]);
    builder->chains.items[chain - 1].input = builder->unused_chain;
    builder->unused_chain = chain;
}

void evr_chain_release_all(evr_builder *builder)
{
    for (size_t i = 0; i < builder->chains.count; i++)
        if (builder->chains.items[i].holders)
            count_latency(builder, &builder->chains.items[i]);
}

void evr_pending_free(evr_builder *builder)
{
    free(builder->waiting.items);
    free(builder->chains.items);
    evr_map_free(&builder->waiting_by_ticket);
}
