/* SDL2, for a captured program or one that includes evr/sdl2.h. A build without SDL's headers has
 * sdl/absent.c in place of the rest of that folder. */
#ifndef EVR_CAPTURE_SDL_H
#define EVR_CAPTURE_SDL_H

#include "base/error.h"

#include <stdint.h>

/* False if the process uses SDL2, and this build cannot capture that. */
bool evr_sdl_can_capture(evr_error *error);

/* On the logic thread of every session, once its hooks are installed. */
void evr_sdl_start(uint32_t session, bool captures);

/* Whether evr/sdl2.h has had that function redirected, without --capture. */
bool evr_sdl_takes_in(const char *function);

/* In a captured call: what checks are to call this Mix_Music. NULL forgets the name. */
void evr_sdl_name_music(const void *music, const char *name);

/* At a take-over, on the logic thread. */
void evr_sdl_go_live(void);

/* From any thread. */
void evr_sdl_stop(void);

#endif
