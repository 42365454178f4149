/* A replay opens no device. A recording numbers the handles that the program gets, and a replay
 * gives it one made-up handle for each number. That is zeroed memory, so SDL refuses it in any call
 * that is not listed here. Where a take-over is to follow, it opens those that are there. */
#include "capture/sdl/devices.h"

#include "capture/sdl/facts.h"
#include "capture/sdl/families.h"
#include "capture/sdl/requests.h"

#include <string.h>

enum {
    HANDLES_MAX = 256,
    HANDLE_ROOM = 4096 /* more than SDL has behind any */
};

static struct {
    const void *live[HANDLES_MAX];
    int count;
} handles;

/* They overlap, and are never written. */
static max_align_t made_up[HANDLES_MAX + HANDLE_ROOM / sizeof(max_align_t)];

void evr_sdl_devices_restart(void)
{
    handles.count = 0;
}

/* From 1; or 0 for NULL, and for a handle that no captured call gave. */
static int number_of(const evr_call *call, const void *handle)
{
    const uintptr_t place = ((uintptr_t)handle - (uintptr_t)made_up) / sizeof *made_up;
    if (place < HANDLES_MAX)
        return (int)place + 1;
    for (int i = 0; handle && call->is_captured && i < handles.count; i++)
        if (handles.live[i] == handle)
            return i + 1;
    return 0;
}

static void *read_handle(evr_call *call, void *live, int key)
{
    if (!call->is_captured)
        return live;
    int64_t number = number_of(call, live);
    if (live && !number)
        number = handles.count + (handles.count < HANDLES_MAX);
    number = evr_sdl_fact(call, number, "%d", key);
    if (number <= 0 || number > HANDLES_MAX)
        return NULL;
    while (handles.count < number)
        handles.live[handles.count++] = NULL;
    if (live)
        handles.live[number - 1] = live;
    return live ? live : &made_up[number - 1];
}

static SDL_JoystickGUID read_guid(evr_call *call, SDL_JoystickGUID guid, int key)
{
    int64_t halves[2];
    memcpy(halves, &guid, sizeof halves);
    for (int i = 0; i < 2; i++)
        halves[i] = evr_sdl_fact(call, halves[i], "%d half %d", key, i);
    memcpy(&guid, halves, sizeof halves);
    return guid;
}

/* A call's shape gives its parameters, its arguments, and two numbers for the name of its read. */
#define DEVICE number_of(&call, device)
#define NOTHING (void), (), 0, 0
#define INDEX (int index), (index), index, 0
#define HANDLE (void *device), (device), DEVICE, 0
#define PART (void *device, int part), (device, part), DEVICE, part
#define PART_AND_INT (void *device, int part, int more), (device, part, more), DEVICE, part
#define EFFECT (void *device, void *effect), (device, effect), DEVICE, 0
#define PART_AND_EFFECT (void *device, int part, void *effect), (device, part, effect), DEVICE, part
#define FOUR_INTS (int a, int b, int c, int d), (a, b, c, d), 0, 0

/* These give the detail of a check in place of the two numbers. */
#define RUMBLE                                                                                     \
    (void *device, Uint16 a, Uint16 b, Uint32 ms), (device, a, b, ms), "%d %d %d %u", DEVICE, a,   \
        b, ms
#define COLOUR                                                                                     \
    (void *device, Uint8 r, Uint8 g, Uint8 b), (device, r, g, b), "%d %d %d %d", DEVICE, r, g, b
#define STRENGTH                                                                                   \
    (void *device, float level, Uint32 ms), (device, level, ms), "%d %g %u", DEVICE, level, ms
#define RUN                                                                                        \
    (void *device, int effect, Uint32 times), (device, effect, times), "%d %d %u", DEVICE, effect, \
        times

/* clang-format off */
#define FACTS(X) \
    X(int, SDL_NumJoysticks, NOTHING) X(int, SDL_NumHaptics, NOTHING) X(int, SDL_NumSensors, NOTHING) \
    X(int, SDL_MouseIsHaptic, NOTHING) X(int, SDL_IsGameController, INDEX) \
    X(int, SDL_JoystickGetDevicePlayerIndex, INDEX) X(Uint16, SDL_JoystickGetDeviceVendor, INDEX) \
    X(Uint16, SDL_JoystickGetDeviceProduct, INDEX) X(int, SDL_JoystickGetDeviceType, INDEX) \
    X(Uint16, SDL_JoystickGetDeviceProductVersion, INDEX) X(int, SDL_JoystickGetDeviceInstanceID, INDEX) \
    X(int, SDL_JoystickIsVirtual, INDEX) X(int, SDL_JoystickDetachVirtual, INDEX) \
    X(int, SDL_JoystickAttachVirtual, FOUR_INTS) X(int, SDL_GameControllerTypeForIndex, INDEX) \
    X(int, SDL_HapticOpened, INDEX) X(int, SDL_SensorGetDeviceType, INDEX) \
    X(int, SDL_JoystickInstanceID, HANDLE) X(int, SDL_JoystickGetAttached, HANDLE) \
    X(int, SDL_JoystickNumAxes, HANDLE) X(int, SDL_JoystickNumBalls, HANDLE) \
    X(int, SDL_JoystickNumHats, HANDLE) X(int, SDL_JoystickNumButtons, HANDLE) \
    X(int, SDL_JoystickGetPlayerIndex, HANDLE) X(int, SDL_JoystickGetType, HANDLE) \
    X(Uint16, SDL_JoystickGetVendor, HANDLE) X(Uint16, SDL_JoystickGetProduct, HANDLE) \
    X(Uint16, SDL_JoystickGetProductVersion, HANDLE) X(Uint16, SDL_JoystickGetFirmwareVersion, HANDLE) \
    X(int, SDL_JoystickCurrentPowerLevel, HANDLE) X(int, SDL_JoystickHasLED, HANDLE) \
    X(int, SDL_JoystickHasRumble, HANDLE) X(int, SDL_JoystickHasRumbleTriggers, HANDLE) \
    X(int, SDL_JoystickIsHaptic, HANDLE) \
    X(int, SDL_JoystickSetVirtualAxis, PART_AND_INT) X(int, SDL_JoystickSetVirtualButton, PART_AND_INT) \
    X(int, SDL_JoystickSetVirtualHat, PART_AND_INT) \
    X(int, SDL_GameControllerGetAttached, HANDLE) X(int, SDL_GameControllerGetType, HANDLE) \
    X(int, SDL_GameControllerGetPlayerIndex, HANDLE) X(Uint16, SDL_GameControllerGetVendor, HANDLE) \
    X(Uint16, SDL_GameControllerGetProduct, HANDLE) X(Uint16, SDL_GameControllerGetProductVersion, HANDLE) \
    X(int, SDL_GameControllerHasLED, HANDLE) X(int, SDL_GameControllerHasRumble, HANDLE) \
    X(int, SDL_GameControllerHasRumbleTriggers, HANDLE) X(int, SDL_GameControllerGetNumTouchpads, HANDLE) \
    X(int, SDL_GameControllerHasAxis, PART) X(int, SDL_GameControllerHasButton, PART) \
    X(int, SDL_GameControllerHasSensor, PART) X(int, SDL_GameControllerIsSensorEnabled, PART) \
    X(int, SDL_GameControllerGetNumTouchpadFingers, PART) \
    X(int, SDL_GameControllerSetSensorEnabled, PART_AND_INT) \
    X(int, SDL_HapticIndex, HANDLE) X(unsigned, SDL_HapticQuery, HANDLE) X(int, SDL_HapticNumAxes, HANDLE) \
    X(int, SDL_HapticNumEffects, HANDLE) X(int, SDL_HapticRumbleSupported, HANDLE) \
    X(int, SDL_HapticRumbleInit, HANDLE) \
    X(int, SDL_HapticRumbleStop, HANDLE) X(int, SDL_HapticStopAll, HANDLE) X(int, SDL_HapticPause, HANDLE) \
    X(int, SDL_HapticUnpause, HANDLE) X(int, SDL_HapticEffectSupported, EFFECT) \
    X(int, SDL_HapticNewEffect, EFFECT) X(int, SDL_HapticUpdateEffect, PART_AND_EFFECT) \
    X(int, SDL_HapticStopEffect, PART) \
    X(int, SDL_HapticGetEffectStatus, PART) X(int, SDL_HapticSetGain, PART) \
    X(int, SDL_HapticSetAutocenter, PART) X(int, SDL_SensorGetType, HANDLE) \
    X(int, SDL_SensorGetInstanceID, HANDLE)
#define REQUESTS(X) \
    X(int, SDL_JoystickRumble, RUMBLE) X(int, SDL_JoystickRumbleTriggers, RUMBLE) \
    X(int, SDL_GameControllerRumble, RUMBLE) X(int, SDL_GameControllerRumbleTriggers, RUMBLE) \
    X(int, SDL_JoystickSetLED, COLOUR) X(int, SDL_GameControllerSetLED, COLOUR) \
    X(int, SDL_HapticRumblePlay, STRENGTH) X(int, SDL_HapticRunEffect, RUN)
#define ACTIVITIES(X) \
    X(Sint16, SDL_JoystickGetAxis, PART) X(Uint8, SDL_JoystickGetButton, PART) \
    X(Uint8, SDL_JoystickGetHat, PART) X(Sint16, SDL_GameControllerGetAxis, PART) \
    X(Uint8, SDL_GameControllerGetButton, PART)
#define HANDLES(X) \
    X(void *, SDL_JoystickOpen, INDEX) X(void *, SDL_JoystickFromInstanceID, INDEX) \
    X(void *, SDL_JoystickFromPlayerIndex, INDEX) X(void *, SDL_GameControllerOpen, INDEX) \
    X(void *, SDL_GameControllerFromInstanceID, INDEX) X(void *, SDL_GameControllerFromPlayerIndex, INDEX) \
    X(void *, SDL_GameControllerGetJoystick, HANDLE) X(void *, SDL_HapticOpen, INDEX) \
    X(void *, SDL_HapticOpenFromJoystick, HANDLE) X(void *, SDL_HapticOpenFromMouse, NOTHING) \
    X(void *, SDL_SensorOpen, INDEX) X(void *, SDL_SensorFromInstanceID, INDEX)
#define TEXTS(X) \
    X(const char *, SDL_JoystickNameForIndex, INDEX) X(const char *, SDL_JoystickPathForIndex, INDEX) \
    X(const char *, SDL_JoystickName, HANDLE) X(const char *, SDL_JoystickPath, HANDLE) \
    X(const char *, SDL_JoystickGetSerial, HANDLE) X(const char *, SDL_GameControllerNameForIndex, INDEX) \
    X(const char *, SDL_GameControllerPathForIndex, INDEX) X(const char *, SDL_GameControllerName, HANDLE) \
    X(const char *, SDL_GameControllerPath, HANDLE) X(const char *, SDL_GameControllerGetSerial, HANDLE) \
    X(const char *, SDL_HapticName, INDEX) X(const char *, SDL_SensorGetDeviceName, INDEX) \
    X(const char *, SDL_SensorGetName, HANDLE)
#define OWNED_TEXTS(X) \
    X(char *, SDL_GameControllerMapping, HANDLE) X(char *, SDL_GameControllerMappingForDeviceIndex, INDEX)
#define GUIDS(X) \
    X(SDL_JoystickGUID, SDL_JoystickGetDeviceGUID, INDEX) X(SDL_JoystickGUID, SDL_JoystickGetGUID, HANDLE)
#define BINDINGS(X) \
    X(SDL_GameControllerButtonBind, SDL_GameControllerGetBindForAxis, PART) \
    X(SDL_GameControllerButtonBind, SDL_GameControllerGetBindForButton, PART)
#define ORDERS(X) \
    X(void, SDL_JoystickClose, HANDLE) X(void, SDL_GameControllerClose, HANDLE) \
    X(void, SDL_HapticClose, HANDLE) X(void, SDL_SensorClose, HANDLE) X(void, SDL_HapticDestroyEffect, PART) \
    X(void, SDL_JoystickSetPlayerIndex, PART) X(void, SDL_GameControllerSetPlayerIndex, PART)
/* clang-format on */

#define DEFINE(Result, name, parameters, ...)                                                      \
    EVR_WRAPPER(Result, name, parameters)                                                          \
    {                                                                                              \
        EVR_SDL_INPUT_CALL(name);                                                                  \
        __VA_ARGS__;                                                                               \
    }

#define LIVE(name, arguments) EVR_SDL_LIVE(EVR_REAL(name) arguments)
#define LIVE_STRUCT(Result, name, arguments)                                                       \
    (call.is_replayed ? (Result){0} : EVR_REAL(name) arguments)

#define WRAP_FACT(Result, name, parameters, arguments, key, part)                                  \
    DEFINE(Result, name, parameters,                                                               \
           return (Result)evr_sdl_fact(&call, LIVE(name, arguments), "%d %d", key, part))
#define WRAP_REQUEST(Result, name, parameters, arguments, ...)                                     \
    DEFINE(Result, name, parameters, EVR_SDL_REQUEST(__VA_ARGS__);                                 \
           return (Result)evr_sdl_fact(&call, LIVE(name, arguments), "%d", DEVICE))
#define WRAP_ACTIVITY(Result, name, parameters, arguments, key, part)                              \
    DEFINE(Result, name, parameters,                                                               \
           return (Result)evr_sdl_activity(&call, LIVE(name, arguments), "%d %d", key, part))
#define WRAP_HANDLE(Result, name, parameters, arguments, key, part)                                \
    DEFINE(Result, name, parameters,                                                               \
           return read_handle(&call, EVR_SDL_KEPT(EVR_REAL(name) arguments), key))
#define WRAP_TEXT(Result, name, parameters, arguments, key, part)                                  \
    DEFINE(Result, name, parameters, return evr_sdl_text(&call, LIVE(name, arguments)))
#define WRAP_OWNED_TEXT(Result, name, parameters, arguments, key, part)                            \
    DEFINE(Result, name, parameters, return evr_sdl_owned_text(&call, LIVE(name, arguments)))
#define WRAP_GUID(Result, name, parameters, arguments, key, part)                                  \
    DEFINE(Result, name, parameters,                                                               \
           return read_guid(&call, LIVE_STRUCT(Result, name, arguments), key))
#define WRAP_BINDING(Result, name, parameters, arguments, key, part)                               \
    DEFINE(Result, name, parameters, Result binding = LIVE_STRUCT(Result, name, arguments);        \
           (void)EVR_CALL_BLOB(call.function, &binding, sizeof binding, sizeof binding);           \
           return binding)
#define WRAP_ORDER(Result, name, parameters, arguments, key, part)                                 \
    DEFINE(Result, name, parameters, if (!call.is_replayed) EVR_REAL(name) arguments)

/* A shape must be expanded before it can count as several arguments. */
#define FACT(...) WRAP_FACT(__VA_ARGS__)
#define REQUEST(...) WRAP_REQUEST(__VA_ARGS__)
#define ACTIVITY(...) WRAP_ACTIVITY(__VA_ARGS__)
#define GIVES_HANDLE(...) WRAP_HANDLE(__VA_ARGS__)
#define TEXT(...) WRAP_TEXT(__VA_ARGS__)
#define OWNED_TEXT(...) WRAP_OWNED_TEXT(__VA_ARGS__)
#define GUID(...) WRAP_GUID(__VA_ARGS__)
#define BINDING(...) WRAP_BINDING(__VA_ARGS__)
#define ORDER(...) WRAP_ORDER(__VA_ARGS__)

FACTS(FACT)
REQUESTS(REQUEST)
ACTIVITIES(ACTIVITY)
HANDLES(GIVES_HANDLE)
TEXTS(TEXT)
OWNED_TEXTS(OWNED_TEXT)
GUIDS(GUID)
BINDINGS(BINDING)
ORDERS(ORDER)

EVR_WRAPPER(int, SDL_JoystickGetBall, (void *device, int part, int *dx, int *dy))
{
    EVR_SDL_INPUT_CALL(SDL_JoystickGetBall);
    if (evr_sdl_fact(&call, LIVE(SDL_JoystickGetBall, (device, part, dx, dy)), "%d %d", DEVICE,
                     part))
        return -1;
    if (dx)
        *dx = (int)evr_sdl_activity(&call, EVR_SDL_LIVE(*dx), "%d %d dx", DEVICE, part);
    if (dy)
        *dy = (int)evr_sdl_activity(&call, EVR_SDL_LIVE(*dy), "%d %d dy", DEVICE, part);
    return 0;
}

EVR_WRAPPER(SDL_bool, SDL_JoystickGetAxisInitialState, (void *device, int part, Sint16 *state))
{
    EVR_SDL_INPUT_CALL(SDL_JoystickGetAxisInitialState);
    Sint16 value = 0;
    const bool has_one =
        evr_sdl_fact(&call, LIVE(SDL_JoystickGetAxisInitialState, (device, part, &value)), "%d %d",
                     DEVICE, part);
    if (state)
        *state = (Sint16)evr_sdl_fact(&call, value, "%d %d value", DEVICE, part);
    return has_one;
}

/* `live` is the status of the call that was to fill them in. */
static int read_floats(evr_call *call, int live, float *values, int count)
{
    const size_t size = count > 0 ? (size_t)count * sizeof *values : 0;
    const int64_t got = EVR_READ_IN(call, EVR_FORM_BLOB, call->function, 0, values, size,
                                    live < 0 ? live : (int64_t)size);
    return got < 0 ? (int)got : 0;
}

EVR_WRAPPER(int, SDL_SensorGetData, (void *device, float *values, int count))
{
    EVR_SDL_INPUT_CALL(SDL_SensorGetData);
    return read_floats(&call, LIVE(SDL_SensorGetData, (device, values, count)), values, count);
}

EVR_WRAPPER(int, SDL_GameControllerGetSensorData,
            (void *device, int type, float *values, int count))
{
    EVR_SDL_INPUT_CALL(SDL_GameControllerGetSensorData);
    return read_floats(&call, LIVE(SDL_GameControllerGetSensorData, (device, type, values, count)),
                       values, count);
}

/* clang-format off */
EVR_SDL_FAMILY(evr_sdl_device_calls,
    FACTS(EVR_SDL_ROW) ACTIVITIES(EVR_SDL_ROW) HANDLES(EVR_SDL_ROW) TEXTS(EVR_SDL_ROW)
    OWNED_TEXTS(EVR_SDL_ROW) GUIDS(EVR_SDL_ROW) BINDINGS(EVR_SDL_ROW) ORDERS(EVR_SDL_ROW) REQUESTS(EVR_SDL_ROW)
    EVR_WRAPS(SDL_JoystickGetBall) EVR_WRAPS(SDL_JoystickGetAxisInitialState)
    EVR_WRAPS(SDL_SensorGetData) EVR_WRAPS(SDL_GameControllerGetSensorData));
/* clang-format on */
