#include "viewer/flow/matches.h"

#include <stdio.h>
#include <stdlib.h>

#define MATCHED_FRAME_MAX (UINT64_C(1) << 30)

static bool add_frame(match_set *matches, uint64_t frame, evr_error *error)
{
    if (frame >= MATCHED_FRAME_MAX)
        return EVR_FAIL(error, EVR_ERROR_TOO_LARGE, "a filter covers at most a billion frames");
    const size_t word = (size_t)(frame / 64);
    if (!EVR_ARRAY_RESERVE(&matches->frames, word + 1))
        return EVR_FAIL_MEMORY(error);
    if (word >= matches->frames.count)
        matches->frames.count = word + 1;
    matches->frames.items[word] |= UINT64_C(1) << frame % 64;
    return true;
}

static bool consider_event(match_set *matches, evr_recording *recording, uint64_t id,
                           evr_error *error)
{
    evr_stored_event event;
    if (!evr_recording_event(recording, id, &event))
        return EVR_FAIL(error, EVR_ERROR_FORMAT, "the recording is damaged");
    const bool settled =
        event.outcome != EVR_OUTCOME_PENDING && event.outcome != EVR_OUTCOME_RUNNING;
    if ((!settled && evr_recording_run(recording)->live) ||
        evr_filter_awaits_frame(matches->filter, event.frame)) {
        uint64_t *const kept = EVR_ARRAY_PUSH(&matches->undecided);
        if (!kept)
            return EVR_FAIL_MEMORY(error);
        *kept = id;
        return true;
    }
    if (!evr_filter_event(matches->filter, &event))
        return true;
    matches->event_count++;
    return add_frame(matches, evr_recording_delivery_frame(recording, &event), error);
}

static bool cancelled(evr_error *error)
{
    return EVR_FAIL(error, EVR_ERROR_STATE, "cancelled");
}

static bool extend_by_events(match_set *matches, evr_recording *recording, evr_monitor monitor,
                             evr_error *error)
{
    /* The list is refilled in place: an id that is pushed again never overtakes `i`. */
    const size_t undecided = matches->undecided.count;
    matches->undecided.count = 0;
    for (size_t i = 0; i < undecided; i++)
        if (!consider_event(matches, recording, matches->undecided.items[i], error))
            return false;
    const evr_range ids = evr_filter_ids(matches->filter, recording);
    if (matches->next_event < ids.first)
        matches->next_event = ids.first;
    for (; matches->next_event <= ids.last; matches->next_event++) {
        if (matches->next_event % 1024 == 0 &&
            !evr_monitor_tick(monitor, matches->next_event - ids.first, ids.last - ids.first))
            return cancelled(error);
        if (!consider_event(matches, recording, matches->next_event, error))
            return false;
    }
    return true;
}

static bool extend_by_frames(match_set *matches, evr_recording *recording, evr_monitor monitor,
                             evr_error *error)
{
    const evr_range range = evr_filter_frames(matches->filter, recording);
    evr_stored_frame frame;
    for (uint64_t number = matches->next_frame > range.first ? matches->next_frame : range.first;
         number <= range.last && evr_recording_frame_extent(recording, number, &frame); number++) {
        matches->next_frame = number;
        if (number % 1024 == 0 &&
            !evr_monitor_tick(monitor, number - range.first, range.last - range.first))
            return cancelled(error);
        if (evr_filter_frame(matches->filter, &frame) && !add_frame(matches, number, error))
            return false;
    }
    return true;
}

static bool extend_by_marks(match_set *matches, evr_recording *recording, evr_monitor monitor,
                            evr_error *error)
{
    evr_mark_search search;
    evr_mark_search_begin(&search, recording, matches->filter, monitor);
    evr_mark_search_resume(&search, matches->next_mark);
    bool ok = true;
    for (const evr_record *mark; ok && (mark = evr_mark_search_next(&search));) {
        matches->mark_count++;
        ok = add_frame(matches, mark->frame, error);
    }
    matches->next_mark = search.marks.next;
    evr_mark_reader_free(&search.marks);
    return ok && evr_operation_end(&search.operation, true, error);
}

bool match_set_extend(match_set *matches, evr_recording *recording, evr_monitor monitor,
                      evr_error *error)
{
    if (!matches->filter)
        return true;
    const bool picks_state = evr_filter_picks_state(matches->filter);
    if (picks_state && !extend_by_marks(matches, recording, monitor, error))
        return false;
    if (evr_filter_picks_events(matches->filter))
        return extend_by_events(matches, recording, monitor, error);
    return picks_state || extend_by_frames(matches, recording, monitor, error);
}

bool match_set_create(match_set *matches, evr_recording *recording, const char *text,
                      evr_monitor monitor, evr_error *error)
{
    *matches = (match_set){.filter = evr_filter_from_line(recording, text, error), .next_event = 1};
    if (!matches->filter)
        return false;
    if (evr_filter_is_empty(matches->filter)) {
        match_set_free(matches);
        return true;
    }
    snprintf(matches->text, sizeof matches->text, "%s", text);
    return match_set_extend(matches, recording, monitor, error);
}

void match_set_free(match_set *matches)
{
    evr_filter_destroy(matches->filter);
    free(matches->frames.items);
    free(matches->undecided.items);
    *matches = (match_set){0};
}

bool match_set_nearest(const match_set *matches, bool backward, uint64_t last, uint64_t *frame)
{
    if (!matches->filter)
        return *frame <= last;
    const uint64_t end = (uint64_t)matches->frames.count * 64;
    /* Going backward ends by wrapping round past 0. */
    for (uint64_t at = backward && *frame >= end ? end - 1 : *frame;
         at < end && (backward || at <= last);) {
        const uint64_t word = matches->frames.items[at / 64];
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
