#include "session/tee.h"

#include "bus/thread.h"

static struct {
    const evr_observer *_Atomic replayer, *_Atomic recorder;
    const evr_thread *_Atomic deferring;
    void (*deferred)(void);
    /* One for each recorder, since a thread of an earlier session may still be reading either. */
    evr_observer joined[2];
} tee;

void evr_tee_defer(void (*then)(void))
{
    tee.deferred = then;
    tee.deferring = &evr_this_thread;
}

static void run_deferred(void)
{
    if (tee.deferring != &evr_this_thread)
        return;
    tee.deferring = NULL;
    tee.deferred();
}

#define TELL_BOTH(hook, ...)                                                                       \
    (tee.replayer->hook(__VA_ARGS__), tee.recorder->hook(__VA_ARGS__), run_deferred())

static void published(const evr_seen_event *event)
{
    TELL_BOTH(published, event);
}

static void delivering(const evr_seen_event *event)
{
    TELL_BOTH(delivering, event);
}

static void calling(evr_seen_listener *listener, evr_seen_source *node, evr_call_phase phase,
                    evr_call_outcome previous)
{
    TELL_BOTH(calling, listener, node, phase, previous);
}

static void delivered(evr_call_outcome last)
{
    TELL_BOTH(delivered, last);
}

static void swap_began(evr_seen_bus *bus, const char *site)
{
    TELL_BOTH(swap_began, bus, site);
}

static void swap_ended(evr_seen_bus *bus, uint64_t left)
{
    TELL_BOTH(swap_ended, bus, left);
}

static void frame_ended(bool by_dispatch)
{
    TELL_BOTH(frame_ended, by_dispatch);
}

static void checked(const evr_seen_check *check)
{
    TELL_BOTH(checked, check);
}

static bool supplies_inputs(evr_seen_bus *bus)
{
    const bool supplied = tee.replayer->supplies_inputs(bus);
    run_deferred();
    return supplied;
}

static bool serves(evr_seen_read *read)
{
    const bool served = tee.replayer->serves(read);
    run_deferred();
    return served;
}

const evr_observer *evr_tee(const evr_observer *replayer, const evr_observer *recorder, bool lean)
{
    evr_observer *joined = &tee.joined[lean];
    tee.replayer = replayer;
    tee.recorder = recorder;
    if (joined->published)
        return joined;
    /* The replayer has no use for the other hooks. */
    *joined = *recorder;
    joined->published = published;
    joined->delivering = delivering;
    joined->calling = calling;
    joined->delivered = delivered;
    joined->swap_began = swap_began;
    joined->swap_ended = swap_ended;
    joined->frame_ended = frame_ended;
    joined->checked = checked;
    joined->drops_input = replayer->drops_input;
    joined->supplies_inputs = supplies_inputs;
    joined->serves = serves;
    return joined;
}
