#include "tools/symbols/elf_file.h"

#include <fcntl.h>
#include <libelf.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The kernel's own files, in /proc and the like, lie on file systems that have no blocks. */
static bool is_stored_file(int place)
{
    struct stat status;
    struct statfs system;
    return fstat(place, &status) == 0 && S_ISREG(status.st_mode) && status.st_size &&
           fstatfs(place, &system) == 0 &&
           (system.f_blocks || system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

int evr_elf_file_open(const char *path)
{
    elf_version(EV_CURRENT);
    /* This names the file without opening it. */
    const int place = open(path, O_PATH | O_CLOEXEC);
    if (place < 0)
        return -1;
    char same_file[32];
    snprintf(same_file, sizeof same_file, "/proc/self/fd/%d", place);
    const int file =
        is_stored_file(place) ? open(same_file, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    close(place);
    return file;
}
