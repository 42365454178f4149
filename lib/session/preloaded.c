#include "session/preloaded.h"

#include "platform/identity.h"
#include "session/outsiders.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char shells[] = " sh dash bash zsh ksh mksh fish busybox ";
static const char launchers[] =
    " env timeout nice ionice nohup setsid stdbuf taskset chrt time prlimit setarch unshare flock"
    " setpriv make gdb gdbserver lldb valgrind valgrind.bin strace ltrace perf dbus-run-session ";

static bool is_listed(const char *list, const char *path)
{
    char word[NAME_MAX + 3];
    snprintf(word, sizeof word, " %s ", basename(path));
    return strstr(list, word);
}

static void find_executable(pid_t pid, char path[PATH_MAX])
{
    char link[32];
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    const ssize_t size = readlink(link, path, PATH_MAX - 1);
    path[size < 0 ? 0 : size] = '\0';
}

static bool is_system_command(const char *path)
{
    const char *rest = strncmp(path, "/usr/", 5) == 0 ? path + 4 : path;
    return strncmp(rest, "/bin/", 5) == 0 || strncmp(rest, "/sbin/", 6) == 0;
}

static void stop_preloading(const char *path)
{
    const char *list = getenv("LD_PRELOAD"), *found = list ? strstr(list, path) : NULL;
    if (!found)
        return;
    const char *after = found + strlen(path);
    after += *after == ':';
    char *rest;
    if (found == list && !*after) {
        unsetenv("LD_PRELOAD");
    } else if (asprintf(&rest, "%.*s%s", (int)(found - list), list, after) >= 0) {
        setenv("LD_PRELOAD", rest, true);
        free(rest);
    }
}

bool evr_preloaded_may_attach(evr_channel *channel)
{
    Dl_info self;
    const char *library = channel->request.preload_path;
    if (!*library || !dladdr(shells, &self) || strcmp(self.dli_fname, library) != 0)
        return true;
    char program[PATH_MAX], parent[PATH_MAX];
    find_executable(getpid(), program);
    find_executable(getppid(), parent);
    if (is_system_command(program) && (is_listed(shells, program) || is_listed(launchers, program)))
        return false;
    stop_preloading(library);
    /* A script runs dirname and the like on its way to the program. */
    if (is_system_command(program) && is_listed(shells, parent))
        return false;
    if (!evr_identity_other_copy())
        return true;
    evr_stand_by_for_other_copy(channel);
    return false;
}
