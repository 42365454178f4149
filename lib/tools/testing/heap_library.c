#include "tools/testing/heap_library.h"

#include "base/buffer.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const unsigned char image[] = {
#include "heap.so.inc"
};

/* Puts `value` before what the variable has now. NULL when memory runs out. */
static char *prepend(const char *variable, const char *value)
{
    const char *own = getenv(variable);
    char *setting;
    return asprintf(&setting, "%s=%s:%s", variable, value, own ? own : "") < 0 ? NULL : setting;
}

bool evr_heap_library_open(evr_heap_library *self, evr_error *error)
{
    *self = (evr_heap_library){.descriptor = memfd_create("evr-heap", MFD_CLOEXEC)};
    if (self->descriptor < 0 || write(self->descriptor, image, sizeof image) != sizeof image) {
        evr_error_set(error, EVR_ERROR_IO, "cannot prepare a disturbed heap: %s", strerror(errno));
        evr_heap_library_close(self);
        return false;
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), self->descriptor);
    self->settings[0] = prepend("LD_PRELOAD", path);
    /* AddressSanitizer otherwise refuses to start after another library. */
    self->settings[1] = prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
    if (self->settings[0] && self->settings[1])
        return true;
    evr_heap_library_close(self);
    return EVR_FAIL_MEMORY(error);
}

void evr_heap_library_close(evr_heap_library *self)
{
    if (self->descriptor >= 0)
        close(self->descriptor);
    for (size_t i = 0; i < EVR_COUNT_OF(self->settings); i++)
        free(self->settings[i]);
}
