/* Event filters and watches, and pushing, which runs them. */
#include "capture/sdl/callbacks.h"
#include "capture/sdl/facts.h"
#include "capture/sdl/families.h"
#include "capture/sdl/live_events.h"
#include "capture/sdl/queue.h"
#include "capture/sdl/requests.h"

#include <pthread.h>
#include <string.h>

/* The tokens of those that SDL has, oldest first. Any thread may remove one. */
static struct {
    pthread_mutex_t lock;
    EVR_ARRAY(void *) tokens;
} watches = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int run_filter(void *token, SDL_Event *event)
{
    return evr_sdl_callback_run(token, 0, event);
}

static void *add_filter(const evr_call *call, SDL_EventFilter filter, void *user)
{
    void *token = evr_sdl_callback_add(call, EVR_SDL_FILTER, (evr_function)filter, user);
    evr_sdl_callback_check_results(token);
    return token;
}

EVR_WRAPPER(void, SDL_SetEventFilter, (SDL_EventFilter filter, void *user))
{
    EVR_SDL_INPUT_CALL(SDL_SetEventFilter);
    EVR_SDL_REQUEST("%d", filter != NULL);
    void *token = add_filter(&call, filter, user);
    EVR_REAL(SDL_SetEventFilter)(token ? run_filter : filter, token ? token : user);
    if (call.is_captured)
        evr_sdl_queue_flushed(SDL_FIRSTEVENT, SDL_LASTEVENT);
}

EVR_WRAPPER(SDL_bool, SDL_GetEventFilter, (SDL_EventFilter * filter, void **user))
{
    SDL_EventFilter found = NULL;
    void *its_user = NULL;
    const SDL_bool is_set = EVR_REAL(SDL_GetEventFilter)(&found, &its_user);
    if (found == run_filter) {
        const evr_sdl_registration programs = evr_sdl_callback_of(its_user);
        found = (SDL_EventFilter)programs.function;
        its_user = programs.user;
    }
    if (filter)
        *filter = found;
    if (user)
        *user = its_user;
    return is_set;
}

EVR_WRAPPER(void, SDL_AddEventWatch, (SDL_EventFilter watch, void *user))
{
    EVR_SDL_INPUT_CALL(SDL_AddEventWatch);
    EVR_SDL_REQUEST(NULL);
    void *token = evr_sdl_callback_add(&call, EVR_SDL_FILTER, (evr_function)watch, user);
    pthread_mutex_lock(&watches.lock);
    void **place = token ? EVR_ARRAY_PUSH(&watches.tokens) : NULL;
    if (place)
        *place = token;
    pthread_mutex_unlock(&watches.lock);
    EVR_REAL(SDL_AddEventWatch)(place ? run_filter : watch, place ? token : user);
}

/* NULL if SDL has the watch itself. */
static void *take_watch(SDL_EventFilter watch, const void *user)
{
    void *token = NULL;
    pthread_mutex_lock(&watches.lock);
    for (size_t i = 0; i < watches.tokens.count && !token; i++) {
        void **place = &watches.tokens.items[i];
        const evr_sdl_registration each = evr_sdl_callback_of(*place);
        if (each.function != (evr_function)watch || each.user != user)
            continue;
        token = *place;
        memmove(place, place + 1, (--watches.tokens.count - i) * sizeof *place);
    }
    pthread_mutex_unlock(&watches.lock);
    return token;
}

EVR_WRAPPER(void, SDL_DelEventWatch, (SDL_EventFilter watch, void *user))
{
    EVR_SDL_INPUT_CALL(SDL_DelEventWatch);
    void *token = take_watch(watch, user);
    if (token)
        EVR_SDL_REQUEST(NULL);
    EVR_REAL(SDL_DelEventWatch)(token ? run_filter : watch, token ? token : user);
}

typedef struct sweep {
    SDL_EventFilter filter;
    void *user;
} sweep;

/* In a replay SDL's own queue has the events with pointers, which a filter may want gone. */
static int sweep_replayed(void *context, SDL_Event *event)
{
    const sweep *self = context;
    const SDL_Event before = *event;
    const int keeps = self->filter(self->user, event);
    evr_sdl_sweep_live_event(&before, keeps);
    return keeps;
}

EVR_WRAPPER(void, SDL_FilterEvents, (SDL_EventFilter filter, void *user))
{
    EVR_SDL_INPUT_CALL(SDL_FilterEvents);
    sweep replayed = {filter, user};
    void *token = call.is_replayed ? add_filter(&call, sweep_replayed, &replayed)
                                   : add_filter(&call, filter, user);
    evr_sdl_callbacks_open(&call);
    if (!call.is_replayed)
        EVR_REAL(SDL_FilterEvents)(token ? run_filter : filter, token ? token : user);
    evr_sdl_callbacks_close(&call);
    evr_sdl_callback_expire(token);
}

/* A replay pushes too, for the sake of any pointers, but only what the recorded filter let in. */
EVR_WRAPPER(int, SDL_PushEvent, (SDL_Event * event))
{
    EVR_SDL_INPUT_CALL(SDL_PushEvent);
    evr_sdl_check_push(&call, event);
    if (!call.is_captured || !evr_sdl_has_filtered())
        return EVR_REAL(SDL_PushEvent)(event);
    evr_sdl_callbacks_open(&call);
    const int live = EVR_SDL_LIVE(EVR_REAL(SDL_PushEvent)(event));
    evr_sdl_callbacks_close_push(&call, event);
    const int result = (int)evr_sdl_fact(&call, call.is_replayed ? 1 : live, NULL);
    if (call.is_replayed && result == 1)
        evr_sdl.PeepEvents(event, 1, SDL_ADDEVENT, 0, 0);
    return result;
}

#define WRAP_UPDATE(name)                                                                          \
    EVR_WRAPPER(void, name, (void))                                                                \
    {                                                                                              \
        EVR_SDL_INPUT_CALL(name);                                                                  \
        evr_sdl_callbacks_open(&call);                                                             \
        EVR_REAL(name)();                                                                          \
        evr_sdl_callbacks_close(&call);                                                            \
    }

WRAP_UPDATE(SDL_JoystickUpdate)
WRAP_UPDATE(SDL_GameControllerUpdate)

/* clang-format off */
EVR_SDL_FAMILY(evr_sdl_filter_calls,
    EVR_WRAPS(SDL_SetEventFilter) EVR_WRAPS(SDL_GetEventFilter) EVR_WRAPS(SDL_AddEventWatch)
    EVR_WRAPS(SDL_DelEventWatch) EVR_WRAPS(SDL_FilterEvents) EVR_WRAPS(SDL_PushEvent)
    EVR_WRAPS(SDL_JoystickUpdate) EVR_WRAPS(SDL_GameControllerUpdate));
/* clang-format on */
