/* What has been drawn, as hashes that do not depend on the driver.
 *
 * A *canvas* is a texture, or a renderer's screen. Its digest takes in the pixels that the program
 * gives it, and each call that draws on it, with the digest of any texture that is copied. So the
 * screen's digest covers all that went into the picture, and no pixel is ever read back. */
#ifndef EVR_CAPTURE_SDL_DIGESTS_H
#define EVR_CAPTURE_SDL_DIGESTS_H

#include "capture/sdl/library.h"

/* The settings that say where on a canvas a call draws. */
typedef enum evr_sdl_view_part {
    EVR_SDL_VIEWPORT,
    EVR_SDL_CLIP,
    EVR_SDL_SCALE,
    EVR_SDL_LOGICAL_SIZE,
    EVR_SDL_INTEGER_SCALE,
    EVR_SDL_VIEW_PARTS
} evr_sdl_view_part;

typedef struct evr_sdl_canvas {
    uint64_t digest;
    uint64_t view[EVR_SDL_VIEW_PARTS]; /* a hash of each one's arguments */
    SDL_BlendMode blend;               /* as the program set it, which a driver may refuse */
    SDL_Window *window;                /* a screen's, unless it is only a surface */

    /* A texture's. */
    const SDL_Texture *twin;
    Uint32 format;
    Uint32 chosen_format; /* by the program; 0 if by the driver */
    int width, height;
    uint64_t needed_by; /* the last batch of deferred drawings that copies it */
    SDL_Rect locked;
    const uint8_t *locked_pixels;
    int locked_pitch;
} evr_sdl_canvas;

/* All of this is for the logic thread. `owner` is a texture or a renderer. These two give NULL if
 * memory runs out, and the second also if no captured call made the owner. */
evr_sdl_canvas *evr_sdl_canvas_add(const void *owner);
evr_sdl_canvas *evr_sdl_canvas_of(const void *owner);
void evr_sdl_canvas_remove(const void *owner);
void evr_sdl_canvases_clear(void);

/* If the driver lacks a texture's format, SDL draws on a hidden twin, and names that as the target.
 */
void evr_sdl_canvas_add_twin(const SDL_Texture *texture, const SDL_Texture *twin);

uint64_t evr_sdl_hash(uint64_t seed, const void *data, size_t size);

/* The result does not depend on `pitch`, or on what lies between the rows. */
uint64_t evr_sdl_hash_rows(uint64_t seed, const void *pixels, int pitch, int row_size, int count);

/* Its format and palette too. `part` lies within it, and NULL is all. */
uint64_t evr_sdl_hash_surface(uint64_t seed, SDL_Surface *surface, const SDL_Rect *part);

#endif
