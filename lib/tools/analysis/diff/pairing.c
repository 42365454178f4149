/* Pairs the records of each stream of one run with those of the other, for a listing.
 *
 * While the comparator finds the two next records the same, they are a pair. At a difference, a
 * window of each run's coming records is aligned as a longest common subsequence, in which the same
 * thing with the same values counts for more than the same thing with others. Only the first half
 * of a window is settled that way, unless it reaches the end of the frame or stream. Values only
 * guide the alignment: whether a pair differs is always the comparator's to say. */
#include "tools/analysis/diff/pairing.h"

#include "base/hash.h"
#include "store/subjects.h"
#include "stream/runs.h"
#include "tools/analysis/diff/hunks.h"
#include "tools/analysis/diff/matching.h"

#include <stdlib.h>

enum {
    WINDOW = 512,
    SCORE_OF_CHANGED = 2,
    SCORE_OF_SAME = 3
};

/* A record in a queue; or several reads of one name in a row, which files may split differently. */
typedef struct item {
    const evr_held_record *held;
    size_t records;
    evr_listed_record listed;
    uint64_t values;           /* a hash */
    uint64_t reads, last_bits; /* so far */
} item;

typedef struct item_queue {
    EVR_ARRAY(item) all;
    size_t first;
    const evr_held_record *last_seen;
} item_queue;

typedef struct stream {
    evr_side_pair *pair;
    item_queue runs[2];
    evr_hunk_writer hunks;
    uint64_t serial; /* of the first run's latest record; 0 before it has one */
} stream;

typedef struct walk {
    evr_listing *listing;
    evr_matching *m;
    evr_side_pairs pairs;
    bool compares_digests, has_sides;
    bool is_done;
    EVR_ARRAY(uint16_t) scores;
} walk;

static bool takes_part(void *context, size_t run, const evr_record *record)
{
    const walk *w = context;
    if (record->kind == EVR_RECORD_READ && !evr_read_is_counted(record->read_kind))
        return !w->m->options->loose && evr_active_polls(record);
    return record->kind == EVR_RECORD_JOB ||
           (record->kind != EVR_RECORD_END && evr_matching_takes(w->m, run, record));
}

static evr_listed_record list_record(const evr_held_record *held)
{
    const evr_record *record = &held->record;
    evr_listed_record listed = {record->kind, record->depth, record->frame, record->id, 0};
    if (evr_ends_side_frame(record)) {
        listed.kind = EVR_RECORD_FRAME;
        listed.id = record->totals.digests.events ^ record->totals.digests.calls;
        listed.number = record->totals.events;
    } else if (record->kind == EVR_RECORD_RECEIVE) {
        listed.id = record->event_id;
    } else if (record->event && !evr_record_is_mark(record)) {
        listed.kind = record->span == EVR_SPAN_DELIVERY ? EVR_RECORD_DELIVER : record->kind;
        listed.id = record->event->id;
        listed.number = held->call_index;
    } else if (record->swap) {
        listed.id = record->swap->id;
    }
    return listed;
}

/* Makes a record stand by itself. It loses the ids and the outcome that tie it to those before it,
 * and a call has its own outcome instead. */
static void detach(const walk *w, evr_record *record)
{
    record->outcome = record->call ? record->call->outcome : EVR_CALL_NONE;
    record->event_id = 0;
    if (record->kind == EVR_RECORD_DELIVER)
        record->data = record->event->payload;
    if (record->kind == EVR_RECORD_RECEIVE && w->m->options->loose)
        record->posting.ordinal = 0;
}

/* How often a poll gave each result is not behaviour, and nor are its idle results. */
static void add_values(item *into, const evr_record *record)
{
    if (record->kind != EVR_RECORD_READ || record->read_kind == EVR_READ_BLOB) {
        into->values = evr_hash_bytes(into->values, record->data.data, record->data.size);
        return;
    }
    const bool is_poll = record->read_kind == EVR_READ_POLL;
    for (evr_read_runs runs = {.scanner = {.rest = record->data}}; evr_read_runs_next(&runs);) {
        if (is_poll && runs.run.bits == record->read.idle)
            continue;
        if (!into->values || runs.run.bits != into->last_bits)
            into->values = evr_hash_word(into->values + into->reads, runs.run.bits) | 1;
        into->last_bits = runs.run.bits;
        into->reads += is_poll ? 0 : runs.run.count;
    }
}

static bool may_go_on(const item *last)
{
    const evr_record *record = &last->held->record;
    return record->kind == EVR_RECORD_READ && record->read_kind != EVR_READ_BLOB;
}

static bool take_new_records(const walk *w, stream *self, size_t run)
{
    item_queue *queue = &self->runs[run];
    evr_held_record *held = queue->last_seen ? queue->last_seen->next : self->pair->runs[run].first;
    for (; held; held = held->next) {
        const evr_listed_record listed = list_record(held);
        detach(w, &held->record);
        item *last =
            queue->all.count > queue->first ? &queue->all.items[queue->all.count - 1] : NULL;
        if (!last || !may_go_on(last) ||
            !evr_records_correspond(&last->held->record, &held->record)) {
            if (!(last = EVR_ARRAY_PUSH(&queue->all)))
                return false;
            *last = (item){.held = held, .listed = listed};
        }
        last->records++;
        add_values(last, &held->record);
        queue->last_seen = held;
    }
    return true;
}

static const item *items_of(const stream *self, size_t run)
{
    return &self->runs[run].all.items[self->runs[run].first];
}

static size_t whole_items(const stream *self, size_t run)
{
    const size_t count = self->runs[run].all.count - self->runs[run].first;
    return count -
           (count && !self->pair->runs[run].is_over && may_go_on(&items_of(self, run)[count - 1]));
}

static void drop_first(walk *w, stream *self, size_t run)
{
    item_queue *queue = &self->runs[run];
    for (size_t left = queue->all.items[queue->first++].records; left; left--)
        evr_side_pairs_drop(&w->pairs, self->pair, run);
    if (queue->first == queue->all.count)
        queue->last_seen = NULL;
    if (queue->first * 2 >= queue->all.count) {
        queue->all.count -= queue->first;
        memmove(queue->all.items, items_of(self, run), queue->all.count * sizeof(item));
        queue->first = 0;
    }
}

static bool is_frame(const item *each)
{
    return each->listed.kind == EVR_RECORD_FRAME;
}

/* A side stream's turns may fall differently in the two runs, so only the logic keeps to frames. */
static bool is_boundary(const stream *self, const item *each)
{
    return self->pair->kind == EVR_SENT_BY_LOGIC && is_frame(each);
}

static bool correspond(const item *a, const item *b)
{
    return is_frame(a) ? is_frame(b) : evr_records_correspond(&a->held->record, &b->held->record);
}

static bool agree(const walk *w, const item *a, const item *b)
{
    const evr_record *first = &a->held->record, *second = &b->held->record;
    if (!correspond(a, b))
        return false;
    if (is_frame(a))
        return !w->compares_digests || !first->totals.has_digests || !second->totals.has_digests ||
               evr_digests_agree(&w->m->comparator, first->totals.digests, second->totals.digests);
    if (first->kind == EVR_RECORD_READ)
        return a->values == b->values && a->reads == b->reads;
    return evr_matching_agree_alone(w->m, first, second);
}

/* Takes the next item of one run or of both, as a line of that kind. */
static void take(walk *w, stream *self, evr_line_kind kind)
{
    const bool has[2] = {kind != EVR_LINE_ADDED, kind != EVR_LINE_REMOVED};
    evr_listing_line line = {.kind = kind};
    bool is_listed = true;
    if (has[0])
        self->serial = items_of(self, 0)->held->serial;
    for (size_t run = 0; run < 2; run++) {
        if (!has[run])
            continue;
        line.runs[run] = items_of(self, run)->listed;
        const bool is_past_end =
            !has[!run] && line.runs[run].frame > evr_recording_run(w->m->recordings[!run])->frames;
        is_listed &= !is_past_end && (!is_frame(items_of(self, run)) || kind == EVR_LINE_CHANGED);
        w->is_done |= is_past_end && !w->has_sides;
        drop_first(w, self, run);
    }
    if (w->listing->lines.count >= EVR_LISTING_LINES_MAX && is_listed && kind != EVR_LINE_SAME)
        w->listing->cut_because = "there are too many";
    else if (is_listed)
        w->m->out_of_memory |= !evr_hunks_add(w->listing, &self->hunks, &line,
                                              self->serial ? self->serial : UINT64_MAX);
}

static void take_pair(walk *w, stream *self)
{
    take(w, self,
         agree(w, items_of(self, 0), items_of(self, 1)) ? EVR_LINE_SAME : EVR_LINE_CHANGED);
}

static unsigned score_of(const item *a, const item *b)
{
    if (!correspond(a, b))
        return 0;
    return a->values == b->values ? SCORE_OF_SAME : SCORE_OF_CHANGED;
}

/* Cell (i, j) is the best score for the items from the first run's i and the second's j on. */
static void fill_scores(uint16_t *scores, const stream *self, const size_t sizes[2])
{
    const size_t stride = sizes[1] + 1;
    memset(scores, 0, (sizes[0] + 1) * stride * sizeof *scores);
    for (size_t i = sizes[0]; i--;)
        for (size_t j = sizes[1]; j--;) {
            uint16_t *here = &scores[i * stride + j];
            const unsigned score = score_of(&items_of(self, 0)[i], &items_of(self, 1)[j]);
            const unsigned paired = score ? score + here[stride + 1] : 0;
            const unsigned skipped = here[1] > here[stride] ? here[1] : here[stride];
            *here = (uint16_t)(paired > skipped ? paired : skipped);
        }
}

static void align(walk *w, stream *self, const size_t sizes[2], const bool is_final[2])
{
    const size_t stride = sizes[1] + 1;
    if (!EVR_ARRAY_RESERVE(&w->scores, (sizes[0] + 1) * stride)) {
        w->m->out_of_memory = true;
        return;
    }
    fill_scores(w->scores.items, self, sizes);
    for (size_t i = 0, j = 0; (i < sizes[0] || j < sizes[1]) && (is_final[0] || i < WINDOW / 2) &&
                              (is_final[1] || j < WINDOW / 2);) {
        const uint16_t *here = &w->scores.items[i * stride + j];
        const bool has_both = i < sizes[0] && j < sizes[1];
        const unsigned score = has_both ? score_of(items_of(self, 0), items_of(self, 1)) : 0;
        /* Where it makes no difference, the run that goes on past its window gives way. */
        const bool second_gives_way = has_both && here[1] == *here && is_final[0] && !is_final[1];
        if (score && *here == score + here[stride + 1]) {
            take_pair(w, self);
            i++, j++;
        } else if (i < sizes[0] && here[stride] == *here && !second_gives_way) {
            take(w, self, EVR_LINE_REMOVED);
            i++;
        } else {
            take(w, self, EVR_LINE_ADDED);
            j++;
        }
    }
}

/* False if more records must come first, or there are none. */
static bool take_window(walk *w, stream *self, const size_t counts[2])
{
    size_t sizes[2] = {0};
    bool is_final[2];
    for (size_t run = 0; run < 2; run++) {
        const evr_side_queue *queue = &self->pair->runs[run];
        const bool has_boundary = self->pair->kind == EVR_SENT_BY_LOGIC && queue->frame_ends;
        if (!queue->is_over && !has_boundary && counts[run] < WINDOW)
            return false;
    }
    for (size_t run = 0; run < 2; run++) {
        while (sizes[run] < counts[run] && sizes[run] < WINDOW &&
               !is_boundary(self, &items_of(self, run)[sizes[run]]))
            sizes[run]++;
        is_final[run] = sizes[run] < WINDOW;
    }
    if (sizes[0] || sizes[1]) {
        align(w, self, sizes, is_final);
        return true;
    }
    if (counts[0] && counts[1])
        take_pair(w, self);
    else if (counts[0] || counts[1])
        take(w, self, counts[0] ? EVR_LINE_REMOVED : EVR_LINE_ADDED);
    if (self->pair->kind == EVR_SENT_BY_LOGIC)
        evr_hunks_break(&self->hunks);
    return counts[0] || counts[1];
}

static void advance(void *context, evr_side_pair *pair)
{
    walk *w = context;
    stream *self = pair->user;
    if (!self && (self = pair->user = calloc(1, sizeof *self))) {
        self->pair = pair;
        self->hunks.next = (evr_hunk){.stream = pair->kind, .name = pair->name, .key = pair->key};
    }
    w->m->out_of_memory |= !self || !take_new_records(w, self, 0) || !take_new_records(w, self, 1);
    while (self && !w->m->out_of_memory && !w->listing->cut_because) {
        const size_t counts[2] = {whole_items(self, 0), whole_items(self, 1)};
        if (counts[0] && counts[1] && !is_boundary(self, items_of(self, 0)) &&
            agree(w, items_of(self, 0), items_of(self, 1)))
            take(w, self, EVR_LINE_SAME);
        else if (!take_window(w, self, counts))
            return;
    }
}

static void end(void *context, evr_side_pair *pair)
{
    (void)context;
    stream *self = pair->user;
    for (size_t run = 0; self && run < 2; run++)
        free(self->runs[run].all.items);
    free(self);
}

static bool goes_on(void *context, uint64_t done, uint64_t total)
{
    const walk *w = context;
    return !w->is_done && !w->listing->cut_because && !w->m->out_of_memory &&
           evr_monitor_tick(w->m->options->monitor, done, total);
}

bool evr_listing_pair_records(evr_listing *listing)
{
    evr_matching *m = listing->matching;
    walk w = {.listing = listing,
              .m = m,
              .compares_digests =
                  m->both_lean && evr_digests_are_comparable(m->recordings, &m->selection),
              .has_sides = evr_recording_has_sides(m->recordings[0]) ||
                           evr_recording_has_sides(m->recordings[1])};
    w.pairs = (evr_side_pairs){.recordings = m->recordings,
                               .kinds = m->kinds,
                               .ignore = &m->selection.ignore,
                               .loose = m->options->loose,
                               .includes_logic = true,
                               .monitor = {goes_on, &w},
                               .context = &w,
                               .takes_part = takes_part,
                               .advance = advance,
                               .end = end};
    const bool walked = evr_side_pairs_walk(&w.pairs);
    if (w.pairs.is_too_far_apart)
        listing->cut_because = "the runs are too far apart to be paired";
    free(w.scores.items);
    return (walked || w.is_done) && !listing->cut_because;
}
