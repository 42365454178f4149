/* Each clock gets a *lead*, which is added to its live results, so that it goes on from its time at
 * the take-over. That time is its last recorded result, plus what passed in the recording since.
 *
 * A program may subtract one clock from another, so those with one source must have one lead. The
 * date and the time since the machine started are known by a captured clock's name, or by a marked
 * one's live result, which also gives away its unit. Any other clock has a rate that is taken from
 * its recorded results, and shares the lead of one that agrees with it, both then and now. */
#include "capture/continued_clocks.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/own_calls.h"
#include "bus/thread.h"
#include "capture/deadlines.h"
#include "capture/take_over.h"
#include "platform/ticks.h"
#include "stream/hooks.h"
#include "types/number.h"

#include <pthread.h>
#include <stdlib.h>

/* It holds any 64-bit integer exactly. */
typedef long double exact;

#define NS_PER_S 1e9L
/* How far apart two readings of one source may be. */
#define SYSTEM_SLACK_NS NS_PER_S
#define TWIN_SLACK_NS 1e8L
/* The deadlines of sleeps are followed as clocks of their own. */
#define DATE_DEADLINES "evr.date"
#define UPTIME_DEADLINES "evr.uptime"

typedef enum source {
    DATE,
    UPTIME,
    OTHER
} source;

typedef struct sample {
    exact value;
    int64_t time_ns;
} sample;

typedef struct program_clock {
    uint64_t name;
    const void *reader; /* the thread that got the last result; NULL if it has had none */
    sample first, last; /* in the recording */
    bool has_lead;
    source source;
    exact unit_ns; /* of a system's clock */
    exact lead;    /* of any other */
    sample live;   /* its latest, without the lead */
} program_clock;

static struct {
    pthread_mutex_t lock;
    atomic_bool is_wanted, has_begun;
    bool captures;
    evr_map places; /* in `all`, from 1 */
    EVR_ARRAY(program_clock) all;
    int64_t recorded_ns; /* the latest time */
    struct {
        exact began_ns; /* its own time at the take-over */
        _Atomic int64_t lead_ns;
        bool has_lead;
    } systems[OTHER];
} clocks = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const char *const clock_names[] = {
    [CLOCK_REALTIME] = "CLOCK_REALTIME",
    [CLOCK_MONOTONIC] = "CLOCK_MONOTONIC",
    [CLOCK_PROCESS_CPUTIME_ID] = "CLOCK_PROCESS_CPUTIME_ID",
    [CLOCK_THREAD_CPUTIME_ID] = "CLOCK_THREAD_CPUTIME_ID",
    [CLOCK_MONOTONIC_RAW] = "CLOCK_MONOTONIC_RAW",
    [CLOCK_REALTIME_COARSE] = "CLOCK_REALTIME_COARSE",
    [CLOCK_MONOTONIC_COARSE] = "CLOCK_MONOTONIC_COARSE",
    [CLOCK_BOOTTIME] = "CLOCK_BOOTTIME",
};

const char *evr_name_of_clock(clockid_t clock)
{
    return clock >= 0 && (size_t)clock < EVR_COUNT_OF(clock_names) ? clock_names[clock] : NULL;
}

static exact system_ns(source which)
{
    EVR_OWN_CALLS;
    struct timespec now;
    clock_gettime(which == DATE ? CLOCK_REALTIME : CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static exact distance(exact a, exact b)
{
    return a > b ? a - b : b - a;
}

/* An integer wraps around, as the program's own would. */
static uint64_t bits_of(evr_kind kind, exact value)
{
    if (!evr_kind_is_integer(kind) || !(value > INT64_MIN && value < UINT64_MAX))
        return evr_bits_from_double(kind, (double)value);
    uint64_t room = 0;
    evr_bits_store(kind, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value, &room);
    return evr_bits_load(kind, &room);
}

/* NULL when memory runs out. */
static program_clock *clock_named(const char *name)
{
    const uint64_t hash = evr_hash_text(name), place = evr_map_get(&clocks.places, hash);
    if (place)
        return &clocks.all.items[place - 1];
    program_clock *added = EVR_ARRAY_PUSH(&clocks.all);
    if (added)
        *added = (program_clock){.name = hash, .source = OTHER};
    return added && evr_map_put(&clocks.places, hash, clocks.all.count) ? added : NULL;
}

void evr_clocks_follow(const char *name, evr_kind kind, uint64_t bits)
{
    if (!clocks.is_wanted || evr_bits_are_nan(kind, bits))
        return;
    EVR_KEEP_ERRNO;
    const int64_t time_ns = evr_recorded_time_ns();
    pthread_mutex_lock(&clocks.lock);
    /* A stream that the take-over has just freed no longer has a time of its own. */
    const sample served = {evr_bits_to_exact(kind, bits), time_ns ? time_ns : clocks.recorded_ns};
    program_clock *self = clock_named(name);
    if (self && !self->reader)
        self->first = served;
    /* Threads that share a name come to its results in any order. */
    if (self &&
        (!self->reader || self->reader == &evr_this_thread || served.value > self->last.value)) {
        self->last = served;
        self->reader = &evr_this_thread;
    }
    if (!clocks.has_begun && served.time_ns > clocks.recorded_ns)
        clocks.recorded_ns = served.time_ns;
    pthread_mutex_unlock(&clocks.lock);
}

void evr_clocks_follow_deadline(clockid_t clock, struct timespec deadline)
{
    if (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC)
        evr_clocks_follow(clock == CLOCK_REALTIME ? DATE_DEADLINES : UPTIME_DEADLINES, EVR_KIND_I64,
                          bits_of(EVR_KIND_I64, deadline.tv_sec * NS_PER_S + deadline.tv_nsec));
}

static exact unread_ns(const program_clock *self)
{
    return clocks.recorded_ns > self->last.time_ns ? clocks.recorded_ns - self->last.time_ns : 0;
}

/* In its own units for each nanosecond; 0 if that is not known. */
static exact rate_of(const program_clock *self)
{
    const exact span_ns = (exact)self->last.time_ns - self->first.time_ns;
    return span_ns > 0 && self->last.value > self->first.value
               ? (self->last.value - self->first.value) / span_ns
               : 0;
}

/* No clock of a source may go back, so the one that is furthest on gives the lead. `offset_ns` is
 * how far this one is ahead of the source, as CLOCK_MONOTONIC_RAW may be. */
static void join_system(program_clock *self, source which, exact unit_ns, exact offset_ns)
{
    self->has_lead = true;
    self->source = which;
    self->unit_ns = unit_ns;
    const exact time_ns = self->last.value * unit_ns + unread_ns(self);
    const exact lead_ns = time_ns - offset_ns - clocks.systems[which].began_ns;
    if (!self->reader || !(distance(lead_ns, 0) < INT64_MAX / 4) ||
        (clocks.systems[which].has_lead && lead_ns <= clocks.systems[which].lead_ns))
        return;
    clocks.systems[which].lead_ns = (int64_t)lead_ns;
    clocks.systems[which].has_lead = true;
}

/* Under the lock. A thread that is past the recording's end may come here before the logic does. */
static void begin_live(void)
{
    if (clocks.has_begun)
        return;
    for (source which = DATE; which < OTHER; which++)
        clocks.systems[which].began_ns = system_ns(which);
    clocks.has_begun = true;
}

/* A deadline may come before any clock is read again, so the captured ones get their leads now. */
void evr_clocks_go_live(int64_t time_ns)
{
    static const struct {
        const char *name;
        source source;
        exact unit_ns;
    } captured[] = {{"CLOCK_REALTIME", DATE, 1},    {"CLOCK_REALTIME_COARSE", DATE, 1},
                    {"timespec_get", DATE, 1},      {"gettimeofday", DATE, 1e3},
                    {"ftime", DATE, 1e6},           {"time", DATE, NS_PER_S},
                    {"CLOCK_MONOTONIC", UPTIME, 1}, {"CLOCK_MONOTONIC_COARSE", UPTIME, 1},
                    {DATE_DEADLINES, DATE, 1},      {UPTIME_DEADLINES, UPTIME, 1}};
    pthread_mutex_lock(&clocks.lock);
    clocks.recorded_ns = time_ns;
    begin_live();
    for (size_t i = 0; clocks.captures && i < EVR_COUNT_OF(captured); i++) {
        program_clock *self = clock_named(captured[i].name);
        if (self)
            join_system(self, captured[i].source, captured[i].unit_ns, 0);
    }
    pthread_mutex_unlock(&clocks.lock);
}

/* Beyond what rounding down to its unit explains. */
static exact offset_of(exact live_ns, exact unit_ns, exact now_ns)
{
    if (live_ns > now_ns)
        return live_ns - now_ns;
    return live_ns + unit_ns < now_ns ? live_ns + unit_ns - now_ns : 0;
}

static bool join_system_if_alike(program_clock *self, exact live)
{
    static const exact units_ns[] = {1, 1e3, 1e6, NS_PER_S};
    for (source which = DATE; which < OTHER; which++) {
        const exact now_ns = system_ns(which);
        for (size_t i = 0; i < EVR_COUNT_OF(units_ns); i++) {
            const exact offset_ns = offset_of(live * units_ns[i], units_ns[i], now_ns);
            const bool moves_others = self->reader && clocks.systems[which].has_lead;
            if (distance(offset_ns, 0) <= (moves_others ? TWIN_SLACK_NS : SYSTEM_SLACK_NS)) {
                join_system(self, which, units_ns[i], offset_ns);
                return true;
            }
        }
    }
    return false;
}

/* Whether a clock that had the first of these could have had the second. */
static bool lies_on_course(sample known, exact rate, sample seen)
{
    const exact expected = known.value + rate * ((exact)seen.time_ns - known.time_ns);
    const exact slack = rate * TWIN_SLACK_NS;
    return distance(seen.value, expected) <= (slack < expected / 2 ? slack : expected / 2);
}

static const program_clock *twin_of(const program_clock *self)
{
    for (size_t i = 0; i < clocks.all.count; i++) {
        const program_clock *other = &clocks.all.items[i];
        const exact rate = rate_of(other);
        if (other->has_lead && other->source == OTHER && rate > 0 &&
            lies_on_course(other->live, rate, self->live) &&
            (!self->reader || (lies_on_course(other->last, rate, self->last) &&
                               self->live.value + other->lead >= self->last.value)))
            return other;
    }
    return NULL;
}

static void find_lead(program_clock *self)
{
    if (join_system_if_alike(self, self->live.value))
        return;
    const program_clock *twin = twin_of(self);
    /* A rate is not to be trusted for longer than it has been seen to hold. */
    const bool knows_rate = unread_ns(self) <= (exact)self->last.time_ns - self->first.time_ns;
    const exact unread = knows_rate ? rate_of(self) * unread_ns(self) : 0;
    if (twin)
        self->lead = twin->lead;
    else if (self->reader)
        self->lead = self->last.value + unread - self->live.value;
    self->has_lead = true;
}

static exact with_lead(const program_clock *self, evr_kind kind)
{
    if (self->source == OTHER)
        return self->live.value + self->lead;
    /* A coarse clock must tick over when a fine one does. */
    const exact live_ns = self->live.value * self->unit_ns;
    const exact rest_ns = evr_kind_is_float(kind) ? 0 : system_ns(self->source) - live_ns;
    const exact whole_ns = rest_ns > 0 && rest_ns < 2 * self->unit_ns ? live_ns + rest_ns : live_ns;
    return (whole_ns + clocks.systems[self->source].lead_ns) / self->unit_ns;
}

/* The reads of any other thread have been live all along. */
static bool is_in_stream(void)
{
    return evr_this_thread.logic_of == evr_session_number || evr_this_thread.sender;
}

uint64_t evr_clocks_continue(const char *name, evr_kind kind, uint64_t bits)
{
    if (!clocks.is_wanted || !is_in_stream() || evr_bits_are_nan(kind, bits))
        return bits;
    EVR_KEEP_ERRNO;
    pthread_mutex_lock(&clocks.lock);
    begin_live();
    program_clock *self = clock_named(name);
    if (self) {
        self->live = (sample){evr_bits_to_exact(kind, bits), (int64_t)evr_monotonic_ns()};
        if (!self->has_lead)
            find_lead(self);
        bits = bits_of(kind, with_lead(self, kind));
    }
    pthread_mutex_unlock(&clocks.lock);
    return bits;
}

/* Only the logic thread of a captured program is sure to have no other clocks. */
static bool find_leads(evr_leads *leads)
{
    *leads = (evr_leads){clocks.systems[DATE].lead_ns, clocks.systems[UPTIME].lead_ns,
                         clocks.captures && evr_this_thread.logic_of == evr_session_number &&
                             !evr_this_thread.reading};
    return clocks.is_wanted && clocks.has_begun && evr_is_observed();
}

struct timespec evr_clocks_real_deadline(struct timespec deadline)
{
    evr_leads leads;
    struct timespec real;
    const bool has_leads = find_leads(&leads);
    leads.are_certain = true;
    return has_leads && evr_deadline_turn_back(&deadline, leads, &real) ? real : deadline;
}

/* Another thread may have held the lock. */
static void reset_lock(void)
{
    pthread_mutex_init(&clocks.lock, NULL);
}

void evr_clocks_begin(bool is_wanted, bool captures)
{
    static bool is_prepared;
    if (!is_wanted && !is_prepared)
        return;
    pthread_mutex_lock(&clocks.lock);
    evr_map_clear(&clocks.places);
    clocks.all.count = 0;
    clocks.recorded_ns = 0;
    for (source which = DATE; which < OTHER; which++)
        clocks.systems[which].lead_ns = clocks.systems[which].has_lead = false;
    clocks.has_begun = false;
    clocks.captures = captures;
    clocks.is_wanted = is_wanted;
    pthread_mutex_unlock(&clocks.lock);
    if (is_prepared)
        return;
    is_prepared = true;
    pthread_atfork(NULL, NULL, reset_lock);
    evr_deadlines_redirect(
        (evr_deadline_rules){.find_leads = find_leads, .leaves_sleeps = captures});
}
