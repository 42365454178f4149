/* It stands in front of the replay's observer. Each check of the struct says where the field is,
 * and a watchpoint there reports every write with its stack. The field is also looked at before
 * every record, so a change that no watchpoint saw is still known by the handler in which it came.
 *
 * A struct on a stack lives only as long as the call that it is in, its *owner*. Writes to that
 * memory at other times are not the field's, and a life with only one check is that of a copy. */
#include "blame/follow.h"

#include "base/own_calls.h"
#include "blame/choice.h"
#include "blame/field.h"
#include "blame/frees.h"
#include "blame/writes.h"
#include "intercept/fatal_signals.h"
#include "platform/backtrace.h"
#include "platform/watchpoints.h"
#include "replay/observer.h"
#include "replay/sides.h"

#include <sched.h>
#include <unistd.h>

enum {
    /* How many records after a life's first check are asked whether the owner is still there. */
    LOOKS_FOR_OWNER = 64,
    HANDLER_STACK_BYTES = 64 << 10
};

static struct {
    evr_blame_log *log;
    evr_channel *channel;
    evr_trap_unwinder *unwind;
    bool has_watchpoints;
    atomic_flag lock; /* for the rest, and for the log */
    evr_writes writes;
    evr_found_field found;
    const char *path;

    /* As of the last check that had the field. */
    const evr_layout *layout;
    const void *native;
    pid_t checker;

    bool is_alive, is_armed, is_lost;
    bool is_missed, is_met; /* in this frame: it was checked elsewhere, and at the pinned target */
    unsigned life_checks, looks_left;
    uint8_t value[EVR_BLAME_VALUE_BYTES];
    char stack[EVR_BLAME_STACK_BYTES];
} blame = {.lock = ATOMIC_FLAG_INIT};

static _Thread_local struct {
    const evr_progress *progress; /* of its stream */
    bool has_lock;
} here __attribute__((tls_model("initial-exec")));

/* False if the thread has it already, as when its own use of a dead frame traps. */
static bool lock(void)
{
    if (here.has_lock)
        return false;
    here.has_lock = true;
    atomic_signal_fence(memory_order_seq_cst);
    while (atomic_flag_test_and_set(&blame.lock))
        sched_yield();
    return true;
}

static void unlock(void)
{
    atomic_flag_clear(&blame.lock);
    atomic_signal_fence(memory_order_seq_cst);
    here.has_lock = false;
}

/* After a divergence the program runs on a little. That counts only if it is on its way to the
 * check that explains a captured program's output: see replay/alignment.h. */
static bool is_over(void)
{
    const evr_channel *channel = blame.channel;
    return blame.log->is_closed || blame.log->problem ||
           (channel->concluded && !(channel->progress.aligning && channel->finding.is_captured &&
                                    !*channel->finding.checked_field));
}

static bool is_due(void)
{
    return blame.channel->progress.frame >= blame.log->first_frame;
}

static void disarm(void)
{
    if (blame.is_armed && blame.has_watchpoints)
        evr_watchpoints_set(0, 0, 0);
    blame.is_armed = false;
}

static void arm(void)
{
    evr_blame_log *log = blame.log;
    const evr_blame_target *target = &log->target;
    const evr_watch_fit fit = blame.has_watchpoints
                                  ? evr_watchpoints_set(target->start, target->span, log->focus)
                                  : EVR_WATCHES_NOTHING;
    if (blame.has_watchpoints && fit == EVR_WATCHES_NOTHING)
        log->refusal = errno;
    log->is_partly_watched = fit == EVR_WATCHES_PART;
    blame.writes.shows_unchanged = fit == EVR_WATCHES_EXACTLY && target->part_count == 1 &&
                                   !target->parts->bits.width && !target->parts->is_text;
    blame.is_armed = true;
    evr_writes_set_value(&blame.writes, evr_field_read(target, blame.value) ? blame.value : NULL);
}

static uintptr_t owner_of(uint64_t address)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return evr_backtrace_find_owner((const void *)(uintptr_t)address);
}

/* Only its own thread can tell. Before the first check that is not known, but a function other than
 * the owner has it only on that thread. */
static bool is_out_of_scope(void)
{
    const evr_blame_target *target = &blame.log->target;
    if (!target->owner || (blame.checker && blame.checker != gettid()))
        return false;
    return owner_of(target->start) != target->owner;
}

static void end_life(void)
{
    if (blame.is_alive)
        blame.log->is_copy = blame.life_checks == 1;
    blame.is_alive = false;
    blame.writes.is_early = true;
    evr_writes_set_value(&blame.writes, NULL);
    if (!blame.log->is_pinned)
        disarm();
}

/* It has left its container, or is untracked or freed, so its memory is something else's. */
static void lose_field(void)
{
    evr_blame_log *log = blame.log;
    const uint64_t frame = blame.channel->progress.frame + 1;
    if (blame.is_lost)
        return;
    blame.is_lost = blame.writes.is_early = true;
    blame.native = NULL;
    if (!log->is_pinned)
        log->lost_frame = frame;
    if (log->lost_frame && frame >= log->lost_frame)
        disarm();
}

/* Each write to a dead frame under the handler's own would trap again. */
static bool is_under_handler(void)
{
    return (uintptr_t)__builtin_frame_address(0) - blame.log->target.start < HANDLER_STACK_BYTES;
}

static void take_write(const siginfo_t *info, void *context)
{
    if (is_over()) {
        disarm();
    } else if (is_out_of_scope()) {
        end_life();
        if (is_under_handler())
            disarm();
    } else if (blame.is_armed && evr_field_read(&blame.log->target, blame.value)) {
        *blame.stack = '\0';
        if (!evr_trap_is_late(info))
            blame.unwind(blame.stack, sizeof blame.stack, context);
        evr_writes_add(&blame.writes, blame.value, blame.stack, here.progress);
    }
}

static bool take_trap(const siginfo_t *info, void *context)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    if (!evr_is_watchpoint_trap(info))
        return false;
    if (lock()) {
        take_write(info, context);
        unlock();
    }
    return true;
}

static void look(void)
{
    evr_blame_log *log = blame.log;
    const bool asks_for_owner = blame.looks_left || log->has_no_place;
    blame.looks_left -= blame.looks_left > 0;
    if (blame.is_alive && asks_for_owner && is_out_of_scope())
        end_life();
    if (!blame.is_armed)
        return;
    /* Only a struct that has been checked twice in one place can be trusted to be there still. */
    if (log->has_no_place) {
        if (blame.is_lost || blame.checker != gettid() || blame.life_checks < 2)
            return;
        evr_field_find(&blame.found, blame.layout, blame.native, blame.path);
        evr_field_read_text(&blame.found, blame.value);
        evr_writes_add(&blame.writes, blame.value, "", here.progress);
    } else if (evr_field_read(&log->target, blame.value) &&
               (!blame.writes.has_value ||
                memcmp(blame.value, blame.writes.value, log->target.value_size) != 0)) {
        if (is_out_of_scope())
            end_life();
        else if (!blame.writes.has_value)
            evr_writes_set_value(&blame.writes, blame.value);
        else
            evr_writes_add(&blame.writes, blame.value, "", here.progress);
    }
}

/* What was written where it lay before is not its past any more. */
static void move_target(const evr_blame_target *target)
{
    evr_blame_log *log = blame.log;
    disarm();
    log->has_moved = log->target.start;
    log->target = *target;
    log->target.owner = owner_of(target->start);
    /* A struct that moves about on a stack is a copy too. */
    log->is_copy = log->target.owner && log->has_moved && blame.life_checks == 1;
    log->has_no_place = blame.found.has_no_place;
    log->count = log->lost_frame = 0;
    blame.is_alive = log->is_at_target = false;
}

static void meet_at_target(const evr_record *check)
{
    evr_blame_log *log = blame.log;
    if (!log->layout_size && !log->has_no_place)
        evr_field_save_layout(&blame.found, log);
    if (!log->is_at_target && !log->placed_frame)
        log->placed_frame = blame.channel->progress.frame + 1;
    blame.life_checks = blame.is_alive ? blame.life_checks + 1 : 1;
    blame.looks_left = blame.is_alive || !log->target.owner ? 0 : LOOKS_FOR_OWNER;
    log->is_copy &= !blame.is_alive;
    blame.is_alive = blame.is_met = log->is_at_target = true;
    blame.layout = check->type->layout;
    blame.native = check->native;
    blame.checker = gettid();
    if (log->has_no_place && is_due()) {
        evr_field_read_text(&blame.found, blame.value);
        if (blame.is_armed)
            evr_writes_add(&blame.writes, blame.value, "", here.progress);
        else
            evr_writes_set_value(&blame.writes, blame.value);
        blame.is_armed = true;
    } else if (!blame.is_armed && is_due()) {
        arm();
        if (!blame.writes.has_value)
            log->problem = EVR_BLAME_UNREADABLE;
    }
    blame.writes.is_early = blame.is_lost = log->is_overdue = false;
    log->checked_count = log->count;
}

static void follow_check(const evr_record *check)
{
    evr_blame_log *log = blame.log;
    evr_found_field *found = &blame.found;
    bool is_qualified;
    const char *path = evr_path_in_check(log, check, &is_qualified);
    if (!path)
        return;
    /* Nothing in a plain struct can move while it stays. */
    if (log->is_at_target && !log->has_no_place && check->native == blame.native &&
        check->type->layout == blame.layout && !blame.layout->is_indirect &&
        strcmp(evr_name_text(check->names.name), log->check) == 0) {
        meet_at_target(check);
        return;
    }
    evr_field_find(found, check->type->layout, check->native, path);
    const bool is_there = found->exists || found->has_no_place || found->problem;
    if ((!is_there && check->type->use != EVR_TYPE_OF_SCALAR) ||
        !evr_choose_check(log, check, is_qualified, found->problem)) {
        if (!is_there && strcmp(evr_name_text(check->names.name), log->check) == 0)
            lose_field();
        return;
    }
    blame.path = path;
    if (found->has_no_place)
        found->target.start = (uintptr_t)check->native;
    const bool is_elsewhere = found->target.start != log->target.start;
    if (is_elsewhere && log->is_pinned) {
        log->is_at_target = false;
        blame.is_missed = true;
        return;
    }
    if (is_elsewhere || (blame.is_lost && !log->is_pinned)) {
        move_target(&found->target);
        log->placed_frame = 0;
    }
    meet_at_target(check);
}

/* If the field has been elsewhere for a whole frame, something else was at the pinned target. */
static void follow_frame(void)
{
    evr_blame_log *log = blame.log;
    if (blame.is_missed && !blame.is_met) {
        log->count = log->checked_count = log->placed_frame = 0;
        log->has_moved = blame.writes.is_early = true;
    }
    log->is_overdue = !blame.is_met;
    blame.is_missed = blame.is_met = false;
}

static void follow(const evr_record *record)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    if (is_over() || evr_record_is_annotation(record) || !lock())
        return;
    look();
    blame.writes.may_join = false;
    if (record->kind == EVR_RECORD_CHECK)
        follow_check(record);
    else if (record->kind == EVR_RECORD_FRAME && evr_replay_here())
        follow_frame();
    unlock();
}

static void hear_of_end(void)
{
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    /* A child of fork shares the log and the watchpoints. */
    if (blame.channel->succession.holder != getpid() || is_over() || !lock())
        return;
    /* The parts of a struct with no place may have been destroyed already. */
    if (!blame.log->has_no_place)
        look();
    if (!blame.is_lost)
        blame.log->checked_count = blame.log->count;
    lose_field();
    unlock();
}

void evr_blame_forget(const void *object)
{
    if (object && object == blame.native)
        hear_of_end();
}

static void observe(evr_record *record)
{
    follow(record);
    evr_replay_hooks.observer(record);
    const evr_visit visit __attribute__((cleanup(evr_visit_end))) = evr_visit_begin();
    const evr_replay *stream = evr_replay_here() ? evr_replay_here() : evr_side_here(&visit);
    here.progress = stream ? stream->progress : NULL;
}

const evr_hook_table *evr_blame_open(evr_channel *channel, evr_error *error)
{
    static const evr_hook_table hooks = {.observer = observe,
                                         .event = observe,
                                         .deliver = observe,
                                         .call = observe,
                                         .delivery_end = observe,
                                         .supplier = &evr_replay_supplier,
                                         .skips_swap = evr_replay_skips_swap};
    evr_blame_log *log = evr_blame_log_map(channel->request.blame_path, error);
    if (!log)
        return NULL;
    blame.log = log;
    blame.channel = channel;
    blame.writes = (evr_writes){.log = log, .channel = channel, .is_early = true};
    return &hooks;
}

void evr_blame_start(evr_trap_unwinder *unwind)
{
    evr_blame_log *log = blame.log;
    if (!log)
        return;
    here.progress = &blame.channel->progress;
    blame.unwind = unwind;
    evr_frees_watch(&log->target.start, hear_of_end);
    if (log->wants_watchpoint) {
        log->refusal = evr_claim_signal(SIGTRAP, take_trap) ? evr_watchpoints_open() : EBUSY;
        blame.has_watchpoints = !log->refusal;
    }
    if (blame.has_watchpoints)
        evr_keep_signal_unblocked(SIGTRAP);
    if (log->is_pinned && lock()) {
        arm();
        unlock();
    }
}
