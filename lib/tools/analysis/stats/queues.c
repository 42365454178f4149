#include "tools/analysis/stats/queues.h"

#include "base/map.h"

static evr_queue_stats *queue_of(evr_stats *stats, evr_map *places, evr_name_id bus)
{
    const uint64_t place = evr_map_get(places, bus);
    if (place)
        return &stats->queues.items[place - 1];
    evr_queue_stats *queue = EVR_ARRAY_PUSH(&stats->queues);
    if (!queue)
        return NULL;
    *queue = (evr_queue_stats){.bus = bus};
    return evr_map_put(places, bus, stats->queues.count) ? queue : NULL;
}

static void count_swap(evr_queue_stats *queue, const evr_stored_swap *swap)
{
    const uint64_t depth = swap->delivered + swap->left;
    if (depth > queue->max_depth || !queue->swaps) {
        queue->max_depth = depth;
        queue->max_depth_frame = swap->frame;
    }
    queue->swaps++;
    queue->delivered += swap->delivered;
    queue->total_depth += depth;
    queue->carried_over += swap->left > 0;
}

bool evr_stats_add_queues(evr_operation *operation, const evr_filter *filter, evr_stats *stats)
{
    const evr_run *run = evr_recording_run(operation->recording);
    const uint64_t last_frame = evr_filter_frames(filter, operation->recording).last;
    /* A lean recording keeps only some swaps, and nothing of what they delivered. */
    const uint64_t count = run->origin.lean ? 0 : run->swaps;
    evr_map places = {0};
    evr_stored_swap swap;
    bool ok = true;
    for (uint64_t id = 1;
         ok && id <= count && evr_recording_swap(operation->recording, id, &swap) &&
         swap.frame <= last_frame;
         id++) {
        ok = evr_operation_tick(operation, id, count);
        if (!ok || !swap.finished || !evr_filter_moment(filter, swap.frame, swap.time_ns))
            continue;
        evr_queue_stats *queue = queue_of(stats, &places, swap.bus);
        if (queue)
            count_swap(queue, &swap);
        ok = queue;
    }
    evr_map_free(&places);
    return ok;
}
