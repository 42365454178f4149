/* The mouse's cursors. A driver with none gives NULL, which a program may take for a failure. So a
 * recording numbers them, and a replay gives each number in place of an address, and leaves out the
 * calls that take one. Where a take-over is to follow, it gives the real one if there is any. */
#include "base/map.h"
#include "capture/sdl/digests.h"
#include "capture/sdl/facts.h"
#include "capture/sdl/families.h"
#include "capture/sdl/requests.h"

enum {
    LOWEST_ADDRESS = 1 << 20
};

static evr_map numbers;

static bool is_address(const SDL_Cursor *cursor)
{
    return (uintptr_t)cursor >= LOWEST_ADDRESS;
}

/* From 1; or 0 for NULL, and for a cursor that no captured call gave. */
static unsigned number_of(const SDL_Cursor *cursor)
{
    return (unsigned)(is_address(cursor) ? evr_map_get(&numbers, (uintptr_t)cursor)
                                         : (uintptr_t)cursor);
}

static SDL_Cursor *read_cursor(evr_call *call, SDL_Cursor *live)
{
    static unsigned highest;
    if (!call->is_captured)
        return live;
    const unsigned known = number_of(live);
    const unsigned number =
        (unsigned)evr_sdl_fact(call, known || !live ? known : highest + 1, NULL);
    highest = number > highest ? number : highest;
    if (live && number && evr_map_put(&numbers, (uintptr_t)live, number))
        return live;
    return call->is_replayed ? (SDL_Cursor *)(uintptr_t)(number % LOWEST_ADDRESS) : live;
}

static unsigned long long hash_of_bits(const Uint8 *bits, int width, int height)
{
    return width > 0 && height > 0 ? evr_sdl_hash_of(bits, (size_t)(width / 8) * (size_t)height)
                                   : 0;
}

static unsigned long long hash_of_picture(SDL_Surface *picture)
{
    return picture ? evr_sdl_hash_surface(0, picture, NULL) : 0;
}

#define WRAP_MAKER(name, parameters, arguments, ...)                                               \
    EVR_WRAPPER(SDL_Cursor *, name, parameters)                                                    \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        EVR_SDL_REQUEST(__VA_ARGS__);                                                              \
        return read_cursor(&call, EVR_SDL_KEPT(EVR_REAL(name) arguments));                         \
    }

#define WRAP_GETTER(name)                                                                          \
    EVR_WRAPPER(SDL_Cursor *, name, (void))                                                        \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        return read_cursor(&call, EVR_SDL_KEPT(EVR_REAL(name)()));                                 \
    }

/* clang-format off */
WRAP_MAKER(SDL_CreateSystemCursor, (int kind), (kind), "%d", kind)
WRAP_MAKER(SDL_CreateColorCursor, (SDL_Surface *picture, int x, int y), (picture, x, y), "%llx %d %d",
           hash_of_picture(picture), x, y)
WRAP_MAKER(SDL_CreateCursor, (const Uint8 *bits, const Uint8 *mask, int w, int h, int x, int y),
           (bits, mask, w, h, x, y), "%llx %llx %d %d", hash_of_bits(bits, w, h), hash_of_bits(mask, w, h), x, y)
WRAP_GETTER(SDL_GetCursor)
WRAP_GETTER(SDL_GetDefaultCursor)
/* clang-format on */

/* A replay's numbers must never reach SDL, even from a callback. */
EVR_WRAPPER(void, SDL_SetCursor, (SDL_Cursor * cursor))
{
    EVR_CALL(SDL_SetCursor);
    EVR_SDL_REQUEST("%u", number_of(cursor));
    if (!cursor || is_address(cursor))
        EVR_REAL(SDL_SetCursor)(cursor);
}

EVR_WRAPPER(void, SDL_FreeCursor, (SDL_Cursor * cursor))
{
    if (is_address(cursor))
        EVR_REAL(SDL_FreeCursor)(cursor);
}

EVR_WRAPPER(int, SDL_ShowCursor, (int state))
{
    EVR_CALL(SDL_ShowCursor);
    if (state != SDL_QUERY)
        EVR_SDL_REQUEST("%d", state);
    return (int)evr_sdl_fact(&call, EVR_REAL(SDL_ShowCursor)(state), "%d", state);
}

/* clang-format off */
EVR_SDL_FAMILY(evr_sdl_cursor_calls,
    EVR_WRAPS(SDL_CreateSystemCursor) EVR_WRAPS(SDL_CreateColorCursor) EVR_WRAPS(SDL_CreateCursor)
    EVR_WRAPS(SDL_GetCursor) EVR_WRAPS(SDL_GetDefaultCursor) EVR_WRAPS(SDL_SetCursor)
    EVR_WRAPS(SDL_FreeCursor) EVR_WRAPS(SDL_ShowCursor));
/* clang-format on */
