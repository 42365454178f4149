#include "tools/control/preload.h"

#include "base/buffer.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const uint8_t evr_image[] = {
#include "preload.so.inc"
};

static const uint8_t heap_image[] = {
#include "heap.so.inc"
};

const char *evr_preload_path(evr_preload library, evr_error *error)
{
    static const evr_bytes images[EVR_PRELOADS] = {
        [EVR_PRELOAD_EVR] = {evr_image, sizeof evr_image},
        [EVR_PRELOAD_HEAP] = {heap_image, sizeof heap_image}};
    static char paths[EVR_PRELOADS][40];
    if (*paths[library])
        return paths[library];
    const evr_bytes image = images[library];
    const int file = memfd_create("evr-preload", MFD_CLOEXEC);
    if (file >= 0 && write(file, image.data, image.size) == (ssize_t)image.size) {
        snprintf(paths[library], sizeof paths[library], "/proc/%d/fd/%d", getpid(), file);
        return paths[library];
    }
    evr_error_set(error, EVR_ERROR_IO, "cannot prepare a library for the program: %s",
                  strerror(errno));
    if (file >= 0)
        close(file);
    return NULL;
}
