#include "replay/replayer.h"

#include "platform/heap.h"
#include "replay/control.h"
#include "replay/cursor.h"
#include "replay/expect.h"
#include "replay/hooks.h"
#include "replay/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

evr_replay_anchor evr_replaying;

/* A verdict on its way to the loader's thread. That thread gives them all, so the first one wins.
 */
typedef struct ruling {
    evr_replay *replay;
    evr_halt halt;
    evr_finding *finding; /* if the logic thread has already found it */
} ruling;

static void rule(evr_recording *recording, void *context)
{
    const ruling *given = context;
    evr_channel *channel = given->replay->channel;
    if (channel->concluded)
        return;
    evr_finding judged, *finding = given->finding ? given->finding : &judged;
    evr_replay_show_unverified(given->replay);
    if (!given->finding)
        evr_judge_halt(given->halt, channel, recording, finding);
    evr_report_write(finding, channel, recording);
    channel->finding = *finding;
    channel->concluded = true;
}

static void conclude(evr_replay *replay, ruling given)
{
    if (replay->concluded)
        return;
    evr_loader_send(replay->loader, rule, &given);
    replay->concluded = true;
    replay->compares = replay->used_up = false;

    evr_channel *channel = replay->channel;
    const bool diverged = channel->finding.verdict.result == EVR_DIVERGED;
    if (diverged && channel->request.break_at_divergence)
        evr_control_break(channel->finding.verdict.report);
    if (diverged && channel->request.hold_at_divergence)
        evr_control_hold(channel);
    replay->options.concluded();
}

void evr_replay_conclude(evr_replay *replay, evr_finding *finding)
{
    conclude(replay, (ruling){.replay = replay, .finding = finding});
}

void evr_replay_halt(evr_replay *replay, evr_halt_kind kind)
{
    conclude(replay, (ruling){.replay = replay, .halt = {kind, 0, evr_cursor_gap(replay)}});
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

void evr_replayer_halt(evr_halt halt)
{
    evr_replay *replay = evr_replaying.replay;
    if (evr_this_thread.logic_of == replay->options.session && !replay->concluded) {
        evr_cursor_settle(replay, replay->compares);
        halt.gap = evr_cursor_is_at_end(replay) ? evr_cursor_gap(replay) : NULL;
    }
    evr_loader_send(replay->loader, rule, &(ruling){.replay = replay, .halt = halt});
    const evr_channel *channel = replay->channel;
    if (channel->finding.kind == EVR_FOUND_EXIT && channel->request.break_at_divergence)
        evr_control_break(channel->finding.verdict.report);
}

static void watch_for_hang(evr_recording *recording, void *context)
{
    evr_replay *replay = context;
    if (replay->channel->concluded || !evr_channel_is_hung(replay->channel, &replay->hang_watch))
        return;
    rule(recording, &(ruling){.replay = replay, .halt.kind = EVR_HALT_HANG});
    replay->options.hung();
}

bool evr_replay_drops_input(const evr_seen_type *type, const void *owner)
{
    return owner && owner == evr_replaying.logic && !type->awaited;
}

void evr_replayer_move_logic(const evr_thread *thread)
{
    evr_replaying.logic = thread;
}

static void destroy(evr_replay *replay)
{
    evr_lives_free(replay);
    evr_loader_stop(replay->loader);
    evr_chunks_destroy(replay->chunk);
    evr_stocks_free(&replay->stocks);
    evr_buffer_free(&replay->wire);
    evr_buffer_free(&replay->native);
    free(replay->deliveries.items);
    free(replay);
}

static bool load(evr_replay *replay, evr_error *error)
{
    const evr_request *request = &replay->channel->request;
    const evr_detail compared = replay->loose ? EVR_DETAIL_EFFECTS : EVR_DETAIL_ALL;
    const evr_loader_options options = {
        .path = request->replay_path,
        .detail = replay->feeds ? EVR_DETAIL_FRAMES : compared,
        .tick = replay->options.hung ? watch_for_hang : NULL,
        .context = replay,
        .keeps_stderr = replay->options.hung && !replay->options.in_process,
    };
    EVR_SHOW(replay, waiting, true);
    replay->loader = evr_loader_start(&options, error);
    if (!replay->loader)
        return false;
    replay->outline = evr_loader_outline(replay->loader);
    const evr_run *run = &replay->outline->run;
    if (run->ending.kind == EVR_END_NONE && evr_run_is_whole(run) && !replay->feeds)
        return EVR_FAIL(error, EVR_ERROR_FORMAT,
                        "%s does not say how its run ended; if it is a scenario, evr accept fills "
                        "in what to expect",
                        request->shown_path[0] ? request->shown_path : request->replay_path);
    replay->lean = run->origin.lean;
    replay->sees_flow = !replay->feeds && !replay->loose && !replay->lean;
    replay->end = (evr_cue){.step = EVR_STEP_END, .time_ns = run->duration_ns};
    evr_cursor_settle(replay, false);
    replay->used_up = evr_feed_is_used_up(replay);
    return true;
}

const evr_observer *evr_replayer_start(const evr_replayer_options *options, evr_error *error)
{
    evr_channel *channel = options->channel;
    evr_replay *replay = calloc(1, sizeof *replay);
    if (!replay) {
        (void)EVR_FAIL_MEMORY(error);
        return NULL;
    }
    replay->options = *options;
    replay->channel = channel;
    replay->progress = &channel->progress;
    replay->feeds = channel->request.mode == EVR_MODE_FEED;
    replay->loose = channel->request.loose || replay->feeds;
    replay->compares = !replay->feeds;
    evr_replaying.unverified = 0;
    if (!(evr_lives_begin(replay) || EVR_FAIL_MEMORY(error)) || !load(replay, error)) {
        destroy(replay);
        return NULL;
    }
    if (channel->request.heap_seed)
        evr_heap_disturb(channel->request.heap_seed);
    evr_replaying.session = options->session;
    evr_replaying.logic = &evr_this_thread;
    evr_replaying.replay = replay;
    return &evr_replay_hooks;
}

void evr_replayer_stop(void)
{
    evr_replay *replay = evr_replaying.replay;
    evr_replaying.replay = NULL;
    evr_replaying.logic = NULL;
    destroy(replay);
}
