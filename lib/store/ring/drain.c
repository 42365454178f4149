/* Reads the ring's lanes in one order.
 *
 * Three things must hold, and none of them trusts a clock. An entry that names another, by a
 * waiting event's number or in an EVR_RING_AFTER, comes after it. An entry of the shared lane comes
 * just where the main lane had got to. And a definition comes before its uses, for which all those
 * that are in the ring go first once threads have lanes of their own; or for the flight recorder,
 * which must not hold more names than it needs, just those that an entry has. Apart from that, the
 * entry with the earliest time is next. */
#include "store/ring/drain.h"

#include "store/ring/decode.h"

enum {
    SETTLING_TRIES = 100
};

typedef struct drain {
    const evr_ring *ring;
    evr_ring_position *position;
    const evr_ring_position *heads;
    evr_decoder decoder;
    evr_flight *flight;
    uint64_t left_bytes;
    uint64_t definitions_at;        /* in the shared lane */
    evr_ring_entry next[EVR_LANES]; /* a `padded_size` of 0 is none yet */
} drain;

evr_ring_position evr_ring_heads(const evr_ring *ring)
{
    evr_ring_position heads = {.own_lanes = ring->own_lanes};
    /* The shared lane last: whatever it had before one of the other entries is then seen too. */
    for (size_t lane = EVR_FIRST_LANES; lane < evr_position_lanes(&heads); lane++)
        heads.of[lane] = *evr_ring_head_of(ring->header, lane);
    for (size_t lane = 0; lane < EVR_FIRST_LANES; lane++)
        heads.of[lane] = *evr_ring_head_of(ring->header, lane);
    return heads;
}

evr_ring_position evr_ring_settled_heads(const evr_ring *ring)
{
    evr_ring_position heads = evr_ring_heads(ring);
    for (int tries = 0; tries < SETTLING_TRIES; tries++) {
        const evr_ring_position before = heads;
        heads = evr_ring_heads(ring);
        if (!evr_ring_distance(&before, &heads))
            break;
    }
    return heads;
}

evr_ring_position evr_ring_ends(const evr_ring *ring)
{
    evr_ring_position ends = evr_ring_heads(ring);
    for (size_t lane = 0; lane < evr_position_lanes(&ends); lane++) {
        const uint64_t limit = ends.of[lane] + evr_ring_lane_bytes(&ring->settings, lane);
        for (evr_ring_entry next; evr_entry_parse(ring, lane, ends.of[lane], limit, &next);)
            ends.of[lane] += next.padded_size;
    }
    return ends;
}

uint64_t evr_ring_distance(const evr_ring_position *from, const evr_ring_position *to)
{
    uint64_t distance = 0;
    for (size_t lane = 0; lane < evr_position_lanes(to); lane++)
        distance += to->of[lane] - from->of[lane];
    return distance;
}

bool evr_ring_reaches(const evr_ring *ring, const evr_ring_position *position,
                      const evr_ring_position *heads)
{
    for (size_t lane = 0; lane < evr_position_lanes(heads); lane++)
        if (heads->of[lane] - position->of[lane] > evr_ring_lane_bytes(&ring->settings, lane))
            return false;
    return position->own_lanes <= heads->own_lanes;
}

/* The id of the entry that must come before this one, or 0. */
static inline uint64_t dependency_of(const evr_ring_entry *entry)
{
    switch (entry->form) {
    case EVR_RING_DELIVER:
    case EVR_RING_AFTER:
        return evr_entry_word(entry, 0);
    case EVR_RING_CANCEL:
        return evr_entry_word(entry, offsetof(evr_ring_numbered, number));
    case EVR_RING_WAITING:
        return entry->small % EVR_RING_REPEATS == EVR_EVENT_TIMER
                   ? evr_entry_word(entry, offsetof(evr_ring_waiting, link))
                   : 0;
    case EVR_RING_MARK:
        return (uint32_t)evr_entry_word(entry, offsetof(evr_ring_mark, kind)) ==
                       evr_mark_kind_number(EVR_RECORD_RECEIVE)
                   ? evr_entry_word(entry, offsetof(evr_ring_mark, a))
                   : 0;
    default:
        return 0;
    }
}

/* Format 1 numbers its events in another way, and its shared lane alone settles the order. */
static inline bool is_ready(const drain *self, const evr_ring_entry *entry)
{
    return entry->prefix.main_position <= self->position->of[EVR_LANE_MAIN] &&
           (evr_ring_has_passed(self->position, dependency_of(entry)) ||
            self->ring->settings.format == 1);
}

/* 0 for one that goes straight after whatever came before it. */
static inline uint64_t ticks_of(size_t lane, const evr_ring_entry *entry)
{
    const bool has_ticks = lane != EVR_LANE_SHARED && entry->form != EVR_RING_DELIVER &&
                           entry->form != EVR_RING_DIGESTS && entry->form < EVR_RING_THREAD;
    return has_ticks ? evr_entry_word(entry, 0) : 0;
}

/* Parses the lane's next entry, if it has one. False if that is damaged. */
static inline bool look(drain *self, size_t lane)
{
    const uint64_t at = self->position->of[lane], head = self->heads->of[lane];
    return self->next[lane].padded_size || at == head ||
           evr_entry_parse(self->ring, lane, at, head, &self->next[lane]);
}

static inline bool hand_over(drain *self, evr_ring_entry *entry, uint32_t thread)
{
    return EVR_UNLIKELY(self->flight)
               ? evr_flight_take(self->flight, &self->ring->settings, entry, thread)
               : evr_decode_entry(&self->decoder, entry, thread);
}

/* Takes the definitions that are ahead in the shared lane: all of them, or as many as `user` needs.
 * A damaged entry ends this, and is found again at its own place. */
static void take_definitions(drain *self, const evr_ring_entry *user)
{
    const uint64_t head = self->heads->of[EVR_LANE_SHARED];
    uint64_t *at = &self->definitions_at;
    *at = *at > self->position->of[EVR_LANE_SHARED] ? *at : self->position->of[EVR_LANE_SHARED];
    for (evr_ring_entry entry;
         *at < head && (!user || evr_flight_lacks_definition(self->flight, user)) &&
         evr_entry_parse(self->ring, EVR_LANE_SHARED, *at, head, &entry);
         *at += entry.padded_size)
        if (evr_entry_is_definition(&entry) && !hand_over(self, &entry, 0))
            return;
}

static inline bool apply(drain *self, size_t lane)
{
    evr_ring_entry *entry = &self->next[lane];
    evr_ring_position *position = self->position;
    const uint32_t thread =
        lane < EVR_FIRST_LANES ? (uint32_t)entry->prefix.thread : position->threads[lane];
    if (EVR_UNLIKELY(self->flight) && position->own_lanes)
        take_definitions(self, entry);
    if (EVR_UNLIKELY(entry->form == EVR_RING_THREAD))
        position->threads[lane] = (uint32_t)evr_entry_word(entry, 0);
    else if (entry->form != EVR_RING_AFTER && !hand_over(self, entry, thread))
        return false;
    position->of[lane] += entry->padded_size;
    self->left_bytes -=
        entry->padded_size < self->left_bytes ? entry->padded_size : self->left_bytes;
    entry->padded_size = 0;
    return true;
}

/* Takes at least one of the lane's entries, and more until another lane's turn may have come. */
static bool run_lane(drain *self, size_t lane, uint64_t until_ticks)
{
    const evr_ring_entry *next = &self->next[lane], *shared = &self->next[EVR_LANE_SHARED];
    const uint64_t *position = &self->position->of[lane];
    const uint64_t until_position =
        lane == EVR_LANE_MAIN && shared->padded_size && shared->prefix.main_position > *position
            ? shared->prefix.main_position
            : UINT64_MAX;
    do {
        if (!apply(self, lane) || !look(self, lane))
            return false;
    } while (next->padded_size && self->left_bytes && *position < until_position &&
             is_ready(self, next) && ticks_of(lane, next) <= until_ticks);
    return true;
}

typedef struct choice {
    size_t lane;          /* EVR_LANES if none is ready */
    uint64_t ticks;       /* of its next entry */
    uint64_t until_ticks; /* of the earliest other one */
} choice;

static bool choose(drain *self, choice *chosen)
{
    *chosen = (choice){EVR_LANES, UINT64_MAX, UINT64_MAX};
    /* Backwards, so that the shared lane comes before the main one if their times are equal. */
    for (size_t lane = evr_position_lanes(self->heads); lane--;) {
        const evr_ring_entry *next = &self->next[lane];
        if (!look(self, lane))
            return false;
        if (!next->padded_size)
            continue;
        const bool ready = is_ready(self, next);
        uint64_t ticks = ticks_of(lane, next);
        if (ready && (chosen->lane == EVR_LANES || ticks < chosen->ticks)) {
            const uint64_t later = chosen->ticks;
            chosen->lane = lane;
            chosen->ticks = ticks;
            ticks = later;
        }
        /* One that is waiting for the main lane's position is stopped for in run_lane. */
        if (ticks < chosen->until_ticks &&
            next->prefix.main_position <= self->position->of[EVR_LANE_MAIN])
            chosen->until_ticks = ticks;
    }
    return true;
}

bool evr_ring_drain(const evr_ring *ring, const evr_sink *sink, evr_ring_position *position,
                    const evr_ring_position *heads, uint64_t budget_bytes)
{
    if (!evr_ring_reaches(ring, position, heads))
        return false;
    drain self = {.ring = ring,
                  .position = position,
                  .heads = heads,
                  .decoder = {.settings = &ring->settings, .builder = sink->builder},
                  .flight = sink->flight,
                  .left_bytes = budget_bytes};
    position->own_lanes = heads->own_lanes;
    if (heads->own_lanes && !sink->flight)
        take_definitions(&self, NULL);
    for (choice chosen; self.left_bytes;) {
        if (!choose(&self, &chosen))
            return false;
        if (chosen.lane == EVR_LANES)
            break;
        if (!run_lane(&self, chosen.lane, chosen.until_ticks))
            return false;
    }
    return true;
}
