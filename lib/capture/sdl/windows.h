/* Windows. A replay has real ones, but all that the program learns of them is recorded. */
#ifndef EVR_CAPTURE_SDL_WINDOWS_H
#define EVR_CAPTURE_SDL_WINDOWS_H

#include "capture/sdl/library.h"

/* SDL_CreateWindow, for a captured call. */
SDL_Window *evr_sdl_create_window(evr_call *call, const char *title, SDL_Rect place, Uint32 flags);

#endif
