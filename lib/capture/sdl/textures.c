/* Making and filling textures. Their digests take in the pixels as the program gives them. */
#include "base/hash.h"
#include "capture/sdl/deferred.h"
#include "capture/sdl/facts.h"
#include "capture/sdl/families.h"
#include "capture/sdl/screen.h"

/* NULL unless the call is captured, and the texture is known. */
static evr_sdl_canvas *about_to_change(const evr_call *call, const SDL_Texture *texture)
{
    evr_sdl_canvas *canvas = evr_sdl_is_checked(call) ? evr_sdl_canvas_of(texture) : NULL;
    evr_sdl_before_changing(canvas);
    return canvas;
}

/* One driver may refuse a size or format that another takes. */
static evr_sdl_canvas *admit(evr_call *call, SDL_Texture **texture)
{
    if (!evr_sdl_is_checked(call))
        return NULL;
    if (evr_sdl_fact(call, !*texture, "failed") && *texture) {
        evr_sdl.DestroyTexture(*texture);
        *texture = NULL;
    }
    evr_sdl_canvas *canvas = *texture ? evr_sdl_canvas_add(*texture) : NULL;
    if (!canvas)
        return NULL;
    evr_sdl.QueryTexture(*texture, &canvas->format, NULL, &canvas->width, &canvas->height);
    evr_sdl.GetTextureBlendMode(*texture, &canvas->blend);
    canvas->digest = evr_hash_word((uint64_t)canvas->width, (uint64_t)canvas->height);
    return canvas;
}

EVR_WRAPPER(SDL_Texture *, SDL_CreateTexture,
            (SDL_Renderer * renderer, Uint32 format, int access, int width, int height))
{
    EVR_CALL(SDL_CreateTexture);
    SDL_Texture *texture = EVR_REAL(SDL_CreateTexture)(renderer, format, access, width, height);
    evr_sdl_canvas *canvas = admit(&call, &texture);
    if (canvas)
        canvas->chosen_format = format;
    return texture;
}

EVR_WRAPPER(SDL_Texture *, SDL_CreateTextureFromSurface,
            (SDL_Renderer * renderer, SDL_Surface *surface))
{
    EVR_CALL(SDL_CreateTextureFromSurface);
    SDL_Texture *texture = EVR_REAL(SDL_CreateTextureFromSurface)(renderer, surface);
    evr_sdl_canvas *canvas = admit(&call, &texture);
    Uint32 key = 0;
    if (canvas) {
        const bool has_key =
            evr_sdl.HasColorKey(surface) && evr_sdl.GetColorKey(surface, &key) == 0;
        canvas->digest = evr_sdl_hash_surface((uint64_t)has_key << 32 | key, surface, NULL);
    }
    return texture;
}

EVR_WRAPPER(void, SDL_DestroyTexture, (SDL_Texture * texture))
{
    EVR_CALL(SDL_DestroyTexture);
    const bool is_checked = evr_sdl_is_checked(&call);
    if (!is_checked || !evr_sdl_defer_destroying(texture, evr_sdl_canvas_of(texture)))
        EVR_REAL(SDL_DestroyTexture)(texture);
    if (is_checked)
        evr_sdl_canvas_remove(texture);
}

/* The format of a texture that was made from a surface is the driver's choice. */
EVR_WRAPPER(int, SDL_QueryTexture,
            (SDL_Texture * texture, Uint32 *format, int *access, int *width, int *height))
{
    const int status = EVR_REAL(SDL_QueryTexture)(texture, format, access, width, height);
    if (status != 0 || !format)
        return status;
    EVR_CALL(SDL_QueryTexture);
    *format = (Uint32)evr_sdl_fact(&call, *format, "format");
    return status;
}

typedef struct plane {
    const uint8_t *pixels;
    int pitch;
} plane;

/* False if none of it is in the texture. */
static bool clip(const evr_sdl_canvas *canvas, const SDL_Rect *wanted, SDL_Rect *area)
{
    const SDL_Rect all = {0, 0, canvas->width, canvas->height};
    return evr_sdl.IntersectRect(wanted ? wanted : &all, &all, area);
}

/* Formats with the colours apart have them at half the size, in one plane or two. */
static void take_planes(evr_sdl_canvas *canvas, SDL_Rect area, plane first, plane second,
                        plane third)
{
    const bool is_whole = area.w == canvas->width && area.h == canvas->height;
    const int half_width = (area.w + 1) / 2, half_height = (area.h + 1) / 2;
    uint64_t digest = evr_sdl_hash(is_whole ? 0 : canvas->digest, &area, sizeof area);
    digest = evr_sdl_hash_rows(digest, first.pixels, first.pitch,
                               area.w * (int)SDL_BYTESPERPIXEL(canvas->format), area.h);
    if (second.pixels)
        digest = evr_sdl_hash_rows(digest, second.pixels, second.pitch,
                                   third.pixels ? half_width : 2 * half_width, half_height);
    if (third.pixels)
        digest = evr_sdl_hash_rows(digest, third.pixels, third.pitch, half_width, half_height);
    canvas->digest = digest;
}

static void take_pixels(evr_sdl_canvas *canvas, SDL_Rect area, plane first)
{
    const Uint32 format = canvas->format;
    const int half_pitch = (first.pitch + 1) / 2;
    const uint8_t *colours = first.pixels + (ptrdiff_t)first.pitch * area.h;
    plane second = {0}, third = {0};
    if (format == SDL_PIXELFORMAT_NV12 || format == SDL_PIXELFORMAT_NV21)
        second = (plane){colours, 2 * half_pitch};
    if (format == SDL_PIXELFORMAT_YV12 || format == SDL_PIXELFORMAT_IYUV) {
        second = (plane){colours, half_pitch};
        third = (plane){colours + (ptrdiff_t)half_pitch * ((area.h + 1) / 2), half_pitch};
    }
    take_planes(canvas, area, first, second, third);
}

/* The pixels are hashed after SDL has read them, while they are in the cache. */
#define WRAP_UPDATE(name, parameters, arguments, take)                                             \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        evr_sdl_canvas *canvas = about_to_change(&call, texture);                                  \
        const int status = EVR_REAL(name) arguments;                                               \
        SDL_Rect area;                                                                             \
        if (canvas && status == 0 && clip(canvas, part, &area))                                    \
            take;                                                                                  \
        return status;                                                                             \
    }

/* clang-format off */
WRAP_UPDATE(SDL_UpdateTexture, (SDL_Texture *texture, const SDL_Rect *part, const void *pixels, int pitch),
            (texture, part, pixels, pitch), take_pixels(canvas, area, (plane){pixels, pitch}))
WRAP_UPDATE(SDL_UpdateYUVTexture,
            (SDL_Texture *texture, const SDL_Rect *part, const Uint8 *y, int y_pitch, const Uint8 *u,
             int u_pitch, const Uint8 *v, int v_pitch),
            (texture, part, y, y_pitch, u, u_pitch, v, v_pitch),
            take_planes(canvas, area, (plane){y, y_pitch}, (plane){u, u_pitch}, (plane){v, v_pitch}))
WRAP_UPDATE(SDL_UpdateNVTexture,
            (SDL_Texture *texture, const SDL_Rect *part, const Uint8 *y, int y_pitch, const Uint8 *uv,
             int uv_pitch),
            (texture, part, y, y_pitch, uv, uv_pitch),
            take_planes(canvas, area, (plane){y, y_pitch}, (plane){uv, uv_pitch}, (plane){0}))
/* clang-format on */

static void note_lock(evr_sdl_canvas *canvas, const SDL_Rect *part, const void *pixels, int pitch)
{
    canvas->locked_pixels = clip(canvas, part, &canvas->locked) ? pixels : NULL;
    canvas->locked_pitch = pitch;
}

EVR_WRAPPER(int, SDL_LockTexture,
            (SDL_Texture * texture, const SDL_Rect *part, void **pixels, int *pitch))
{
    EVR_CALL(SDL_LockTexture);
    evr_sdl_canvas *canvas = about_to_change(&call, texture);
    const int status = EVR_REAL(SDL_LockTexture)(texture, part, pixels, pitch);
    if (canvas && status == 0)
        note_lock(canvas, part, *pixels, *pitch);
    return status;
}

EVR_WRAPPER(int, SDL_LockTextureToSurface,
            (SDL_Texture * texture, const SDL_Rect *part, SDL_Surface **surface))
{
    EVR_CALL(SDL_LockTextureToSurface);
    evr_sdl_canvas *canvas = about_to_change(&call, texture);
    const int status = EVR_REAL(SDL_LockTextureToSurface)(texture, part, surface);
    if (canvas && status == 0)
        note_lock(canvas, part, (*surface)->pixels, (*surface)->pitch);
    return status;
}

EVR_WRAPPER(void, SDL_UnlockTexture, (SDL_Texture * texture))
{
    EVR_CALL(SDL_UnlockTexture);
    evr_sdl_canvas *canvas = about_to_change(&call, texture);
    if (canvas && canvas->locked_pixels) {
        take_pixels(canvas, canvas->locked, (plane){canvas->locked_pixels, canvas->locked_pitch});
        canvas->locked_pixels = NULL;
    }
    EVR_REAL(SDL_UnlockTexture)(texture);
}

/* Only some drivers take a mode that the program has composed. */
static int follow_blend(evr_call *call, const void *owner, SDL_BlendMode blend, int live)
{
    evr_sdl_canvas *canvas = call->is_captured ? evr_sdl_canvas_of(owner) : NULL;
    if (!canvas)
        return live;
    const int status = blend > SDL_BLENDMODE_MUL ? (int)evr_sdl_fact(call, live, NULL) : live;
    if (status == 0)
        canvas->blend = blend;
    return status;
}

EVR_WRAPPER(int, SDL_SetTextureBlendMode, (SDL_Texture * texture, SDL_BlendMode blend))
{
    EVR_CALL(SDL_SetTextureBlendMode);
    return follow_blend(&call, texture, blend, EVR_REAL(SDL_SetTextureBlendMode)(texture, blend));
}

EVR_WRAPPER(int, SDL_SetRenderDrawBlendMode, (SDL_Renderer * renderer, SDL_BlendMode blend))
{
    EVR_CALL(SDL_SetRenderDrawBlendMode);
    return follow_blend(&call, renderer, blend,
                        EVR_REAL(SDL_SetRenderDrawBlendMode)(renderer, blend));
}

EVR_WRAPPER(int, SDL_GL_BindTexture, (SDL_Texture * texture, float *width, float *height))
{
    evr_sdl_cannot_check("OpenGL");
    return EVR_REAL(SDL_GL_BindTexture)(texture, width, height);
}

/* clang-format off */
EVR_SDL_FAMILY(evr_sdl_texture_calls,
    EVR_WRAPS(SDL_CreateTexture) EVR_WRAPS(SDL_CreateTextureFromSurface) EVR_WRAPS(SDL_DestroyTexture)
    EVR_WRAPS(SDL_QueryTexture) EVR_WRAPS(SDL_UpdateTexture) EVR_WRAPS(SDL_UpdateYUVTexture)
    EVR_WRAPS(SDL_UpdateNVTexture) EVR_WRAPS(SDL_LockTexture) EVR_WRAPS(SDL_LockTextureToSurface)
    EVR_WRAPS(SDL_UnlockTexture) EVR_WRAPS(SDL_SetTextureBlendMode) EVR_WRAPS(SDL_SetRenderDrawBlendMode)
    EVR_WRAPS(SDL_GL_BindTexture));
/* clang-format on */
