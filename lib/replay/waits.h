/* One stream waiting for others.
 *
 * A wait gives up only when no stream has got anywhere for some time. A *firm* one is for what the
 * stream cannot do without, and that time is the replay's timeout. A *soft* one only keeps the
 * threads near to where they were in the recorded run. The program may hold a lock there that the
 * others need, so a soft wait is short, and is shorter at that place each time that it gives up.
 * A *reluctant* one is a soft one whose giving up may spoil the replay. It lasts as long as another
 * thread may only be slow. Once one has run out, later ones are soft until some stream has got
 * somewhere, or together they would last as long as a hang.
 *
 *     evr_wait_state wait = evr_wait_softly(replay, EVR_PATIENCE_LEAD);
 *     while (!is_so() && evr_wait_sleep(&wait))
 *         continue;
 *     evr_wait_end(&wait); */
#ifndef EVR_REPLAY_WAITS_H
#define EVR_REPLAY_WAITS_H

#include "replay/replay_internal.h"

enum {
    EVR_WAIT_SLICE_NS = 5000000
};

typedef struct evr_wait_state {
    evr_replay *replay;
    uint64_t limit_ns;
    uint64_t *patience_ns; /* NULL if it is firm */
    uint64_t began_ticks, looked_ns, stalled_ns, consumed;
    uint64_t next_census_ns; /* of `stalled_ns` */
    uint64_t timed_out_at;   /* the shared one, as this began */
    uint32_t seen;
    bool is_reluctant, saw_deadlock;
    bool was_rerun;
    bool is_overdue; /* it would have given up by now, were it not reluctant */
    bool has_given_up;
} evr_wait_state;

evr_wait_state evr_wait_firmly(evr_replay *replay);
evr_wait_state evr_wait_softly(evr_replay *replay, evr_patience place);
evr_wait_state evr_wait_reluctantly(evr_replay *replay, evr_patience place);

/* For a firm wait that may end sooner: whether another thread may yet go on by itself, and has not
 * had as long as a reluctant wait would give it. */
bool evr_others_may_be_slow(const evr_wait_state *wait);

/* How long the caller may sleep by its own means. */
static inline uint64_t evr_wait_slice_ns(const evr_wait_state *wait)
{
    return wait->limit_ns < EVR_WAIT_SLICE_NS ? wait->limit_ns : EVR_WAIT_SLICE_NS;
}

/* False once it has given up, or another stream has ended the comparing. */
bool evr_wait_goes_on(evr_wait_state *wait);
/* The same, after sleeping until something changes. */
bool evr_wait_sleep(evr_wait_state *wait);

void evr_wait_end(const evr_wait_state *wait);

/* Whether the logic has come within `lead` frames of that one. A run that is being shrunk
 * keeps only to a lead of 0. */
static inline bool evr_logic_is_near(const evr_replay *replay, uint64_t frame, uint64_t lead)
{
    return frame <= evr_logic_frame(replay) + lead ||
           (lead && !evr_replay_keeps_to_recording(replay));
}

/* How many frames a side stream may be ahead of the logic. */
uint64_t evr_side_lead(const evr_replay *replay);

/* Waits softly for that. */
void evr_wait_for_logic(evr_replay *replay, uint64_t frame, uint64_t lead);

/* Whether no other thread has anything to do, as far as can be seen. */
bool evr_others_are_quiet(const evr_replay *replay);

/* Takes up a verdict that another stream has reached, or its going on as a rerun. */
void evr_replay_heed_others(evr_replay *replay);

#endif
