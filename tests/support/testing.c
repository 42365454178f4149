#include "tests/support/testing.h"

#include "base/buffer.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[32] = "/tmp/evr-test-XXXXXX";
static pid_t folder_owner;
static EVR_ARRAY(char *) paths;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    if (getpid() == folder_owner)
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void keep_scratch_in_memory(void)
{
    if (!folder_owner && access("/dev/shm", W_OK) == 0)
        snprintf(folder, sizeof folder, "/dev/shm/evr-test-XXXXXX");
}

const char *scratch_path(const char *name)
{
    if (!folder_owner) {
        assert_non_null(mkdtemp(folder));
        folder_owner = getpid();
        atexit(remove_folder);
    }
    for (size_t i = 0; i < paths.count; i++)
        if (strcmp(paths.items[i] + strlen(folder) + 1, name) == 0)
            return paths.items[i];
    char **path = EVR_ARRAY_PUSH(&paths);
    if (!path || asprintf(path, "%s/%s", folder, name) < 0)
        abort();
    return *path;
}

const char *fresh_path(const char *suffix)
{
    char name[256];
    snprintf(name, sizeof name, "fresh-%zu%s", paths.count, suffix);
    return scratch_path(name);
}
