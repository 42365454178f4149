/* SDL's clocks, delays and timers, and the waits that a timer may end. */
#include "capture/sdl/time.h"

#include "bus/thread.h"
#include "capture/continued_clocks.h"
#include "capture/frames.h"
#include "capture/sdl/callbacks.h"
#include "capture/sdl/facts.h"
#include "capture/sdl/families.h"
#include "capture/sdl/queue.h"
#include "capture/sdl/requests.h"

enum {
    /* A loop of shorter delays that never ends a frame has hung. */
    LONG_DELAY_MS = 100,
    IDLE_FRAME_MS = 200
};

#define TICKS_READ "SDL ticks"
#define LONG_TICKS_READ "SDL ticks64"
#define COUNTER_READ "SDL counter"

static Uint32 lead_of(const char *name, uint64_t live)
{
    return (Uint32)(evr_clocks_continue(name, EVR_KIND_I64, live) - live);
}

Uint32 evr_sdl_clocks_go_live(void)
{
    const Uint32 lead = evr_sdl.GetTicks ? lead_of(TICKS_READ, evr_sdl.GetTicks()) : 0;
    const Uint32 long_lead =
        evr_sdl.GetTicks64 ? lead_of(LONG_TICKS_READ, evr_sdl.GetTicks64()) : 0;
    if (evr_sdl.GetPerformanceCounter)
        lead_of(COUNTER_READ, evr_sdl.GetPerformanceCounter());
    return lead ? lead : long_lead;
}

EVR_WRAPPER(Uint32, SDL_GetTicks, (void))
{
    EVR_SDL_INPUT_CALL(SDL_GetTicks);
    return (Uint32)EVR_CALL_CLOCK(TICKS_READ, EVR_REAL(SDL_GetTicks)());
}

EVR_WRAPPER(Uint64, SDL_GetTicks64, (void))
{
    EVR_SDL_INPUT_CALL(SDL_GetTicks64);
    return (Uint64)EVR_CALL_CLOCK(LONG_TICKS_READ, EVR_REAL(SDL_GetTicks64)());
}

EVR_WRAPPER(Uint64, SDL_GetPerformanceCounter, (void))
{
    EVR_SDL_INPUT_CALL(SDL_GetPerformanceCounter);
    return (Uint64)EVR_CALL_CLOCK(COUNTER_READ, EVR_REAL(SDL_GetPerformanceCounter)());
}

EVR_WRAPPER(Uint64, SDL_GetPerformanceFrequency, (void))
{
    EVR_SDL_INPUT_CALL(SDL_GetPerformanceFrequency);
    return (Uint64)EVR_CALL_VALUE("SDL frequency", EVR_REAL(SDL_GetPerformanceFrequency)());
}

/* A menu may poll and sleep for minutes, and show nothing new. That is not a frame that has hung.
 */
static void end_frame_if_idle(const evr_call *call, Uint32 duration_ms)
{
    static uint64_t frame, slept_ms;
    evr_call_end_frame(call, EVR_FRAME_BY_WAITING);
    slept_ms = (frame == evr_frames_ended() ? slept_ms : 0) + duration_ms;
    frame = evr_frames_ended();
    if (slept_ms >= IDLE_FRAME_MS && evr_sdl_was_polled_in_frame() && !evr_this_thread.calls_frame)
        evr_call_end_frame_anyway(call);
}

EVR_WRAPPER(void, SDL_Delay, (Uint32 duration_ms))
{
    EVR_SDL_INPUT_CALL(SDL_Delay);
    if (call.is_captured && evr_sdl_session.captures)
        end_frame_if_idle(&call, duration_ms);
    evr_call_follow_take_over(&call);
    const bool is_marked = call.is_captured && duration_ms >= LONG_DELAY_MS;
    evr_sdl_callbacks_open(&call);
    if (is_marked)
        evr_sdl_mark_waiting(true);
    if (!call.is_replayed)
        EVR_REAL(SDL_Delay)(duration_ms);
    if (is_marked)
        evr_sdl_mark_waiting(false);
    evr_sdl_callbacks_close(&call);
}

/* clang-format off */
EVR_SDL_FAMILY(evr_sdl_clock_calls,
    EVR_WRAPS(SDL_GetTicks) EVR_WRAPS(SDL_GetTicks64) EVR_WRAPS(SDL_GetPerformanceCounter)
    EVR_WRAPS(SDL_GetPerformanceFrequency) EVR_WRAPS(SDL_Delay));
/* clang-format on */

static Uint32 run_timer(Uint32 interval_ms, void *token)
{
    return (Uint32)evr_sdl_callback_run(token, (int)interval_ms, NULL);
}

/* The recording says when each timer ran, so a replay starts one only for a take-over to find. SDL
 * numbers its timers in turn, so they then have their recorded ids. */
EVR_WRAPPER(SDL_TimerID, SDL_AddTimer, (Uint32 interval_ms, SDL_TimerCallback callback, void *user))
{
    EVR_CALL(SDL_AddTimer);
    EVR_SDL_REQUEST(NULL);
    void *token = evr_sdl_callback_add(&call, EVR_SDL_TIMER, (evr_function)callback, user);
    if (!token)
        return EVR_REAL(SDL_AddTimer)(interval_ms, callback, user);
    return (SDL_TimerID)evr_sdl_fact(
        &call, EVR_SDL_KEPT(EVR_REAL(SDL_AddTimer)(interval_ms, run_timer, token)), NULL);
}

EVR_WRAPPER(SDL_bool, SDL_RemoveTimer, (SDL_TimerID id))
{
    EVR_CALL(SDL_RemoveTimer);
    EVR_SDL_REQUEST("%d", id);
    evr_sdl_callbacks_open(&call);
    const SDL_bool was_there = EVR_SDL_KEPT(EVR_REAL(SDL_RemoveTimer)(id));
    evr_sdl_callbacks_close(&call);
    return evr_sdl_fact(&call, was_there, NULL) != 0;
}

/* A replay first runs the callbacks that came during the wait, and then finds it over. */
#define WRAP_SEMAPHORE_WAIT(name, parameters, arguments)                                           \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        evr_sdl_callbacks_open(&call);                                                             \
        const int status = EVR_SDL_LIVE(EVR_REAL(name) arguments);                                 \
        evr_sdl_callbacks_close(&call);                                                            \
        return call.is_replayed ? EVR_REAL(name) arguments : status;                               \
    }

/* The callbacks need the mutex. A wait may end for no reason, so it can end after any of them. */
#define WRAP_CONDITION_WAIT(name, parameters, arguments)                                           \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        evr_sdl_callbacks_open(&call);                                                             \
        const int status = EVR_SDL_LIVE(EVR_REAL(name) arguments);                                 \
        const bool any_ran = evr_sdl_callbacks_close_under(&call, mutex);                          \
        return call.is_replayed && !any_ran ? EVR_REAL(name) arguments : status;                   \
    }

/* clang-format off */
WRAP_SEMAPHORE_WAIT(SDL_SemWait, (SDL_sem *semaphore), (semaphore))
WRAP_SEMAPHORE_WAIT(SDL_SemWaitTimeout, (SDL_sem *semaphore, Uint32 limit_ms), (semaphore, limit_ms))
WRAP_CONDITION_WAIT(SDL_CondWait, (SDL_cond *condition, SDL_mutex *mutex), (condition, mutex))
WRAP_CONDITION_WAIT(SDL_CondWaitTimeout, (SDL_cond *condition, SDL_mutex *mutex, Uint32 limit_ms),
                    (condition, mutex, limit_ms))

EVR_SDL_FAMILY(evr_sdl_timer_calls,
    EVR_WRAPS(SDL_AddTimer) EVR_WRAPS(SDL_RemoveTimer) EVR_WRAPS(SDL_SemWait)
    EVR_WRAPS(SDL_SemWaitTimeout) EVR_WRAPS(SDL_CondWait) EVR_WRAPS(SDL_CondWaitTimeout));
/* clang-format on */
