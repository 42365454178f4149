/* Events that wait for a swap, and the inputs that they descend from.
 *
 * An input's latency runs from its post to the end of the last delivery that it led to. So each
 * input has a lineage, which every waiting or running descendant holds. When the last of them lets
 * go, the latency is counted. Both arrays reuse their items through a list of the unused ones. */
#include "store/rows/write/builder_internal.h"

#include <stdlib.h>

evr_pending_event *evr_pending_find(const evr_builder *builder, uint64_t given_id)
{
    const uint64_t found = evr_map_get(&builder->waiting_by_id, given_id);
    return found ? &builder->waiting.items[found - 1] : NULL;
}

evr_pending_event *evr_pending_add(evr_builder *builder, uint64_t given_id)
{
    if (!given_id || evr_map_get(&builder->waiting_by_id, given_id)) {
        EVR_INVALID_STREAM(builder, "a waiting event has no number of its own");
        return NULL;
    }
    uint64_t slot = builder->unused_waiting;
    if (slot)
        builder->unused_waiting = builder->waiting.items[slot - 1].event.id;
    else if (EVR_ARRAY_RESERVE(&builder->waiting, builder->waiting.count + 1) &&
             EVR_ARRAY_RESERVE(&builder->changed_waiting, builder->waiting.count + 1))
        slot = ++builder->waiting.count;
    if (!slot || !evr_map_put(&builder->waiting_by_id, given_id, slot)) {
        EVR_NO_MEMORY(&builder->database);
        return NULL;
    }
    evr_pending_event *waiting = &builder->waiting.items[slot - 1];
    evr_pending_touch(builder, waiting);
    *waiting = (evr_pending_event){.given_id = given_id, .is_changed = true};
    return waiting;
}

static void list_unused(evr_builder *builder, evr_pending_event *waiting)
{
    waiting->given_id = 0;
    waiting->event.id = builder->unused_waiting;
    builder->unused_waiting = (uint64_t)(waiting - builder->waiting.items) + 1;
}

void evr_pending_remove(evr_builder *builder, evr_pending_event *waiting)
{
    evr_map_remove(&builder->waiting_by_id, waiting->given_id);
    evr_pending_touch(builder, waiting);
    list_unused(builder, waiting);
}

bool evr_pending_reindex(evr_builder *builder)
{
    if (!EVR_ARRAY_RESERVE(&builder->changed_waiting, builder->waiting.count))
        return EVR_NO_MEMORY(&builder->database);
    for (size_t slot = builder->waiting.count; slot; slot--) {
        evr_pending_event *waiting = &builder->waiting.items[slot - 1];
        if (!waiting->given_id)
            list_unused(builder, waiting);
        else if (evr_pending_find(builder, waiting->given_id))
            return EVR_INVALID_STREAM(builder, "a waiting event has no number of its own");
        else if (!evr_map_put(&builder->waiting_by_id, waiting->given_id, slot))
            return EVR_NO_MEMORY(&builder->database);
    }
    return true;
}

void evr_pending_forget_changes(evr_builder *builder)
{
    for (size_t i = 0; i < builder->changed_waiting.count; i++)
        builder->waiting.items[builder->changed_waiting.items[i]].is_changed = false;
    builder->changed_waiting.count = 0;
}

uint32_t evr_lineage_start(evr_builder *builder, const evr_unfinished *input)
{
    uint32_t lineage = builder->unused_lineage;
    if (lineage)
        builder->unused_lineage = (uint32_t)builder->lineages.items[lineage - 1].input;
    else if (EVR_ARRAY_RESERVE(&builder->lineages, builder->lineages.count + 1))
        lineage = (uint32_t)++builder->lineages.count;
    if (lineage)
        builder->lineages.items[lineage - 1] =
            (evr_lineage){input->id, input->type, 1, input->time_ns, -1};
    else
        EVR_NO_MEMORY(&builder->database);
    return lineage;
}

static void count_latency(evr_builder *builder, const evr_lineage *lineage)
{
    const int64_t latency_ns = lineage->last_end_ns - lineage->posted_ns;
    if (lineage->last_end_ns >= 0)
        evr_summaries_add(builder, EVR_SUMMARY_LATENCY, lineage->type,
                          latency_ns < 0 ? 0 : latency_ns, 0, lineage->input);
}

void evr_lineage_release(evr_builder *builder, uint32_t lineage)
{
    EVR_ASSERT(!lineage || builder->lineages.items[lineage - 1].holders > 0);
    if (!lineage || --builder->lineages.items[lineage - 1].holders)
        return;
    count_latency(builder, &builder->lineages.items[lineage - 1]);
    builder->lineages.items[lineage - 1].input = builder->unused_lineage;
    builder->unused_lineage = lineage;
}

void evr_lineage_release_all(evr_builder *builder)
{
    for (size_t i = 0; i < builder->lineages.count; i++)
        if (builder->lineages.items[i].holders)
            count_latency(builder, &builder->lineages.items[i]);
}

void evr_pending_free(evr_builder *builder)
{
    free(builder->waiting.items);
    free(builder->changed_waiting.items);
    free(builder->lineages.items);
    evr_map_free(&builder->waiting_by_id);
}
