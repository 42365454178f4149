#include "replay/verdict.h"

#include "replay/control.h"
#include "replay/cursor.h"
#include "replay/finding.h"
#include "replay/report.h"

#include <stdarg.h>
#include <stdio.h>

evr_replay_anchor evr_replaying;

/* A verdict on its way to the loader's thread. */
typedef struct request {
    evr_replay *replay;
    evr_halt halt;
    evr_finding *finding; /* if the logic thread has already found it */
} request;

static void write_verdict(evr_recording *recording, void *context)
{
    const request *asked = context;
    evr_channel *channel = asked->replay->channel;
    if (channel->concluded)
        return;
    evr_finding judged, *finding = asked->finding ? asked->finding : &judged;
    if (!asked->finding)
        evr_judge_halt(asked->halt, channel, recording, finding);
    evr_report_write(finding, channel, recording);
    channel->finding = *finding;
    channel->concluded = true;
}

static void write_report(evr_recording *recording, void *context)
{
    const request *asked = context;
    evr_report_write(asked->finding, asked->replay->channel, recording);
}

void evr_replay_write_report(evr_replay *replay, evr_finding *finding)
{
    evr_loader_run(replay->loader, write_report, &(request){.replay = replay, .finding = finding});
}

void evr_verdict_for_halt(evr_replay *replay, evr_halt halt)
{
    evr_loader_run(replay->loader, write_verdict, &(request){.replay = replay, .halt = halt});
}

static void conclude(evr_replay *replay, request asked)
{
    if (replay->concluded)
        return;
    evr_loader_run(replay->loader, write_verdict, &asked);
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
                                   (finding->kind == EVR_FOUND_SURVIVAL && !asked.halt.read));
    if (!replay->owes_verdict && !replay->alignment)
        replay->options.concluded();
}

static void go_on_as_rerun(evr_replay *replay, evr_finding *divergence)
{
    evr_channel *channel = replay->channel;
    evr_replay_write_report(replay, divergence);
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
        conclude(replay, (request){.replay = replay, .finding = finding});
}

static void halt_here(evr_replay *replay, evr_halt halt)
{
    if (replay->concluded)
        return;
    evr_cursor_sweep(replay);
    halt.unreadable = evr_replay_unreadable(replay);
    conclude(replay, (request){.replay = replay, .halt = halt});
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
