#include "tests/support/programs.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

char *program_path(const char *name)
{
    static char path[PATH_MAX];
    const ssize_t size = readlink("/proc/self/exe", path, sizeof path);
    char *slash = memrchr(path, '/', size > 0 ? (size_t)size : 0);
    if (slash)
        snprintf(slash, sizeof path - (size_t)(slash - path), "/../programs/%s", name);
    return path;
}
