/* Without a display, drawing would take most of a replay's time, and its pixels are needed only for
 * a picture. So what is drawn on the screen is only listed, and the list is dropped when its frame
 * has matched. It is drawn after all if it is wanted, or before anything that it depends on
 * changes. Textures that are targets last beyond a frame, and are always drawn on at once. */
#ifndef EVR_CAPTURE_SDL_DEFERRED_H
#define EVR_CAPTURE_SDL_DEFERRED_H

#include "capture/sdl/digests.h"

typedef enum evr_sdl_shape {
    EVR_SDL_CLEAR,
    EVR_SDL_POINTS,
    EVR_SDL_LINES,
    EVR_SDL_OUTLINES, /* with no items, of the whole target; likewise the next */
    EVR_SDL_RECTANGLES,
    EVR_SDL_COPY,
    EVR_SDL_TRIANGLES
} evr_sdl_shape;

/* The item of a copy. It has no padding. */
typedef struct evr_sdl_copy {
    double angle;
    SDL_Rect source;
    SDL_FRect place;
    SDL_FPoint centre;
    int32_t flip;
    uint8_t has_source, has_place, has_centre, unused;
} evr_sdl_copy;

/* Any of the renderer's drawing calls, with floats for its numbers. */
typedef struct evr_sdl_drawing {
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    evr_sdl_shape shape;
    SDL_Color colour; /* the renderer's, or what the texture is multiplied by */
    SDL_BlendMode blend;
    evr_bytes items; /* points, rectangles, vertices or a copy */
} evr_sdl_drawing;

/* All of this is for the logic thread. False if it must be drawn now after all. */
bool evr_sdl_defer(const evr_sdl_drawing *drawing, evr_sdl_canvas *source);

void evr_sdl_draw_deferred(void);
void evr_sdl_drop_deferred(const SDL_Renderer *renderer);

/* Draws them only if one needs that texture. */
void evr_sdl_before_changing(const evr_sdl_canvas *texture);

/* False unless a drawing needs the texture, which is then destroyed after it. */
bool evr_sdl_defer_destroying(SDL_Texture *texture, const evr_sdl_canvas *canvas);

#endif
