/* SDL2's events as described inputs. Nothing here is for programs to use. */
#ifndef EVR_DETAIL_SDL2_EVENTS_H
#define EVR_DETAIL_SDL2_EVENTS_H

#include "../bus.h"

#include <SDL.h>

#if !SDL_VERSION_ATLEAST(2, 0, 18)
#error "evr/sdl2.h needs SDL 2.0.18 or later"
#endif

EVR_DESCRIBE_ENUM(SDL_EventType, SDL_QUIT, SDL_DISPLAYEVENT, SDL_WINDOWEVENT, SDL_KEYDOWN,
                  SDL_KEYUP, SDL_KEYMAPCHANGED, SDL_TEXTEDITING, SDL_TEXTINPUT, SDL_MOUSEMOTION,
                  SDL_MOUSEBUTTONDOWN, SDL_MOUSEBUTTONUP, SDL_MOUSEWHEEL, SDL_JOYAXISMOTION,
                  SDL_JOYHATMOTION, SDL_JOYBUTTONDOWN, SDL_JOYBUTTONUP, SDL_JOYDEVICEADDED,
                  SDL_JOYDEVICEREMOVED, SDL_CONTROLLERAXISMOTION, SDL_CONTROLLERBUTTONDOWN,
                  SDL_CONTROLLERBUTTONUP, SDL_CONTROLLERDEVICEADDED, SDL_CONTROLLERDEVICEREMOVED,
                  SDL_FINGERDOWN, SDL_FINGERUP, SDL_FINGERMOTION, SDL_CLIPBOARDUPDATE, SDL_DROPFILE,
                  SDL_DROPTEXT, SDL_DROPBEGIN, SDL_DROPCOMPLETE, SDL_USEREVENT);

/* These two are the start of SDL's own, whose layout is fixed; what follows has no meaning here. */
typedef struct evr_sdl_key_ {
    Uint32 type, timestamp, windowID;
    Uint8 state, repeat;
    Sint32 scancode, sym;
    Uint16 mod;
} evr_sdl_key_;

typedef struct evr_sdl_user_ {
    Uint32 type, timestamp, windowID;
    Sint32 code;
} evr_sdl_user_;

/* Any event that is not described below. */
typedef struct evr_sdl_other_ {
    Uint32 type, timestamp;
    Uint8 rest[sizeof(SDL_Event) - sizeof(SDL_CommonEvent)];
} evr_sdl_other_;

/* An event that holds an address. The pointer is what tells evr that no replay can rebuild it. */
typedef struct evr_sdl_pointing_ {
    Uint32 type, timestamp;
    Uint8 rest[sizeof(SDL_Event) - sizeof(SDL_CommonEvent)];
    void *pointer;
} evr_sdl_pointing_;

/* Only the members that SDL has for padding are left out, so a verdict need not call it partial. */
#ifdef __cplusplus
#define EVR_SDL_DESCRIBE_AS_(T, name, ...)                                                         \
    EVR_DESCRIBE_ANY_(inline, 0, name, T, EVR_ENUM(type, SDL_EventType), __VA_ARGS__, timestamp)
#else
#define EVR_SDL_DESCRIBE_AS_(T, name, ...)                                                         \
    EVR_DESCRIBE_(T, name, "", false, EVR_UNCHECKED_, EVR_ENUM(type, SDL_EventType), __VA_ARGS__,  \
                  timestamp)
#endif
#define EVR_SDL_DESCRIBE_(T, ...) EVR_SDL_DESCRIBE_AS_(T, #T, __VA_ARGS__)

EVR_DESCRIBE(SDL_CommonEvent, EVR_ENUM(type, SDL_EventType), timestamp);
EVR_SDL_DESCRIBE_(SDL_WindowEvent, event, data1, data2, windowID);
EVR_SDL_DESCRIBE_AS_(evr_sdl_key_, "SDL_KeyboardEvent", sym, scancode, mod, state, repeat,
                     windowID);
EVR_SDL_DESCRIBE_(SDL_TextEditingEvent, text, start, length, windowID);
EVR_SDL_DESCRIBE_(SDL_TextInputEvent, text, windowID);
EVR_SDL_DESCRIBE_(SDL_MouseMotionEvent, x, y, xrel, yrel, state, which, windowID);
EVR_SDL_DESCRIBE_(SDL_MouseButtonEvent, button, x, y, state, clicks, which, windowID);
#if SDL_VERSION_ATLEAST(2, 26, 0)
EVR_SDL_DESCRIBE_(SDL_MouseWheelEvent, x, y, preciseX, preciseY, mouseX, mouseY, direction, which,
                  windowID);
#else
EVR_SDL_DESCRIBE_(SDL_MouseWheelEvent, x, y, preciseX, preciseY, direction, which, windowID);
#endif
EVR_SDL_DESCRIBE_(SDL_JoyAxisEvent, which, axis, value);
EVR_SDL_DESCRIBE_(SDL_JoyHatEvent, which, hat, value);
EVR_SDL_DESCRIBE_(SDL_JoyButtonEvent, which, button, state);
EVR_SDL_DESCRIBE_(SDL_JoyDeviceEvent, which);
EVR_SDL_DESCRIBE_(SDL_ControllerAxisEvent, which, axis, value);
EVR_SDL_DESCRIBE_(SDL_ControllerButtonEvent, which, button, state);
EVR_SDL_DESCRIBE_(SDL_ControllerDeviceEvent, which);
EVR_SDL_DESCRIBE_(SDL_TouchFingerEvent, touchId, fingerId, x, y, dx, dy, pressure, windowID);
EVR_SDL_DESCRIBE_(SDL_DropEvent, file, windowID);
EVR_SDL_DESCRIBE_AS_(evr_sdl_user_, "SDL_UserEvent", code, windowID);
EVR_SDL_DESCRIBE_AS_(evr_sdl_other_, "SDL_OtherEvent", EVR_BYTES(rest));
EVR_SDL_DESCRIBE_AS_(evr_sdl_pointing_, "SDL_PointerEvent", EVR_BYTES(rest), pointer);

/* Each payload, with the first and last of the event types that have it. */
#define EVR_SDL_PAYLOADS_(X)                                                                       \
    X(SDL_CommonEvent, SDL_QUIT, SDL_LOCALECHANGED)                                                \
    X(SDL_WindowEvent, SDL_WINDOWEVENT, SDL_WINDOWEVENT)                                           \
    X(evr_sdl_key_, SDL_KEYDOWN, SDL_KEYUP)                                                        \
    X(SDL_TextEditingEvent, SDL_TEXTEDITING, SDL_TEXTEDITING)                                      \
    X(SDL_TextInputEvent, SDL_TEXTINPUT, SDL_TEXTINPUT)                                            \
    X(SDL_MouseMotionEvent, SDL_MOUSEMOTION, SDL_MOUSEMOTION)                                      \
    X(SDL_MouseButtonEvent, SDL_MOUSEBUTTONDOWN, SDL_MOUSEBUTTONUP)                                \
    X(SDL_MouseWheelEvent, SDL_MOUSEWHEEL, SDL_MOUSEWHEEL)                                         \
    X(SDL_JoyAxisEvent, SDL_JOYAXISMOTION, SDL_JOYAXISMOTION)                                      \
    X(SDL_JoyHatEvent, SDL_JOYHATMOTION, SDL_JOYHATMOTION)                                         \
    X(SDL_JoyButtonEvent, SDL_JOYBUTTONDOWN, SDL_JOYBUTTONUP)                                      \
    X(SDL_JoyDeviceEvent, SDL_JOYDEVICEADDED, SDL_JOYDEVICEREMOVED)                                \
    X(SDL_ControllerAxisEvent, SDL_CONTROLLERAXISMOTION, SDL_CONTROLLERAXISMOTION)                 \
    X(SDL_ControllerButtonEvent, SDL_CONTROLLERBUTTONDOWN, SDL_CONTROLLERBUTTONUP)                 \
    X(SDL_ControllerDeviceEvent, SDL_CONTROLLERDEVICEADDED, SDL_CONTROLLERDEVICEREMAPPED)          \
    X(SDL_TouchFingerEvent, SDL_FINGERDOWN, SDL_FINGERMOTION)                                      \
    X(SDL_DropEvent, SDL_DROPFILE, SDL_DROPCOMPLETE)                                               \
    X(evr_sdl_user_, SDL_USEREVENT, SDL_LASTEVENT)

#define EVR_SDL_REGISTER_(T, first, last) evr_register(bus, T) == EVR_OK &&
#define EVR_SDL_CHOOSE_(T, first, last) type >= (first) && type <= (last) ? EVR_TYPE(T):

static inline bool evr_sdl_register_(evr_bus *bus)
{
    return EVR_SDL_PAYLOADS_(EVR_SDL_REGISTER_) evr_register(bus, evr_sdl_other_) == EVR_OK &&
           evr_register(bus, evr_sdl_pointing_) == EVR_OK;
}

static inline const evr_type *evr_sdl_payload_type_(Uint32 type)
{
    return EVR_SDL_PAYLOADS_(EVR_SDL_CHOOSE_) EVR_TYPE(evr_sdl_other_);
}

static inline void *evr_sdl_address_in_(const SDL_Event *event)
{
#if SDL_VERSION_ATLEAST(2, 0, 22)
    if (event->type == SDL_TEXTEDITING_EXT)
        return event->editExt.text;
#endif
    if (event->type == SDL_SYSWMEVENT)
        return event->syswm.msg;
    if (event->type >= SDL_USEREVENT)
        return event->user.data1 ? event->user.data1 : event->user.data2;
    return NULL;
}

static inline bool evr_sdl_owns_text_(const SDL_Event *event)
{
    return (event->type == SDL_DROPFILE || event->type == SDL_DROPTEXT) && event->drop.file;
}

static inline void evr_sdl_free_text_(SDL_Event *event)
{
    if (evr_sdl_owns_text_(event))
        SDL_free(event->drop.file);
}

/* Takes over what the event owns. */
static inline evr_status evr_sdl_post_(evr_bus *bus, SDL_Event *live)
{
    evr_sdl_pointing_ whole;
    SDL_memcpy(&whole, live, sizeof *live);
    whole.pointer = evr_sdl_address_in_(live);
    const evr_type *type =
        whole.pointer ? EVR_TYPE(evr_sdl_pointing_) : evr_sdl_payload_type_(live->type);
    const evr_status status = evr_input_at(bus, EVR_NO_SOURCE, type, &whole, EVR_SITE);
    evr_sdl_free_text_(live);
    return status;
}

/* Every payload starts as an SDL_Event does. The program frees a drop's text, as SDL has it do. */
static inline void evr_sdl_unpack_(const evr_event *input, SDL_Event *event)
{
    SDL_zerop(event);
    SDL_memcpy(event, input->payload, SDL_min(input->type->size, sizeof *event));
    if (evr_sdl_owns_text_(event))
        event->drop.file = evr_event_as(input, SDL_DropEvent) ? SDL_strdup(event->drop.file) : NULL;
}

#endif
