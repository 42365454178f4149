#include "replay/expect.h"

#include "replay/divergence.h"
#include "replay/report.h"
#include "replay/verdict.h"

bool evr_run_was_stopped(const evr_run *run)
{
    return run->ending.kind == EVR_END_STOP || !evr_run_is_whole(run) ||
           (run->ending.kind == EVR_END_SIGNAL && !evr_ending_is_crash(run->ending));
}

void evr_expect_past_end(evr_replay *replay, evr_record *record)
{
    const evr_ending ending = replay->outline->run.ending;
    const bool end_is_marked =
        ending.kind == EVR_END_EXIT || (ending.kind == EVR_END_STOP && replay->options.in_process);
    const evr_reach reach = (evr_reach)EVR_SHOWN(replay, reach);
    if (reach != EVR_REACH_GAP && reach != EVR_REACH_BUT_DIGEST && evr_ending_is_crash(ending))
        evr_replay_stop_comparing(replay);
    else if (reach != EVR_REACH_GAP && end_is_marked)
        evr_diverge(replay, record, EVR_DIFFER, NULL);
    else
        evr_replay_halt(replay, EVR_HALT_PAST_END);
}

/* A digest would differ for a changed type too, but could not say why. */
static void check_type(evr_replay *replay, const evr_layout *live)
{
    const evr_outline *outline = replay->outline;
    bool changed = false;
    for (size_t i = 0; i < outline->types.count; i++) {
        const evr_type_info *type = outline->types.items[i];
        if (!evr_use_is_event(type->use) || strcmp(type->layout->name, live->name) != 0)
            continue;
        if (type->layout->signature == live->signature)
            return;
        changed = true;
    }
    if (changed)
        evr_replay_refuse(replay,
                          "the fields of %s have changed, and a lean recording has only digests of "
                          "its events; replay it with --record against the old program, and use "
                          "that full recording",
                          live->name);
}

/* Events and calls count as compared only once a digest has vouched for them. */
void evr_expect_count_digested(evr_replay *replay)
{
    EVR_COUNT(replay, events, replay->digested_events);
    EVR_COUNT(replay, calls, replay->digested_calls);
    replay->digested_events = replay->digested_calls = 0;
}

/* No FRAME ends the last frame, so its digests are tested after each record: once they match, the
 * program has done all that was recorded. */
static void fold_with_tests(evr_replay *replay, evr_record *record)
{
    if (record->kind == EVR_RECORD_EVENT) {
        evr_live *type = evr_live_type(replay, record->type);
        if (!type->digestible)
            check_type(replay, record->type->layout);
        type->digestible = true;
    } else if (replay->loose) {
        return;
    }
    const bool is_in_last_frame =
        evr_cursor_is_at_end(replay) && replay->expected.totals.has_digests;
    if (is_in_last_frame && evr_cursor_digests_match(replay))
        evr_expect_past_end(replay, record);
    if (!replay->compares)
        return;
    evr_expect_fold(replay, record, record->kind);
    if (!is_in_last_frame)
        return;
    if (evr_cursor_digests_match(replay))
        evr_expect_count_digested(replay);
    evr_cursor_show_reach(replay);
}

/* For an event or a check. */
EVR_NOINLINE bool compare_with_payload(evr_replay *replay, evr_record *record)
{
    record->data = evr_live_wire(replay, record->type->layout, record->native);
    evr_plan **plan = &evr_live_type(replay, record->type)->plan;
    const evr_layout *planned = *plan ? (*plan)->recorded : NULL;
    if (replay->concluded)
        return false;
    const evr_agreement how = evr_compare(&replay->comparator, &replay->expected, record, plan);
    if (*plan && (*plan)->recorded != planned)
        evr_live_list_unverified(replay, *plan);
    if (how != EVR_AGREE)
        evr_diverge(replay, record, how, *plan);
    return how == EVR_AGREE;
}

static inline bool compare(evr_replay *replay, evr_record *record)
{
    if (evr_record_has_payload(record))
        return compare_with_payload(replay, record);
    const evr_agreement how = evr_compare(&replay->comparator, &replay->expected, record, NULL);
    if (EVR_UNLIKELY(how != EVR_AGREE))
        evr_diverge(replay, record, how, NULL);
    return how == EVR_AGREE;
}

bool evr_expect_general(evr_replay *replay, evr_record *record)
{
    if (EVR_UNLIKELY(replay->used_up))
        evr_replay_halt(replay, EVR_HALT_PAST_END);
    if (!replay->compares)
        return false;
    if (!evr_is_compared(&replay->comparator, record)) {
        if (replay->lean && evr_digest_covers(record))
            fold_with_tests(replay, record);
        return false;
    }
    if (EVR_UNLIKELY(replay->expected.kind == EVR_RECORD_NONE))
        evr_cursor_settle(replay, true);
    if (!EVR_UNLIKELY(evr_cursor_is_at_end(replay)))
        return compare(replay, record);
    evr_expect_past_end(replay, record);
    return false;
}

bool evr_rerun_is_used_up(evr_replay *replay)
{
    const evr_outline *outline = replay->outline;
    const evr_ending ending = outline->run.ending;
    if (!replay->is_rerun || !evr_cursor_is_at_end(replay))
        return false;
    const bool runs_last_frame =
        !outline->last_frame_is_empty || ending.kind == EVR_END_EXIT || evr_ending_is_crash(ending);
    const uint64_t frames = outline->run.frames + runs_last_frame;
    return evr_replay_gap(replay) ||
           (replay->now.frame >= frames &&
            replay->now.frame - frames >= replay->channel->request.extra_frames);
}

void evr_expect_free_frame(evr_replay *replay)
{
    evr_cursor_skip_frame(replay);
    if (replay->concluded)
        return;
    EVR_COUNT(replay, consumed, 1);
    if (replay->is_rerun) {
        EVR_COUNT(replay, frames, 1);
        replay->used_up = evr_rerun_is_used_up(replay);
    } else if (replay->now.frame >= replay->outline->run.frames + 2) {
        evr_replay_halt(replay, EVR_HALT_PAST_END);
    }
}
