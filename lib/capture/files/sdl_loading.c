/* SDL's functions that take a file's path. SDL is a driver, whose calls are live, and loading a
 * song may open a dozen files that depend on the machine. So the wrapper only says which path is
 * the program's, and the first call that SDL makes to open that one is captured. */
#include "capture/files/calls.h"
#include "capture/files/opening.h"
#include "capture/sdl.h"

#include <fcntl.h>

typedef struct load {
    evr_call *call;
    const char *path;
} load;

static _Thread_local load awaited __attribute__((tls_model("initial-exec")));

static evr_call *take_call_for(const char *path)
{
    evr_call *call = awaited.call;
    if (!call || !path || strcmp(path, awaited.path) != 0)
        return NULL;
    awaited.call = NULL;
    return call;
}

EVR_WRAPPER(FILE *, fopen, (const char *path, const char *mode))
{
    evr_call *call = take_call_for(path);
    return call ? evr_fopen_captured(call, EVR_REAL(fopen), path, mode)
                : EVR_REAL(fopen)(path, mode);
}

/* SDL2 may be a layer over SDL3, which uses this. */
EVR_WRAPPER(int, open, (const char *path, int flags, mode_t mode))
{
    evr_call *call = take_call_for(path);
    return call ? evr_openat_captured(call, openat, AT_FDCWD, path, flags, mode)
                : EVR_REAL(open)(path, flags, mode);
}

static bool begin_load(evr_call *call, const char *path)
{
    const bool is_captured = call->is_captured && evr_opens_file(path);
    if (is_captured)
        awaited = (load){call, path};
    return is_captured;
}

static void end_load(const bool *is_captured)
{
    if (*is_captured)
        awaited.call = NULL;
}

/* clang-format off */
#define PATH const char *path
#define LOADERS(X) \
    X(void *, SDL_RWFromFile, (PATH, const char *mode), (path, mode)) \
    X(void *, SDL_LoadFile, (PATH, size_t *size), (path, size)) \
    X(void *, IMG_Load, (PATH), (path)) \
    X(void *, IMG_LoadAnimation, (PATH), (path)) \
    X(void *, IMG_LoadTexture, (void *renderer, PATH), (renderer, path)) \
    X(int, IMG_SavePNG, (void *surface, PATH), (surface, path)) \
    X(int, IMG_SaveJPG, (void *surface, PATH, int quality), (surface, path, quality)) \
    X(void *, Mix_LoadWAV, (PATH), (path)) \
    X(void *, TTF_OpenFont, (PATH, int size), (path, size)) \
    X(void *, TTF_OpenFontIndex, (PATH, int size, long index), (path, size, index)) \
    X(void *, TTF_OpenFontDPI, (PATH, int size, unsigned x, unsigned y), (path, size, x, y)) \
    X(void *, TTF_OpenFontIndexDPI, (PATH, int size, long index, unsigned x, unsigned y), (path, size, index, x, y))
/* clang-format on */

#define DEFINE_LOADER(type, name, parameters, arguments)                                           \
    EVR_WRAPPER(type, name, parameters)                                                            \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        const bool loads __attribute__((cleanup(end_load), unused)) = begin_load(&call, path);     \
        return EVR_REAL(name) arguments; /* NOLINT(bugprone-macro-parentheses) */                  \
    }
LOADERS(DEFINE_LOADER)

EVR_WRAPPER(void *, Mix_LoadMUS, (PATH))
{
    EVR_CALL(Mix_LoadMUS);
    const bool loads __attribute__((cleanup(end_load), unused)) = begin_load(&call, path);
    void *music = EVR_REAL(Mix_LoadMUS)(path);
    if (call.is_captured && music)
        evr_sdl_name_music(music, path);
    return music;
}

#define ROW(type, name, ...) EVR_WRAPS(name)

void evr_capture_sdl_loading(void)
{
    static const evr_interception loaders[] = {LOADERS(ROW) EVR_WRAPS(Mix_LoadMUS)};
    static const evr_interception opening[] = {EVR_WRAPS_64(fopen) EVR_WRAPS_64(open)};
    evr_intercept(opening, EVR_COUNT_OF(opening), EVR_ALL_CODE);
    evr_intercept(loaders, EVR_COUNT_OF(loaders), EVR_OWN_CODE);
}
