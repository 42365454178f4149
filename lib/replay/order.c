#include "replay/order.h"

#include "replay/control.h"
#include "replay/cursor.h"
#include "replay/waits.h"

static bool is_next(const evr_replay *replay, uint64_t number, uint64_t logic_frame)
{
    return replay->shared->released + 1 >= number && evr_logic_frame(replay) >= logic_frame &&
           !evr_channel_is_paused(replay->channel);
}

static void wait_for_turn(evr_replay *replay)
{
    evr_input_queue *queue = evr_queue_of_order(&replay->queues);
    if (queue)
        evr_cursor_look_ahead(replay, queue, replay->now.frame + 1);
    const evr_record *first = queue ? evr_queue_first(queue) : NULL;
    const uint64_t number = first ? first->number : 0, logic_frame = first ? first->event_id : 0;
    if (first)
        evr_queue_drop(&replay->queues, queue);
    if (is_next(replay, number, logic_frame))
        return;
    evr_wait_state wait = evr_wait_softly(replay, EVR_PATIENCE_LEAD);
    while (!is_next(replay, number, logic_frame) && evr_wait_sleep(&wait))
        continue;
    evr_wait_end(&wait);
}

void evr_order_wait(evr_replay *replay)
{
    wait_for_turn(replay);
    /* A verdict ends all waits, a moment before the stream that gave it holds the program. */
    evr_channel *channel = replay->channel;
    if (channel->concluded && evr_found_failure(channel->finding.kind))
        evr_control_hold(channel);
}

void evr_order_release(evr_replay *replay)
{
    replay->shared->released++;
    evr_replay_ring(replay);
}
