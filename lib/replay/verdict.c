#include "replay/verdict.h"

#include "replay/control.h"
#include "replay/cursor.h"
#include "replay/finding.h"

#include <stdarg.h>
#include <stdio.h>

evr_replay_anchor evr_replaying;

/* `found` is NULL if the verdict is to follow from `halt`. */
static void conclude(evr_replay *replay, const evr_finding *found, evr_halt halt)
{
    if (replay->concluded)
        return;
    evr_loader_conclude(replay->loader, found, halt);
    replay->concluded = true;
    replay->used_up = false;
    evr_replay_stop_comparing(replay);
    replay->queues.gaps = NULL;

    evr_channel *channel = replay->channel;
    const evr_finding *finding = &channel->finding;
    const bool diverged = evr_found_failure(finding->kind);
    if (diverged && channel->request.break_at_divergence)
        evr_control_break(finding->verdict.report);
    if (diverged && channel->request.hold_at_divergence)
        evr_control_hold(channel);
    /* A replay's own recording has what diverged, and nothing that lies past a matched end. */
    replay->owes_verdict =
        evr_replaying.recorder && (finding->kind == EVR_FOUND_DIVERGENCE ||
                                   (finding->kind == EVR_FOUND_SURVIVAL && !halt.read));
    if (!replay->owes_verdict && !replay->alignment)
        replay->options.concluded();
}

static void go_on_as_rerun(evr_replay *replay, evr_finding *divergence)
{
    evr_channel *channel = replay->channel;
    evr_loader_write_report(replay->loader, divergence);
    channel->divergence = *divergence;
    channel->has_gone_on = true;
    channel->request.mode = EVR_MODE_RERUN;
    replay->is_rerun = replay->loose = true;
    evr_replay_stop_comparing(replay);
    replay->queues.gaps = NULL;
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
    if (replay->concluded)
        return;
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
    evr_finding_begin(&finding, EVR_FOUND_UNVERIFIABLE, replay->channel);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding.summary, sizeof finding.summary, format, arguments);
    va_end(arguments);
    EVR_SET_TEXT(finding.summary, "%s", finding.summary); /* escapes it */
    evr_replay_conclude(replay, &finding);
}
