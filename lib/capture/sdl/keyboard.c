/* The keyboard's state and layout, text input and the clipboard. */
#include "capture/sdl/keyboard.h"

#include "capture/sdl/facts.h"
#include "capture/sdl/families.h"
#include "capture/sdl/requests.h"
#include "capture/sparse.h"

#include <string.h>

static struct {
    atomic_bool is_kept; /* by the program */
    bool has_been_read;  /* in this session */
    Uint8 held[SDL_NUM_SCANCODES];
    evr_sparse_poll changes;
} keys = {.changes = {.name = "SDL keys changed"}};

void evr_sdl_keyboard_restart(void)
{
    keys.has_been_read = false;
    memset(keys.held, 0, sizeof keys.held);
}

void evr_sdl_keyboard_hear_of(const char *function)
{
    if (strcmp(function, "SDL_GetKeyboardState") == 0)
        keys.is_kept = true;
    else if (strcmp(function, "SDL_Quit") == 0)
        keys.is_kept = false;
}

bool evr_sdl_keys_have_changed(void)
{
    return keys.is_kept && memcmp(evr_sdl.GetKeyboardState(NULL), keys.held, sizeof keys.held) != 0;
}

void evr_sdl_keyboard_restore(void)
{
    if (keys.is_kept)
        memcpy((void *)(uintptr_t)evr_sdl.GetKeyboardState(NULL), keys.held, sizeof keys.held);
}

void evr_sdl_keyboard_release(void)
{
    if (keys.is_kept)
        memset((void *)(uintptr_t)evr_sdl.GetKeyboardState(NULL), 0, sizeof keys.held);
}

static int held_key_after(int64_t scancode)
{
    const Uint8 *live = evr_sdl.GetKeyboardState(NULL);
    while (++scancode < SDL_NUM_SCANCODES)
        if (live[scancode])
            return (int)scancode;
    return 0;
}

/* The held keys are read in rising order, and then a zero, so an idle keyboard costs one read. */
void evr_sdl_keyboard_follow(evr_call *call)
{
    if (!keys.is_kept)
        return;
    memset(keys.held, 0, sizeof keys.held);
    for (int64_t last = 0;;) {
        const int64_t held =
            EVR_READ_IN(call, EVR_FORM_POLL, "SDL held key", 0, NULL, 0, held_key_after(last));
        if (held <= last || held >= SDL_NUM_SCANCODES)
            break;
        keys.held[held] = 1;
        last = held;
    }
    keys.has_been_read = true;
    if (call->is_replayed)
        evr_sdl_keyboard_restore();
}

/* Apart from pumping, the array changes when SDL resets the keyboard, as for a new video mode. */
EVR_WRAPPER(const Uint8 *, SDL_GetKeyboardState, (int *count))
{
    EVR_SDL_INPUT_CALL(SDL_GetKeyboardState);
    if (call.is_captured) {
        const bool is_first = !atomic_exchange(&keys.is_kept, true) || !keys.has_been_read;
        if (is_first || evr_sparse_read(&keys.changes, &call, evr_sdl_keys_have_changed()))
            evr_sdl_keyboard_follow(&call);
    }
    return EVR_REAL(SDL_GetKeyboardState)(count);
}

EVR_WRAPPER(SDL_Keymod, SDL_GetModState, (void))
{
    EVR_SDL_INPUT_CALL(SDL_GetModState);
    return (SDL_Keymod)EVR_CALL_POLL("SDL modifiers", KMOD_NONE, EVR_REAL(SDL_GetModState)());
}

EVR_WRAPPER(SDL_Keycode, SDL_GetKeyFromScancode, (SDL_Scancode scancode))
{
    EVR_SDL_INPUT_CALL(SDL_GetKeyFromScancode);
    return (SDL_Keycode)evr_sdl_fact(&call, EVR_REAL(SDL_GetKeyFromScancode)(scancode), "%d",
                                     (int)scancode);
}

EVR_WRAPPER(SDL_Scancode, SDL_GetScancodeFromKey, (SDL_Keycode key))
{
    EVR_SDL_INPUT_CALL(SDL_GetScancodeFromKey);
    const int64_t scancode = evr_sdl_fact(&call, EVR_REAL(SDL_GetScancodeFromKey)(key), "%d", key);
    return (SDL_Scancode)((uint64_t)scancode % SDL_NUM_SCANCODES);
}

/* clang-format off */
#define QUESTIONS(X) \
    X(SDL_bool, SDL_IsTextInputActive, ) X(SDL_bool, SDL_IsTextInputShown, ) \
    X(SDL_bool, SDL_HasScreenKeyboardSupport, ) X(SDL_bool, SDL_HasClipboardText, ) \
    X(SDL_bool, SDL_HasPrimarySelectionText, )
#define TEXTS(X) X(char *, SDL_GetClipboardText, ) X(char *, SDL_GetPrimarySelectionText, )
#define TEXT_SETTERS(X) X(int, SDL_SetClipboardText, ) X(int, SDL_SetPrimarySelectionText, )
/* clang-format on */

#define WRAP_QUESTION(Result, name, ...)                                                           \
    EVR_WRAPPER(Result, name, (void))                                                              \
    {                                                                                              \
        EVR_SDL_INPUT_CALL(name);                                                                  \
        return evr_sdl_fact(&call, EVR_REAL(name)(), NULL) != 0;                                   \
    }

#define WRAP_TEXT(Result, name, ...)                                                               \
    EVR_WRAPPER(Result, name, (void))                                                              \
    {                                                                                              \
        EVR_SDL_INPUT_CALL(name);                                                                  \
        return evr_sdl_owned_text(&call, EVR_SDL_LIVE(EVR_REAL(name)()));                          \
    }

/* A replay leaves the user's clipboard alone. */
#define WRAP_TEXT_SETTER(Result, name, ...)                                                        \
    EVR_WRAPPER(Result, name, (const char *text))                                                  \
    {                                                                                              \
        EVR_SDL_INPUT_CALL(name);                                                                  \
        EVR_SDL_REQUEST("%s", evr_sdl_or_empty(text));                                             \
        return (int)evr_sdl_fact(&call, EVR_SDL_LIVE(EVR_REAL(name)(text)), NULL);                 \
    }

QUESTIONS(WRAP_QUESTION)
TEXTS(WRAP_TEXT)
TEXT_SETTERS(WRAP_TEXT_SETTER)

/* clang-format off */
EVR_SDL_FAMILY(evr_sdl_keyboard_calls,
    EVR_WRAPS(SDL_GetKeyboardState) EVR_WRAPS(SDL_GetModState) EVR_WRAPS(SDL_GetKeyFromScancode)
    EVR_WRAPS(SDL_GetScancodeFromKey) QUESTIONS(EVR_SDL_ROW) TEXTS(EVR_SDL_ROW)
    TEXT_SETTERS(EVR_SDL_ROW));
/* clang-format on */
