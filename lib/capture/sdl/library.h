/* What the wrappers of SDL share: the program's own copy of SDL, and what the session wants of it.
 * libevr takes only types and constants from SDL's headers. */
#ifndef EVR_CAPTURE_SDL_LIBRARY_H
#define EVR_CAPTURE_SDL_LIBRARY_H

#include "capture/call.h"
#include "stream/hooks.h"

/* These take longer to compile than all the rest. */
#define SDL_DISABLE_IMMINTRIN_H
#define SDL_DISABLE_MMINTRIN_H
#define SDL_DISABLE_XMMINTRIN_H
#define SDL_DISABLE_EMMINTRIN_H
#define SDL_DISABLE_PMMINTRIN_H
#define SDL_DISABLE_ARM_NEON_H
#include <SDL.h>

/* clang-format off */
#define EVR_SDL_HELPERS(X) \
    X(PumpEvents) X(PeepEvents) X(FilterEvents) X(EventState) X(GetKeyboardState) X(strdup) X(free) \
    X(LockMutex) X(UnlockMutex) X(GetWindowID) X(GetWindowFromID) X(GetWindowSurface) X(SetWindowSize) \
    X(GetNumRenderDrivers) X(GetRenderDriverInfo) X(GetRendererOutputSize) X(GetRenderTarget) \
    X(RenderFlush) X(RenderReadPixels) X(GetRenderDrawColor) X(SetRenderDrawColor) \
    X(GetRenderDrawBlendMode) X(SetRenderDrawBlendMode) X(QueryTexture) X(DestroyTexture) \
    X(GetTextureColorMod) X(SetTextureColorMod) X(GetTextureAlphaMod) X(SetTextureAlphaMod) \
    X(GetTextureBlendMode) X(SetTextureBlendMode) X(RenderClear) X(RenderCopyExF) X(RenderGeometry) \
    X(RenderDrawPointsF) X(RenderDrawLinesF) X(RenderDrawRectF) X(RenderDrawRectsF) \
    X(RenderFillRectF) X(RenderFillRectsF) X(CreateRGBSurfaceWithFormat) X(ConvertSurfaceFormat) \
    X(FreeSurface) X(FillRect) X(UpperBlit) X(LockSurface) X(UnlockSurface) X(GetColorKey) \
    X(IntersectRect) X(HasColorKey) X(CreateWindow) X(CreateRenderer) X(GetRenderer) X(UpdateWindowSurface) \
    X(RenderGetViewport) X(RenderSetViewport) X(RenderGetClipRect) X(RenderSetClipRect) \
    X(GetTextureScaleMode) X(calloc) X(WasInit) X(RenderSetVSync) X(GetCurrentVideoDriver) \
    X(GetTicks) X(GetTicks64) X(GetPerformanceCounter)
/* clang-format on */

#define EVR_SDL_HELPER(name) __typeof__(SDL_##name) *name;

/* The functions that evr itself calls, which are never wrappers: evr_sdl.PumpEvents(). */
typedef struct evr_sdl_helpers {
    EVR_SDL_HELPERS(EVR_SDL_HELPER)
} evr_sdl_helpers;

extern evr_sdl_helpers evr_sdl;

/* False if the process has no SDL2 that can be looked into. */
bool evr_sdl_find_helpers(void);

/* Takes the function as that helper, if there is one of that name and it was not found. */
void evr_sdl_offer_helper(const char *name, evr_function function);

typedef struct evr_sdl_setup {
    _Atomic uint32_t session; /* 0 between sessions */
    bool captures;            /* otherwise only input and time are taken in */
    atomic_bool is_replay;
    bool is_headless; /* a captured replay that nobody watches */
    bool is_hurried;  /* a replay that runs flat out towards a take-over */
    /* That format's recordings have only the calls that evr/sdl2.h has stand-ins for. */
    bool compares_format_1;
    const char *routed_site; /* of the call that evr/sdl2.h is about to make on the logic thread */
} evr_sdl_setup;

extern evr_sdl_setup evr_sdl_session;

bool evr_sdl_is_logic_thread(void);

/* As EVR_CALL, for a call that is taken in without --capture too. */
#define EVR_SDL_INPUT_CALL(name)                                                                   \
    evr_call call __attribute__((cleanup(evr_call_end)));                                          \
    evr_sdl_begin_input_call(&call, #name, __builtin_return_address(0))

void evr_sdl_begin_input_call(evr_call *call, const char *function, const void *caller);

/* Brackets a wait that cannot be inside a read, so that a stop there is not taken for a hang. */
void evr_sdl_mark_waiting(bool begins);

/* One table of wrappers. */
typedef struct evr_sdl_family {
    const evr_interception *rows;
    size_t count;
} evr_sdl_family;

#define EVR_SDL_FAMILY(name, ...)                                                                  \
    static const evr_interception rows_of_##name[] = {__VA_ARGS__};                                \
    const evr_sdl_family name = {rows_of_##name, EVR_COUNT_OF(rows_of_##name)}

/* For lists of calls whose first two items are the result's type and the name. */
#define EVR_SDL_ROW(Result, name, ...) EVR_WRAPS(name)

#endif
