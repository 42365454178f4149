/* Optional: SDL2's input and time, recorded and replayed without --capture. docs/porting.md has an
 * example.
 *
 * Each function stands in for the SDL one of the same name. With no session, and in evr-bare, it is
 * that function. Define EVR_SDL_REDIRECT first, and the rest of the file calls them by SDL's own
 * names. A session then also takes in the program's other calls for SDL's input. */
#ifndef EVR_SDL2_H
#define EVR_SDL2_H

#include "../evr.h"

#include <SDL.h>

#if !SDL_VERSION_ATLEAST(2, 0, 18)
#error "evr/sdl2.h needs SDL 2.0.18 or later"
#endif

#include "detail/sdl2_calls.h"

/* Each macro passes on its caller's site. The function of the same name is for taking its address.
 */
/* clang-format off */
#define evr_sdl_pump_events() evr_sdl_pump_events_at_(EVR_SITE)
#define evr_sdl_poll_event(...) evr_sdl_poll_event_at_(EVR_SITE, __VA_ARGS__)
#define evr_sdl_wait_event(...) evr_sdl_wait_event_at_(EVR_SITE, __VA_ARGS__)
#define evr_sdl_wait_event_timeout(...) evr_sdl_wait_event_timeout_at_(EVR_SITE, __VA_ARGS__)
#define evr_sdl_get_keyboard_state(...) evr_sdl_get_keyboard_state_at_(EVR_SITE, __VA_ARGS__)
#define evr_sdl_get_mod_state() evr_sdl_get_mod_state_at_(EVR_SITE)
#define evr_sdl_get_mouse_state(...) evr_sdl_get_mouse_state_at_(EVR_SITE, __VA_ARGS__)
#define evr_sdl_get_relative_mouse_state(...) evr_sdl_get_relative_mouse_state_at_(EVR_SITE, __VA_ARGS__)
#define evr_sdl_get_ticks() evr_sdl_get_ticks_at_(EVR_SITE)
#define evr_sdl_get_ticks64() evr_sdl_get_ticks64_at_(EVR_SITE)
#define evr_sdl_get_performance_counter() evr_sdl_get_performance_counter_at_(EVR_SITE)
#define evr_sdl_get_performance_frequency() evr_sdl_get_performance_frequency_at_(EVR_SITE)
#define evr_sdl_delay(...) evr_sdl_delay_at_(EVR_SITE, __VA_ARGS__)
#define evr_sdl_quit() evr_sdl_quit_at_(EVR_SITE)
/* clang-format on */

#if defined(EVR_SDL_REDIRECT) && !defined(EVR_BARE)
__attribute__((constructor)) static void evr_sdl_announce_(void)
{
    evr_sdl_redirect();
}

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
