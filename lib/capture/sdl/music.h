/* Names for SDL_mixer's music, which cannot be looked into: where it was loaded from. */
#ifndef EVR_CAPTURE_SDL_MUSIC_H
#define EVR_CAPTURE_SDL_MUSIC_H

void evr_sdl_music_restart(void);

/* For the logic thread. It lasts until that music is freed. */
const char *evr_sdl_music_name(const void *music);

#endif
