/* SDL's clocks at a take-over. */
#ifndef EVR_CAPTURE_SDL_TIME_H
#define EVR_CAPTURE_SDL_TIME_H

#include "capture/sdl/library.h"

/* Has them go on from here, even if the program does not read them for a while. Returns how far its
 * ticks are ahead of SDL's. */
Uint32 evr_sdl_clocks_go_live(void);

#endif
