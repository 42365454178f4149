#include "effects/raw.h"

#include "base/error.h"

#include <dirent.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int evr_open_raw(const char *path, int flags, mode_t mode)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, mode);
}

void evr_close_raw(int file)
{
    EVR_KEEP_ERRNO;
    if (file >= 0)
        syscall(SYS_close, file);
}

bool evr_visit_names_raw(const char *path, bool (*visit)(const char *name, void *context),
                         void *context)
{
    const int file = evr_open_raw(path, O_RDONLY | O_DIRECTORY, 0);
    struct dirent64 entries[2] = {0};
    bool going = file >= 0;
    long size = 0;
    while (going && (size = syscall(SYS_getdents64, file, entries, sizeof entries)) > 0) {
        for (long at = 0; going && at < size;) {
            const char *entry = (const char *)entries + at;
            const char *name = entry + offsetof(struct dirent64, d_name);
            unsigned short entry_size;
            memcpy(&entry_size, entry + offsetof(struct dirent64, d_reclen), sizeof entry_size);
            at += entry_size;
            going = strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || visit(name, context);
        }
    }
    evr_close_raw(file);
    return going && size == 0;
}
