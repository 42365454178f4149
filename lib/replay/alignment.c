#include "replay/alignment.h"

#include "replay/control.h"
#include "replay/live.h"
#include "stream/captured_names.h"

#include <stdlib.h>

enum {
    WINDOW = 16,
    RECORDS_MAX = 4096 /* on either side, at any depth */
};

typedef enum likeness {
    UNLIKE,
    CORRESPONDING,
    EQUAL
} likeness;

/* One run's records at the depth of the divergence. */
typedef struct side {
    int count;
    int depth; /* of its next record, less that of the divergence */
    size_t seen;
    bool is_closed; /* the handler or frame has no more */
} side;

/* A place among the expected records that are loaded. */
typedef struct place {
    evr_record record;
    const evr_chunk *chunk;
    size_t next_at;
} place;

typedef struct evr_alignment {
    evr_explanations explanations;
    side recorded, live;
    evr_record records[WINDOW];
    uint8_t likenesses[WINDOW][WINDOW]; /* of each live record to each recorded one */
    bool seeks_state;
    place next_state;
    evr_record paired_state;
    size_t followed;
} evr_alignment;

static place expected_place(const evr_replay *replay)
{
    return (place){replay->expected, replay->chunk, replay->next_at};
}

static bool step(place *at)
{
    if (at->next_at == at->chunk->expected.size) {
        if (!at->chunk->next)
            return false;
        at->chunk = at->chunk->next;
        at->next_at = 0;
    }
    at->next_at = evr_list_get(&at->chunk->expected, at->next_at, &at->record);
    return true;
}

static bool is_state(const evr_record *record)
{
    return record->kind == EVR_RECORD_CHECK && record->type->use == EVR_TYPE_OF_CHECK;
}

static bool is_output(const evr_record *record)
{
    return record->kind == EVR_RECORD_CHECK &&
           evr_is_output_name(evr_name_text(record->names.name));
}

/* False if the frame has no more. */
static bool go_to_state(place *at)
{
    while (!is_state(&at->record))
        if (at->record.kind == EVR_RECORD_FRAME || !step(at))
            return false;
    return true;
}

static bool is_full(const side *self)
{
    return self->is_closed || self->count == WINDOW || self->seen == RECORDS_MAX;
}

/* Whether the record is at the depth of the divergence. A loose or lean replay sees no depths. */
static bool take(const evr_replay *replay, side *self, const evr_record *record)
{
    const bool nests = !replay->loose && !replay->lean;
    if (nests && self->seen)
        self->depth -= (int)evr_record_closes(record);
    self->seen++;
    self->is_closed =
        self->depth < 0 || record->kind == EVR_RECORD_FRAME || record->kind == EVR_RECORD_LAST;
    const bool is_level = !self->is_closed && !self->depth && record->kind != EVR_RECORD_END;
    self->depth += nests && evr_record_opens(record) != EVR_SPAN_NONE;
    return is_level;
}

static void list_recorded(const evr_replay *replay, evr_alignment *self)
{
    for (place at = expected_place(replay); !is_full(&self->recorded);) {
        if (take(replay, &self->recorded, &at.record))
            self->records[self->recorded.count++] = at.record;
        if (!step(&at)) {
            self->recorded.is_closed |= replay->loaded_all;
            return;
        }
    }
}

static likeness likeness_of(evr_replay *replay, const evr_record *recorded, evr_record live)
{
    /* These follow from the neighbours, and so change when one of those comes or goes. */
    live.outcome = recorded->outcome;
    live.event_id = recorded->event_id;
    if (!evr_records_correspond(recorded, &live))
        return UNLIKE;
    evr_plan **plan =
        evr_record_has_payload(&live) ? &evr_live_type(replay, live.type)->plan : NULL;
    return evr_compare(&replay->comparator, recorded, &live, plan) == EVR_AGREE ? EQUAL
                                                                                : CORRESPONDING;
}

static void add_live(evr_replay *replay, evr_alignment *self, evr_record *live)
{
    if (is_full(&self->live) || !take(replay, &self->live, live))
        return;
    if (evr_record_has_payload(live))
        live->data = evr_live_wire(replay, live->type->layout, live->native);
    for (int i = 0; i < self->recorded.count && (live->data.data || !evr_record_has_payload(live));
         i++)
        self->likenesses[self->live.count][i] =
            (uint8_t)likeness_of(replay, &self->records[i], *live);
    self->live.count++;
}

/* How well the runs fit if `shift` records were removed, or if it is negative, inserted. */
static int fit_of(const evr_alignment *self, int shift)
{
    int fit = 0;
    for (int live = shift < 0 ? -shift : 0; live < self->live.count; live++)
        if (live + shift < self->recorded.count)
            fit += self->likenesses[live][live + shift];
    const bool both_closed = self->live.is_closed && self->recorded.is_closed;
    return fit + (both_closed && self->live.count + shift == self->recorded.count ? EQUAL : 0);
}

static void show_best_fit(evr_replay *replay, evr_alignment *self)
{
    int best = 0;
    for (int size = 1; size < WINDOW; size++) {
        if (size < self->recorded.count && self->likenesses[0][size] &&
            fit_of(self, size) > fit_of(self, best))
            best = size;
        if (size < self->live.count && self->likenesses[size][0] &&
            fit_of(self, -size) > fit_of(self, best))
            best = -size;
    }
    evr_finding *verdict = &replay->channel->finding;
    if (best)
        *verdict = best > 0 ? self->explanations.removed : self->explanations.inserted;
}

evr_explanations *evr_alignment_begin(evr_replay *replay, evr_record *live)
{
    const evr_request *request = &replay->channel->request;
    if (!replay->options.may_run_on || evr_replaying.recorder || request->break_at_divergence ||
        replay->channel->sides_used)
        return NULL;
    place state = expected_place(replay);
    const bool seeks_state = replay->outline->run.setup.captured &&
                             (is_output(&replay->expected) || is_output(live)) &&
                             go_to_state(&state);
    evr_alignment *self =
        seeks_state || !request->hold_at_divergence ? calloc(1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    self->seeks_state = seeks_state;
    self->next_state = state;
    list_recorded(replay, self);
    add_live(replay, self, live);
    replay->alignment = self;
    EVR_SHOW(replay, aligning, true);
    return &self->explanations;
}

const evr_record *evr_alignment_pair_state(evr_replay *replay, const evr_record *live)
{
    evr_alignment *self = replay->alignment;
    self->seeks_state &= live->kind != EVR_RECORD_FRAME && ++self->followed < RECORDS_MAX;
    if (!self->seeks_state || !is_state(live))
        return NULL;
    self->paired_state = self->next_state.record;
    const bool corresponds = evr_records_correspond(&self->paired_state, live);
    self->seeks_state = corresponds && step(&self->next_state) && go_to_state(&self->next_state);
    return corresponds ? &self->paired_state : NULL;
}

void evr_alignment_follow(evr_replay *replay, evr_record *live)
{
    add_live(replay, replay->alignment, live);
    if (is_full(&replay->alignment->live) && !replay->alignment->seeks_state)
        evr_alignment_end(replay);
}

static void finish(evr_replay *replay)
{
    free(replay->alignment);
    replay->alignment = NULL;
    EVR_SHOW(replay, aligning, false);
}

static void finish_and_stop(evr_replay *replay)
{
    finish(replay);
    if (replay->channel->request.hold_at_divergence)
        evr_control_hold(replay->channel);
    replay->options.concluded();
}

void evr_alignment_end(evr_replay *replay)
{
    show_best_fit(replay, replay->alignment);
    finish_and_stop(replay);
}

void evr_alignment_end_with(evr_replay *replay, const evr_finding *verdict)
{
    replay->channel->finding = *verdict;
    finish_and_stop(replay);
}

void evr_alignment_close(evr_replay *replay)
{
    if (!replay->alignment)
        return;
    replay->alignment->live.is_closed = true;
    show_best_fit(replay, replay->alignment);
    finish(replay);
}
