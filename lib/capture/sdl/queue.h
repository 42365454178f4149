/* SDL's event queue. */
#ifndef EVR_CAPTURE_SDL_QUEUE_H
#define EVR_CAPTURE_SDL_QUEUE_H

#include "capture/sdl/library.h"

void evr_sdl_queue_restart(void);

/* At a take-over: drops what the user has done so far, and releases what the recording holds. */
void evr_sdl_queue_go_live(Uint32 lead_ms);

bool evr_sdl_was_polled_in_frame(void);

/* A captured call has taken these types out of SDL's queue. */
void evr_sdl_queue_flushed(Uint32 first_type, Uint32 last_type);

#endif
