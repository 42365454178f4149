#include "tools/control/preload.h"

#include "base/buffer.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* clang-format off */
#define EMBED(name) \
    __asm__(".pushsection .rodata\n" \
            ".globl evr_" #name "_start, evr_" #name "_end\n" \
            "evr_" #name "_start: .incbin \"" EVR_OBJECT_FOLDER "/" #name ".so\"\n" \
            "evr_" #name "_end:\n" \
            ".popsection"); \
    extern const uint8_t evr_##name##_start[], evr_##name##_end[]
/* clang-format on */
#define IMAGE_OF(name)                                                                             \
    {                                                                                              \
        evr_##name##_start, (uintptr_t)evr_##name##_end - (uintptr_t)evr_##name##_start            \
    }

EMBED(preload);
EMBED(heap);

const char *evr_preload_path(evr_preload library, evr_error *error)
{
    const evr_bytes images[EVR_PRELOADS] = {
        [EVR_PRELOAD_EVR] = IMAGE_OF(preload), [EVR_PRELOAD_HEAP] = IMAGE_OF(heap)};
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
