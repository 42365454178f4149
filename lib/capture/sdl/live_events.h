/* What becomes of SDL's real queue in a replay. Its events are dropped, with two exceptions. A
 * request to close may be passed on. And a user event that holds an address stays, since only the
 * live one can give the recorded one its pointers. */
#ifndef EVR_CAPTURE_SDL_LIVE_EVENTS_H
#define EVR_CAPTURE_SDL_LIVE_EVENTS_H

#include "capture/sdl/inputs.h"

bool evr_sdl_asks_to_close(const SDL_Event *event);

/* In all that a recording has of an event that holds an address. */
bool evr_sdl_look_alike(const SDL_UserEvent *one, const SDL_UserEvent *other);

/* Drops what is queued. If that has a request to close, it is true and fills in `closing`. */
bool evr_sdl_drop_live_events(SDL_Event *closing);

/* Gives the program a supplied event, and its text too if it `is_taken`. It waits for a live event
 * whose pointers are needed, and is false if a rerun or a finished replay gets none. `passed` is
 * how many that look alike to look beyond. */
bool evr_sdl_hand_over(evr_sdl_input *input, SDL_Event *event, bool is_taken, size_t passed);

/* For SDL_FilterEvents. The live event that gave this one its pointers is dropped, or goes to the
 * back so that the next which looks alike is found. */
void evr_sdl_sweep_live_event(const SDL_Event *event, bool is_kept);

#endif
