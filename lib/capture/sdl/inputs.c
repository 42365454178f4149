/* Each payload is the start of an SDL_Event, with the members that its event types have. Recordings
 * of format 1 have these same names and fields. */
#include "capture/sdl/inputs.h"

#include "bus/thread.h"
#include "evr/bus.h"
#include "stream/captured_names.h"

#include <string.h>

enum {
    LOWEST_ADDRESS = 0x10000
};

#define NAMED(constant) {#constant, constant},
#define DEFINE_ENUM(variable, name, ...)                                                           \
    static const evr_enum_value values_of_##variable[] = {__VA_ARGS__};                            \
    static const evr_enum variable = {name, values_of_##variable,                                  \
                                      EVR_COUNT_OF(values_of_##variable)}

/* clang-format off */
DEFINE_ENUM(event_types, "SDL_EventType",
    NAMED(SDL_QUIT) NAMED(SDL_DISPLAYEVENT) NAMED(SDL_WINDOWEVENT) NAMED(SDL_KEYDOWN) NAMED(SDL_KEYUP)
    NAMED(SDL_KEYMAPCHANGED) NAMED(SDL_TEXTEDITING) NAMED(SDL_TEXTINPUT) NAMED(SDL_MOUSEMOTION)
    NAMED(SDL_MOUSEBUTTONDOWN) NAMED(SDL_MOUSEBUTTONUP) NAMED(SDL_MOUSEWHEEL) NAMED(SDL_JOYAXISMOTION)
    NAMED(SDL_JOYHATMOTION) NAMED(SDL_JOYBUTTONDOWN) NAMED(SDL_JOYBUTTONUP) NAMED(SDL_JOYDEVICEADDED)
    NAMED(SDL_JOYDEVICEREMOVED) NAMED(SDL_CONTROLLERAXISMOTION) NAMED(SDL_CONTROLLERBUTTONDOWN)
    NAMED(SDL_CONTROLLERBUTTONUP) NAMED(SDL_CONTROLLERDEVICEADDED) NAMED(SDL_CONTROLLERDEVICEREMOVED)
    NAMED(SDL_FINGERDOWN) NAMED(SDL_FINGERUP) NAMED(SDL_FINGERMOTION) NAMED(SDL_CLIPBOARDUPDATE)
    NAMED(SDL_DROPFILE) NAMED(SDL_DROPTEXT) NAMED(SDL_DROPBEGIN) NAMED(SDL_DROPCOMPLETE)
    NAMED(SDL_USEREVENT));
DEFINE_ENUM(callback_kinds, "SDL_CallbackKind",
    {"filter", EVR_SDL_FILTER}, {"timer", EVR_SDL_TIMER},
    {"channel_finished", EVR_SDL_CHANNEL_FINISHED}, {"music_finished", EVR_SDL_MUSIC_FINISHED});
DEFINE_ENUM(callback_places, "SDL_CallbackPlace",
    {"this_call", EVR_SDL_IN_THIS_CALL}, {"earlier_call", EVR_SDL_IN_EARLIER_CALL},
    {"other_thread", EVR_SDL_ON_OTHER_THREAD});
/* clang-format on */

/* The events that SDL has no struct for, or none without a pointer. */
typedef union payload {
    SDL_Event sdl;
    struct {
        Uint32 type, timestamp;
        Uint8 rest[sizeof(SDL_Event) - sizeof(SDL_CommonEvent)];
    } other;
    struct {
        Uint32 type, timestamp, windowID;
        Sint32 code;
        Uint64 data1, data2;
    } numbers;
    struct {
        Uint32 type, timestamp;
        Uint8 start[8];
    } window_system;
    struct {
        Uint32 type, timestamp, windowID;
        char *text;
        Sint32 start, length;
    } long_edit;
} payload;

/* SDL_TEXTEDITING_EXT, which older headers lack. */
#define LONG_EDIT 0x305u

#define MEMBER(path) (((payload *)NULL)->path)
#define KIND_OF(value)                                                                             \
    _Generic(value, Uint8: EVR_KIND_U8, Uint16: EVR_KIND_U16, Uint32: EVR_KIND_U32,                \
             Uint64: EVR_KIND_U64, Sint16: EVR_KIND_I16, Sint32: EVR_KIND_I32,                     \
             Sint64: EVR_KIND_I64, float: EVR_KIND_F32, char *: EVR_KIND_STRING)
#define FIELD_AS(text, path, its_kind, ...)                                                        \
    {.name = text,                                                                                 \
     .kind = its_kind,                                                                             \
     .offset = offsetof(payload, path),                                                            \
     .size = sizeof MEMBER(path),                                                                  \
     __VA_ARGS__},
#define FIELD(event, member)                                                                       \
    FIELD_AS(#member, sdl.event.member, KIND_OF(MEMBER(sdl.event.member)), .count = 0)
#define OWN_FIELD(event, member)                                                                   \
    FIELD_AS(#member, event.member, KIND_OF(MEMBER(event.member)), .count = 0)
#define BYTES(event, member)                                                                       \
    FIELD_AS(#member, event.member, EVR_KIND_U8, .count = sizeof MEMBER(event.member))
#define CHARS(event) FIELD_AS("text", sdl.event.text, EVR_KIND_CHARS, .count = 0)
#define WINDOW(event) FIELD(event, windowID)

#define DEFINE_TYPE(variable, text, its_size, its_alignment, fields_with_commas)                   \
    static const evr_field fields_of_##variable[] = {                                              \
        FIELD_AS("type", sdl.type, EVR_KIND_U32, .names = &event_types)                            \
            fields_with_commas FIELD(common, timestamp)};                                          \
    static const evr_type variable = {.name = text,                                                \
                                      .size = its_size,                                            \
                                      .alignment = its_alignment,                                  \
                                      .fields = fields_of_##variable,                              \
                                      .field_count = EVR_COUNT_OF(fields_of_##variable)}
#define DEFINE_EVENT(variable, T, fields)                                                          \
    DEFINE_TYPE(variable, #T, sizeof(T), _Alignof(T), LIST(fields))
#define LIST(...) __VA_ARGS__

#if SDL_VERSION_ATLEAST(2, 26, 0)
#define WHEEL_PLACE FIELD(wheel, mouseX) FIELD(wheel, mouseY)
#else
#define WHEEL_PLACE
#endif

/* clang-format off */
DEFINE_EVENT(common, SDL_CommonEvent, );
DEFINE_EVENT(window, SDL_WindowEvent,
    FIELD(window, event) FIELD(window, data1) FIELD(window, data2) WINDOW(window));
DEFINE_TYPE(key, "SDL_KeyboardEvent", offsetof(SDL_KeyboardEvent, keysym.unused), 4,
    FIELD_AS("sym", sdl.key.keysym.sym, EVR_KIND_I32, .count = 0)
    FIELD_AS("scancode", sdl.key.keysym.scancode, EVR_KIND_I32, .count = 0)
    FIELD_AS("mod", sdl.key.keysym.mod, EVR_KIND_U16, .count = 0)
    FIELD(key, state) FIELD(key, repeat) WINDOW(key));
DEFINE_EVENT(edit, SDL_TextEditingEvent, CHARS(edit) FIELD(edit, start) FIELD(edit, length) WINDOW(edit));
DEFINE_EVENT(text, SDL_TextInputEvent, CHARS(text) WINDOW(text));
DEFINE_EVENT(motion, SDL_MouseMotionEvent,
    FIELD(motion, x) FIELD(motion, y) FIELD(motion, xrel) FIELD(motion, yrel) FIELD(motion, state)
    FIELD(motion, which) WINDOW(motion));
DEFINE_EVENT(button, SDL_MouseButtonEvent,
    FIELD(button, button) FIELD(button, x) FIELD(button, y) FIELD(button, state) FIELD(button, clicks)
    FIELD(button, which) WINDOW(button));
DEFINE_EVENT(wheel, SDL_MouseWheelEvent,
    FIELD(wheel, x) FIELD(wheel, y) FIELD(wheel, preciseX) FIELD(wheel, preciseY) WHEEL_PLACE
    FIELD(wheel, direction) FIELD(wheel, which) WINDOW(wheel));
DEFINE_EVENT(joy_axis, SDL_JoyAxisEvent, FIELD(jaxis, which) FIELD(jaxis, axis) FIELD(jaxis, value));
DEFINE_EVENT(joy_hat, SDL_JoyHatEvent, FIELD(jhat, which) FIELD(jhat, hat) FIELD(jhat, value));
DEFINE_EVENT(joy_button, SDL_JoyButtonEvent,
    FIELD(jbutton, which) FIELD(jbutton, button) FIELD(jbutton, state));
DEFINE_EVENT(joy_device, SDL_JoyDeviceEvent, FIELD(jdevice, which));
DEFINE_EVENT(pad_axis, SDL_ControllerAxisEvent, FIELD(caxis, which) FIELD(caxis, axis) FIELD(caxis, value));
DEFINE_EVENT(pad_button, SDL_ControllerButtonEvent,
    FIELD(cbutton, which) FIELD(cbutton, button) FIELD(cbutton, state));
DEFINE_EVENT(pad_device, SDL_ControllerDeviceEvent, FIELD(cdevice, which));
DEFINE_EVENT(finger, SDL_TouchFingerEvent,
    FIELD(tfinger, touchId) FIELD(tfinger, fingerId) FIELD(tfinger, x) FIELD(tfinger, y)
    FIELD(tfinger, dx) FIELD(tfinger, dy) FIELD(tfinger, pressure) WINDOW(tfinger));
DEFINE_EVENT(drop, SDL_DropEvent, FIELD(drop, file) WINDOW(drop));
DEFINE_TYPE(user, "SDL_UserEvent", offsetof(SDL_UserEvent, data1), 4, FIELD(user, code) WINDOW(user));
DEFINE_TYPE(user_with_address, "SDL_UserPointerEvent", offsetof(SDL_UserEvent, data1), 4,
    FIELD(user, code) WINDOW(user));
DEFINE_TYPE(user_with_numbers, "SDL_UserNumberEvent", sizeof MEMBER(numbers), 8,
    FIELD(user, code) OWN_FIELD(numbers, data1) OWN_FIELD(numbers, data2) WINDOW(user));
DEFINE_TYPE(window_system, "SDL_SysWMEvent", sizeof MEMBER(window_system), 4, BYTES(window_system, start));
DEFINE_TYPE(long_edit, "SDL_TextEditingExtEvent", sizeof MEMBER(long_edit), 8,
    OWN_FIELD(long_edit, text) OWN_FIELD(long_edit, start) OWN_FIELD(long_edit, length)
    OWN_FIELD(long_edit, windowID));
DEFINE_TYPE(other, "SDL_OtherEvent", sizeof MEMBER(other), 4, BYTES(other, rest));

#define CALLBACK_FIELD(member, its_kind, its_names) \
    {.name = #member, .kind = its_kind, .offset = offsetof(evr_sdl_callback, member), .size = 4, \
     .names = its_names}
static const evr_field callback_fields[] = {
    CALLBACK_FIELD(kind, EVR_KIND_U32, &callback_kinds), CALLBACK_FIELD(number, EVR_KIND_U32, NULL),
    CALLBACK_FIELD(argument, EVR_KIND_I32, NULL), CALLBACK_FIELD(place, EVR_KIND_U32, &callback_places)};
static const evr_type callback = {.name = "SDL_Callback", .size = sizeof(evr_sdl_callback), .alignment = 4,
                                  .fields = callback_fields, .field_count = EVR_COUNT_OF(callback_fields)};
/* clang-format on */

/* The first row whose range has an event's type gives its payload. */
static const struct {
    const evr_type *type;
    Uint32 first, last;
} payloads[] = {
    {&common, SDL_QUIT, SDL_LOCALECHANGED},
    {&window, SDL_WINDOWEVENT, SDL_WINDOWEVENT},
    {&window_system, SDL_SYSWMEVENT, SDL_SYSWMEVENT},
    {&key, SDL_KEYDOWN, SDL_KEYUP},
    {&edit, SDL_TEXTEDITING, SDL_TEXTEDITING},
    {&text, SDL_TEXTINPUT, SDL_TEXTINPUT},
    {&long_edit, LONG_EDIT, LONG_EDIT},
    {&motion, SDL_MOUSEMOTION, SDL_MOUSEMOTION},
    {&button, SDL_MOUSEBUTTONDOWN, SDL_MOUSEBUTTONUP},
    {&wheel, SDL_MOUSEWHEEL, SDL_MOUSEWHEEL},
    {&joy_axis, SDL_JOYAXISMOTION, SDL_JOYAXISMOTION},
    {&joy_hat, SDL_JOYHATMOTION, SDL_JOYHATMOTION},
    {&joy_button, SDL_JOYBUTTONDOWN, SDL_JOYBUTTONUP},
    {&joy_device, SDL_JOYDEVICEADDED, SDL_JOYDEVICEREMOVED},
    {&pad_axis, SDL_CONTROLLERAXISMOTION, SDL_CONTROLLERAXISMOTION},
    {&pad_button, SDL_CONTROLLERBUTTONDOWN, SDL_CONTROLLERBUTTONUP},
    {&pad_device, SDL_CONTROLLERDEVICEADDED, SDL_CONTROLLERDEVICEREMAPPED},
    {&finger, SDL_FINGERDOWN, SDL_FINGERMOTION},
    {&drop, SDL_DROPFILE, SDL_DROPCOMPLETE},
    {&common, SDL_POLLSENTINEL, SDL_POLLSENTINEL},
    {&user, SDL_USEREVENT, SDL_LASTEVENT},
    {&user_with_address, SDL_USEREVENT, SDL_LASTEVENT},
    {&user_with_numbers, SDL_USEREVENT, SDL_LASTEVENT},
    {&other, 0, UINT32_MAX},
};

static _Thread_local evr_bus *buses[EVR_SDL_BUSES] __attribute__((tls_model("initial-exec")));
static evr_sdl_inputs *receiving; /* NULL unless a swap is being supplied */

static bool is_user_event(const SDL_Event *event)
{
    return event->type >= SDL_USEREVENT && event->type <= SDL_LASTEVENT;
}

bool evr_sdl_holds_address(const SDL_Event *event)
{
    return is_user_event(event) && ((intptr_t)event->user.data1 >= LOWEST_ADDRESS ||
                                    (intptr_t)event->user.data2 >= LOWEST_ADDRESS);
}

static const evr_type *type_of(const SDL_Event *event)
{
    if (is_user_event(event) && (event->user.data1 || event->user.data2))
        return evr_sdl_holds_address(event) ? &user_with_address : &user_with_numbers;
    size_t row = 0;
    while (event->type < payloads[row].first || event->type > payloads[row].last)
        row++;
    return payloads[row].type;
}

char **evr_sdl_text_of(SDL_Event *event)
{
    if (event->type == LONG_EDIT)
        return &((payload *)event)->long_edit.text;
    return event->type == SDL_DROPFILE || event->type == SDL_DROPTEXT ? &event->drop.file : NULL;
}

evr_sdl_input evr_sdl_input_of(const SDL_Event *event)
{
    evr_sdl_input input = {.event = *event};
    if (event->type == SDL_SYSWMEVENT && event->syswm.msg) {
        memcpy(input.window_system, event->syswm.msg, sizeof input.window_system);
        input.window_system[sizeof(SDL_version)] = 0; /* padding */
    }
    return input;
}

void evr_sdl_input_free(evr_sdl_input *input)
{
    if (input->owns_text)
        evr_sdl.free(*evr_sdl_text_of(&input->event));
    input->owns_text = false;
}

/* An edited recording may give a payload the type of another, whose pointer it would then forge. */
static void unpack_event(const evr_event *delivered, evr_sdl_input *input)
{
    payload taken;
    memset(&taken, 0, sizeof taken);
    memcpy(&taken, delivered->payload, delivered->type->size);
    input->lacks_address = evr_event_payload(delivered, &user_with_address) != NULL;
    if (!input->lacks_address && !evr_event_payload(delivered, type_of(&taken.sdl)))
        memset(taken.other.rest, 0, sizeof taken.other.rest);
    input->event = taken.sdl;
    if (taken.sdl.type == SDL_SYSWMEVENT)
        memcpy(input->window_system, taken.window_system.start, sizeof input->window_system);
    char **its_text = evr_sdl_text_of(&input->event);
    if (its_text && *its_text) {
        *its_text = input->lacks_address ? NULL : evr_sdl.strdup(*its_text);
        input->owns_text = true;
    } else if (taken.sdl.type == SDL_DROPBEGIN || taken.sdl.type == SDL_DROPCOMPLETE) {
        input->event.drop.file = NULL;
    }
}

static void receive(const evr_event *delivered, void *unused)
{
    (void)unused;
    if (!receiving)
        return;
    const evr_sdl_callback *begun = evr_event_payload(delivered, &callback);
    evr_sdl_input *input = receiving->count ? &receiving->items[receiving->count - 1] : NULL;
    if (begun || !input || !input->callback.number || input->event.type) {
        input = EVR_ARRAY_PUSH(receiving);
        if (!input)
            return;
        memset(input, 0, sizeof *input);
    }
    if (begun)
        input->callback = *begun;
    else
        unpack_event(delivered, input);
}

static evr_bus *create_bus(evr_sdl_bus which, const char *site)
{
    const bool is_queue = which == EVR_SDL_QUEUE_BUS;
    evr_bus *bus = evr_bus_create_at(is_queue ? "sdl" : "sdl callbacks", NULL, site);
    bool is_ready = bus && (is_queue || evr_register_at(bus, &callback, NULL, site) == EVR_OK);
    for (size_t i = 0; is_ready && i < EVR_COUNT_OF(payloads); i++)
        is_ready = evr_register_at(bus, payloads[i].type, NULL, site) == EVR_OK;
    if (is_ready &&
        evr_watch_at(bus, EVR_EVERYTHING, receive, NULL, NULL,
                     is_queue ? EVR_SDL_QUEUE_LISTENER : EVR_SDL_CALLBACK_LISTENER, site)
            .id)
        return bus;
    evr_bus_destroy(bus);
    return NULL;
}

static void post(evr_bus *bus, const evr_sdl_input *input, const char *site)
{
    if (input->callback.number)
        evr_input_at(bus, EVR_NO_SOURCE, &callback, &input->callback, site);
    if (input->callback.number && input->callback.kind != EVR_SDL_FILTER)
        return;
    payload live = {.sdl = input->event};
    if (live.sdl.type == SDL_SYSWMEVENT)
        memcpy(live.window_system.start, input->window_system, sizeof input->window_system);
    evr_input_at(bus, EVR_NO_SOURCE, type_of(&input->event), &live, site);
}

/* The program's frame timers count its own buses' frames, whether or not there is a session. */
static void dispatch_without_frame(evr_bus *bus, const char *site)
{
    const bool calls_frame = evr_this_thread.calls_frame;
    const void *first_bus = evr_this_thread.first_bus;
    evr_this_thread.calls_frame = true;
    evr_dispatch_at(bus, NULL, site);
    evr_this_thread.calls_frame = calls_frame;
    evr_this_thread.first_bus = first_bus;
}

void evr_sdl_swap(evr_call *call, evr_sdl_bus which, evr_sdl_inputs *inputs)
{
    EVR_KEEP_ERRNO;
    const char *site = evr_call_site(call);
    if (!buses[which])
        buses[which] = create_bus(which, site);
    if (!buses[which])
        return;
    for (size_t i = 0; !call->is_replayed && i < inputs->count; i++)
        post(buses[which], &inputs->items[i], site);
    receiving = call->is_replayed ? inputs : NULL;
    if (evr_sdl_session.compares_format_1)
        evr_dispatch_at(buses[which], NULL, site);
    else
        dispatch_without_frame(buses[which], site);
    receiving = NULL;
}

void evr_sdl_destroy_buses(void)
{
    for (size_t i = 0; i < EVR_SDL_BUSES; i++) {
        evr_bus_destroy(buses[i]);
        buses[i] = NULL;
    }
}
