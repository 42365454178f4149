/* The keys and buttons that a replay has told the program are held. Nobody holds them when it is
 * taken over, so they are released then. */
#ifndef EVR_CAPTURE_SDL_HELD_INPUT_H
#define EVR_CAPTURE_SDL_HELD_INPUT_H

#include "capture/sdl/library.h"

void evr_sdl_held_input_restart(void);

/* For each recorded event. */
void evr_sdl_held_input_follow(const SDL_Event *event);

/* Puts the releases in SDL's queue. */
void evr_sdl_held_input_release(void);

#endif
