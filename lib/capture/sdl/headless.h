/* A captured replay needs no display and no sound device, unless someone is watching it. */
#ifndef EVR_CAPTURE_SDL_HEADLESS_H
#define EVR_CAPTURE_SDL_HEADLESS_H

#include "capture/sdl/library.h"

/* It is going to be taken over; or it keeps to a speed, and there is a display. */
bool evr_sdl_can_be_watched(evr_replay_manner manner);

/* Before any call that may start a driver, since the program may have chosen its own meanwhile. */
void evr_sdl_choose_drivers(void);

#endif
