#include "viewer/flow/selection.h"

#include <stdlib.h>
#include <string.h>

#define SELECTED_FRAME_MAX (UINT64_C(1) << 30)

static bool select_frame(selection *chosen, uint64_t frame, evr_error *error)
{
    if (frame >= SELECTED_FRAME_MAX)
        return EVR_FAIL(error, EVR_ERROR_TOO_LARGE, "a filter covers at most a billion frames");
    const size_t word = (size_t)(frame / 64);
    if (!EVR_ARRAY_RESERVE(&chosen->frames, word + 1))
        return EVR_FAIL_MEMORY(error);
    if (word >= chosen->frames.count)
        chosen->frames.count = word + 1;
    chosen->frames.items[word] |= UINT64_C(1) << frame % 64;
    return true;
}

static bool consider_event(selection *chosen, evr_recording *recording, uint64_t id,
                           evr_error *error)
{
    evr_stored_event event;
    if (!evr_recording_event(recording, id, &event))
        return EVR_FAIL(error, EVR_ERROR_FORMAT, "the recording is damaged");
    const bool settled =
        event.outcome != EVR_OUTCOME_PENDING && event.outcome != EVR_OUTCOME_RUNNING;
    if (!settled && evr_recording_run(recording)->live) {
        uint64_t *const kept = EVR_ARRAY_PUSH(&chosen->undecided);
        if (!kept)
            return EVR_FAIL_MEMORY(error);
        *kept = id;
        return true;
    }
    if (!evr_filter_event(chosen->filter, &event))
        return true;
    chosen->matches++;
    return select_frame(chosen, evr_recording_delivery_frame(recording, &event), error);
}

static bool cancelled(evr_error *error)
{
    return EVR_FAIL(error, EVR_ERROR_STATE, "cancelled");
}

static bool extend_by_events(selection *chosen, evr_recording *recording, evr_monitor monitor,
                             evr_error *error)
{
    /* Those that stay undecided are pushed again, never past the one being read. */
    const size_t undecided = chosen->undecided.count;
    chosen->undecided.count = 0;
    for (size_t i = 0; i < undecided; i++)
        if (!consider_event(chosen, recording, chosen->undecided.items[i], error))
            return false;
    const evr_range ids = evr_filter_ids(chosen->filter, recording);
    if (chosen->next_event < ids.first)
        chosen->next_event = ids.first;
    for (; chosen->next_event <= ids.last; chosen->next_event++) {
        if (chosen->next_event % 1024 == 0 &&
            !evr_monitor_tick(monitor, chosen->next_event - ids.first, ids.last - ids.first))
            return cancelled(error);
        if (!consider_event(chosen, recording, chosen->next_event, error))
            return false;
    }
    return true;
}

static bool extend_by_frames(selection *chosen, evr_recording *recording, evr_monitor monitor,
                             evr_error *error)
{
    const evr_range span = evr_filter_frames(chosen->filter, recording);
    evr_stored_frame frame;
    for (uint64_t number = chosen->next_frame > span.first ? chosen->next_frame : span.first;
         number <= span.last && evr_recording_frame(recording, number, &frame); number++) {
        chosen->next_frame = number;
        if (number % 1024 == 0 &&
            !evr_monitor_tick(monitor, number - span.first, span.last - span.first))
            return cancelled(error);
        if (evr_filter_frame(chosen->filter, &frame) && !select_frame(chosen, number, error))
            return false;
    }
    return true;
}

bool selection_extend(selection *chosen, evr_recording *recording, evr_monitor monitor,
                      evr_error *error)
{
    if (!chosen->filter)
        return true;
    return evr_filter_picks_events(chosen->filter)
               ? extend_by_events(chosen, recording, monitor, error)
               : extend_by_frames(chosen, recording, monitor, error);
}

bool selection_create(selection *chosen, evr_recording *recording, const char *text,
                      evr_monitor monitor, evr_error *error)
{
    *chosen = (selection){.filter = evr_filter_from_line(recording, text, error), .next_event = 1};
    if (!chosen->filter)
        return false;
    if (evr_filter_is_empty(chosen->filter)) {
        selection_free(chosen);
        return true;
    }
    chosen->text = strdup(text);
    return chosen->text ? selection_extend(chosen, recording, monitor, error)
                        : EVR_FAIL_MEMORY(error);
}

void selection_free(selection *chosen)
{
    evr_filter_destroy(chosen->filter);
    free(chosen->text);
    free(chosen->frames.items);
    free(chosen->undecided.items);
    *chosen = (selection){0};
}

bool selection_nearest(const selection *chosen, bool backward, uint64_t last, uint64_t *frame)
{
    if (!chosen->filter)
        return *frame <= last;
    const uint64_t end = (uint64_t)chosen->frames.count * 64;
    /* Going backward ends by wrapping round past 0. */
    for (uint64_t at = backward && *frame >= end ? end - 1 : *frame;
         at < end && (backward || at <= last);) {
        const uint64_t word = chosen->frames.items[at / 64];
        if (word >> at % 64 & 1) {
            *frame = at;
            return true;
        }
        if (!word)
            at = backward ? at / 64 * 64 : at | 63;
        at = backward ? at - 1 : at + 1;
    }
    return false;
}
