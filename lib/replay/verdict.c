#include "replay/verdict.h"

#include "base/assertion.h"
#include "replay/catch_up.h"
#include "replay/control.h"
#include "replay/cursor.h"
#include "replay/finding.h"
#include "replay/take_over.h"
#include "replay/waits.h"

#include <stdarg.h>
#include <stdio.h>

evr_replay_anchor evr_replaying;

/* `found` is NULL if the verdict is to follow from `halt`. */
static void conclude(evr_replay *replay, const evr_finding *found, evr_halt halt)
{
    if (replay->concluded)
        return;
    const bool is_first = evr_loader_conclude(replay->loader, found, halt);
    evr_replay_ring(replay);
    replay->concluded = true;
    replay->used_up = false;
    evr_replay_stop_comparing(replay);
    replay->queues.gaps = NULL;

    evr_channel *channel = replay->channel;
    const evr_finding *finding = &channel->finding;
    const bool diverged = is_first && evr_found_failure(finding->kind);
    if (diverged && channel->request.break_at_divergence)
        evr_control_break(finding->verdict.report);
    if (diverged && channel->request.hold_at_divergence && !replay->alignment)
        evr_control_hold(channel);
    /* The stream that gave the verdict acts on it. */
    if (!is_first && replay->side)
        return;
    /* A replay's own recording has what diverged, and nothing that lies past a matched end. */
    replay->owes_verdict =
        evr_replaying.recorder && (finding->kind == EVR_FOUND_DIVERGENCE ||
                                   (finding->kind == EVR_FOUND_SURVIVAL && !halt.read));
    if (!replay->owes_verdict && !replay->alignment)
        replay->options.concluded();
}

static void go_on_as_rerun(evr_replay *replay, evr_finding *divergence)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    evr_channel *channel = replay->channel;
    pthread_mutex_lock(&lock);
    if (!channel->has_gone_on && !replay->shared->is_going_live) {
        evr_loader_write_report(replay->loader, divergence);
        channel->divergence = *divergence;
        channel->request.mode = EVR_MODE_RERUN;
        channel->has_gone_on = true;
    }
    pthread_mutex_unlock(&lock);
    evr_replay_heed_others(replay);
    evr_replay_ring(replay);
}

void evr_replay_await_sides(evr_replay *logic)
{
    evr_finding finding;
    if (logic->channel->progress.reach != EVR_REACH_END || evr_catch_up_at_end(logic, &finding))
        return;
    if (!logic->channel->request.keeps_going)
        evr_loader_conclude(logic->loader, &finding, (evr_halt){0});
    else if (logic == evr_replay_here())
        go_on_as_rerun(logic, &finding);
}

void evr_replay_conclude(evr_replay *replay, evr_finding *finding)
{
    if (finding->kind == EVR_FOUND_DIVERGENCE && replay->channel->request.keeps_going &&
        !replay->concluded)
        go_on_as_rerun(replay, finding);
    else
        conclude(replay, finding, (evr_halt){0});
}

static void halt_here(evr_replay *replay, evr_halt halt)
{
    if (replay->concluded || (replay->awaits_take_over && evr_take_over_at_end(replay)))
        return;
    EVR_ASSERT(!replay->side);
    evr_replay_await_sides(replay);
    evr_cursor_sweep(replay);
    halt.unreadable = evr_replay_unreadable(replay);
    conclude(replay, NULL, halt);
}

void evr_replay_halt(evr_replay *replay, evr_halt_kind kind)
{
    halt_here(replay, (evr_halt){.kind = kind});
}

void evr_replay_halt_for_value(evr_replay *replay, const char *name)
{
    halt_here(replay, (evr_halt){.kind = EVR_HALT_NEEDS_VALUE, .read = name});
}

void evr_replay_refuse(evr_replay *replay, const char *format, ...)
{
    evr_finding finding;
    if (replay->concluded)
        return;
    evr_finding_begin(&finding, EVR_FOUND_UNVERIFIABLE, replay->channel, replay->place);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding.summary, sizeof finding.summary, format, arguments);
    va_end(arguments);
    EVR_SET_TEXT(finding.summary, "%s", finding.summary); /* escapes it */
    evr_replay_conclude(replay, &finding);
}
