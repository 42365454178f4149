/* What a replay answers when the bus, a read or capture asks it. */
#include "replay/observer.h"

#include "bus/sides.h"
#include "replay/inputs.h"
#include "replay/pictures.h"
#include "replay/reads.h"
#include "replay/side_end.h"
#include "replay/sides.h"
#include "replay/text.h"
#include "replay/turns.h"
#include "replay/verdict.h"
#include "replay/wakes.h"

static bool expects_earlier_timers(void)
{
    const evr_replay *replay = evr_replay_here();
    return replay && (replay->is_rerun || !evr_replay_is_of_format_1(replay));
}

/* The stream that the calling thread is in, if that is followed. */
typedef struct entered {
    evr_replay *replay;
    evr_visit visit;
} entered;

static inline entered enter(void)
{
    entered self = {.replay = evr_replay_here()};
    if (__builtin_expect(self.replay != NULL, 1))
        return self;
    evr_side_join();
    self.visit = evr_visit_begin();
    self.replay = evr_side_here(&self.visit);
    if (self.replay && evr_side_runs_free(self.replay))
        self.replay = NULL;
    return self;
}

static inline void leave(const entered *self)
{
    if (self->replay)
        evr_replay_act_on_verdict(self->replay);
    evr_visit_end(&self->visit);
}

#define ENTER(self)                                                                                \
    EVR_KEEP_ERRNO;                                                                                \
    const entered self __attribute__((cleanup(leave))) = enter()

static bool follows_thread(void)
{
    ENTER(self);
    return self.replay;
}

/* The replay's own recording inherits it. */
static bool uses_old_way(evr_run_flag way)
{
    const bool uses = evr_replaying.old_ways & way;
    if (uses && !(evr_replaying.channel->flags & way))
        evr_replaying.channel->flags |= way;
    return uses;
}

static bool takes_posts_for_inputs(void)
{
    return uses_old_way(EVR_POSTS_ARE_INPUTS);
}

static bool expects_old_hashes(void)
{
    return uses_old_way(EVR_HAS_OLD_HASHES);
}

static bool supplies_inputs(evr_name *bus)
{
    ENTER(self);
    if (!self.replay)
        return false;
    evr_inputs_supply(self.replay, bus);
    self.replay->as_side.in_extra_swap = false;
    return true;
}

static bool supplies_last_posts(evr_name *bus)
{
    ENTER(self);
    if (self.replay)
        evr_inputs_supply_last(self.replay, bus);
    return self.replay;
}

static bool has_next_swap(evr_name *bus)
{
    ENTER(self);
    return self.replay && self.replay->side && evr_turns_can_go_on(self.replay, bus);
}

static bool serves(evr_record *read, void *buffer, size_t capacity)
{
    ENTER(self);
    if (self.replay)
        return evr_reads_serve(self.replay, read, buffer, capacity);
    if (self.visit.logic && !evr_side_here(&self.visit))
        evr_replaying.channel->other_threads_reads++;
    return false;
}

bool evr_replay_skips_swap(evr_name *bus, evr_bus_work work)
{
    ENTER(self);
    const bool skips =
        self.replay ? evr_turns_skip_swap(self.replay, bus, work) : !evr_bus_has_work(work);
    if (skips && evr_replaying.recorder && self.visit.logic)
        self.visit.logic->options.counts_idle_swap(bus, (evr_bus_work){0});
    return skips;
}

static uint64_t next_wake(void)
{
    evr_replay *replay = evr_replay_here();
    EVR_KEEP_ERRNO;
    return replay ? evr_wakes_next(replay) : EVR_WAKE_ANY;
}

static void takes_wake(uint64_t number)
{
    evr_replay *replay = evr_replay_here();
    EVR_KEEP_ERRNO;
    if (replay)
        evr_wakes_take(replay, number);
}

static bool peeks(const char *poll, int64_t *result)
{
    EVR_KEEP_ERRNO;
    evr_replay *replay = evr_replay_here();
    return replay && evr_reads_peek(replay, poll, result);
}

static void names_changes(const char *data, const char *scripts)
{
    if (!evr_replay_here())
        return;
    EVR_SET_TEXT(evr_replaying.channel->gaps.of[EVR_GAP_CHANGED], "%s", data);
    EVR_SET_TEXT(evr_replaying.channel->gaps.of[EVR_GAP_SCRIPTS], "%s", scripts);
}

static bool awaits(int file)
{
    evr_replay *replay = evr_replay_here();
    return replay && evr_inputs_await_descriptor(replay, file);
}

static void refuses(const char *why)
{
    ENTER(self);
    if (self.replay)
        evr_replay_refuse(self.replay, "%s", why);
}

static evr_replay_manner manner(void)
{
    const evr_replay *replay = evr_replay_here();
    return (evr_replay_manner){.compares_format_1 =
                                   !replay->is_rerun && evr_replay_is_of_format_1(replay),
                               .is_rerun = replay->is_rerun,
                               .is_paced = replay->channel->speed > 0,
                               .is_recorded = evr_replaying.recorder != NULL,
                               .has_verdict = replay->concluded,
                               .is_over = evr_replayer_is_over()};
}

static bool awaits_take_over(void)
{
    return evr_replaying.channel->request.takes_over;
}

static void has_unpaired_input(const char *type)
{
    evr_gaps_lock();
    EVR_LIST_NAME(evr_replaying.channel->take_over.unpaired, type);
    evr_gaps_unlock();
}

static int64_t recorded_time_ns(void)
{
    ENTER(self);
    if (!self.replay || self.replay->outline->run.setup.untimed)
        return 0;
    const int64_t next_ns = self.replay->expected.time_ns;
    return next_ns > self.replay->time_ns ? next_ns : self.replay->time_ns;
}

const evr_supplier evr_replay_supplier = {.manner = manner,
                                          .awaits_take_over = awaits_take_over,
                                          .has_unpaired_input = has_unpaired_input,
                                          .recorded_time_ns = recorded_time_ns,
                                          .offers_picture = evr_pictures_take_offer,
                                          .lacks_drawing = evr_pictures_list_unchecked,
                                          .expects_earlier_timers = expects_earlier_timers,
                                          .follows_thread = follows_thread,
                                          .takes_posts_for_inputs = takes_posts_for_inputs,
                                          .expects_old_hashes = expects_old_hashes,
                                          .supplies_inputs = supplies_inputs,
                                          .supplies_last_posts = supplies_last_posts,
                                          .has_next_swap = has_next_swap,
                                          .serves = serves,
                                          .peeks = peeks,
                                          .refuses = refuses,
                                          .next_wake = next_wake,
                                          .takes_wake = takes_wake,
                                          .names_changes = names_changes,
                                          .awaits = awaits};
