/* Opening a device by its path in /dev. A replay opens a stand-in, since the real one may be
 * absent, or be somebody else's by now. */
#include "capture/io/descriptors.h"
#include "capture/io/families.h"
#include "capture/io/undone.h"

#include <fcntl.h>
#include <stdio.h>

typedef struct device {
    const char *prefix;
    evr_descriptor_kind kind;
    evr_route route;
    const char *name;     /* NULL for its path */
    const char *stand_in; /* NULL for /dev/null */
} device;

/* The first that fits counts. A prefix that ends in a newline must be the whole path. */
static const device devices[] = {
    {"/dev/null\n", EVR_PLAIN_FILE, EVR_ROUTE_UNKNOWN, NULL, NULL},
    {"/dev/zero\n", EVR_PLAIN_FILE, EVR_ROUTE_UNKNOWN, NULL, NULL},
    {"/dev/full\n", EVR_PLAIN_FILE, EVR_ROUTE_UNKNOWN, NULL, NULL},
    {"/dev/ptmx\n", EVR_PLAIN_FILE, EVR_ROUTE_UNKNOWN, NULL, NULL},
    {"/dev/shm", EVR_PLAIN_FILE, EVR_ROUTE_UNKNOWN, NULL, NULL},
    {"/dev/random\n", EVR_RANDOM, EVR_ROUTE_SENT, NULL, "/dev/urandom"},
    {"/dev/urandom\n", EVR_RANDOM, EVR_ROUTE_SENT, NULL, "/dev/urandom"},
    {"/dev/stdin\n", EVR_STREAM, EVR_ROUTE_SENT, "stdin", NULL},
    {"/dev/stdout\n", EVR_STREAM, EVR_ROUTE_SHOWN, "stdout", "/dev/stdout"},
    {"/dev/stderr\n", EVR_STREAM, EVR_ROUTE_UNCHECKED, "stderr", "/dev/stderr"},
    {"/dev/tty\n", EVR_STREAM, EVR_ROUTE_SHOWN, NULL, "/dev/tty"},
    {"/dev/pts/", EVR_STREAM, EVR_ROUTE_SHOWN, "/dev/tty", "/dev/tty"},
    {"/dev/", EVR_STREAM, EVR_ROUTE_SENT, NULL, NULL},
};

/* The standard descriptors have other paths too. */
static const char *usual_path(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    static const char *const paths[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (size_t i = 0; i < EVR_COUNT_OF(folders); i++) {
        const size_t size = strlen(folders[i]);
        if (strncmp(path, folders[i], size) == 0 && path[size] >= '0' && path[size] <= '2' &&
            !path[size + 1])
            return paths[path[size] - '0'];
    }
    return path;
}

static bool fits(const char *path, const char *prefix)
{
    const size_t size = strcspn(prefix, "\n");
    return strncmp(path, prefix, size) == 0 && (!prefix[size] || !path[size]);
}

/* NULL if the call is to be passed on. It is not inlined, so that passing on can be a jump. */
static __attribute__((noinline)) const device *device_at(const char *path, int flags)
{
    if (!path || flags & (O_DIRECTORY | O_PATH) || !evr_call_here().is_captured)
        return NULL;
    path = usual_path(path);
    for (const device *each = devices; each < devices + EVR_COUNT_OF(devices); each++)
        if (fits(path, each->prefix))
            return each->kind == EVR_PLAIN_FILE ? NULL : each;
    return NULL;
}

/* The name of the read that says how the opening went. */
static evr_io_name name_opening(const char *path)
{
    evr_io_name name;
    snprintf(name.text, sizeof name.text, "open %s", path);
    return name;
}

static void describe(const evr_call *call, int file, const device *kind)
{
    evr_descriptor_at(file)->route = kind->route;
    evr_undone *undone = kind->stand_in ? NULL : evr_undone_of(call, file);
    if (undone) {
        undone->is_stdin = kind->name != NULL;
        undone->is_nowhere = !undone->is_stdin;
    }
}

static int open_device(const void *caller, const device *kind, int folder, const char *path,
                       int flags, mode_t mode)
{
    const evr_io_name name = name_opening(path);
    EVR_CALL_FROM(name.text, caller);
    int file = -1;
    if (!call.is_replayed)
        file = openat(folder, path, flags, mode);
    else if (kind->stand_in)
        file = open(kind->stand_in, (flags & (O_ACCMODE | O_CLOEXEC)) | O_NOCTTY | O_APPEND);
    file = evr_descriptor_made(&call, file, kind->kind, kind->name ? kind->name : path,
                               flags & O_NONBLOCK);
    if (file >= 0)
        describe(&call, file, kind);
    return file;
}

#define DEFINE_OPEN(name, folder, mode, parameters, arguments)                                     \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        const device *kind = device_at(path, flags);                                               \
        if (!kind)                                                                                 \
            return EVR_REAL(name) arguments; /* NOLINT(bugprone-macro-parentheses) */              \
        return open_device(__builtin_return_address(0), kind, folder, path, flags, mode);          \
    }

DEFINE_OPEN(open, AT_FDCWD, mode, (const char *path, int flags, mode_t mode), (path, flags, mode))
DEFINE_OPEN(open_2, AT_FDCWD, 0, (const char *path, int flags), (path, flags))
DEFINE_OPEN(openat, folder, mode, (int folder, const char *path, int flags, mode_t mode),
            (folder, path, flags, mode))
DEFINE_OPEN(openat_2, folder, 0, (int folder, const char *path, int flags), (folder, path, flags))

static FILE *open_stream(const void *caller, const device *kind, const char *path, const char *mode)
{
    const evr_io_name name = name_opening(path);
    EVR_CALL_FROM(name.text, caller);
    FILE *stream = NULL;
    if (!call.is_replayed)
        stream = fopen(path, mode);
    else if (kind->stand_in)
        stream = fopen(kind->stand_in, *mode == 'w' && !strchr(mode, '+') ? "a" : mode);
    if (!stream && call.is_replayed)
        stream = fopen("/dev/null", mode);
    stream = evr_stream_made(&call, stream, kind->kind, kind->name ? kind->name : path);
    if (stream)
        describe(&call, fileno(stream), kind);
    return stream;
}

EVR_WRAPPER(FILE *, fopen, (const char *path, const char *mode))
{
    const device *kind = device_at(path, 0);
    return kind ? open_stream(__builtin_return_address(0), kind, path, mode)
                : EVR_REAL(fopen)(path, mode);
}

/* The stream keeps its descriptor's number. */
static FILE *reopen_stream(const void *caller, const device *kind, const char *path,
                           const char *mode, FILE *stream)
{
    fflush(stream);
    const evr_io_name name = name_opening(path);
    EVR_CALL_FROM(name.text, caller);
    FILE *result = NULL;
    if (EVR_CALL_STATUS((result = freopen(path, mode, stream)) ? 0 : -1) != 0)
        return NULL;
    /* A failed freopen would close the stream, so one that is shown stays as it is. */
    if (call.is_replayed)
        result = kind->route == EVR_ROUTE_SHOWN && stream == stdout
                     ? stream
                     : freopen("/dev/null", mode, stream);
    const int file = result ? fileno(result) : -1;
    if (file >= 0)
        evr_descriptor_begin(file, file, kind->kind, kind->name ? kind->name : path)->route =
            kind->route;
    return result;
}

EVR_WRAPPER(FILE *, freopen, (const char *path, const char *mode, FILE *stream))
{
    const device *kind = device_at(path, 0);
    return kind ? reopen_stream(__builtin_return_address(0), kind, path, mode, stream)
                : EVR_REAL(freopen)(path, mode, stream);
}

void evr_capture_devices(void)
{
    /* clang-format off */
    static const evr_interception table[] = {
        EVR_WRAPS_64(open)
        EVR_WRAPS_AS(__open_2, open_2) EVR_WRAPS_AS(__open64_2, open_2)
        EVR_WRAPS_64(openat)
        EVR_WRAPS_AS(__openat_2, openat_2) EVR_WRAPS_AS(__openat64_2, openat_2)
        EVR_WRAPS_64(fopen)
        EVR_WRAPS_64(freopen)};
    /* clang-format on */
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
