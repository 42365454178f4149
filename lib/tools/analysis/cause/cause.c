#include "tools/analysis/cause/cause.h"

#include <inttypes.h>
#include <stdlib.h>

bool evr_event_find(evr_recording *recording, uint64_t id, evr_stored_event *event,
                    evr_error *error)
{
    if (id && evr_recording_event(recording, id, event))
        return true;
    if (!evr_recording_is_sound(recording, error))
        return false;
    const uint64_t last = evr_recording_run(recording)->events;
    if (!last)
        return EVR_FAIL(error, EVR_ERROR_NOT_FOUND, "the recording holds no events");
    return EVR_FAIL(error, EVR_ERROR_NOT_FOUND,
                    "there is no event %" PRIu64 "; ids go from 1 to %" PRIu64, id, last);
}

static void reverse(uint64_t *ids, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        const uint64_t id = ids[i];
        ids[i] = ids[count - 1 - i];
        ids[count - 1 - i] = id;
    }
}

bool evr_chain_find(evr_recording *recording, uint64_t id, uint64_t hop_limit, evr_chain *chain,
                    evr_error *error)
{
    do {
        evr_stored_event event;
        if (!evr_event_find(recording, id, &event, error))
            return false;
        if (event.cause.event >= id)
            return EVR_FAIL(error, EVR_ERROR_FORMAT,
                            "the recording is damaged: event %" PRIu64 " comes before its cause",
                            id);
        uint64_t *hop = EVR_ARRAY_PUSH(&chain->ids);
        if (!hop)
            return EVR_FAIL_MEMORY(error);
        *hop = id;
        id = event.cause.event;
    } while (id && chain->ids.count <= hop_limit);
    chain->beyond = id;
    reverse(chain->ids.items, chain->ids.count);
    return true;
}

void evr_chain_free(evr_chain *chain)
{
    free(chain->ids.items);
    *chain = (evr_chain){0};
}

evr_effects evr_effects_begin(evr_recording *recording, uint64_t id, uint32_t depth_limit)
{
    return (evr_effects){
        .recording = recording,
        .depth_limit = depth_limit < EVR_EFFECT_DEPTH_MAX ? depth_limit : EVR_EFFECT_DEPTH_MAX,
        .open = 1,
        .path = {{.cause = id}},
    };
}

bool evr_effects_next(evr_effects *effects, evr_stored_event *effect)
{
    for (; effects->open; effects->open--) {
        const uint32_t top = effects->open - 1;
        evr_stored_event cause;
        if (!evr_recording_event(effects->recording, effects->path[top].cause, &cause))
            return false;
        if (!evr_recording_effect(effects->recording, &cause, effects->path[top].after, effect))
            continue;
        effects->path[top].after = effect->id;
        effects->depth = effects->open;
        effects->pruned = effect->first_effect && effects->open >= effects->depth_limit;
        if (effect->first_effect && !effects->pruned) {
            effects->path[effects->open].cause = effect->id;
            effects->path[effects->open++].after = 0;
        }
        return true;
    }
    return false;
}
