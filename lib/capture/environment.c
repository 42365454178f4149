/* The environment. A variable is a read the first time that the program asks for it, unless the
 * program has set it itself. A replay leaves the real environment as it is, for the drivers. */
#include "capture/environment.h"

#include "base/hash.h"
#include "base/map.h"
#include "capture/changes.h"
#include "capture/families.h"
#include "capture/moved.h"
#include "capture/text.h"

#include <fnmatch.h>
#include <stdlib.h>

enum {
    VALUE_BYTES = 128 << 10 /* the most that the kernel passes on */
};

/* What `known` has for a variable. Anything above is a place in `values`. */
enum {
    IS_LIVE = 1,
    IS_UNSET,
    FIRST_VALUE
};

static struct {
    evr_map known;
    EVR_ARRAY(char *) values; /* never freed, since the program may keep them */
} environment;

/* They are for evr or another tool, or lead to this session's screen and sound. */
static const char *const live_names[] = {
    "EVR_*",   "LD_*",      "*SAN_OPTIONS", "GCOV_*",          "LLVM_PROFILE_*", "SDL_*",
    "DISPLAY", "WAYLAND_*", "XAUTHORITY",   "XDG_RUNTIME_DIR", "DBUS_*",         "PULSE_*"};

/* They are expected to differ from one session to another. */
static const char *const session_names[] = {
    "HOME", "USER",  "LOGNAME", "SHELL", "PATH",      "PWD",   "TMPDIR",  "XDG_*",
    "TZ",   "LANG*", "LC_*",    "TERM",  "COLORTERM", "LINES", "COLUMNS", "HOSTNAME"};

static bool is_among(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

static uint64_t key_of(const char *name)
{
    return evr_hash_bytes(0, name, strcspn(name, "="));
}

static void compare_with_present(const char *name, const char *served)
{
    const char *present = getenv(name);
    evr_moved_learn(served, present);
    if (present && (!served || strcmp(served, present) != 0) &&
        !is_among(name, session_names, EVR_COUNT_OF(session_names)))
        evr_outside_changed(evr_call_name("$%s", name), EVR_OUTSIDE_SERVED);
}

static uint64_t learn(evr_call *call, const char *name)
{
    static char room[VALUE_BYTES];
    EVR_KEEP_ERRNO;
    if (is_among(name, live_names, EVR_COUNT_OF(live_names)))
        return IS_LIVE;
    const char *value =
        EVR_TEXT_IN(call, evr_call_name("getenv %s", name), room, sizeof room, getenv(name));
    if (!call->is_replayed)
        return IS_LIVE;
    compare_with_present(name, value);
    char **kept = value ? EVR_ARRAY_PUSH(&environment.values) : NULL;
    if (!kept)
        return IS_UNSET;
    *kept = strdup(value);
    return FIRST_VALUE + environment.values.count - 1;
}

char *evr_getenv_captured(evr_call *call, const char *name)
{
    uint64_t known = evr_map_get(&environment.known, key_of(name));
    if (!known) {
        known = learn(call, name);
        (void)evr_map_put(&environment.known, key_of(name), known);
    }
    if (known == IS_LIVE)
        return getenv(name);
    return known == IS_UNSET ? NULL : environment.values.items[known - FIRST_VALUE];
}

#define DEFINE_GETTER(name)                                                                        \
    EVR_WRAPPER(char *, name, (const char *variable))                                              \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        return call.is_captured && variable && *variable ? evr_getenv_captured(&call, variable)    \
                                                         : EVR_REAL(name)(variable);               \
    }
DEFINE_GETTER(getenv)
DEFINE_GETTER(secure_getenv)
DEFINE_GETTER(SDL_getenv)

static void make_live(const char *name)
{
    EVR_KEEP_ERRNO;
    if (name && evr_calls_are_captured_here())
        (void)evr_map_put(&environment.known, key_of(name), IS_LIVE);
}

#define DEFINE_SETTER(name)                                                                        \
    EVR_WRAPPER(int, name, (const char *variable, const char *value, int replaces))                \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        if (call.is_captured && variable && *variable && !replaces) {                              \
            if (evr_getenv_captured(&call, variable))                                              \
                return 0;                                                                          \
            replaces = true;                                                                       \
        }                                                                                          \
        if (replaces)                                                                              \
            make_live(variable);                                                                   \
        return EVR_REAL(name)(variable, value, replaces);                                          \
    }
DEFINE_SETTER(setenv)
DEFINE_SETTER(SDL_setenv)

EVR_WRAPPER(int, putenv, (char *setting))
{
    make_live(setting);
    return EVR_REAL(putenv)(setting);
}

EVR_WRAPPER(int, unsetenv, (const char *name))
{
    make_live(name);
    return EVR_REAL(unsetenv)(name);
}

EVR_WRAPPER(int, clearenv, (void))
{
    if (evr_calls_are_captured_here())
        evr_map_clear(&environment.known);
    return EVR_REAL(clearenv)();
}

void evr_capture_environment(void)
{
    /* clang-format off */
    static const evr_interception table[] = {
        EVR_WRAPS(getenv) EVR_WRAPS(secure_getenv) EVR_WRAPS(SDL_getenv) EVR_WRAPS(setenv)
        EVR_WRAPS(SDL_setenv) EVR_WRAPS(putenv) EVR_WRAPS(unsetenv) EVR_WRAPS(clearenv)};
    /* clang-format on */
    evr_map_clear(&environment.known);
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
