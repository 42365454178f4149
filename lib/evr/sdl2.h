/* Optional: SDL2's events, input state and time, made replayable. docs/porting.md has an example.
 *
 * Each function stands in for the SDL one of the same name, on the thread that runs the logic.
 * Define EVR_SDL_REDIRECT first, and the rest of the file calls them by SDL's own names.
 *
 * Events are inputs on a bus named "sdl", with one swap each time that the program empties the
 * queue. In a replay the live ones are dropped, but for a request to close. */
#ifndef EVR_SDL2_H
#define EVR_SDL2_H

#include "../evr.h"
#include "detail/sdl2_events.h"

#define EVR_SDL_BATCH_ 128

/* Weak, so that all the files of a program share one, with no library to hold it. */
typedef struct evr_sdl_state_ {
    evr_bus *bus;
    SDL_Event batch[EVR_SDL_BATCH_ + 1]; /* the last place is for a live request to close */
    int count, taken;
    bool follows_keys;
    Uint8 keys[SDL_NUM_SCANCODES];
} evr_sdl_state_;

/* NOLINTNEXTLINE(readability-redundant-declaration) */
extern evr_sdl_state_ evr_sdl_;
__attribute__((weak, visibility("default"))) evr_sdl_state_ evr_sdl_;

static inline int evr_sdl_held_key_after_(int scancode)
{
    const Uint8 *live = SDL_GetKeyboardState(NULL);
    while (++scancode < SDL_NUM_SCANCODES)
        if (live[scancode])
            return scancode;
    return 0;
}

/* The held keys are read in rising order, and then a zero, so an idle keyboard costs one read. */
static inline void evr_sdl_read_keys_(void)
{
    SDL_zeroa(evr_sdl_.keys);
    for (int last = 0;;) {
        const int held = EVR_POLL("SDL held key", 0, evr_sdl_held_key_after_(last));
        if (held <= last || held >= SDL_NUM_SCANCODES)
            return;
        evr_sdl_.keys[held] = 1;
        last = held;
    }
}

static inline void evr_sdl_pump_events(void)
{
    SDL_PumpEvents();
    if (evr_sdl_.follows_keys)
        evr_sdl_read_keys_();
}

static inline void evr_sdl_receive_(const evr_event *input, void *user)
{
    (void)user;
    if (evr_sdl_.count < EVR_SDL_BATCH_)
        evr_sdl_unpack_(input, &evr_sdl_.batch[evr_sdl_.count++]);
}

static inline bool evr_sdl_open_bus_(void)
{
    evr_bus *bus = evr_bus_create("sdl");
    if (bus && evr_sdl_register_(bus) &&
        evr_watch_at(bus, EVR_EVERYTHING, evr_sdl_receive_, NULL, NULL, "SDL_PollEvent", EVR_SITE)
            .id)
        evr_sdl_.bus = bus;
    else
        evr_bus_destroy(bus);
    return evr_sdl_.bus != NULL;
}

static inline bool evr_sdl_asks_to_close_(const SDL_Event *event)
{
    return event->type == SDL_QUIT ||
           (event->type == SDL_WINDOWEVENT && event->window.event == SDL_WINDOWEVENT_CLOSE);
}

/* A request that the program pushed for itself is in the recording too, and must come only once. */
static inline void evr_sdl_pass_on_closing_(const SDL_Event *request)
{
    for (int i = 0; i < evr_sdl_.count; i++)
        if (evr_sdl_asks_to_close_(&evr_sdl_.batch[i]))
            return;
    evr_sdl_.batch[evr_sdl_.count++] = *request;
}

static inline void evr_sdl_swap_(void)
{
    SDL_Event live, closing;
    const evr_budget room = {EVR_SDL_BATCH_, 0};
    SDL_zero(closing);
    evr_sdl_pump_events();
    /* A replay takes all that there is, so that nothing live waits for a later swap. */
    for (int left = evr_is_replaying() ? UINT16_MAX : EVR_SDL_BATCH_;
         left > 0 && SDL_PeepEvents(&live, 1, SDL_GETEVENT, SDL_FIRSTEVENT, SDL_LASTEVENT) > 0;
         left--) {
        if (!evr_is_replaying())
            (void)evr_sdl_post_(evr_sdl_.bus, &live);
        else if (evr_sdl_asks_to_close_(&live) && closing.type != SDL_QUIT)
            closing = live;
        else
            evr_sdl_free_text_(&live);
    }
    evr_sdl_.count = evr_sdl_.taken = 0;
    evr_dispatch_at(evr_sdl_.bus, &room, EVR_SITE);
    if (closing.type)
        evr_sdl_pass_on_closing_(&closing);
}

static inline int evr_sdl_take_(SDL_Event *event)
{
    if (evr_sdl_.taken == evr_sdl_.count) {
        evr_sdl_.count = evr_sdl_.taken = 0;
        return 0;
    }
    if (event)
        *event = evr_sdl_.batch[evr_sdl_.taken++];
    return 1;
}

/* As in SDL, a zero follows the last event of a batch, and only the call after that looks again. */
static inline int evr_sdl_poll_event(SDL_Event *event)
{
    if (!evr_sdl_.bus && !evr_sdl_open_bus_())
        return SDL_PollEvent(event);
    if (!evr_sdl_.count)
        evr_sdl_swap_();
    return evr_sdl_take_(event);
}

/* A replay does not wait. A negative timeout is none. */
static inline int evr_sdl_wait_event_timeout(SDL_Event *event, int timeout_ms)
{
    if (!evr_sdl_.bus && !evr_sdl_open_bus_())
        return SDL_WaitEventTimeout(event, timeout_ms);
    for (bool again = true; again && evr_sdl_.taken == evr_sdl_.count;) {
        again = evr_is_replaying() ? !evr_replay_is_over()
                                   : SDL_WaitEventTimeout(NULL, timeout_ms) != 0;
        again = again && timeout_ms < 0;
        evr_sdl_swap_();
    }
    return evr_sdl_take_(event);
}

static inline int evr_sdl_wait_event(SDL_Event *event)
{
    return evr_sdl_wait_event_timeout(event, -1);
}

/* As in SDL, the array may be kept, and changes when events are pumped. */
static inline const Uint8 *evr_sdl_get_keyboard_state(int *key_count)
{
    if (!evr_sdl_.follows_keys)
        evr_sdl_read_keys_();
    evr_sdl_.follows_keys = true;
    if (key_count)
        *key_count = SDL_NUM_SCANCODES;
    return evr_sdl_.keys;
}

static inline SDL_Keymod evr_sdl_get_mod_state(void)
{
    return EVR_POLL("SDL modifiers", KMOD_NONE, SDL_GetModState());
}

static inline Uint32 evr_sdl_read_mouse_(Uint32 (*get_state)(int *, int *), const char *x_name,
                                         const char *y_name, int *x, int *y)
{
    int live_x = 0, live_y = 0;
    const Uint32 live_buttons = get_state(&live_x, &live_y);
    if (x)
        *x = EVR_POLL(x_name, 0, live_x);
    if (y)
        *y = EVR_POLL(y_name, 0, live_y);
    return EVR_POLL("SDL mouse buttons", 0, live_buttons);
}

static inline Uint32 evr_sdl_get_mouse_state(int *x, int *y)
{
    return evr_sdl_read_mouse_(SDL_GetMouseState, "SDL mouse x", "SDL mouse y", x, y);
}

static inline Uint32 evr_sdl_get_relative_mouse_state(int *x, int *y)
{
    return evr_sdl_read_mouse_(SDL_GetRelativeMouseState, "SDL mouse dx", "SDL mouse dy", x, y);
}

static inline Uint32 evr_sdl_get_ticks(void)
{
    return EVR_CLOCK("SDL ticks", SDL_GetTicks());
}

static inline Uint64 evr_sdl_get_ticks64(void)
{
    return EVR_CLOCK("SDL ticks64", SDL_GetTicks64());
}

static inline Uint64 evr_sdl_get_performance_counter(void)
{
    return EVR_CLOCK("SDL counter", SDL_GetPerformanceCounter());
}

static inline Uint64 evr_sdl_get_performance_frequency(void)
{
    return EVR_VALUE("SDL frequency", SDL_GetPerformanceFrequency());
}

/* A replay does not sleep here; its speed option sets the pace. */
static inline void evr_sdl_delay(Uint32 duration_ms)
{
    if (!evr_is_replaying())
        SDL_Delay(duration_ms);
}

/* Also forgets the bus and what was not yet polled, so that a test can start again. */
static inline void evr_sdl_quit(void)
{
    while (evr_sdl_.taken < evr_sdl_.count)
        evr_sdl_free_text_(&evr_sdl_.batch[evr_sdl_.taken++]);
    evr_bus_destroy(evr_sdl_.bus);
    SDL_zero(evr_sdl_);
    SDL_Quit();
}

#ifdef EVR_SDL_REDIRECT
#define SDL_PumpEvents evr_sdl_pump_events
#define SDL_PollEvent evr_sdl_poll_event
#define SDL_WaitEvent evr_sdl_wait_event
#define SDL_WaitEventTimeout evr_sdl_wait_event_timeout
#define SDL_GetKeyboardState evr_sdl_get_keyboard_state
#define SDL_GetModState evr_sdl_get_mod_state
#define SDL_GetMouseState evr_sdl_get_mouse_state
#define SDL_GetRelativeMouseState evr_sdl_get_relative_mouse_state
#define SDL_GetTicks evr_sdl_get_ticks
#define SDL_GetTicks64 evr_sdl_get_ticks64
#define SDL_GetPerformanceCounter evr_sdl_get_performance_counter
#define SDL_GetPerformanceFrequency evr_sdl_get_performance_frequency
#define SDL_Delay evr_sdl_delay
#define SDL_Quit evr_sdl_quit
#endif

#endif
