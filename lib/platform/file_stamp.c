#include "platform/file_stamp.h"

#include "base/hash.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MISSING = 1,
    FOLDER
};

uint64_t evr_file_stamp(int folder, const char *path)
{
    struct stat status = {0};
    if (strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/sys/", 5) == 0)
        return 0;
    if (syscall(SYS_newfstatat, folder, path, &status, 0) != 0)
        return MISSING;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? FOLDER : 0;
    const int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    return evr_hash_bytes(0, facts, sizeof facts);
}
