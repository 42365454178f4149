/* The renderer's drawing calls. Each is put in one form, which goes into its target's digest and
 * may be deferred. */
#include "base/hash.h"
#include "capture/sdl/deferred.h"
#include "capture/sdl/families.h"
#include "capture/sdl/screen.h"

#include <string.h>

static evr_buffer converted;

static void read_paint(evr_sdl_drawing *drawing, const evr_sdl_canvas *screen,
                       const evr_sdl_canvas *source)
{
    SDL_Color *colour = &drawing->colour;
    if (source) {
        evr_sdl.GetTextureColorMod(drawing->texture, &colour->r, &colour->g, &colour->b);
        evr_sdl.GetTextureAlphaMod(drawing->texture, &colour->a);
    } else {
        evr_sdl.GetRenderDrawColor(drawing->renderer, &colour->r, &colour->g, &colour->b,
                                   &colour->a);
    }
    drawing->blend = (source ? source : screen)->blend;
}

/* The same bytes give another picture in another format, or if they are scaled in another way. */
static uint64_t digest_of_source(SDL_Texture *texture, const evr_sdl_canvas *source)
{
    SDL_ScaleMode scaling = SDL_ScaleModeNearest;
    if (evr_sdl.GetTextureScaleMode)
        evr_sdl.GetTextureScaleMode(texture, &scaling);
    return evr_hash_word(source->digest, (uint64_t)scaling << 32 | source->chosen_format);
}

static uint64_t digest_of(const evr_sdl_drawing *drawing, const evr_sdl_canvas *target,
                          const evr_sdl_canvas *source)
{
    uint32_t colour;
    memcpy(&colour, &drawing->colour, sizeof colour);
    if (drawing->shape == EVR_SDL_CLEAR)
        return evr_hash_word((uint64_t)target->width << 32 | (uint32_t)target->height, colour);
    uint64_t words[3 + EVR_SDL_VIEW_PARTS] = {
        drawing->shape, (uint64_t)drawing->blend << 32 | colour,
        source ? digest_of_source(drawing->texture, source) : 0};
    memcpy(&words[3], target->view, sizeof target->view);
    return evr_sdl_hash(evr_sdl_hash(target->digest, words, sizeof words), drawing->items.data,
                        drawing->items.size);
}

/* Games put what is not in use at -1, often with junk for the rest. The other two edges depend on
 * the window's size. */
static bool is_out_of_sight(const evr_sdl_drawing *drawing)
{
    evr_sdl_copy copy = {0};
    if (drawing->shape == EVR_SDL_COPY)
        memcpy(&copy, drawing->items.data, sizeof copy);
    const SDL_FRect place = copy.place;
    return copy.has_place && copy.angle == 0 &&
           ((place.x <= 0 && place.x + place.w <= 0) || (place.y <= 0 && place.y + place.h <= 0));
}

/* For a captured call. True if it has been deferred, and so is not to be made. */
static bool follow(evr_sdl_drawing drawing)
{
    const evr_sdl_canvas *screen = evr_sdl_canvas_of(drawing.renderer);
    evr_sdl_canvas *source = evr_sdl_canvas_of(drawing.texture);
    SDL_Texture *texture = screen ? evr_sdl.GetRenderTarget(drawing.renderer) : NULL;
    evr_sdl_canvas *target = evr_sdl_canvas_of(texture ? (void *)texture : drawing.renderer);
    if (!drawing.renderer || (drawing.shape == EVR_SDL_COPY && !drawing.texture))
        return false;
    if (!screen || !target || (drawing.texture && !source) || converted.failed) {
        evr_sdl_cannot_check("a texture or renderer that evr did not see being made");
        evr_sdl_draw_deferred();
        return false;
    }
    if (is_out_of_sight(&drawing))
        return false;
    read_paint(&drawing, screen, source);
    target->digest = digest_of(&drawing, target, source);
    return evr_sdl_session.is_headless && !texture && screen->window &&
           evr_sdl_defer(&drawing, source);
}

static evr_bytes floats(const void *items, int count, size_t numbers_each)
{
    return (evr_bytes){items,
                       items && count > 0 ? (size_t)count * numbers_each * sizeof(float) : 0};
}

static evr_bytes ints(const void *items, int count, size_t numbers_each)
{
    const size_t size = floats(items, count, numbers_each).size;
    evr_buffer_clear(&converted);
    float *numbers = (float *)(void *)evr_buffer_extend(&converted, size);
    for (size_t i = 0; numbers && i < size / sizeof(float); i++)
        numbers[i] = (float)((const int *)items)[i];
    return evr_buffer_bytes(&converted);
}

/* `is_made` is false for arguments with which SDL draws nothing. */
#define WRAP(name, parameters, arguments, is_made, its_shape, its_texture, ...)                    \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        if (evr_sdl_is_checked(&call) && (is_made) &&                                              \
            follow((evr_sdl_drawing){renderer, its_texture, EVR_SDL_##its_shape,                   \
                                     .items = __VA_ARGS__}))                                       \
            return 0;                                                                              \
        return EVR_REAL(name) arguments;                                                           \
    }

#define WRAP_MANY(name, shape, convert, numbers_each)                                              \
    WRAP(name, (SDL_Renderer * renderer, const void *items, int count), (renderer, items, count),  \
         items &&count > 0, shape, NULL, convert(items, count, numbers_each))
#define WRAP_BOX(name, shape, convert)                                                             \
    WRAP(name, (SDL_Renderer * renderer, const void *box), (renderer, box), true, shape, NULL,     \
         convert(box, 1, 4))
#define WRAP_POINT(name, Number, convert)                                                          \
    WRAP(name, (SDL_Renderer * renderer, Number x, Number y), (renderer, x, y), true, POINTS,      \
         NULL, convert((Number[]){x, y}, 1, 2))
#define WRAP_LINE(name, Number, convert)                                                           \
    WRAP(name, (SDL_Renderer * renderer, Number x1, Number y1, Number x2, Number y2),              \
         (renderer, x1, y1, x2, y2), true, LINES, NULL, convert((Number[]){x1, y1, x2, y2}, 2, 2))

static evr_bytes copy_of(const SDL_Rect *source, const SDL_FRect *place, double angle,
                         const SDL_FPoint *centre, int flip)
{
    static evr_sdl_copy copy;
    copy = (evr_sdl_copy){.angle = angle,
                          .source = source ? *source : (SDL_Rect){0},
                          .place = place ? *place : (SDL_FRect){0},
                          .centre = centre ? *centre : (SDL_FPoint){0},
                          .flip = flip,
                          .has_source = source != NULL,
                          .has_place = place != NULL,
                          .has_centre = centre != NULL};
    return (evr_bytes){(const uint8_t *)&copy, sizeof copy};
}

#define FLOAT_BOX(box)                                                                             \
    (box ? &(SDL_FRect){(float)box->x, (float)box->y, (float)box->w, (float)box->h} : NULL)
#define FLOAT_POINT(point) (point ? &(SDL_FPoint){(float)point->x, (float)point->y} : NULL)

/* Each member is an array with a stride, and each index has `index_size` bytes. */
typedef struct mesh {
    const float *places;
    int place_stride;
    const SDL_Color *colours;
    int colour_stride;
    const float *texels;
    int texel_stride, count;
    const void *indices;
    int index_count, index_size;
} mesh;

static uint32_t index_at(const mesh *self, int at)
{
    if (!self->indices)
        return (uint32_t)at;
    if (self->index_size == 1)
        return ((const uint8_t *)self->indices)[at];
    return self->index_size == 2 ? ((const uint16_t *)self->indices)[at]
                                 : ((const uint32_t *)self->indices)[at];
}

static void copy_member(void *to, size_t size, const void *array, int stride, uint32_t index)
{
    if (array)
        memcpy(to, (const uint8_t *)array + (ptrdiff_t)index * stride, size);
}

/* With no texture, the program need not have set the texels. */
static evr_bytes vertices_of(const SDL_Texture *texture, mesh self)
{
    evr_buffer_clear(&converted);
    for (int i = 0; i < (self.indices ? self.index_count : self.count); i++) {
        const uint32_t index = index_at(&self, i);
        SDL_Vertex vertex = {0};
        if (index >= (uint32_t)self.count)
            return (evr_bytes){0};
        copy_member(&vertex.position, sizeof vertex.position, self.places, self.place_stride,
                    index);
        copy_member(&vertex.color, sizeof vertex.color, self.colours, self.colour_stride, index);
        copy_member(&vertex.tex_coord, sizeof vertex.tex_coord, texture ? self.texels : NULL,
                    self.texel_stride, index);
        evr_buffer_add(&converted, &vertex, sizeof vertex);
    }
    return evr_buffer_bytes(&converted);
}

/* clang-format off */
WRAP(SDL_RenderClear, (SDL_Renderer *renderer), (renderer), true, CLEAR, NULL, {0})
WRAP_POINT(SDL_RenderDrawPoint, int, ints)
WRAP_POINT(SDL_RenderDrawPointF, float, floats)
WRAP_MANY(SDL_RenderDrawPoints, POINTS, ints, 2)
WRAP_MANY(SDL_RenderDrawPointsF, POINTS, floats, 2)
WRAP_LINE(SDL_RenderDrawLine, int, ints)
WRAP_LINE(SDL_RenderDrawLineF, float, floats)
WRAP_MANY(SDL_RenderDrawLines, LINES, ints, 2)
WRAP_MANY(SDL_RenderDrawLinesF, LINES, floats, 2)
WRAP_BOX(SDL_RenderDrawRect, OUTLINES, ints)
WRAP_BOX(SDL_RenderDrawRectF, OUTLINES, floats)
WRAP_MANY(SDL_RenderDrawRects, OUTLINES, ints, 4)
WRAP_MANY(SDL_RenderDrawRectsF, OUTLINES, floats, 4)
WRAP_BOX(SDL_RenderFillRect, RECTANGLES, ints)
WRAP_BOX(SDL_RenderFillRectF, RECTANGLES, floats)
WRAP_MANY(SDL_RenderFillRects, RECTANGLES, ints, 4)
WRAP_MANY(SDL_RenderFillRectsF, RECTANGLES, floats, 4)

WRAP(SDL_RenderCopy,
     (SDL_Renderer *renderer, SDL_Texture *texture, const SDL_Rect *source, const SDL_Rect *place),
     (renderer, texture, source, place), true, COPY, texture, copy_of(source, FLOAT_BOX(place), 0, NULL, 0))
WRAP(SDL_RenderCopyF,
     (SDL_Renderer *renderer, SDL_Texture *texture, const SDL_Rect *source, const SDL_FRect *place),
     (renderer, texture, source, place), true, COPY, texture, copy_of(source, place, 0, NULL, 0))
WRAP(SDL_RenderCopyEx,
     (SDL_Renderer *renderer, SDL_Texture *texture, const SDL_Rect *source, const SDL_Rect *place,
      double angle, const SDL_Point *centre, int flip),
     (renderer, texture, source, place, angle, centre, flip), true, COPY, texture,
     copy_of(source, FLOAT_BOX(place), angle, FLOAT_POINT(centre), flip))
WRAP(SDL_RenderCopyExF,
     (SDL_Renderer *renderer, SDL_Texture *texture, const SDL_Rect *source, const SDL_FRect *place,
      double angle, const SDL_FPoint *centre, int flip),
     (renderer, texture, source, place, angle, centre, flip), true, COPY, texture,
     copy_of(source, place, angle, centre, flip))

WRAP(SDL_RenderGeometry,
     (SDL_Renderer *renderer, SDL_Texture *texture, const SDL_Vertex *all, int count, const int *indices,
      int index_count),
     (renderer, texture, all, count, indices, index_count), all && count > 0, TRIANGLES, texture,
     vertices_of(texture, (mesh){&all->position.x, sizeof *all, &all->color, sizeof *all, &all->tex_coord.x,
                                 sizeof *all, count, indices, index_count, sizeof *indices}))
WRAP(SDL_RenderGeometryRaw,
     (SDL_Renderer *renderer, SDL_Texture *texture, const float *places, int place_stride,
      const SDL_Color *colours, int colour_stride, const float *texels, int texel_stride, int count,
      const void *indices, int index_count, int index_size),
     (renderer, texture, places, place_stride, colours, colour_stride, texels, texel_stride, count, indices,
      index_count, index_size),
     count > 0 && (!indices || index_size == 1 || index_size == 2 || index_size == 4), TRIANGLES, texture,
     vertices_of(texture, (mesh){places, place_stride, colours, colour_stride, texels, texel_stride, count,
                                 indices, index_count, index_size}))

EVR_SDL_FAMILY(evr_sdl_drawing_calls,
    EVR_WRAPS(SDL_RenderClear) EVR_WRAPS(SDL_RenderDrawPoint) EVR_WRAPS(SDL_RenderDrawPointF)
    EVR_WRAPS(SDL_RenderDrawPoints) EVR_WRAPS(SDL_RenderDrawPointsF) EVR_WRAPS(SDL_RenderDrawLine)
    EVR_WRAPS(SDL_RenderDrawLineF) EVR_WRAPS(SDL_RenderDrawLines) EVR_WRAPS(SDL_RenderDrawLinesF)
    EVR_WRAPS(SDL_RenderDrawRect) EVR_WRAPS(SDL_RenderDrawRectF) EVR_WRAPS(SDL_RenderDrawRects)
    EVR_WRAPS(SDL_RenderDrawRectsF) EVR_WRAPS(SDL_RenderFillRect) EVR_WRAPS(SDL_RenderFillRectF)
    EVR_WRAPS(SDL_RenderFillRects) EVR_WRAPS(SDL_RenderFillRectsF) EVR_WRAPS(SDL_RenderCopy)
    EVR_WRAPS(SDL_RenderCopyF) EVR_WRAPS(SDL_RenderCopyEx) EVR_WRAPS(SDL_RenderCopyExF)
    EVR_WRAPS(SDL_RenderGeometry) EVR_WRAPS(SDL_RenderGeometryRaw));
/* clang-format on */
