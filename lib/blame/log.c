#include "blame/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

evr_blame_log *evr_blame_log_map(const char *path, evr_error *error)
{
    /* In a run that is resumed from a checkpoint, open would give a private copy. */
    const int file = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    struct stat status;
    void *log =
        file >= 0 && fstat(file, &status) == 0
            ? mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
            : MAP_FAILED;
    if (log == MAP_FAILED)
        evr_error_set(error, EVR_ERROR_IO, "cannot reach evr blame through %s: %s", path,
                      strerror(errno));
    if (file >= 0)
        close(file);
    return log == MAP_FAILED ? NULL : log;
}
