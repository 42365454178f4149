#include "replay/take_over.h"

#include "base/own_calls.h"
#include "platform/process.h"
#include "platform/ticks.h"
#include "replay/catch_up.h"
#include "replay/control.h"
#include "replay/cursor.h"
#include "replay/finding.h"
#include "replay/waits.h"

#include <inttypes.h>

enum {
    NAP_NS = 200000,
    WORKERS_WAIT_NS = 2000000000
};

bool evr_take_over_prepare(evr_replay *replay, evr_error *error)
{
    const evr_request *request = &replay->channel->request;
    const uint64_t wanted = request->take_over_frame, last = replay->outline->run.frames;
    replay->shared->take_over_frame = UINT64_MAX;
    if (!request->takes_over)
        return true;
    if (wanted != EVR_RECORDING_END && wanted > last)
        return EVR_FAIL(error, EVR_ERROR_ARGUMENT,
                        "cannot take over in frame %" PRIu64 ": the last frame of %s is %" PRIu64,
                        wanted, *request->shown_path ? request->shown_path : request->replay_path,
                        last);
    replay->shared->take_over_frame =
        wanted == EVR_RECORDING_END ? replay->outline->resume_point.frame : wanted;
    replay->awaits_take_over = true;
    replay->channel->request.keeps_pace = true;
    return true;
}

/* A replay outruns its workers. One whose result has been injected would post it again, and only
 * what it posts before the take-over can be matched with the recording: see bus/early_inputs.h. */
static void wait_for_workers(evr_replay *replay)
{
    if (!evr_channel_position(replay->channel).counts.inputs || replay->outline->run.setup.captured)
        return;
    EVR_OWN_CALLS;
    const uint64_t until_ns = evr_monotonic_ns() + WORKERS_WAIT_NS;
    const uint64_t began_ticks = evr_control_begin_wait(replay);
    while (evr_other_threads_run() && evr_monotonic_ns() < until_ns)
        evr_sleep_ns(NAP_NS);
    evr_control_end_wait(replay, began_ticks);
}

static void take_over(evr_replay *replay)
{
    evr_channel *channel = replay->channel;
    replay->awaits_take_over = false;
    if (channel->concluded)
        return;
    evr_catch_up_at_take_over(replay);
    wait_for_workers(replay);
    evr_finding finding;
    evr_finding_begin(&finding, EVR_FOUND_UNVERIFIABLE, channel, 0);
    EVR_SET_TEXT(finding.summary, "the replay was taken over in frame %" PRIu64, replay->now.frame);
    channel->take_over.frame = replay->now.frame;
    replay->shared->is_going_live = true;
    /* Another stream may have diverged just now. */
    const bool is_live = evr_loader_conclude(replay->loader, &finding, (evr_halt){0});
    channel->take_over.is_verified = is_live && !channel->has_gone_on &&
                                     !*channel->take_over.uncompared &&
                                     !evr_verdict_blocking_gap(&channel->finding.verdict);
    channel->take_over.is_live = replay->shared->is_going_live = is_live;
    evr_replay_heed_others(replay);
    evr_replay_ring(replay);
    if (is_live)
        replay->options.taken_over(replay->outline->run.setup.untimed ? 0 : replay->time_ns);
}

static bool has_done_all(const evr_replay *replay)
{
    const evr_reach reach = (evr_reach)EVR_SHOWN(replay, reach);
    return (reach == EVR_REACH_END || reach == EVR_REACH_UNREADABLE) &&
           !evr_replay_unreadable(replay) &&
           (!replay->compares || evr_cursor_digests_match(replay));
}

/* Where the run was stopped or failed, there is no frame to end first. */
static bool has_had_all(evr_replay *replay)
{
    if (replay->shared->take_over_frame <= replay->outline->run.frames || !has_done_all(replay))
        return false;
    evr_cursor_sweep(replay);
    return !replay->queues.held_bytes;
}

void evr_take_over_if_due(evr_replay *replay)
{
    if (replay->now.frame >= replay->shared->take_over_frame || has_had_all(replay))
        take_over(replay);
}

void evr_take_over_before_read(evr_replay *replay, const evr_input_queue *queue,
                               const evr_record *read)
{
    const evr_resume_point *point = &replay->outline->resume_point;
    if (replay->channel->request.take_over_frame != EVR_RECORDING_END ||
        point->read != read->names.name->hash || queue->served < point->results_before)
        return;
    if (replay->lean && (replay->digests.events || replay->digests.calls))
        EVR_SET_TEXT(replay->channel->take_over.uncompared,
                     "events and handler calls, which a lean recording has only by whole frames");
    take_over(replay);
}

bool evr_take_over_at_end(evr_replay *replay)
{
    if (has_done_all(replay))
        take_over(replay);
    return replay->channel->take_over.is_live;
}
