#include "effects/unix_addresses.h"

#include "base/error.h"
#include "effects/overlay.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The new path may well be too long for an address, so it goes by way of its open folder. */
static bool redirect_to(evr_unix_address *self, char *path)
{
    char *slash = strrchr(path, '/');
    *slash = 0;
    self->folder = (int)syscall(SYS_openat, AT_FDCWD, *path ? path : "/", O_PATH | O_CLOEXEC);
    if (self->folder < 0)
        return false;
    struct sockaddr_un *named = &self->redirected;
    self->where = named;
    self->size = sizeof *named;
    if (snprintf(named->sun_path, sizeof named->sun_path, "/proc/self/fd/%d/%s", self->folder,
                 slash + 1) < (int)sizeof named->sun_path)
        return true;
    evr_unix_address_close(self, 0);
    errno = ENAMETOOLONG;
    return false;
}

bool evr_unix_address_open(evr_unix_address *self, const void *where, socklen_t size, int use)
{
    *self = (evr_unix_address){.where = where, .size = size, .folder = -1};
    struct sockaddr_un *named = &self->redirected;
    if (where)
        memcpy(named, where, size < sizeof *named ? size : sizeof *named);
    if (named->sun_family != AF_UNIX || !named->sun_path[0])
        return true;
    char given[sizeof named->sun_path + 1] = "";
    memcpy(given, named->sun_path, sizeof named->sun_path);
    evr_place place;
    const char *path = given;
    /* A real socket may be reached by way of a private folder. */
    return evr_overlay_redirect(&place, AT_FDCWD, &path, use) &&
           (path == given || redirect_to(self, memmove(place.own_path, path, strlen(path) + 1)));
}

ssize_t evr_unix_address_close(const evr_unix_address *self, ssize_t result)
{
    EVR_KEEP_ERRNO;
    if (self->folder >= 0)
        syscall(SYS_close, self->folder);
    return result;
}
