/* SDL's array of held keys, which a program may keep and read with no further call. */
#ifndef EVR_CAPTURE_SDL_KEYBOARD_H
#define EVR_CAPTURE_SDL_KEYBOARD_H

#include "capture/sdl/library.h"

void evr_sdl_keyboard_restart(void);

/* The program has called that function, perhaps outside a session. Any thread may call this. */
void evr_sdl_keyboard_hear_of(const char *function);

/* The rest do nothing until the program has asked for the array. */

/* Since they were last recorded. */
bool evr_sdl_keys_have_changed(void);

/* Records the array, or fills it in from the recording. */
void evr_sdl_keyboard_follow(evr_call *call);

/* For a replay, after SDL may have written a live key into the array. */
void evr_sdl_keyboard_restore(void);

/* At a take-over: no key is held. */
void evr_sdl_keyboard_release(void);

#endif
