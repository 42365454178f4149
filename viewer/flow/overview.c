#include "viewer/flow/overview.h"

#include "base/assertion.h"

void overview_free(overview *frames)
{
    evr_summary_free(&frames->weights);
}

static weighed_frame heavier(weighed_frame a, weighed_frame b)
{
    return !a.known || (b.known && b.weight > a.weight) ? b : a;
}

static void make_room(overview *frames, uint64_t number)
{
    for (; number >> frames->shift >= OVERVIEW_BUCKETS; frames->shift++)
        for (size_t i = 0; i < OVERVIEW_BUCKETS; i++)
            frames->heaviest[i] = i < OVERVIEW_BUCKETS / 2 ? heavier(frames->heaviest[2 * i],
                                                                     frames->heaviest[2 * i + 1])
                                                           : (weighed_frame){0};
}

static weighed_frame weigh(overview *frames, evr_recording *recording, uint64_t number)
{
    evr_stored_frame frame;
    if (!evr_recording_frame_extent(recording, number, &frame) || !frame.finished)
        return (weighed_frame){.number = number};
    const bool untimed = evr_recording_run(recording)->setup.untimed;
    const weighed_frame weighed = {number, untimed ? frame.events : (uint64_t)frame.duration_ns,
                                   true};
    make_room(frames, number - frames->first);
    weighed_frame *const bucket = &frames->heaviest[(number - frames->first) >> frames->shift];
    *bucket = heavier(*bucket, weighed);
    return weighed;
}

static uint64_t summary_median(const evr_summary *weights)
{
    uint64_t seen = 0;
    for (size_t i = 0; i < weights->buckets.count; i++) {
        seen += weights->buckets.items[i];
        if (seen * 2 >= weights->count)
            return evr_summary_bucket_ns(i);
    }
    return 0;
}

bool overview_is_done(const overview *frames, const evr_recording *recording)
{
    return frames->next >= evr_recording_run(recording)->frames;
}

bool overview_advance(overview *frames, evr_recording *recording, uint64_t count)
{
    frames->first = evr_run_first_frame(evr_recording_run(recording));
    frames->next = frames->next > frames->first ? frames->next : frames->first;
    if (overview_is_done(frames, recording))
        return false;
    for (; count && !overview_is_done(frames, recording); count--) {
        const weighed_frame weighed = weigh(frames, recording, frames->next);
        if (weighed.known && evr_summary_add(&frames->weights, weighed.weight, 0, weighed.number))
            frames->next++;
        else
            frames->next = UINT64_MAX;
    }
    frames->median = summary_median(&frames->weights);
    return true;
}

weighed_frame overview_heaviest(overview *frames, evr_recording *recording, uint64_t first,
                                uint64_t end)
{
    make_room(frames, evr_recording_run(recording)->frames - frames->first);
    EVR_ASSERT(first < end);
    weighed_frame found = {.number = first};
    /* A bucket that straddles two ranges counts in the one that holds its heaviest frame. */
    for (uint64_t i = (first - frames->first) >> frames->shift;
         i <= (end - 1 - frames->first) >> frames->shift && i < OVERVIEW_BUCKETS; i++)
        if (frames->heaviest[i].number >= first && frames->heaviest[i].number < end)
            found = heavier(found, frames->heaviest[i]);
    return found.known ? found : weigh(frames, recording, first);
}
