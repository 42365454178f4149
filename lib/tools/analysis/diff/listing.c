#include "tools/analysis/diff/listing.h"

#include "tools/analysis/diff/hunks.h"
#include "tools/analysis/diff/matching.h"
#include "tools/analysis/diff/pairing.h"

#include <math.h>
#include <stdlib.h>

static bool add_ending(evr_listing *listing)
{
    const evr_run *a = evr_recording_run(listing->recordings[0]);
    const evr_run *b = evr_recording_run(listing->recordings[1]);
    const bool end_alike = !a->ending.kind || !b->ending.kind ||
                           (a->ending.kind == b->ending.kind && a->ending.code == b->ending.code);
    if (a->frames == b->frames && end_alike)
        return true;
    const evr_listing_line line = {.kind = EVR_LINE_ENDING,
                                   .runs = {{.frame = a->frames}, {.frame = b->frames}}};
    if (!evr_hunks_add(listing, &(evr_hunk_writer){.next.stream = EVR_SENT_BY_LOGIC}, &line, 0))
        return false;
    listing->hunks.items[listing->hunks.count - 1].frame = UINT64_MAX;
    return true;
}

bool evr_listing_make(evr_listing *listing, evr_recording *const recordings[2],
                      const evr_diff_options *options, evr_error *error)
{
    *listing = (evr_listing){.recordings = {recordings[0], recordings[1]}, .options = *options};
    listing->options.ratio = INFINITY;
    if (!evr_diff_compute(recordings, &listing->options, &listing->verdict, error))
        return false;
    if (listing->verdict.behaviour == EVR_BEHAVIOUR_SAME)
        return true;
    evr_matching *m = listing->matching = calloc(1, sizeof *m);
    if (!m)
        return EVR_FAIL_MEMORY(error);
    if (!evr_matching_begin(m, listing->recordings, &listing->options, &listing->described, error))
        return false;
    if (!evr_listing_pair_records(listing) && !listing->cut_because)
        listing->cut_because = "it was cancelled";
    if (!evr_recording_is_sound(recordings[0], error) ||
        !evr_recording_is_sound(recordings[1], error))
        return false;
    return (!m->out_of_memory && add_ending(listing) && evr_hunks_sort(listing)) ||
           EVR_FAIL_MEMORY(error);
}

void evr_listing_free(evr_listing *listing)
{
    if (listing->matching)
        evr_matching_free(listing->matching);
    free(listing->matching);
    evr_diff_free(&listing->verdict);
    evr_diff_free(&listing->described);
    free(listing->lines.items);
    free(listing->hunks.items);
    memset(listing, 0, sizeof *listing);
}

/* False unless it has a payload. */
static bool read_again(evr_recording *recording, const evr_listed_record *listed,
                       evr_stored_event *event, evr_record *record)
{
    if (listed->kind == EVR_RECORD_CHECK || listed->kind == EVR_RECORD_TOLERANT) {
        if (!evr_recording_mark(recording, listed->kind, listed->id - 1, record))
            return false;
        evr_recording_resolve(recording, record);
        return true;
    }
    if (!evr_listed_is_event(listed) || !evr_recording_event(recording, listed->id, event))
        return false;
    *record = (evr_record){
        .kind = EVR_RECORD_EVENT, .type = event->type, .data = event->payload, .event = event};
    return true;
}

evr_first_difference *evr_listing_describe(evr_listing *listing, const evr_listing_line *line)
{
    evr_stored_event events[2];
    evr_record records[2];
    evr_first_difference_clear(&listing->described.first);
    if (line->kind == EVR_LINE_CHANGED &&
        read_again(listing->recordings[0], &line->runs[0], &events[0], &records[0]) &&
        read_again(listing->recordings[1], &line->runs[1], &events[1], &records[1]))
        evr_matching_describe(listing->matching, &records[0], &records[1]);
    return &listing->described.first;
}
