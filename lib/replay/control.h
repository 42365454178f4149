/* Obeying the person at the other end: speed, pauses and the debugger. */
#ifndef EVR_REPLAY_CONTROL_H
#define EVR_REPLAY_CONTROL_H

#include "replay/replay_internal.h"

void evr_control_wait_until_due(evr_replay *replay);
void evr_control_check_order(evr_replay *replay, evr_record_kind kind, uint64_t subject);

/* These go around any time in which evr keeps the program waiting. That is no hang, and if the
 * replay is being recorded, no handler is charged for it. */
uint64_t evr_control_begin_wait(evr_replay *replay);
void evr_control_end_wait(evr_replay *replay, uint64_t began_ticks);

/* Sleeps until the expected record is due, at the speed that is asked for. The side streams keep to
 * the logic's frames instead. */
static inline void evr_control_pace(evr_replay *replay)
{
    if (atomic_load_explicit(&replay->channel->speed, memory_order_relaxed) > 0 && !replay->side)
        evr_control_wait_until_due(replay);
    else
        replay->pace.speed = 0;
}

/* Pauses if the tool asked for it here: at EVR_RECORD_DELIVER of an event, or EVR_RECORD_FRAME. */
static inline void evr_control_pass(evr_replay *replay, evr_record_kind kind, uint64_t subject)
{
    if (atomic_load_explicit(&replay->channel->until, memory_order_relaxed))
        evr_control_check_order(replay, kind, subject);
}

/* Pauses until the tool ends the process or goes away. */
_Noreturn void evr_control_hold(evr_channel *channel);

/* If there is a debugger, prints these lines and stops in it. */
void evr_control_break(const char *reason);

void evr_control_check_break_place(const evr_replay *replay, const evr_record *record);

/* Breaks if the tool asked for it at this check or read, or with NULL as this frame begins. */
static inline void evr_control_pass_break_place(const evr_replay *replay, const evr_record *record)
{
    if (EVR_UNLIKELY(replay->channel->request.break_place.kind))
        evr_control_check_break_place(replay, record);
}

/* The same as evr_control_break from the replay's own thread, when the logic has hung. False
 * without a debugger. */
bool evr_control_break_logic(const char *reason);

/* For a rerun, which runs flat out: moves its recording's clock on to that recorded time. No
 * handler is charged for it. */
void evr_control_keep_pace(evr_replay *replay, int64_t time_ns);

#endif
