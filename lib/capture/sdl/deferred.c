#include "capture/sdl/deferred.h"

enum {
    BYTES_MAX = 16 << 20,
    DRAWINGS_MAX = 1 << 18
};

/* Games change these many times in a frame, so each drawing keeps its own. */
typedef struct bounds {
    SDL_Rect viewport, clip;
} bounds;

typedef struct entry {
    evr_sdl_drawing drawing;
    bounds bounds;
    size_t offset; /* of its items */
} entry;

static struct {
    uint64_t batch; /* from 1 */
    EVR_ARRAY(entry) entries;
    evr_buffer items;
    EVR_ARRAY(SDL_Texture *) doomed;
} deferred = {.batch = 1};

static void draw_copy(const evr_sdl_drawing *drawing, const evr_sdl_copy *copy)
{
    evr_sdl.RenderCopyExF(drawing->renderer, drawing->texture,
                          copy->has_source ? &copy->source : NULL,
                          copy->has_place ? &copy->place : NULL, copy->angle,
                          copy->has_centre ? &copy->centre : NULL, (SDL_RendererFlip)copy->flip);
}

static void draw_shape(const evr_sdl_drawing *drawing, const void *items)
{
    SDL_Renderer *renderer = drawing->renderer;
    const size_t size = drawing->items.size;
    const int points = (int)(size / sizeof(SDL_FPoint)), boxes = (int)(size / sizeof(SDL_FRect));
    switch (drawing->shape) {
    case EVR_SDL_CLEAR:
        evr_sdl.RenderClear(renderer);
        break;
    case EVR_SDL_POINTS:
        evr_sdl.RenderDrawPointsF(renderer, items, points);
        break;
    case EVR_SDL_LINES:
        evr_sdl.RenderDrawLinesF(renderer, items, points);
        break;
    case EVR_SDL_OUTLINES:
        if (boxes)
            evr_sdl.RenderDrawRectsF(renderer, items, boxes);
        else
            evr_sdl.RenderDrawRectF(renderer, NULL);
        break;
    case EVR_SDL_RECTANGLES:
        if (boxes)
            evr_sdl.RenderFillRectsF(renderer, items, boxes);
        else
            evr_sdl.RenderFillRectF(renderer, NULL);
        break;
    case EVR_SDL_COPY:
        draw_copy(drawing, items);
        break;
    case EVR_SDL_TRIANGLES:
        evr_sdl.RenderGeometry(renderer, drawing->texture, items, (int)(size / sizeof(SDL_Vertex)),
                               NULL, 0);
    }
}

/* Sets the colour and blend mode that the drawing has, and leaves it with those that were set. */
static void exchange_paint(evr_sdl_drawing *drawing)
{
    const evr_sdl_drawing wanted = *drawing;
    const SDL_Color new = wanted.colour;
    SDL_Color *old = &drawing->colour;
    if (wanted.texture) {
        evr_sdl.GetTextureColorMod(wanted.texture, &old->r, &old->g, &old->b);
        evr_sdl.GetTextureAlphaMod(wanted.texture, &old->a);
        evr_sdl.GetTextureBlendMode(wanted.texture, &drawing->blend);
        evr_sdl.SetTextureColorMod(wanted.texture, new.r, new.g, new.b);
        evr_sdl.SetTextureAlphaMod(wanted.texture, new.a);
        evr_sdl.SetTextureBlendMode(wanted.texture, wanted.blend);
    } else {
        evr_sdl.GetRenderDrawColor(wanted.renderer, &old->r, &old->g, &old->b, &old->a);
        evr_sdl.GetRenderDrawBlendMode(wanted.renderer, &drawing->blend);
        evr_sdl.SetRenderDrawColor(wanted.renderer, new.r, new.g, new.b, new.a);
        evr_sdl.SetRenderDrawBlendMode(wanted.renderer, wanted.blend);
    }
}

static bounds bounds_of(SDL_Renderer *renderer)
{
    bounds found = {0};
    evr_sdl.RenderGetViewport(renderer, &found.viewport);
    evr_sdl.RenderGetClipRect(renderer, &found.clip);
    return found;
}

/* What SDL reports is rounded, so only what differs is set. */
static void change_bounds(SDL_Renderer *renderer, bounds *now, bounds wanted)
{
    if (!SDL_RectEquals(&now->viewport, &wanted.viewport))
        evr_sdl.RenderSetViewport(renderer, &wanted.viewport);
    if (!SDL_RectEquals(&now->clip, &wanted.clip))
        evr_sdl.RenderSetClipRect(renderer, SDL_RectEmpty(&wanted.clip) ? NULL : &wanted.clip);
    *now = wanted;
}

static void end_batch(void)
{
    for (size_t i = 0; i < deferred.doomed.count; i++)
        evr_sdl.DestroyTexture(deferred.doomed.items[i]);
    deferred.doomed.count = deferred.entries.count = 0;
    evr_buffer_clear(&deferred.items);
    deferred.batch++;
}

void evr_sdl_draw_deferred(void)
{
    if (!deferred.entries.count)
        return;
    SDL_Renderer *renderer = deferred.entries.items[0].drawing.renderer;
    const bounds programs = bounds_of(renderer);
    bounds now = programs;
    for (size_t i = 0; i < deferred.entries.count; i++) {
        entry *each = &deferred.entries.items[i];
        change_bounds(renderer, &now, each->bounds);
        exchange_paint(&each->drawing);
        draw_shape(&each->drawing, deferred.items.data + each->offset);
        exchange_paint(&each->drawing);
    }
    change_bounds(renderer, &now, programs);
    end_batch();
}

/* A batch is for one renderer. */
static bool is_for_another(const SDL_Renderer *renderer)
{
    return deferred.entries.count && deferred.entries.items[0].drawing.renderer != renderer;
}

void evr_sdl_drop_deferred(const SDL_Renderer *renderer)
{
    if (!is_for_another(renderer))
        end_batch();
}

bool evr_sdl_defer(const evr_sdl_drawing *drawing, evr_sdl_canvas *source)
{
    if (is_for_another(drawing->renderer) || deferred.items.size > BYTES_MAX ||
        deferred.entries.count > DRAWINGS_MAX)
        evr_sdl_draw_deferred();
    const size_t offset = deferred.items.size, size = drawing->items.size;
    evr_buffer_add(&deferred.items, drawing->items.data, size);
    evr_buffer_extend(&deferred.items, -size % _Alignof(evr_sdl_copy));
    entry *added = deferred.items.failed ? NULL : EVR_ARRAY_PUSH(&deferred.entries);
    if (!added) {
        evr_sdl_draw_deferred();
        end_batch();
        return false;
    }
    *added = (entry){*drawing, bounds_of(drawing->renderer), offset};
    if (source)
        source->needed_by = deferred.batch;
    return true;
}

void evr_sdl_before_changing(const evr_sdl_canvas *texture)
{
    if (texture && texture->needed_by == deferred.batch)
        evr_sdl_draw_deferred();
}

bool evr_sdl_defer_destroying(SDL_Texture *texture, const evr_sdl_canvas *canvas)
{
    SDL_Texture **place =
        canvas && canvas->needed_by == deferred.batch ? EVR_ARRAY_PUSH(&deferred.doomed) : NULL;
    if (place)
        *place = texture;
    else
        evr_sdl_before_changing(canvas);
    return place;
}
