/* The hooks: how the bus, reads and checks tell a session what happens, and ask it for whatever
 * comes from outside. All of these run on the thread that made the call, and keep errno. */
#ifndef EVR_STREAM_HOOKS_H
#define EVR_STREAM_HOOKS_H

#include "base/compiler.h"
#include "stream/picture.h"

#include <stdatomic.h>

/* Takes each record of the calling thread's stream, with its `names`, and with `native` in place of
 * a payload. The record is borrowed for the call. An observer may fill in the ids, `data` and
 * `totals` for its own use, so a second observer does not rely on those. */
typedef void (*evr_observer)(evr_record *record);

typedef struct evr_replay_manner {
    bool compares_format_1;
    bool is_rerun;
    bool is_paced; /* it keeps to a speed */
    bool is_recorded;
    bool has_verdict;
    bool is_over; /* as for evr_replay_is_over */
} evr_replay_manner;

/* What a replay answers. */
typedef struct evr_supplier {
    /* False if the recording is of a format that has nothing of timers that were set before the
     * logic thread met their bus. */
    bool (*expects_earlier_timers)(void);

    /* Whether the calling thread's stream is replayed. */
    bool (*follows_thread)(void);
    /* Whether an event that one thread queues on another's bus is an input, as in format 1. */
    bool (*takes_posts_for_inputs)(void);
    bool (*expects_old_hashes)(void);

    /* Called once in each swap, after its due timers. True: the supplier has chosen this swap's
     * inputs and posted events (bus/session_access.h), and the bus discards the live inputs, except
     * those of awaited types, which stay. False: the bus admits all that is live. */
    bool (*supplies_inputs)(evr_name *bus);
    /* The same for the posted events of a bus that is being destroyed. */
    bool (*supplies_last_posts)(evr_name *bus);
    /* Outside the logic's stream, after a swap that has left posts behind: whether the loop's next
     * recorded swap of this bus can follow at once. */
    bool (*has_next_swap)(evr_name *bus);

    /* True: `read` now holds the result, `buffer` holds a blob's bytes, and the read's expression
     * is not to be evaluated. Either way the observer is told of the result afterwards. */
    bool (*serves)(evr_record *read, void *buffer, size_t capacity);
    /* The program has made a read that no recording can supply. */
    void (*refuses)(const char *why);

    /* Whether a recorded result of this poll is due, and its bits if so. It takes nothing. */
    bool (*peeks)(const char *poll, int64_t *result);

    /* The number of the descriptor that is to be readable now, 0 for none, or one of those below.
     */
    uint64_t (*next_wake)(void);
    /* The bus with that descriptor is about to swap. */
    void (*takes_wake)(uint64_t number);

    /* Gives the verdict all that is known to have changed outside, in place of any earlier lists.
     */
    void (*names_changes)(const char *data, const char *scripts);

    /* Waits for another thread to make a real descriptor readable. False if that takes too long. */
    bool (*awaits)(int file);
    /* For the logic thread. */
    evr_replay_manner (*manner)(void);
    /* Until it is withdrawn with NULL, a check that differs is of the screen that this paints. */
    void (*offers_picture)(evr_painter painter);
    /* From any thread: the program draws in a way that cannot be checked. */
    void (*lacks_drawing)(const char *what);

    /* From any thread, even in a signal handler: whether the program is to go on live later, or
     * has already. */
    bool (*awaits_take_over)(void);

    /* From any thread, after a take-over: see bus/early_inputs.h. */
    void (*has_unpaired_input)(const char *type);

    /* The recording's time, by which the calling thread had done what it has; 0 if it has none. */
    int64_t (*recorded_time_ns)(void);
} evr_supplier;

#define EVR_WAKE_ANY UINT64_MAX
#define EVR_WAKE_IF_PENDING (UINT64_MAX - 1) /* any whose bus has events queued */

/* What a bus has to do, as a swap outside the logic's stream is about to begin. */
typedef struct evr_bus_work {
    bool has_queued; /* events that its own thread has queued */
    bool has_posts;  /* inputs or posted events */
    bool has_timers; /* or another of the thread's buses has timers that count frames */
    bool has_descriptor;
} evr_bus_work;

static inline bool evr_bus_has_work(evr_bus_work work)
{
    return work.has_queued || work.has_posts || work.has_timers;
}

/* What a session installs. */
typedef struct evr_hook_table {
    evr_observer observer;
    /* The records that every event gives rise to go straight to these, which do what `observer`
     * would. Choosing by kind inside one function costs a lean recording a quarter more. */
    evr_observer event, deliver, call, delivery_end;
    /* If not NULL, a call loop calls this in place of evr_report_fast_call (bus/delivery.h). It is
     * chosen for a whole delivery, so by then another table may be the current one. */
    void (*announce)(evr_calls_ *calls, evr_callee_ *next);
    const evr_supplier *supplier;        /* NULL unless it is a replay */
    const evr_supplier *former_supplier; /* that of a replay that has been taken over */
    /* If not NULL, it is told when a read's expression begins to be evaluated, and when that is
     * abandoned. Otherwise the READ follows. */
    void (*evaluates_read)(evr_read_kind kind, bool begins);
    /* If not NULL, it is told when the thread may go to sleep for want of work, and when it has
     * begun a swap again. */
    void (*idles)(bool is_idle);
    /* If not NULL, it is asked before each swap outside the logic's stream. True: that swap is
     * idle, so it does nothing and is not reported. */
    bool (*skips_swap)(evr_name *bus, evr_bus_work work);
    /* Set only after a fork, while it is open which process has the session. It settles that, and
     * returns the table to use. */
    const struct evr_hook_table *(*settled)(void);
} evr_hook_table;

/* NULL without a session. */
extern EVR_HIDDEN const evr_hook_table *_Atomic evr_hooks;
/* Counts the process's sessions from 1. It changes before the hooks do. */
extern EVR_HIDDEN _Atomic uint32_t evr_session_number;

/* evr-bare has no sessions, so there the compiler removes every hook. */
static inline const evr_hook_table *evr_current_hooks(void)
{
#ifdef EVR_BARE
    return NULL;
#else
    return atomic_load_explicit(&evr_hooks, memory_order_acquire);
#endif
}

static inline uint32_t evr_current_session(void)
{
#ifdef EVR_BARE
    return 0;
#else
    return evr_session_number;
#endif
}

/* For a caller that looks at the table before it reports anything. */
static inline const evr_hook_table *evr_settled_hooks(void)
{
    const evr_hook_table *hooks = evr_current_hooks();
    return hooks && EVR_UNLIKELY(hooks->settled) ? hooks->settled() : hooks;
}

static inline bool evr_is_observed(void)
{
    return evr_current_hooks() != NULL;
}

/* These two are NULL when there is none. */
static inline evr_observer evr_current_observer(void)
{
    const evr_hook_table *hooks = evr_current_hooks();
    return hooks ? hooks->observer : NULL;
}

static inline const evr_supplier *evr_current_supplier(void)
{
    const evr_hook_table *hooks = evr_settled_hooks();
    return hooks ? hooks->supplier : NULL;
}

/* For the ways of format 1, which hold for the whole of a run that began as its replay. */
static inline const evr_supplier *evr_supplier_so_far(void)
{
    const evr_hook_table *hooks = evr_settled_hooks();
    if (!hooks)
        return NULL;
    return hooks->supplier ? hooks->supplier : hooks->former_supplier;
}

/* Tells the session, if there is one, through that member of its table. Some processors predict a
 * call through memory badly, so the function is put in a register. */
#define EVR_REPORT_TO(hook, record)                                                                \
    do {                                                                                           \
        const evr_hook_table *const hooks_ = evr_current_hooks();                                  \
        if (__builtin_expect(hooks_ != NULL, 1)) {                                                 \
            evr_observer observer_ = hooks_->hook;                                                 \
            EVR_IN_REGISTER_(observer_);                                                           \
            observer_(record);                                                                     \
        }                                                                                          \
    } while (0)

static inline void evr_report(evr_record *record)
{
    EVR_REPORT_TO(observer, record);
}

/* The same for a record written out in place, which is not even built without a session. */
#define EVR_REPORT(...) (evr_is_observed() ? evr_report(&(evr_record){__VA_ARGS__}) : (void)0)

/* A call failed. This may be any thread, so the record has a copy of the bus's name. */
static inline void evr_report_failure(const char *bus_name, evr_status status, const char *detail,
                                      const char *site)
{
    if (!evr_is_observed())
        return;
    evr_name bus = evr_name_of(bus_name);
    evr_report(&(evr_record){.kind = EVR_RECORD_FAILURE,
                             .failure = status,
                             .names = {.bus = &bus, .site = site},
                             .data = {(const uint8_t *)detail, strlen(detail)}});
}

static inline bool evr_read_is_served(evr_record *read, void *buffer, size_t capacity)
{
    const evr_supplier *supplier = evr_current_supplier();
    return supplier && supplier->serves(read, buffer, capacity);
}

#endif
