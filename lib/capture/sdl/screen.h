/* The check and the thumbnail of a screen that is shown, and naming what cannot be checked. */
#ifndef EVR_CAPTURE_SDL_SCREEN_H
#define EVR_CAPTURE_SDL_SCREEN_H

#include "capture/sdl/library.h"

void evr_sdl_screen_restart(void);

/* For a captured call that is about to show `renderer`'s screen, or else `surface`. */
void evr_sdl_check_screen(evr_call *call, uint64_t digest, SDL_Renderer *renderer,
                          SDL_Surface *surface);

/* Has a replay's verdict name this drawing. Any thread may call this. */
void evr_sdl_cannot_check(const char *what);

/* Whether a call that draws, or changes a texture, is captured. If it is not, that is named. */
bool evr_sdl_is_checked(const evr_call *call);

#endif
