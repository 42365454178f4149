/* Starting SDL, and what it says of the machine and its displays. */
#include "capture/sdl/callbacks.h"
#include "capture/sdl/facts.h"
#include "capture/sdl/families.h"
#include "capture/sdl/headless.h"
#include "capture/sdl/requests.h"
#include "effects/effects.h"

enum {
    LOCALES_MAX = 256
};

/* Their calls in a replay never reach SDL, and they may be absent. */
#define DEVICE_SYSTEMS                                                                             \
    (SDL_INIT_JOYSTICK | SDL_INIT_HAPTIC | SDL_INIT_GAMECONTROLLER | SDL_INIT_SENSOR)

/* What failed in the recording may work now. A replay that is watched may lack sound. */
static int start(evr_call *call, int (*start_systems)(Uint32), Uint32 systems)
{
    evr_sdl_choose_drivers();
    evr_sdl_check_call(call, EVR_SDL_REQUEST_CHECK, "%#x", systems);
    const int status = start_systems(systems);
    if (call->is_replayed && status != 0)
        start_systems((systems & ~(Uint32)(DEVICE_SYSTEMS | SDL_INIT_AUDIO)) | SDL_INIT_EVENTS);
    return (int)evr_sdl_fact(call, status, "%#x", systems);
}

EVR_WRAPPER(int, SDL_Init, (Uint32 systems))
{
    EVR_CALL(SDL_Init);
    return start(&call, EVR_REAL(SDL_Init), systems);
}

EVR_WRAPPER(int, SDL_InitSubSystem, (Uint32 systems))
{
    EVR_CALL(SDL_InitSubSystem);
    return start(&call, EVR_REAL(SDL_InitSubSystem), systems);
}

EVR_WRAPPER(void, SDL_QuitSubSystem, (Uint32 systems))
{
    evr_sdl_callbacks_stop_waiting();
    EVR_REAL(SDL_QuitSubSystem)(systems);
}

#define WRAP_DRIVER_START(name)                                                                    \
    EVR_WRAPPER(int, name, (const char *driver))                                                   \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        evr_sdl_choose_drivers();                                                                  \
        return (int)evr_sdl_fact(&call, EVR_REAL(name)(call.is_replayed ? NULL : driver), NULL);   \
    }

WRAP_DRIVER_START(SDL_VideoInit)
WRAP_DRIVER_START(SDL_AudioInit)

#define NOTHING (void), (), 0
#define INDEX (int index), (index), index
#define INDEX_AND_INT (int index, int more), (index, more), index

/* clang-format off */
#define FACTS(X) \
    X(int, SDL_WasInit, INDEX) X(int, SDL_GetCPUCount, NOTHING) X(int, SDL_GetSystemRAM, NOTHING) \
    X(int, SDL_GetNumVideoDrivers, NOTHING) X(int, SDL_GetNumVideoDisplays, NOTHING) \
    X(int, SDL_GetNumDisplayModes, INDEX) X(int, SDL_GetDisplayOrientation, INDEX) \
    X(int, SDL_GetNumRenderDrivers, NOTHING) X(int, SDL_GetNumAudioDrivers, NOTHING) \
    X(int, SDL_GetNumAudioDevices, INDEX) X(int, SDL_IsScreenSaverEnabled, NOTHING) \
    X(int, SDL_GL_GetSwapInterval, NOTHING)
#define TEXTS(X) \
    X(const char *, SDL_GetError, NOTHING) X(const char *, SDL_GetCurrentVideoDriver, NOTHING) \
    X(const char *, SDL_GetCurrentAudioDriver, NOTHING) X(const char *, SDL_GetVideoDriver, INDEX) \
    X(const char *, SDL_GetAudioDriver, INDEX) X(const char *, SDL_GetDisplayName, INDEX) \
    X(const char *, SDL_GetAudioDeviceName, INDEX_AND_INT)
/* clang-format on */

#define WRAP_FACT(Result, name, parameters, arguments, key)                                        \
    EVR_WRAPPER(Result, name, parameters)                                                          \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        return (Result)evr_sdl_fact(&call, EVR_REAL(name) arguments, "%d", key);                   \
    }

#define WRAP_TEXT(Result, name, parameters, arguments, key)                                        \
    EVR_WRAPPER(Result, name, parameters)                                                          \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        return evr_sdl_text(&call, EVR_SDL_LIVE(EVR_REAL(name) arguments));                        \
    }

/* A shape must be expanded before it can count as several arguments. */
#define FACT(...) WRAP_FACT(__VA_ARGS__)
#define TEXT(...) WRAP_TEXT(__VA_ARGS__)

FACTS(FACT)
TEXTS(TEXT)

/* `status` is that of the real call, which was to fill it in. */
static int read_mode(evr_call *call, int status, int display, SDL_DisplayMode *mode)
{
    if (!call->is_captured || !mode)
        return status;
    if (status < 0 && call->is_replayed)
        *mode = (SDL_DisplayMode){0};
    status = (int)evr_sdl_fact(call, status, "%d", display);
    if (status < 0)
        return status;
    mode->format = (Uint32)evr_sdl_fact(call, mode->format, "%d format", display);
    mode->w = (int)evr_sdl_fact(call, mode->w, "%d w", display);
    mode->h = (int)evr_sdl_fact(call, mode->h, "%d h", display);
    mode->refresh_rate = (int)evr_sdl_fact(call, mode->refresh_rate, "%d rate", display);
    return status;
}

#define WRAP_MODE(name, parameters, arguments, display)                                            \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        return read_mode(&call, EVR_REAL(name) arguments, display, mode);                          \
    }

/* clang-format off */
WRAP_MODE(SDL_GetCurrentDisplayMode, (int display, SDL_DisplayMode *mode), (display, mode), display)
WRAP_MODE(SDL_GetDesktopDisplayMode, (int display, SDL_DisplayMode *mode), (display, mode), display)
WRAP_MODE(SDL_GetDisplayMode, (int display, int index, SDL_DisplayMode *mode), (display, index, mode), display)
WRAP_MODE(SDL_GetWindowDisplayMode, (SDL_Window *window, SDL_DisplayMode *mode), (window, mode), 0)
/* clang-format on */

EVR_WRAPPER(SDL_DisplayMode *, SDL_GetClosestDisplayMode,
            (int display, const SDL_DisplayMode *wanted, SDL_DisplayMode *mode))
{
    EVR_CALL(SDL_GetClosestDisplayMode);
    const int status = EVR_REAL(SDL_GetClosestDisplayMode)(display, wanted, mode) ? 0 : -1;
    return read_mode(&call, status, display, mode) < 0 ? NULL : mode;
}

static int read_bounds(evr_call *call, int (*get)(int, SDL_Rect *), int display, SDL_Rect *bounds)
{
    if (call->is_replayed && bounds)
        *bounds = (SDL_Rect){0};
    const int status = (int)evr_sdl_fact(call, get(display, bounds), "%d", display);
    if (status < 0 || !bounds)
        return status;
    bounds->x = (int)evr_sdl_fact(call, bounds->x, "%d x", display);
    bounds->y = (int)evr_sdl_fact(call, bounds->y, "%d y", display);
    bounds->w = (int)evr_sdl_fact(call, bounds->w, "%d w", display);
    bounds->h = (int)evr_sdl_fact(call, bounds->h, "%d h", display);
    return status;
}

EVR_WRAPPER(int, SDL_GetDisplayBounds, (int display, SDL_Rect *bounds))
{
    EVR_CALL(SDL_GetDisplayBounds);
    return read_bounds(&call, EVR_REAL(SDL_GetDisplayBounds), display, bounds);
}

EVR_WRAPPER(int, SDL_GetDisplayUsableBounds, (int display, SDL_Rect *bounds))
{
    EVR_CALL(SDL_GetDisplayUsableBounds);
    return read_bounds(&call, EVR_REAL(SDL_GetDisplayUsableBounds), display, bounds);
}

EVR_WRAPPER(int, SDL_GetDisplayDPI, (int display, float *diagonal, float *across, float *down))
{
    EVR_CALL(SDL_GetDisplayDPI);
    const int status = (int)evr_sdl_fact(
        &call, EVR_SDL_LIVE(EVR_REAL(SDL_GetDisplayDPI)(display, diagonal, across, down)), "%d",
        display);
    float *const places[] = {diagonal, across, down};
    for (int i = 0; status == 0 && i < 3; i++)
        if (places[i])
            *places[i] = evr_sdl_float_fact(&call, EVR_SDL_LIVE(*places[i]), "%d %d", display, i);
    return status;
}

EVR_WRAPPER(int, SDL_GetPowerInfo, (int *seconds, int *percent))
{
    EVR_CALL(SDL_GetPowerInfo);
    const int state = (int)evr_sdl_fact(&call, EVR_REAL(SDL_GetPowerInfo)(seconds, percent), NULL);
    evr_sdl_fact_at(&call, seconds, "seconds");
    evr_sdl_fact_at(&call, percent, "percent");
    return state;
}

EVR_WRAPPER(SDL_Locale *, SDL_GetPreferredLocales, (void))
{
    EVR_CALL(SDL_GetPreferredLocales);
    SDL_Locale *live = EVR_SDL_LIVE(EVR_REAL(SDL_GetPreferredLocales)());
    if (!call.is_captured)
        return live;
    int64_t count = live ? 0 : -1;
    while (live && live[count].language)
        count++;
    count = evr_sdl_fact(&call, count, "count");
    if (count < 0 || count > LOCALES_MAX)
        return live;
    SDL_Locale *list = live ? live : evr_sdl.calloc((size_t)count + 1, sizeof *list);
    for (int64_t i = 0; list && i < count; i++) {
        list[i].language = evr_sdl_text(&call, list[i].language);
        list[i].country = evr_sdl_text(&call, list[i].country);
    }
    return list;
}

/* A replay shows no box and opens no browser. */
EVR_WRAPPER(int, SDL_ShowSimpleMessageBox,
            (Uint32 flags, const char *title, const char *text, SDL_Window *window))
{
    EVR_CALL(SDL_ShowSimpleMessageBox);
    EVR_SDL_REQUEST("%s: %s", evr_sdl_or_empty(title), evr_sdl_or_empty(text));
    return (int)EVR_CALL_VALUE(call.function,
                               EVR_REAL(SDL_ShowSimpleMessageBox)(flags, title, text, window));
}

EVR_WRAPPER(int, SDL_ShowMessageBox, (const SDL_MessageBoxData *box, int *button))
{
    EVR_CALL(SDL_ShowMessageBox);
    if (box)
        EVR_SDL_REQUEST("%s: %s", evr_sdl_or_empty(box->title), evr_sdl_or_empty(box->message));
    const int status =
        (int)EVR_CALL_VALUE(call.function, EVR_REAL(SDL_ShowMessageBox)(box, button));
    if (status == 0 && button)
        *button = (int)EVR_CALL_VALUE("SDL_ShowMessageBox button", *button);
    return status;
}

EVR_WRAPPER(int, SDL_OpenURL, (const char *address))
{
    EVR_CALL(SDL_OpenURL);
    EVR_SDL_REQUEST("%s", evr_sdl_or_empty(address));
    return (int)EVR_CALL_VALUE(call.function,
                               evr_effects_are_held() ? -1 : EVR_REAL(SDL_OpenURL)(address));
}

/* clang-format off */
EVR_SDL_FAMILY(evr_sdl_system_calls,
    EVR_WRAPS(SDL_Init) EVR_WRAPS(SDL_InitSubSystem) EVR_WRAPS(SDL_QuitSubSystem) EVR_WRAPS(SDL_VideoInit)
    EVR_WRAPS(SDL_AudioInit) FACTS(EVR_SDL_ROW) TEXTS(EVR_SDL_ROW) EVR_WRAPS(SDL_GetCurrentDisplayMode)
    EVR_WRAPS(SDL_GetDesktopDisplayMode) EVR_WRAPS(SDL_GetDisplayMode) EVR_WRAPS(SDL_GetWindowDisplayMode)
    EVR_WRAPS(SDL_GetClosestDisplayMode) EVR_WRAPS(SDL_GetDisplayBounds)
    EVR_WRAPS(SDL_GetDisplayUsableBounds) EVR_WRAPS(SDL_GetDisplayDPI) EVR_WRAPS(SDL_GetPowerInfo)
    EVR_WRAPS(SDL_ShowSimpleMessageBox) EVR_WRAPS(SDL_ShowMessageBox) EVR_WRAPS(SDL_OpenURL)
    EVR_WRAPS(SDL_GetPreferredLocales));
/* clang-format on */
