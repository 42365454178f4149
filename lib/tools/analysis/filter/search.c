/* Finds the events and marks that a filter matches, reading only the ids that can. */
#include "tools/analysis/filter/filter_internal.h"

enum {
    EVENTS_PER_TICK = 4096
};

static evr_range overlap(evr_range a, evr_range b)
{
    return (evr_range){a.first > b.first ? a.first : b.first, a.last < b.last ? a.last : b.last};
}

/* The values that all of one key's terms leave possible. */
static evr_range allowed(const evr_filter *filter, evr_key key)
{
    evr_range range = {0, UINT64_MAX};
    for (size_t i = 0; filter && i < filter->term_count; i++) {
        const evr_term *term = &filter->terms[i];
        if (term->key != key || term->syntax.negated)
            continue;
        evr_range bounds = {UINT64_MAX, 0};
        for (size_t choice = 0; choice < term->ranges.count; choice++) {
            const evr_range one = term->ranges.items[choice];
            bounds.first = one.first < bounds.first ? one.first : bounds.first;
            bounds.last = one.last > bounds.last ? one.last : bounds.last;
        }
        range = overlap(range, bounds);
    }
    return range;
}

uint64_t evr_frame_at(evr_recording *recording, uint64_t time_ns)
{
    const evr_run *run = evr_recording_run(recording);
    uint64_t low = evr_run_first_frame(run), high = run->frames;
    for (evr_stored_frame frame; low < high;) {
        const uint64_t middle = high - (high - low) / 2;
        if (evr_recording_frame_extent(recording, middle, &frame) &&
            (uint64_t)frame.time_ns <= time_ns)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

evr_range evr_filter_frames(const evr_filter *filter, evr_recording *recording)
{
    const evr_run *run = evr_recording_run(recording);
    evr_range frames = {evr_run_first_frame(run), run->frames};
    const evr_range times = allowed(filter, EVR_KEY_TIME);
    if (times.first)
        frames.first = evr_frame_at(recording, times.first - 1);
    if (times.last < UINT64_MAX)
        frames.last = evr_frame_at(recording, times.last);
    return overlap(frames, allowed(filter, EVR_KEY_FRAME));
}

evr_range evr_filter_ids(const evr_filter *filter, evr_recording *recording)
{
    const evr_run *run = evr_recording_run(recording);
    const evr_range frames = evr_filter_frames(filter, recording);
    if (frames.first > frames.last)
        return (evr_range){1, 0};
    evr_range ids = overlap((evr_range){1, run->events}, allowed(filter, EVR_KEY_ID));
    ids = overlap(ids, (evr_range){allowed(filter, EVR_KEY_CAUSE_EVENT).first, UINT64_MAX});
    evr_stored_frame frame;
    if (frames.first && evr_recording_frame_extent(recording, frames.first, &frame))
        ids = overlap(ids, (evr_range){frame.first_event, UINT64_MAX});
    if (frames.last < run->frames && evr_recording_frame_extent(recording, frames.last, &frame))
        ids = overlap(ids, (evr_range){1, frame.last_event});
    return ids;
}

evr_search evr_search_begin(evr_recording *recording, evr_filter *filter, evr_monitor monitor)
{
    return (evr_search){.recording = recording,
                        .filter = filter,
                        .monitor = monitor,
                        .ids = evr_filter_ids(filter, recording)};
}

bool evr_search_next(evr_search *search, evr_stored_event *event)
{
    evr_range *ids = &search->ids;
    ids->first += !ids->first;
    while (ids->first <= ids->last && !search->cancelled) {
        if (++search->seen % EVENTS_PER_TICK == 0 &&
            !evr_monitor_tick(search->monitor, search->seen,
                              search->seen + (ids->last - ids->first))) {
            search->cancelled = true;
            return false;
        }
        const uint64_t id = search->backward ? ids->last-- : ids->first++;
        if (!evr_recording_event(search->recording, id, event))
            return false;
        if (evr_filter_event(search->filter, event))
            return true;
    }
    return false;
}

void evr_mark_search_begin(evr_mark_search *search, evr_recording *recording, evr_filter *filter,
                           evr_monitor monitor)
{
    *search = (evr_mark_search){.filter = filter,
                                .operation = {.recording = recording, .monitor = monitor},
                                .marks.recording = recording};
    evr_mark_search_frames(search, (evr_range){0, UINT64_MAX});
}

void evr_mark_search_frames(evr_mark_search *search, evr_range frames)
{
    frames = overlap(frames, evr_filter_frames(search->filter, search->marks.recording));
    evr_mark_reader_choose_frames(&search->marks, frames.first, frames.last);
}

/* With several terms, a mark may need another that its frame has yet to make. */
void evr_mark_search_resume(evr_mark_search *search, uint64_t next)
{
    evr_mark_reader *marks = &search->marks;
    const evr_run *run = evr_recording_run(marks->recording);
    const uint64_t terms = search->filter ? search->filter->state_terms : 0;
    evr_mark_search_frames(search, (evr_range){0, UINT64_MAX});
    const uint64_t decided = run->live && terms & (terms - 1)
                                 ? evr_recording_mark_before(marks->recording, run->frames)
                                 : run->marks;
    marks->next = next > marks->next ? next : marks->next;
    marks->last = decided < marks->last ? decided : marks->last;
}

const evr_record *evr_mark_search_next(evr_mark_search *search)
{
    evr_mark_reader *marks = &search->marks;
    for (const evr_record *mark; evr_operation_tick(&search->operation, marks->next, marks->last) &&
                                 (mark = evr_mark_reader_next(marks));)
        if (evr_filter_mark(search->filter, mark))
            return mark;
    return NULL;
}
