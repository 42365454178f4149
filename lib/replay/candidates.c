#include "replay/candidates.h"

#include "base/own_calls.h"
#include "platform/service.h"
#include "replay/checkpoint.h"
#include "replay/cursor.h"
#include "replay/expect.h"

void evr_candidates_pass(evr_replay *replay)
{
    if (!evr_checkpoint_pass_frames(replay))
        return;
    EVR_OWN_CALLS;
    const uint64_t frame = replay->now.frame;
    evr_feed *feed = &replay->shared->feed;
    evr_loader *loader = evr_loader_replace(replay->loader, frame);
    /* The tool runs it afresh. */
    if (!loader)
        evr_unseen_child_exit();
    evr_feed_free(feed);
    evr_feed_init(feed);
    feed->loader = replay->loader = loader;
    evr_chunks_destroy(replay->chunk);
    replay->chunk = NULL;
    replay->chunk_bytes = 0;
    replay->expected.kind = EVR_RECORD_NONE;
    replay->loaded_all = false;
    feed->frames = replay->loaded_frames = frame;
    evr_queues_truncate(&replay->queues, frame);
    replay->outline = evr_loader_outline(loader);
    replay->last = replay->outline->last;
    replay->comparator = replay->outline->comparator;
    evr_cursor_settle(replay, false);
    replay->used_up = evr_rerun_is_used_up(replay);
    replay->channel->checkpoints.is_resumed = true;
}
