/* All that a build without SDL's headers has of this folder. */
#include "capture/sdl.h"
#include "intercept/imports.h"

bool evr_sdl_can_capture(evr_error *error)
{
    return !evr_find_function("SDL_GetWindowID") ||
           EVR_FAIL(error, EVR_ERROR_STATE,
                    "this program uses SDL, and evr was built without SDL's headers; install "
                    "libsdl2-dev, and build evr again");
}

void evr_sdl_start(uint32_t session, bool captures)
{
    (void)session;
    (void)captures;
}

bool evr_sdl_takes_in(const char *function)
{
    (void)function;
    return false;
}

void evr_sdl_name_music(const void *music, const char *name)
{
    (void)music;
    (void)name;
}

void evr_sdl_go_live(void)
{
}

void evr_sdl_stop(void)
{
}
