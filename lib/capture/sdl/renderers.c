/* Renderers: making them, their settings, what they report, and showing their screen. */
#include "base/hash.h"
#include "capture/frames.h"
#include "capture/sdl/callbacks.h"
#include "capture/sdl/deferred.h"
#include "capture/sdl/facts.h"
#include "capture/sdl/families.h"
#include "capture/sdl/requests.h"
#include "capture/sdl/screen.h"
#include "capture/sdl/windows.h"

#include <string.h>

static int software_driver(void)
{
    SDL_RendererInfo info;
    for (int i = 0; i < evr_sdl.GetNumRenderDrivers(); i++)
        if (evr_sdl.GetRenderDriverInfo(i, &info) == 0 && info.flags & SDL_RENDERER_SOFTWARE)
            return i;
    return -1;
}

/* A replay's window takes the size that the recorded one had, so that it shows the same picture. */
static void follow_size(evr_call *call, SDL_Renderer *renderer, SDL_Window *window)
{
    int width = 0, height = 0;
    if (evr_sdl.GetRenderTarget(renderer) ||
        evr_sdl.GetRendererOutputSize(renderer, &width, &height))
        return;
    const int64_t live = (int64_t)width << 16 | height;
    const int64_t recorded = evr_sdl_fact(call, live, "size");
    if (recorded != live && (evr_sdl_session.is_headless || evr_take_over_is_wanted()))
        evr_sdl.SetWindowSize(window, (int)(recorded >> 16 & 0x3fff), (int)(recorded & 0x3fff));
}

static SDL_Renderer *create_renderer(evr_call *call, SDL_Window *window, int driver, Uint32 flags)
{
    SDL_Renderer *renderer =
        call->is_replayed ? NULL : evr_sdl.CreateRenderer(window, driver, flags);
    if (!evr_sdl_is_checked(call) || evr_sdl_fact(call, !renderer && !call->is_replayed, "failed"))
        return renderer;
    if (call->is_replayed)
        renderer =
            evr_sdl.CreateRenderer(window, evr_sdl_session.is_headless ? software_driver() : -1, 0);
    evr_sdl_canvas *screen = renderer ? evr_sdl_canvas_add(renderer) : NULL;
    if (screen) {
        screen->window = window;
        evr_sdl_postpone(call, EVR_SDL_VSYNC, window, (flags & SDL_RENDERER_PRESENTVSYNC) != 0);
        follow_size(call, renderer, window);
    }
    return renderer;
}

EVR_WRAPPER(SDL_Renderer *, SDL_CreateRenderer, (SDL_Window * window, int driver, Uint32 flags))
{
    EVR_CALL(SDL_CreateRenderer);
    return create_renderer(&call, window, driver, flags);
}

EVR_WRAPPER(int, SDL_CreateWindowAndRenderer,
            (int width, int height, Uint32 flags, SDL_Window **window, SDL_Renderer **renderer))
{
    EVR_CALL(SDL_CreateWindowAndRenderer);
    const SDL_Rect place = {SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED, width, height};
    *window = evr_sdl_create_window(&call, NULL, place, flags);
    *renderer = *window ? create_renderer(&call, *window, -1, 0) : NULL;
    return *renderer ? 0 : -1;
}

/* It draws on a surface, which is checked when that is shown. */
EVR_WRAPPER(SDL_Renderer *, SDL_CreateSoftwareRenderer, (SDL_Surface * surface))
{
    EVR_CALL(SDL_CreateSoftwareRenderer);
    SDL_Renderer *renderer = EVR_REAL(SDL_CreateSoftwareRenderer)(surface);
    if (renderer && evr_sdl_is_checked(&call))
        evr_sdl_canvas_add(renderer);
    return renderer;
}

EVR_WRAPPER(void, SDL_DestroyRenderer, (SDL_Renderer * renderer))
{
    EVR_CALL(SDL_DestroyRenderer);
    if (evr_sdl_is_checked(&call)) {
        evr_sdl_drop_deferred(renderer);
        evr_sdl_canvas_remove(renderer);
    }
    EVR_REAL(SDL_DestroyRenderer)(renderer);
}

EVR_WRAPPER(void, SDL_RenderPresent, (SDL_Renderer * renderer))
{
    EVR_CALL(SDL_RenderPresent);
    evr_sdl_canvas *screen = evr_sdl_is_checked(&call) ? evr_sdl_canvas_of(renderer) : NULL;
    if (!screen || !screen->window) {
        EVR_REAL(SDL_RenderPresent)(renderer);
        return;
    }
    follow_size(&call, renderer, screen->window);
    evr_sdl_check_screen(&call, screen->digest, renderer, NULL);
    screen->digest = 0;
    evr_sdl_drop_deferred(renderer);
    evr_sdl_callbacks_open(&call);
    if (evr_sdl_session.is_headless)
        evr_sdl.RenderFlush(renderer);
    else
        EVR_REAL(SDL_RenderPresent)(renderer);
    evr_sdl_callbacks_close(&call);
    evr_call_end_frame(&call, EVR_FRAME_BY_PRESENTING);
}

/* SDL gives each new target a plain view, and the screen its own again. */
EVR_WRAPPER(int, SDL_SetRenderTarget, (SDL_Renderer * renderer, SDL_Texture *texture))
{
    EVR_CALL(SDL_SetRenderTarget);
    if (!evr_sdl_is_checked(&call) || !renderer)
        return EVR_REAL(SDL_SetRenderTarget)(renderer, texture);
    evr_sdl_canvas *target = evr_sdl_canvas_of(texture);
    const bool is_new = target != evr_sdl_canvas_of(evr_sdl.GetRenderTarget(renderer));
    if (texture)
        evr_sdl_draw_deferred();
    const int status = EVR_REAL(SDL_SetRenderTarget)(renderer, texture);
    if (status == 0 && target && is_new) {
        memset(target->view, 0, sizeof target->view);
        evr_sdl_canvas_add_twin(texture, evr_sdl.GetRenderTarget(renderer));
    }
    return status;
}

static evr_sdl_canvas *target_of(SDL_Renderer *renderer)
{
    if (!evr_sdl_canvas_of(renderer))
        return NULL;
    const SDL_Texture *texture = evr_sdl.GetRenderTarget(renderer);
    return evr_sdl_canvas_of(texture ? (const void *)texture : renderer);
}

static void follow_view(const evr_call *call, SDL_Renderer *renderer, evr_sdl_view_part part,
                        const void *setting, size_t size)
{
    if (!evr_sdl_is_checked(call))
        return;
    evr_sdl_canvas *target = target_of(renderer);
    const bool is_box = part == EVR_SDL_VIEWPORT || part == EVR_SDL_CLIP;
    if (!is_box)
        evr_sdl_draw_deferred();
    if (!target)
        return;
    /* A logical size replaces the scale and the viewport. A box is scaled as it is set. */
    uint64_t *view = target->view;
    if (part == EVR_SDL_LOGICAL_SIZE)
        view[EVR_SDL_VIEWPORT] = view[EVR_SDL_SCALE] = 0;
    const uint64_t scale =
        is_box ? evr_hash_word(view[EVR_SDL_SCALE], view[EVR_SDL_LOGICAL_SIZE]) : 0;
    view[part] = setting ? evr_sdl_hash(scale, setting, size) : 0;
}

#define WRAP_VIEW(name, parameters, arguments, part, ...)                                          \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        follow_view(&call, renderer, part, __VA_ARGS__);                                           \
        return EVR_REAL(name) arguments;                                                           \
    }

/* clang-format off */
WRAP_VIEW(SDL_RenderSetViewport, (SDL_Renderer *renderer, const SDL_Rect *box), (renderer, box),
          EVR_SDL_VIEWPORT, box, sizeof *box)
WRAP_VIEW(SDL_RenderSetClipRect, (SDL_Renderer *renderer, const SDL_Rect *box), (renderer, box),
          EVR_SDL_CLIP, box, sizeof *box)
WRAP_VIEW(SDL_RenderSetScale, (SDL_Renderer *renderer, float x, float y), (renderer, x, y),
          EVR_SDL_SCALE, (float[]){x, y}, sizeof(float[2]))
WRAP_VIEW(SDL_RenderSetLogicalSize, (SDL_Renderer *renderer, int w, int h), (renderer, w, h),
          EVR_SDL_LOGICAL_SIZE, (int[]){w, h}, sizeof(int[2]))
WRAP_VIEW(SDL_RenderSetIntegerScale, (SDL_Renderer *renderer, SDL_bool is_on), (renderer, is_on),
          EVR_SDL_INTEGER_SCALE, is_on ? &is_on : NULL, sizeof is_on)
/* clang-format on */

EVR_WRAPPER(int, SDL_RenderSetVSync, (SDL_Renderer * renderer, int is_on))
{
    EVR_CALL(SDL_RenderSetVSync);
    const evr_sdl_canvas *screen = call.is_replayed ? evr_sdl_canvas_of(renderer) : NULL;
    if (screen)
        evr_sdl_postpone(&call, EVR_SDL_VSYNC, screen->window, is_on);
    return (int)evr_sdl_fact(&call, EVR_SDL_LIVE(EVR_REAL(SDL_RenderSetVSync)(renderer, is_on)),
                             NULL);
}

static int read_info(evr_call *call, int status, SDL_RendererInfo *info)
{
    if (!call->is_captured || !info)
        return status;
    if (status < 0)
        *info = (SDL_RendererInfo){0};
    status = (int)evr_sdl_fact(call, status, NULL);
    if (status < 0)
        return status;
    info->name = evr_sdl_text(call, info->name);
    info->flags = (Uint32)evr_sdl_fact(call, info->flags, "flags");
    evr_sdl_fact_at(call, &info->max_texture_width, "max width");
    evr_sdl_fact_at(call, &info->max_texture_height, "max height");
    const int64_t count = evr_sdl_fact(call, info->num_texture_formats, "formats");
    info->num_texture_formats =
        (Uint32)SDL_clamp(count, 0, (int)EVR_COUNT_OF(info->texture_formats));
    for (Uint32 i = 0; i < info->num_texture_formats; i++)
        info->texture_formats[i] =
            (Uint32)evr_sdl_fact(call, info->texture_formats[i], "format %u", i);
    return status;
}

EVR_WRAPPER(int, SDL_GetRendererInfo, (SDL_Renderer * renderer, SDL_RendererInfo *info))
{
    EVR_CALL(SDL_GetRendererInfo);
    return read_info(&call, EVR_REAL(SDL_GetRendererInfo)(renderer, info), info);
}

EVR_WRAPPER(int, SDL_GetRenderDriverInfo, (int driver, SDL_RendererInfo *info))
{
    EVR_CALL(SDL_GetRenderDriverInfo);
    return read_info(&call, EVR_REAL(SDL_GetRenderDriverInfo)(driver, info), info);
}

/* These follow from the window's size. */
EVR_WRAPPER(int, SDL_GetRendererOutputSize, (SDL_Renderer * renderer, int *width, int *height))
{
    EVR_CALL(SDL_GetRendererOutputSize);
    const int status = EVR_REAL(SDL_GetRendererOutputSize)(renderer, width, height);
    evr_sdl_fact_at(&call, status == 0 ? width : NULL, "w");
    evr_sdl_fact_at(&call, status == 0 ? height : NULL, "h");
    return status;
}

EVR_WRAPPER(void, SDL_RenderGetViewport, (SDL_Renderer * renderer, SDL_Rect *box))
{
    EVR_CALL(SDL_RenderGetViewport);
    EVR_REAL(SDL_RenderGetViewport)(renderer, box);
    if (!renderer || !box)
        return;
    evr_sdl_fact_at(&call, &box->x, "x");
    evr_sdl_fact_at(&call, &box->y, "y");
    evr_sdl_fact_at(&call, &box->w, "w");
    evr_sdl_fact_at(&call, &box->h, "h");
}

static void read_point(evr_call *call, float *x, float *y)
{
    if (x)
        *x = evr_sdl_float_fact(call, *x, "x");
    if (y)
        *y = evr_sdl_float_fact(call, *y, "y");
}

EVR_WRAPPER(void, SDL_RenderGetScale, (SDL_Renderer * renderer, float *x, float *y))
{
    EVR_CALL(SDL_RenderGetScale);
    EVR_REAL(SDL_RenderGetScale)(renderer, x, y);
    read_point(&call, x, y);
}

EVR_WRAPPER(void, SDL_RenderWindowToLogical,
            (SDL_Renderer * renderer, int window_x, int window_y, float *x, float *y))
{
    EVR_CALL(SDL_RenderWindowToLogical);
    EVR_REAL(SDL_RenderWindowToLogical)(renderer, window_x, window_y, x, y);
    read_point(&call, x, y);
}

EVR_WRAPPER(void, SDL_RenderLogicalToWindow,
            (SDL_Renderer * renderer, float logical_x, float logical_y, int *x, int *y))
{
    EVR_CALL(SDL_RenderLogicalToWindow);
    EVR_REAL(SDL_RenderLogicalToWindow)(renderer, logical_x, logical_y, x, y);
    evr_sdl_fact_at(&call, x, "x");
    evr_sdl_fact_at(&call, y, "y");
}

/* The part of the caller's array that SDL fills in, in pixels. */
static SDL_Rect area_read(SDL_Renderer *renderer, const SDL_Rect *wanted)
{
    SDL_Rect viewport, area = {0};
    float across, down;
    EVR_REAL(SDL_RenderGetViewport)(renderer, &viewport);
    EVR_REAL(SDL_RenderGetScale)(renderer, &across, &down);
    if (wanted)
        return (SDL_Rect){0, 0, wanted->w, wanted->h};
    area.w = (int)((float)viewport.w * across);
    area.h = (int)((float)viewport.h * down);
    return area;
}

static void check_reading(const evr_call *call, SDL_Renderer *renderer, const SDL_Rect *part,
                          Uint32 format)
{
    const evr_sdl_canvas *target = call->is_captured ? target_of(renderer) : NULL;
    const SDL_Rect box = part ? *part : (SDL_Rect){0};
    if (target)
        evr_sdl_check_call(call, EVR_SDL_REQUEST_CHECK, "%d %d %dx%d as %#x of drawing %llx", box.x,
                           box.y, box.w, box.h, format, (unsigned long long)target->digest);
}

/* Drivers blend and scale differently, so pixels that are read back come from outside. What was
 * drawn to make them is checked. */
EVR_WRAPPER(int, SDL_RenderReadPixels,
            (SDL_Renderer * renderer, const SDL_Rect *part, Uint32 format, void *pixels, int pitch))
{
    EVR_CALL(SDL_RenderReadPixels);
    check_reading(&call, renderer, part, format);
    const int status = (int)evr_sdl_fact(
        &call, EVR_SDL_LIVE(EVR_REAL(SDL_RenderReadPixels)(renderer, part, format, pixels, pitch)),
        NULL);
    if (!call.is_captured || status != 0 || !pixels || pitch <= 0)
        return status;
    const SDL_Rect area = area_read(renderer, part);
    const int width_size = area.w * (format ? (int)SDL_BYTESPERPIXEL(format) : 4);
    const size_t row_size = (size_t)SDL_clamp(width_size, 0, pitch);
    const int rows_each = row_size == (size_t)pitch ? SDL_max((1 << 18) / pitch, 1) : 1;
    for (int row = 0; row < area.h; row += rows_each) {
        const size_t size = row_size * (size_t)SDL_min(rows_each, area.h - row);
        (void)EVR_CALL_BLOB("SDL pixels", (uint8_t *)pixels + (ptrdiff_t)row * pitch, size, size);
    }
    return status;
}

/* clang-format off */
EVR_SDL_FAMILY(evr_sdl_renderer_calls,
    EVR_WRAPS(SDL_CreateRenderer) EVR_WRAPS(SDL_CreateWindowAndRenderer) EVR_WRAPS(SDL_CreateSoftwareRenderer)
    EVR_WRAPS(SDL_DestroyRenderer) EVR_WRAPS(SDL_RenderPresent) EVR_WRAPS(SDL_SetRenderTarget)
    EVR_WRAPS(SDL_RenderSetViewport) EVR_WRAPS(SDL_RenderSetClipRect) EVR_WRAPS(SDL_RenderSetScale)
    EVR_WRAPS(SDL_RenderSetLogicalSize) EVR_WRAPS(SDL_RenderSetIntegerScale) EVR_WRAPS(SDL_RenderSetVSync)
    EVR_WRAPS(SDL_GetRendererInfo) EVR_WRAPS(SDL_GetRenderDriverInfo) EVR_WRAPS(SDL_GetRendererOutputSize)
    EVR_WRAPS(SDL_RenderGetViewport) EVR_WRAPS(SDL_RenderGetScale) EVR_WRAPS(SDL_RenderWindowToLogical)
    EVR_WRAPS(SDL_RenderLogicalToWindow) EVR_WRAPS(SDL_RenderReadPixels));
/* clang-format on */
