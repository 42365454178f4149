#include "tools/analysis/diff/listing.h"

#include "tools/analysis/diff/hunks.h"
#include "tools/analysis/diff/matching.h"
#include "tools/analysis/diff/pairing.h"

#include <math.h>
#include <stdlib.h>

static bool end_alike(const evr_listing *listing)
{
    const evr_run *a = evr_recording_run(listing->recordings[0]);
    const evr_run *b = evr_recording_run(listing->recordings[1]);
    return a->frames == b->frames && evr_diff_same_ending(a, b);
}

/* A thread's difference may be noticed in another frame than the one that it is listed in. */
static bool has_first_difference(const evr_listing *listing)
{
    const evr_first_difference *first = &listing->verdict.first;
    for (size_t i = 0; i < listing->hunks.count; i++) {
        const evr_hunk *hunk = &listing->hunks.items[i];
        const bool is_of_logic = hunk->stream == EVR_SENT_BY_LOGIC;
        if (first->stream.size ? !is_of_logic : is_of_logic && hunk->frame == first->frame)
            return true;
    }
    return first->subject == EVR_DIFF_ENDING && !end_alike(listing);
}

/* Such as how often a clock was read, or how many events a lean frame had. */
static bool add_verdict(evr_listing *listing)
{
    const uint64_t frame = listing->verdict.first.frame;
    const evr_listing_line line = {.kind = EVR_LINE_VERDICT,
                                   .runs = {{.frame = frame}, {.frame = frame}}};
    return !listing->verdict.has_first || has_first_difference(listing) ||
           evr_hunks_add(listing, &(evr_hunk_writer){.next.stream = EVR_SENT_BY_LOGIC}, &line, 0);
}

static bool add_ending(evr_listing *listing)
{
    const evr_run *a = evr_recording_run(listing->recordings[0]);
    const evr_run *b = evr_recording_run(listing->recordings[1]);
    if (end_alike(listing))
        return true;
    const evr_listing_line line = {.kind = EVR_LINE_ENDING,
                                   .runs = {{.frame = a->frames}, {.frame = b->frames}}};
    if (!evr_hunks_add(listing, &(evr_hunk_writer){.next.stream = EVR_SENT_BY_LOGIC}, &line, 0))
        return false;
    listing->hunks.items[listing->hunks.count - 1].frame = UINT64_MAX;
    return true;
}

/* The verdict has only those that come before its first difference. */
static void add_later_gaps(evr_listing *listing)
{
    for (evr_gap_kind kind = 0; kind < EVR_GAP_KINDS; kind++) {
        const char *found = listing->described.details.of[kind];
        if (strlen(found) <= strlen(listing->verdict.details.of[kind]))
            continue;
        memcpy(listing->verdict.details.of[kind], found, strlen(found) + 1);
        listing->verdict.gaps |= (evr_gap_set)1 << kind;
    }
}

bool evr_listing_make(evr_listing *listing, evr_recording *const recordings[2],
                      const evr_diff_options *options, size_t lines_max, evr_error *error)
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
    if (!evr_listing_pair_records(listing, lines_max) && !listing->cut_because)
        listing->cut_because = "it was cancelled";
    add_later_gaps(listing);
    if (!evr_recording_is_sound(recordings[0], error) ||
        !evr_recording_is_sound(recordings[1], error))
        return false;
    return (!m->out_of_memory && add_verdict(listing) && add_ending(listing) &&
            evr_hunks_sort(listing)) ||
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
