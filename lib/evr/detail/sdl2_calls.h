/* The functions behind the macros of evr/sdl2.h. */
#ifndef EVR_DETAIL_SDL2_CALLS_H
#define EVR_DETAIL_SDL2_CALLS_H

#ifdef EVR_BARE
#define EVR_SDL_(name, site) ((void)(site), name)
#else
#include "sdl2_route.h"

/* Those that have stand-ins, and those that the library needs for them. */
/* clang-format off */
#define EVR_SDL_FUNCTIONS_(X) \
    X(SDL_PumpEvents) X(SDL_PollEvent) X(SDL_WaitEvent) X(SDL_WaitEventTimeout) \
    X(SDL_GetKeyboardState) X(SDL_GetModState) X(SDL_GetMouseState) X(SDL_GetRelativeMouseState) \
    X(SDL_GetTicks) X(SDL_GetTicks64) X(SDL_GetPerformanceCounter) X(SDL_GetPerformanceFrequency) \
    X(SDL_Delay) X(SDL_Quit) \
    X(SDL_PeepEvents) X(SDL_FilterEvents) X(SDL_EventState) X(SDL_strdup) X(SDL_free)
/* clang-format on */

#ifdef __cplusplus
#define EVR_SDL_CAST_(Type, function) reinterpret_cast<Type>(function)
#else
#define EVR_SDL_CAST_(Type, function) ((Type)(function))
#endif

#define EVR_SDL_INDEX_(name) evr_index_of_##name,
#define EVR_SDL_ROW_(name) {#name, EVR_SDL_CAST_(evr_function, &(name))},

enum {
    EVR_SDL_FUNCTIONS_(EVR_SDL_INDEX_) EVR_SDL_FUNCTION_COUNT_
};

static inline const evr_sdl_function_ *evr_sdl_functions_(void)
{
    static const evr_sdl_function_ functions[EVR_SDL_FUNCTION_COUNT_ + 1] = {
        EVR_SDL_FUNCTIONS_(EVR_SDL_ROW_)};
    return functions;
}

#define EVR_SDL_(name, site)                                                                       \
    EVR_SDL_CAST_(__typeof__(&(name)),                                                             \
                  evr_sdl_route(evr_sdl_functions_(), evr_index_of_##name, site))
#endif

#define EVR_SDL_LIST_(...) __VA_ARGS__
#define EVR_SDL_NO_SITE_ "through a pointer"

/* `gives` is `return`, or nothing for a function with no result. */
#define EVR_SDL_DEFINE_(Result, gives, stand_in, name, parameters, arguments)                      \
    static inline Result stand_in##_at_(const char *site, EVR_SDL_LIST_ parameters)                \
    {                                                                                              \
        gives EVR_SDL_(name, site)(EVR_SDL_LIST_ arguments);                                       \
    }                                                                                              \
    static inline Result stand_in(EVR_SDL_LIST_ parameters)                                        \
    {                                                                                              \
        gives stand_in##_at_(EVR_SDL_NO_SITE_, EVR_SDL_LIST_ arguments);                           \
    }

#define EVR_SDL_DEFINE_PLAIN_(Result, gives, stand_in, name)                                       \
    static inline Result stand_in##_at_(const char *site)                                          \
    {                                                                                              \
        gives EVR_SDL_(name, site)();                                                              \
    }                                                                                              \
    static inline Result stand_in(void)                                                            \
    {                                                                                              \
        gives stand_in##_at_(EVR_SDL_NO_SITE_);                                                    \
    }

/* clang-format off */
EVR_SDL_DEFINE_PLAIN_(void, , evr_sdl_pump_events, SDL_PumpEvents)
EVR_SDL_DEFINE_(int, return, evr_sdl_poll_event, SDL_PollEvent, (SDL_Event *event), (event))
EVR_SDL_DEFINE_(int, return, evr_sdl_wait_event, SDL_WaitEvent, (SDL_Event *event), (event))
EVR_SDL_DEFINE_(int, return, evr_sdl_wait_event_timeout, SDL_WaitEventTimeout,
                (SDL_Event *event, int timeout_ms), (event, timeout_ms))
EVR_SDL_DEFINE_(const Uint8 *, return, evr_sdl_get_keyboard_state, SDL_GetKeyboardState,
                (int *key_count), (key_count))
EVR_SDL_DEFINE_PLAIN_(SDL_Keymod, return, evr_sdl_get_mod_state, SDL_GetModState)
EVR_SDL_DEFINE_(Uint32, return, evr_sdl_get_mouse_state, SDL_GetMouseState, (int *x, int *y), (x, y))
EVR_SDL_DEFINE_(Uint32, return, evr_sdl_get_relative_mouse_state, SDL_GetRelativeMouseState,
                (int *x, int *y), (x, y))
EVR_SDL_DEFINE_PLAIN_(Uint32, return, evr_sdl_get_ticks, SDL_GetTicks)
EVR_SDL_DEFINE_PLAIN_(Uint64, return, evr_sdl_get_ticks64, SDL_GetTicks64)
EVR_SDL_DEFINE_PLAIN_(Uint64, return, evr_sdl_get_performance_counter, SDL_GetPerformanceCounter)
EVR_SDL_DEFINE_PLAIN_(Uint64, return, evr_sdl_get_performance_frequency, SDL_GetPerformanceFrequency)
EVR_SDL_DEFINE_(void, , evr_sdl_delay, SDL_Delay, (Uint32 duration_ms), (duration_ms))
EVR_SDL_DEFINE_PLAIN_(void, , evr_sdl_quit, SDL_Quit)
/* clang-format on */

#endif
