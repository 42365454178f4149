#include "replay/lean.h"

#include "record/digest.h"
#include "replay/cursor.h"
#include "replay/expect.h"

static bool has_final_digests(const evr_replay *replay)
{
    return evr_cursor_is_at_end(replay) && replay->outline->last_frame.has_digests;
}

bool evr_lean_folds(evr_replay *replay, const evr_act *act)
{
    if (replay->loose && act->step != EVR_STEP_PUBLISH)
        return false;
    if (has_final_digests(replay) && evr_cursor_digests_match(replay))
        evr_expect_past_end(replay, act);
    return replay->compares;
}

/* Events and calls count as compared only once a digest has vouched for them. */
static void count_digested(evr_replay *replay)
{
    EVR_TALLY(replay, events, replay->digested_events);
    EVR_TALLY(replay, calls, replay->digested_calls);
    replay->digested_events = replay->digested_calls = 0;
}

void evr_lean_folded(evr_replay *replay)
{
    if (!has_final_digests(replay))
        return;
    if (evr_cursor_digests_match(replay))
        count_digested(replay);
    evr_cursor_show_reach(replay);
}

/* A digest would differ for a changed type too, but could not say why. */
static void check_type(evr_replay *replay, const evr_layout *live)
{
    const evr_outline *outline = replay->outline;
    bool changed = false;
    for (size_t i = 0; i < outline->types.count; i++) {
        const evr_stored_type *type = outline->types.items[i];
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

void evr_lean_published(evr_replay *replay, const evr_seen_event *event, const evr_act *act)
{
    const uint64_t bus = evr_live_bus(replay, event->bus)->hash;
    evr_live *type = evr_live_type(replay, event->type);
    if (!type->digestible)
        check_type(replay, event->type->layout);
    type->digestible = true;
    if (!evr_lean_folds(replay, act))
        return;
    evr_digest_published(&replay->digests, event, bus, type->hash, evr_source_hash(event->source));
    replay->digested_events++;
    evr_lean_folded(replay);
}

bool evr_lean_end_frame(evr_replay *replay)
{
    if (!evr_cursor_digests_match(replay)) {
        evr_diverge_in_digest(replay);
        return false;
    }
    count_digested(replay);
    replay->digests = (evr_digests){0};
    return true;
}
