/* Starting and stopping a replay. */
#include "replay/replayer.h"

#include "platform/heap.h"
#include "replay/control.h"
#include "replay/expect.h"
#include "replay/verdict.h"

#include <stdlib.h>

void evr_replayer_halt(evr_halt halt)
{
    evr_replay *replay = evr_replaying.replay;
    if (evr_this_thread.logic_of == replay->options.session && !replay->concluded) {
        evr_cursor_settle(replay, replay->compares);
        halt.gap = evr_cursor_is_at_end(replay) ? evr_replay_gap(replay) : NULL;
    }
    evr_verdict_for_halt(replay, halt);
    const evr_channel *channel = replay->channel;
    if (channel->finding.kind == EVR_FOUND_EXIT && channel->request.break_at_divergence)
        evr_control_break(channel->finding.verdict.report);
}

static void watch_for_hang(evr_recording *recording, void *context)
{
    (void)recording;
    evr_replay *replay = context;
    if (replay->channel->concluded || !evr_channel_is_hung(replay->channel, &replay->hang_watch))
        return;
    evr_verdict_for_halt(replay, (evr_halt){.kind = EVR_HALT_HANG});
    replay->options.hung();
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
    evr_queues_free(&replay->queues);
    evr_buffer_free(&replay->wire);
    evr_buffer_free(&replay->native);
    free(replay->deliveries.items);
    free(replay);
}

static bool load(evr_replay *replay, evr_error *error)
{
    const evr_request *request = &replay->channel->request;
    const evr_strictness asked = replay->loose ? EVR_COMPARE_LOOSE : EVR_COMPARE_STRICT;
    const evr_loader_options options = {
        .path = request->replay_path,
        .strictness = replay->is_rerun ? EVR_COMPARE_FRAMES : asked,
        .in_process = replay->options.in_process,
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
    if (run->ending.kind == EVR_END_NONE && evr_run_is_whole(run) && !replay->is_rerun)
        return EVR_FAIL(error, EVR_ERROR_FORMAT,
                        "%s does not say how its run ended; if it is a scenario, evr accept fills "
                        "in what to expect",
                        request->shown_path[0] ? request->shown_path : request->replay_path);
    replay->lean = run->setup.lean;
    replay->comparator = replay->outline->comparator;
    evr_cursor_settle(replay, false);
    replay->used_up = evr_rerun_is_used_up(replay);
    return true;
}

bool evr_replayer_start(const evr_replayer_options *options, evr_error *error)
{
    evr_channel *channel = options->channel;
    evr_replay *replay = calloc(1, sizeof *replay);
    if (!replay)
        return EVR_FAIL_MEMORY(error);
    replay->options = *options;
    replay->channel = channel;
    replay->progress = &channel->progress;
    replay->is_rerun = channel->request.mode == EVR_MODE_RERUN;
    replay->loose = channel->request.loose || replay->is_rerun;
    replay->compares = !replay->is_rerun;
    replay->queues.drift.text = replay->compares ? channel->drift : NULL;
    evr_replaying.unverified = 0;
    evr_replaying.recorder = NULL;
    if (!(evr_lives_begin(replay) || EVR_FAIL_MEMORY(error)) || !load(replay, error)) {
        destroy(replay);
        return false;
    }
    if (channel->request.heap_seed)
        evr_heap_disturb(channel->request.heap_seed);
    evr_replaying.session = options->session;
    evr_replaying.logic = &evr_this_thread;
    evr_replaying.replay = replay;
    return true;
}

void evr_replayer_record_with(evr_observer recorder)
{
    evr_replaying.recorder = recorder;
}

void evr_replayer_stop(void)
{
    evr_replay *replay = evr_replaying.replay;
    evr_replaying.replay = NULL;
    evr_replaying.logic = NULL;
    destroy(replay);
}
