/* A side stream is compared a turn at a time, as the logic's is a frame at a time. All the jobs of
 * one name share their tallies.
 *
 * A new kind of post may get a turn of its own, which would shift all that follow. So where two
 * turns take in nothing of the same type, the next few are searched for one that does. A turn
 * that only ran timers comes and goes with their delays, so it is the first to be left unpaired. */
#include "tools/analysis/changes/walk.h"
#include "tools/analysis/side_pairs.h"

enum {
    TURNS_SEARCHED = 16,
    RECORDS_SEARCHED = 64,
    INTAKE_BITS = 32,
    TURN_BYTES_MAX = 16 << 20 /* a longer one is compared in parts */
};

typedef struct sides_walk {
    evr_changes_walk *changes;
    evr_side_pairs pairs;
} sides_walk;

static bool takes_part(void *context, size_t run, const evr_record *record)
{
    (void)run;
    return evr_changes_takes(((const sides_walk *)context)->changes, record);
}

/* Of the first thing that it did in this turn. A thread may wait for long before that. */
static uint64_t first_frame(const evr_side_queue *queue)
{
    const evr_held_record *held = queue->first;
    while (held && held->next && held->record.kind == EVR_RECORD_READ)
        held = held->next;
    return held ? held->record.frame : 0;
}

/* Where reads are split into records is chance, so parts are not measured by them. */
static size_t count_all_but_reads(const evr_side_queue *queue)
{
    size_t count = 0;
    for (const evr_held_record *held = queue->first; held && !evr_ends_side_frame(&held->record);
         held = held->next)
        count += held->record.kind != EVR_RECORD_READ;
    return count;
}

/* Adds the rest of a run's turn, or `most` records of it, and returns its totals. */
static evr_frame_totals add_turn(sides_walk *self, evr_side_pair *pair, size_t run, size_t most,
                                 bool *is_exhausted)
{
    const evr_side_queue *queue = &pair->runs[run];
    evr_frame_totals totals = {.has_digests = true};
    *is_exhausted = !queue->first;
    for (bool has_ended = false; queue->first && most && !has_ended;) {
        const evr_record *record = &queue->first->record;
        has_ended = evr_ends_side_frame(record);
        most -= record->kind != EVR_RECORD_READ;
        *is_exhausted = record->kind == EVR_RECORD_LAST;
        if (has_ended)
            totals = record->totals;
        if (!has_ended || evr_changes_takes(self->changes, record))
            evr_changes_add(self->changes, run, record);
        evr_side_pairs_drop(&self->pairs, pair, run);
    }
    return totals;
}

static void compare_turn(sides_walk *self, evr_side_pair *pair, const size_t most[2])
{
    evr_changes_walk *w = self->changes;
    evr_tally_context *context = &w->context;
    uint64_t frames[2];
    for (size_t run = 0; run < 2; run++)
        frames[run] = first_frame(&pair->runs[pair->runs[run].first && most[run] ? run : !run]);
    context->frame = frames[EVR_OLD];
    context->stream = (evr_tally_stream){pair->kind, pair->name};
    context->job_key = pair->key;
    evr_frame_totals totals[2];
    for (size_t run = 0; run < 2; run++) {
        bool is_exhausted;
        totals[run] = add_turn(self, pair, run, most[run], &is_exhausted);
        context->is_cut[run] =
            is_exhausted &&
            (evr_run_is_cut_in(evr_recording_run(w->recordings[run]), frames[!run]) ||
             (run == EVR_OLD && evr_side_pairs_may_be_late(&self->pairs, pair, run, frames[!run])));
    }
    w->is_split = false;
    evr_changes_settle(w, true);
    evr_changes_compare_digests(w, totals);
}

static bool has_turn(const evr_side_queue *queue)
{
    return queue->frame_ends || queue->is_over;
}

static uint64_t bit_of_type(const evr_record *record)
{
    return UINT64_C(1) << record->type->name_hash % INTAKE_BITS;
}

/* A bit for the type of each input and receipt with which the turn at `held` begins, after the
 * firings of its repeating timers. With none, it has higher bits for its first deliveries. */
static uint64_t intake_of(const evr_held_record *held)
{
    uint64_t types = 0;
    for (; held; held = held->next) {
        const evr_record *record = &held->record;
        if (record->kind == EVR_RECORD_RECEIVE || evr_record_is_input(record))
            types |= bit_of_type(record);
        else if (record->kind != EVR_RECORD_READ &&
                 !(record->kind == EVR_RECORD_EVENT && record->event_kind == EVR_EVENT_TIMER))
            break;
    }
    if (types)
        return types;
    for (size_t seen = 0; held && seen < RECORDS_SEARCHED && !evr_ends_side_frame(&held->record);
         held = held->next, seen++)
        if (held->record.kind == EVR_RECORD_DELIVER)
            types |= bit_of_type(&held->record) << INTAKE_BITS;
    return types;
}

static bool takes_anything(uint64_t intake)
{
    return intake % (UINT64_C(1) << INTAKE_BITS);
}

static bool are_alike(uint64_t intake, uint64_t other)
{
    return intake == other || intake & other;
}

/* How many turns come before one with such an intake; TURNS_SEARCHED if none is found. */
static size_t turns_before(const evr_side_queue *queue, uint64_t intake)
{
    size_t turns = 0;
    for (const evr_held_record *held = queue->first; held && held->next && turns < TURNS_SEARCHED;
         held = held->next) {
        if (!evr_ends_side_frame(&held->record))
            continue;
        if (are_alike(intake_of(held->next), intake))
            return turns + 1;
        turns++;
    }
    return TURNS_SEARCHED;
}

static bool can_be_searched(const evr_side_queue *queue)
{
    return queue->frame_ends > TURNS_SEARCHED || queue->is_over || queue->bytes > TURN_BYTES_MAX;
}

/* False if more must be read first. */
static bool compare_next_turns(sides_walk *self, evr_side_pair *pair)
{
    const evr_side_queue *old = &pair->runs[EVR_OLD], *new = &pair->runs[EVR_NEW];
    size_t most[] = {SIZE_MAX, SIZE_MAX};
    if (old->first && new->first && !are_alike(intake_of(old->first), intake_of(new->first))) {
        if (!can_be_searched(old) || !can_be_searched(new))
            return false;
        const size_t extra = turns_before(new, intake_of(old->first));
        const size_t missing = turns_before(old, intake_of(new->first));
        const bool old_takes = takes_anything(intake_of(old->first));
        const bool new_takes = takes_anything(intake_of(new->first));
        if (old_takes != new_takes && (old_takes ? extra : missing) < TURNS_SEARCHED)
            most[old_takes ? EVR_OLD : EVR_NEW] = 0;
        else if (extra < TURNS_SEARCHED || missing < TURNS_SEARCHED)
            most[extra <= missing ? EVR_OLD : EVR_NEW] = 0;
    }
    compare_turn(self, pair, most);
    return true;
}

static void advance(void *context, evr_side_pair *pair)
{
    const evr_side_queue *old = &pair->runs[EVR_OLD], *new = &pair->runs[EVR_NEW];
    while ((old->first || new->first) && has_turn(old) && has_turn(new))
        if (!compare_next_turns(context, pair))
            return;
    size_t shared = 0;
    if (old->bytes > TURN_BYTES_MAX && new->bytes > TURN_BYTES_MAX) {
        const size_t counts[] = {count_all_but_reads(old), count_all_but_reads(new)};
        shared = counts[0] < counts[1] ? counts[0] : counts[1];
    } else if (!(old->first && !new->first &&new->is_over) &&
               !(new->first && !old->first && old->is_over)) {
        return;
    }
    const size_t most = shared ? shared : SIZE_MAX;
    compare_turn(context, pair, (size_t[]){most, most});
}

bool evr_changes_compare_sides(evr_changes_walk *w)
{
    sides_walk self = {.changes = w};
    self.pairs = (evr_side_pairs){.recordings = w->recordings,
                                  .kinds = w->kinds,
                                  .ignore = &w->selection.ignore,
                                  .loose = w->options->loose,
                                  .monitor = w->options->monitor,
                                  .context = &self,
                                  .takes_part = takes_part,
                                  .advance = advance};
    const bool walked = evr_side_pairs_walk(&self.pairs);
    if (self.pairs.is_too_far_apart)
        w->context.changes->not_compared =
            "the rest of the threads and jobs, which are too far apart to be paired";
    return walked;
}
