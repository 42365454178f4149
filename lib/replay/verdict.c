#include "replay/verdict.h"

#include "replay/control.h"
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
    evr_replay_show_unverified(asked->replay);
    if (!asked->finding)
        evr_judge_halt(asked->halt, channel, recording, finding);
    evr_report_write(finding, channel, recording);
    channel->finding = *finding;
    channel->concluded = true;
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

    evr_channel *channel = replay->channel;
    const evr_finding *finding = &channel->finding;
    const bool diverged = finding->verdict.result == EVR_DIVERGED;
    if (diverged && channel->request.break_at_divergence)
        evr_control_break(finding->verdict.report);
    if (diverged && channel->request.hold_at_divergence)
        evr_control_hold(channel);
    /* A replay's own recording has what diverged, and nothing that lies past a matched end. */
    replay->owes_verdict = evr_replaying.recorder && (finding->kind == EVR_FOUND_DIVERGENCE ||
                                                      finding->kind == EVR_FOUND_SURVIVAL);
    if (!replay->owes_verdict)
        replay->options.concluded();
}

void evr_replay_conclude(evr_replay *replay, evr_finding *finding)
{
    conclude(replay, (request){.replay = replay, .finding = finding});
}

void evr_replay_halt(evr_replay *replay, evr_halt_kind kind)
{
    conclude(replay, (request){.replay = replay, .halt = {kind, 0, evr_replay_gap(replay)}});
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
    EVR_SET_TEXT(finding.summary, "%s", finding.summary);
    evr_replay_conclude(replay, &finding);
}
