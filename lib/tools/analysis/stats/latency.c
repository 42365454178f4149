/* Two lists are kept, both sorted by id: the inputs being followed, and those of their descendants
 * that have effects still to come. A new event finds its cause in one of them, and so its input,
 * whose end time it may extend. Each time that the lists have doubled, a sweep reports the inputs
 * that can have no more effects, and drops what is no longer needed. */
#include "tools/analysis/stats/latency.h"

#include "base/assertion.h"

#include <stdlib.h>

enum {
    SWEEP_MIN = 1024
};

bool evr_delivery_ended(const evr_stored_event *event)
{
    return event->delivery && event->outcome != EVR_OUTCOME_RUNNING;
}

static int64_t delivery_end_ns(const evr_stored_event *event)
{
    return (int64_t)((uint64_t)event->time_ns + (uint64_t)event->wait_ns +
                     (uint64_t)event->duration_ns);
}

static int compare_id(const void *key, const void *item)
{
    const uint64_t id = *(const uint64_t *)key, other = ((const evr_ancestor *)item)->id;
    return (id > other) - (id < other);
}

#define FIND(array, id)                                                                            \
    ((array)->count                                                                                \
         ? bsearch(&(id), (array)->items, (array)->count, sizeof *(array)->items, compare_id)      \
         : NULL)

static evr_followed_input *find_input(evr_latencies *latencies, const evr_stored_event *event)
{
    /* A repeating timer's later firing has a cause but no handler, and is no descendant. */
    if (!event->cause.handler || event->id > latencies->last_needed)
        return NULL;
    const evr_ancestor *parent = FIND(&latencies->ancestors, event->cause.event);
    return FIND(&latencies->inputs, *(parent ? &parent->input : &event->cause.event));
}

/* Reports and forgets what has no effect after event `id`. */
static bool sweep(evr_latencies *latencies, uint64_t id)
{
    bool reported = true;
    size_t kept = 0;
    for (size_t i = 0; i < latencies->inputs.count; i++) {
        const evr_followed_input input = latencies->inputs.items[i];
        if (input.ancestor.last_effect > id)
            latencies->inputs.items[kept++] = input;
        else
            reported &=
                latencies->report(latencies->context, input.type, input.ancestor.id,
                                  (int64_t)((uint64_t)input.end_ns - (uint64_t)input.posted_ns));
    }
    latencies->inputs.count = kept;

    kept = 0;
    for (size_t i = 0; i < latencies->ancestors.count; i++)
        if (latencies->ancestors.items[i].last_effect > id)
            latencies->ancestors.items[kept++] = latencies->ancestors.items[i];
    latencies->ancestors.count = kept;
    latencies->sweep_at = 2 * (kept + latencies->inputs.count);
    return reported;
}

static bool follow_input(evr_latencies *latencies, const evr_stored_event *event)
{
    EVR_ASSERT(!latencies->inputs.count ||
               latencies->inputs.items[latencies->inputs.count - 1].ancestor.id < event->id);
    evr_followed_input *input = EVR_ARRAY_PUSH(&latencies->inputs);
    if (input)
        *input = (evr_followed_input){.ancestor = {event->id, event->last_effect, event->id},
                                      .type = event->type->id,
                                      .posted_ns = event->time_ns,
                                      .end_ns = delivery_end_ns(event)};
    return input;
}

static bool follow_effect(evr_latencies *latencies, evr_followed_input *input,
                          const evr_stored_event *event)
{
    if (evr_delivery_ended(event) && delivery_end_ns(event) > input->end_ns)
        input->end_ns = delivery_end_ns(event);
    if (!event->last_effect)
        return true;
    if (event->last_effect > input->ancestor.last_effect)
        input->ancestor.last_effect = event->last_effect;
    evr_ancestor *ancestor = EVR_ARRAY_PUSH(&latencies->ancestors);
    if (ancestor)
        *ancestor = (evr_ancestor){event->id, event->last_effect, input->ancestor.id};
    return ancestor;
}

bool evr_latencies_add(evr_latencies *latencies, const evr_stored_event *event, bool wanted)
{
    if (event->kind == EVR_EVENT_INPUT) {
        if (!wanted || !evr_delivery_ended(event))
            return true;
        if (!follow_input(latencies, event))
            return false;
    } else {
        evr_followed_input *input = find_input(latencies, event);
        if (!input)
            return true;
        if (!follow_effect(latencies, input, event))
            return false;
    }
    if (event->last_effect > latencies->last_needed)
        latencies->last_needed = event->last_effect;
    const size_t held = latencies->inputs.count + latencies->ancestors.count;
    return held < SWEEP_MIN || held < latencies->sweep_at || sweep(latencies, event->id);
}

bool evr_latencies_finish(evr_latencies *latencies)
{
    const bool reported = sweep(latencies, UINT64_MAX);
    free(latencies->inputs.items);
    free(latencies->ancestors.items);
    return reported;
}
