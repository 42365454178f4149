/* A recorded run uses SDL's own queue for everything, and evr only watches what comes out.
 *
 * A *cycle* is the polls up to the one that finds nothing. Its first poll also peeks at the rest of
 * the queue, and records all those events as one swap: the *batch*. A replay hands out the batch,
 * and then a zero. Whatever else may happen to the queue meanwhile, the recorder need only see that
 * a poll's result is not the one that the batch foretold. It then sets a poll that is otherwise
 * idle, and a swap with that result takes the place of the batch. */
#include "capture/sdl/queue.h"

#include "capture/frames.h"
#include "capture/sdl/callbacks.h"
#include "capture/sdl/facts.h"
#include "capture/sdl/families.h"
#include "capture/sdl/held_input.h"
#include "capture/sdl/keyboard.h"
#include "capture/sdl/live_events.h"
#include "capture/sdl/requests.h"

#include <stdlib.h>
#include <string.h>

static struct {
    evr_sdl_inputs batch;
    size_t taken;
    bool is_in_cycle;
    bool is_supplied; /* the batch is a recorded one */
    Uint32 lead_ms;   /* after a take-over, the program's ticks are this far ahead of SDL's */
    uint64_t frames_swapped; /* one more than the last frame that had a swap */
    evr_sdl_inputs peeped;   /* the results of the last SDL_PeepEvents */
    EVR_ARRAY(SDL_Event) room;
} queue;

static void clear(evr_sdl_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        evr_sdl_input_free(&inputs->items[i]);
    inputs->count = 0;
}

static void clear_batch(void)
{
    clear(&queue.batch);
    queue.taken = 0;
}

void evr_sdl_queue_restart(void)
{
    clear_batch();
    clear(&queue.peeped);
    queue.is_in_cycle = false;
    queue.frames_swapped = 0;
}

static bool is_between(const SDL_Event *event, Uint32 first_type, Uint32 last_type)
{
    return event->type >= first_type && event->type <= last_type;
}

static void remove_from_batch(Uint32 first_type, Uint32 last_type, size_t limit)
{
    size_t kept = queue.taken;
    for (size_t i = queue.taken; i < queue.batch.count; i++) {
        evr_sdl_input *input = &queue.batch.items[i];
        if (limit && is_between(&input->event, first_type, last_type)) {
            evr_sdl_input_free(input);
            limit--;
        } else {
            queue.batch.items[kept++] = *input;
        }
    }
    queue.batch.count = kept;
}

void evr_sdl_queue_flushed(Uint32 first_type, Uint32 last_type)
{
    remove_from_batch(first_type, last_type, SIZE_MAX);
}

static void add_live(evr_sdl_inputs *inputs, const SDL_Event *events, int count)
{
    for (int i = 0; i < count; i++) {
        evr_sdl_input *input = EVR_ARRAY_PUSH(inputs);
        if (input)
            *input = evr_sdl_input_of(&events[i]);
    }
}

/* For the events that SDL has just given. Returns their count. */
static int add_lead(SDL_Event *events, int count)
{
    for (int i = 0; queue.lead_ms && evr_take_over_is_wanted() && events && i < count; i++)
        events[i].common.timestamp += queue.lead_ms;
    return count;
}

static int peek(SDL_Event *events, int count)
{
    return add_lead(
        events, evr_sdl.PeepEvents(events, count, SDL_PEEKEVENT, SDL_FIRSTEVENT, SDL_LASTEVENT));
}

static void add_queued(int limit)
{
    const int queued = peek(NULL, 0), count = queued < limit ? queued : limit;
    if (count > 0 && EVR_ARRAY_RESERVE(&queue.room, (size_t)count))
        add_live(&queue.batch, queue.room.items, peek(queue.room.items, count));
}

static bool has_next(void)
{
    return queue.taken < queue.batch.count;
}

/* A take-over may come in the middle of a recorded batch, whose rest is then still handed out. */
static bool is_supplied(const evr_call *call)
{
    return call->is_replayed || (queue.is_supplied && has_next());
}

/* SDL makes a new copy of a window system's message each time. */
static bool was_foretold(const SDL_Event *event, bool got_one)
{
    if (!got_one || !has_next())
        return got_one == has_next();
    SDL_Event peeked;
    if (!event && peek(&peeked, 1) != 1)
        return false;
    const SDL_Event *live = event ? event : &peeked;
    const evr_sdl_input *next = &queue.batch.items[queue.taken], seen = evr_sdl_input_of(live);
    const size_t size = live->type == SDL_SYSWMEVENT ? sizeof(SDL_CommonEvent) : sizeof *live;
    return memcmp(live->padding, next->event.padding, size) == 0 &&
           memcmp(seen.window_system, next->window_system, sizeof seen.window_system) == 0;
}

static bool read_surprise(evr_call *call, bool is_surprise)
{
    return !evr_sdl_session.compares_format_1 &&
           EVR_READ_IN(call, EVR_FORM_POLL, "SDL queue changed", 0, NULL, 0, is_surprise);
}

bool evr_sdl_was_polled_in_frame(void)
{
    return queue.frames_swapped == evr_frames_ended() + 1;
}

/* A game may poll thousands of times a frame, so most empty swaps are left out. One in each frame
 * stays, for the inputs that someone adds to the text form. */
static bool needs_swap(evr_call *call, bool has_news)
{
    return !evr_sdl_session.captures || !evr_sdl_was_polled_in_frame() ||
           read_surprise(call, has_news);
}

static void swap(evr_call *call, evr_sdl_inputs *inputs)
{
    queue.frames_swapped = evr_frames_ended() + 1;
    evr_sdl_swap(call, EVR_SDL_QUEUE_BUS, inputs);
    for (size_t i = 0; call->is_replayed && i < inputs->count; i++)
        evr_sdl_held_input_follow(&inputs->items[i].event);
}

/* A request that the program pushed for itself is in the batch too, and must come only once. */
static void drop_live_events(void)
{
    SDL_Event closing;
    evr_sdl.PumpEvents();
    if (!evr_sdl_drop_live_events(&closing) || evr_sdl_session.is_headless ||
        evr_sdl_has_filtered())
        return;
    for (size_t i = 0; i < queue.batch.count; i++)
        if (evr_sdl_asks_to_close(&queue.batch.items[i].event))
            return;
    add_live(&queue.batch, &closing, 1);
}

void evr_sdl_queue_go_live(Uint32 lead_ms)
{
    evr_sdl.PumpEvents();
    evr_sdl_drop_live_events(&(SDL_Event){0});
    evr_sdl_keyboard_release();
    queue.lead_ms = lead_ms;
    evr_sdl_held_input_release();
}

static void replace_batch(evr_call *call, const SDL_Event *event, bool got_one, bool starts_cycle)
{
    evr_sdl_keyboard_follow(call);
    clear_batch();
    if (got_one && event)
        add_live(&queue.batch, event, 1);
    if (got_one && (starts_cycle || !event))
        add_queued(starts_cycle ? INT32_MAX : 1);
    queue.is_supplied = call->is_replayed;
    swap(call, &queue.batch);
    if (call->is_replayed && starts_cycle) {
        drop_live_events();
        evr_sdl_keyboard_restore();
    }
}

static bool give(evr_sdl_input *input, SDL_Event *event, bool is_taken, size_t passed)
{
    if (is_taken && evr_sdl_asks_to_close(&input->event))
        evr_sdl_drop_live_events(&(SDL_Event){0});
    return evr_sdl_hand_over(input, event, is_taken, passed);
}

static bool give_next(SDL_Event *event)
{
    if (!event)
        return has_next();
    while (has_next())
        if (give(&queue.batch.items[queue.taken++], event, true, 0))
            return true;
    /* Some programs look at the event whatever the result, and SDL leaves this there. */
    if (!evr_sdl_session.compares_format_1 && evr_sdl.EventState(SDL_POLLSENTINEL, SDL_QUERY))
        *event = (SDL_Event){.common.type = SDL_POLLSENTINEL};
    return false;
}

/* Only a recording that was edited or shrunk has a wait with no end and no event. */
static bool waits_on(const evr_call *call, bool is_endless)
{
    const evr_supplier *supplier = call->is_replayed ? evr_current_supplier() : NULL;
    return supplier && is_endless && !has_next() && !supplier->manner().is_over;
}

static void start_cycle(evr_call *call, const SDL_Event *event, bool got_one, bool is_endless)
{
    for (;;) {
        const uint64_t frames = evr_frames_ended();
        if (needs_swap(call, got_one || evr_sdl_keys_have_changed()))
            replace_batch(call, event, got_one, true);
        if (!evr_sdl_session.compares_format_1)
            evr_call_end_frame(call, EVR_FRAME_BY_POLLING);
        if (!waits_on(call, is_endless))
            return;
        if (frames == evr_frames_ended())
            evr_call_end_frame_anyway(call);
    }
}

typedef enum patience {
    POLLS,
    WAITS,
    WAITS_ENDLESSLY
} patience;

/* `event` and `got_one` are what SDL gave, unless it is a replay. */
static int follow_poll(evr_call *call, SDL_Event *event, bool got_one, patience how)
{
    const bool supplies = is_supplied(call);
    add_lead(event, got_one);
    evr_sdl_callbacks_close(call);
    if (!queue.is_in_cycle || (how != POLLS && !has_next())) {
        start_cycle(call, event, got_one, how == WAITS_ENDLESSLY);
        /* Failures are told apart by the record before them, so every event follows the same one.
         */
        if (evr_sdl_session.captures && has_next())
            read_surprise(call, false);
    } else if (read_surprise(call, !supplies && (!was_foretold(event, got_one) ||
                                                 evr_sdl_keys_have_changed()))) {
        replace_batch(call, event, got_one, false);
    }
    if (supplies)
        got_one = give_next(event);
    else if (event && has_next())
        queue.taken++;
    queue.is_in_cycle = got_one;
    return got_one;
}

EVR_WRAPPER(int, SDL_PollEvent, (SDL_Event * event))
{
    EVR_SDL_INPUT_CALL(SDL_PollEvent);
    if (!call.is_captured)
        return EVR_REAL(SDL_PollEvent)(event);
    evr_sdl_callbacks_open(&call);
    return follow_poll(&call, event, !is_supplied(&call) && EVR_REAL(SDL_PollEvent)(event), POLLS);
}

EVR_WRAPPER(int, SDL_WaitEventTimeout, (SDL_Event * event, int timeout_ms))
{
    EVR_SDL_INPUT_CALL(SDL_WaitEventTimeout);
    if (!call.is_captured)
        return EVR_REAL(SDL_WaitEventTimeout)(event, timeout_ms);
    evr_sdl_callbacks_open(&call);
    evr_sdl_mark_waiting(true);
    const bool got_one = !is_supplied(&call) && EVR_REAL(SDL_WaitEventTimeout)(event, timeout_ms);
    evr_sdl_mark_waiting(false);
    return follow_poll(&call, event, got_one, timeout_ms < 0 ? WAITS_ENDLESSLY : WAITS);
}

EVR_WRAPPER(int, SDL_WaitEvent, (SDL_Event * event))
{
    EVR_SDL_INPUT_CALL(SDL_WaitEvent);
    if (!call.is_captured)
        return EVR_REAL(SDL_WaitEvent)(event);
    evr_sdl_callbacks_open(&call);
    evr_sdl_mark_waiting(true);
    const bool got_one = !is_supplied(&call) && EVR_REAL(SDL_WaitEvent)(event);
    evr_sdl_mark_waiting(false);
    return follow_poll(&call, event, got_one, WAITS_ENDLESSLY);
}

EVR_WRAPPER(void, SDL_PumpEvents, (void))
{
    EVR_SDL_INPUT_CALL(SDL_PumpEvents);
    evr_sdl_callbacks_open(&call);
    EVR_REAL(SDL_PumpEvents)();
    evr_sdl_callbacks_close(&call);
    if (call.is_captured)
        evr_sdl_keyboard_follow(&call);
}

static size_t count_earlier_twins(const evr_sdl_input *input)
{
    size_t count = 0;
    for (const evr_sdl_input *each = queue.peeped.items; each < input; each++)
        count += each->lacks_address && evr_sdl_look_alike(&each->event.user, &input->event.user);
    return count;
}

static int give_peeped(SDL_Event *events, int room, bool takes, Uint32 first_type, Uint32 last_type)
{
    int count = 0;
    for (size_t i = 0; i < queue.peeped.count && count < room; i++) {
        evr_sdl_input *input = &queue.peeped.items[i];
        const size_t passed = !takes && input->lacks_address ? count_earlier_twins(input) : 0;
        count += is_between(&input->event, first_type, last_type) &&
                 give(input, &events[count], takes, passed);
    }
    return count;
}

EVR_WRAPPER(int, SDL_PeepEvents,
            (SDL_Event * events, int room, SDL_eventaction action, Uint32 first_type,
             Uint32 last_type))
{
    EVR_SDL_INPUT_CALL(SDL_PeepEvents);
    for (int i = 0; action == SDL_ADDEVENT && events && i < room; i++)
        evr_sdl_check_push(&call, &events[i]);
    if (!call.is_captured || action == SDL_ADDEVENT)
        return EVR_REAL(SDL_PeepEvents)(events, room, action, first_type, last_type);
    int count = EVR_SDL_LIVE(EVR_REAL(SDL_PeepEvents)(events, room, action, first_type, last_type));
    add_lead(events, count);
    if (!events)
        return (int)evr_sdl_activity(&call, count, "count");
    if (evr_sdl_activity(&call, count < 0, "failed"))
        return -1;
    if (!needs_swap(&call, count > 0))
        return 0;
    clear(&queue.peeped);
    add_live(&queue.peeped, events, count);
    swap(&call, &queue.peeped);
    if (call.is_replayed)
        count = give_peeped(events, room, action == SDL_GETEVENT, first_type, last_type);
    if (action == SDL_GETEVENT)
        remove_from_batch(first_type, last_type, (size_t)count);
    return count;
}

EVR_WRAPPER(SDL_bool, SDL_HasEvent, (Uint32 type))
{
    EVR_SDL_INPUT_CALL(SDL_HasEvent);
    return evr_sdl_activity(&call, EVR_REAL(SDL_HasEvent)(type), "%#x", type) != 0;
}

EVR_WRAPPER(SDL_bool, SDL_HasEvents, (Uint32 first_type, Uint32 last_type))
{
    EVR_SDL_INPUT_CALL(SDL_HasEvents);
    return evr_sdl_activity(&call, EVR_REAL(SDL_HasEvents)(first_type, last_type), "%#x to %#x",
                            first_type, last_type) != 0;
}

EVR_WRAPPER(void, SDL_FlushEvent, (Uint32 type))
{
    EVR_SDL_INPUT_CALL(SDL_FlushEvent);
    EVR_SDL_REQUEST("%#x", type);
    EVR_REAL(SDL_FlushEvent)(type);
    if (call.is_captured)
        evr_sdl_queue_flushed(type, type);
}

EVR_WRAPPER(void, SDL_FlushEvents, (Uint32 first_type, Uint32 last_type))
{
    EVR_SDL_INPUT_CALL(SDL_FlushEvents);
    EVR_SDL_REQUEST("%#x to %#x", first_type, last_type);
    EVR_REAL(SDL_FlushEvents)(first_type, last_type);
    if (call.is_captured)
        evr_sdl_queue_flushed(first_type, last_type);
}

EVR_WRAPPER(Uint8, SDL_EventState, (Uint32 type, int state))
{
    EVR_SDL_INPUT_CALL(SDL_EventState);
    if (state != SDL_QUERY)
        EVR_SDL_REQUEST("%#x %d", type, state);
    const Uint8 before = EVR_REAL(SDL_EventState)(type, state);
    if (call.is_captured && before == SDL_ENABLE && state == SDL_DISABLE)
        evr_sdl_queue_flushed(type, type);
    return before;
}

EVR_WRAPPER(void, SDL_Quit, (void))
{
    EVR_SDL_INPUT_CALL(SDL_Quit);
    if (call.is_captured) {
        evr_sdl_queue_restart();
        evr_sdl_keyboard_hear_of(call.function);
        evr_sdl_destroy_buses();
    }
    /* SDL waits here for its threads, which may be waiting to run a callback. */
    evr_sdl_callbacks_stop_waiting();
    EVR_REAL(SDL_Quit)();
    evr_sdl_filters_expire();
}

/* clang-format off */
EVR_SDL_FAMILY(evr_sdl_queue_calls,
    EVR_WRAPS(SDL_PollEvent) EVR_WRAPS(SDL_WaitEventTimeout) EVR_WRAPS(SDL_WaitEvent)
    EVR_WRAPS(SDL_PumpEvents) EVR_WRAPS(SDL_Quit) EVR_WRAPS(SDL_PeepEvents) EVR_WRAPS(SDL_HasEvent)
    EVR_WRAPS(SDL_HasEvents) EVR_WRAPS(SDL_FlushEvent) EVR_WRAPS(SDL_FlushEvents)
    EVR_WRAPS(SDL_EventState));
/* clang-format on */
