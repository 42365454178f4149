#include "capture/sdl/headless.h"

#include "base/own_calls.h"
#include "capture/take_over.h"

#include <stdlib.h>

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

bool evr_sdl_can_be_watched(evr_replay_manner manner)
{
    EVR_OWN_CALLS;
    return evr_take_over_is_wanted() ||
           (manner.is_paced && (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")));
}

/* A variable outranks the program's hints. Only the first of these video drivers has OpenGL. */
void evr_sdl_choose_drivers(void)
{
    static const char *const settings[][2] = {{"SDL_VIDEODRIVER", "offscreen,dummy"},
                                              {"SDL_AUDIODRIVER", "dummy"},
                                              {"SDL_FRAMEBUFFER_ACCELERATION", "0"},
                                              {"SDL_NO_SIGNAL_HANDLERS", "1"}};
    EVR_OWN_CALLS;
    EVR_KEEP_ERRNO;
    for (size_t i = 0; evr_sdl_session.is_headless && i < EVR_COUNT_OF(settings); i++)
        setenv(settings[i][0], settings[i][1], true);
}
