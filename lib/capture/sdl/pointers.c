/* The state of the mouse, and of fingers on a screen. */
#include "capture/sdl/facts.h"
#include "capture/sdl/families.h"

#include <inttypes.h>

enum {
    FINGERS_KEPT = 32
};

static Uint32 read_mouse(evr_call *call, Uint32 (*get_state)(int *, int *), const char *x_name,
                         const char *y_name, int *x, int *y)
{
    const Uint32 buttons = get_state(x, y);
    if (x)
        *x = (int)EVR_READ_IN(call, EVR_FORM_POLL, x_name, 0, NULL, 0, *x);
    if (y)
        *y = (int)EVR_READ_IN(call, EVR_FORM_POLL, y_name, 0, NULL, 0, *y);
    return (Uint32)EVR_READ_IN(call, EVR_FORM_POLL, "SDL mouse buttons", 0, NULL, 0, buttons);
}

EVR_WRAPPER(Uint32, SDL_GetMouseState, (int *x, int *y))
{
    EVR_SDL_INPUT_CALL(SDL_GetMouseState);
    return read_mouse(&call, EVR_REAL(SDL_GetMouseState), "SDL mouse x", "SDL mouse y", x, y);
}

EVR_WRAPPER(Uint32, SDL_GetRelativeMouseState, (int *x, int *y))
{
    EVR_SDL_INPUT_CALL(SDL_GetRelativeMouseState);
    return read_mouse(&call, EVR_REAL(SDL_GetRelativeMouseState), "SDL mouse dx", "SDL mouse dy", x,
                      y);
}

EVR_WRAPPER(Uint32, SDL_GetGlobalMouseState, (int *x, int *y))
{
    EVR_SDL_INPUT_CALL(SDL_GetGlobalMouseState);
    return read_mouse(&call, EVR_REAL(SDL_GetGlobalMouseState), "SDL desktop mouse x",
                      "SDL desktop mouse y", x, y);
}

EVR_WRAPPER(int, SDL_GetNumTouchDevices, (void))
{
    EVR_SDL_INPUT_CALL(SDL_GetNumTouchDevices);
    return (int)evr_sdl_fact(&call, EVR_REAL(SDL_GetNumTouchDevices)(), NULL);
}

EVR_WRAPPER(SDL_TouchID, SDL_GetTouchDevice, (int index))
{
    EVR_SDL_INPUT_CALL(SDL_GetTouchDevice);
    return evr_sdl_fact(&call, EVR_SDL_LIVE(EVR_REAL(SDL_GetTouchDevice)(index)), "%d", index);
}

EVR_WRAPPER(const char *, SDL_GetTouchName, (int index))
{
    EVR_SDL_INPUT_CALL(SDL_GetTouchName);
    return evr_sdl_text(&call, EVR_SDL_LIVE(EVR_REAL(SDL_GetTouchName)(index)));
}

EVR_WRAPPER(int, SDL_GetTouchDeviceType, (SDL_TouchID device))
{
    EVR_SDL_INPUT_CALL(SDL_GetTouchDeviceType);
    return (int)evr_sdl_fact(&call, EVR_SDL_LIVE(EVR_REAL(SDL_GetTouchDeviceType)(device)),
                             "%" PRId64, device);
}

EVR_WRAPPER(int, SDL_GetNumTouchFingers, (SDL_TouchID device))
{
    EVR_SDL_INPUT_CALL(SDL_GetNumTouchFingers);
    return (int)evr_sdl_activity(&call, EVR_SDL_LIVE(EVR_REAL(SDL_GetNumTouchFingers)(device)),
                                 "%" PRId64, device);
}

EVR_WRAPPER(SDL_Finger *, SDL_GetTouchFinger, (SDL_TouchID device, int index))
{
    EVR_SDL_INPUT_CALL(SDL_GetTouchFinger);
    static SDL_Finger fingers[FINGERS_KEPT];
    static size_t count;
    SDL_Finger *live = EVR_SDL_LIVE(EVR_REAL(SDL_GetTouchFinger)(device, index));
    if (!call.is_captured || !evr_sdl_fact(&call, live != NULL, "%d", index))
        return live;
    SDL_Finger finger = live ? *live : (SDL_Finger){0};
    finger.id = evr_sdl_fact(&call, finger.id, "%d id", index);
    finger.x = evr_sdl_float_fact(&call, finger.x, "%d x", index);
    finger.y = evr_sdl_float_fact(&call, finger.y, "%d y", index);
    finger.pressure = evr_sdl_float_fact(&call, finger.pressure, "%d pressure", index);
    if (live)
        return live;
    SDL_Finger *kept = &fingers[count++ % FINGERS_KEPT];
    *kept = finger;
    return kept;
}

/* clang-format off */
EVR_SDL_FAMILY(evr_sdl_pointer_calls,
    EVR_WRAPS(SDL_GetMouseState) EVR_WRAPS(SDL_GetRelativeMouseState) EVR_WRAPS(SDL_GetGlobalMouseState)
    EVR_WRAPS(SDL_GetNumTouchDevices) EVR_WRAPS(SDL_GetTouchDevice) EVR_WRAPS(SDL_GetTouchName)
    EVR_WRAPS(SDL_GetTouchDeviceType) EVR_WRAPS(SDL_GetNumTouchFingers) EVR_WRAPS(SDL_GetTouchFinger));
/* clang-format on */
