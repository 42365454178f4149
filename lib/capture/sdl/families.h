/* SDL's calls, by the file that wraps them. */
#ifndef EVR_CAPTURE_SDL_FAMILIES_H
#define EVR_CAPTURE_SDL_FAMILIES_H

#include "capture/sdl/library.h"

/* Input and time, which evr/sdl2.h brings too. */
extern const evr_sdl_family evr_sdl_queue_calls, evr_sdl_filter_calls, evr_sdl_keyboard_calls,
    evr_sdl_pointer_calls, evr_sdl_device_calls, evr_sdl_clock_calls;

/* Only for --capture. */
extern const evr_sdl_family evr_sdl_timer_calls, evr_sdl_window_calls, evr_sdl_system_calls,
    evr_sdl_audio_calls, evr_sdl_mixer_calls, evr_sdl_music_calls, evr_sdl_request_calls,
    evr_sdl_cursor_calls;

/* The same, but libraries such as SDL_image make these for the program. */
extern const evr_sdl_family evr_sdl_renderer_calls, evr_sdl_texture_calls, evr_sdl_drawing_calls,
    evr_sdl_surface_calls;

#endif
