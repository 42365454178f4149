#include "intercept/exits.h"

#include "base/buffer.h"
#include "base/own_calls.h"
#include "intercept/imports.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef void (*exit_function)(int status);
typedef int (*exec_function)(const char *path, char *const *arguments, char *const *environment);

static const evr_exit_watcher *_Atomic watcher;

static struct {
    evr_function exit, exit_at_once, quick_exit, daemon, pthread_create, thrd_create, execve,
        execvpe;
} original;

void evr_exit_unseen(int status)
{
    if (original.exit_at_once)
        ((exit_function)original.exit_at_once)(status);
    _exit(status);
}

static void watched_exit(int status)
{
    watcher->exit_begins(status);
    ((exit_function)original.exit)(status);
}

static void watched_exit_at_once(int status)
{
    watcher->exits_at_once(status);
    evr_exit_unseen(status);
}

static int quick_status;

static void after_quick_exit_handlers(void)
{
    watcher->exits_at_once(quick_status);
}

static void watched_quick_exit(int status)
{
    quick_status = status;
    ((exit_function)original.quick_exit)(status);
}

static int watched_daemon(int keeps_folder, int keeps_descriptors)
{
    watcher->daemonises(true);
    const int status = ((int (*)(int, int))original.daemon)(keeps_folder, keeps_descriptors);
    watcher->daemonises(false);
    return status;
}

static int watched_pthread_create(void *thread, const void *settings, evr_function run,
                                  void *argument)
{
    watcher->starts_thread();
    return ((int (*)(void *, const void *, evr_function, void *))original.pthread_create)(
        thread, settings, run, argument);
}

static int watched_thrd_create(void *thread, evr_function run, void *argument)
{
    watcher->starts_thread();
    return ((int (*)(void *, evr_function, void *))original.thrd_create)(thread, run, argument);
}

static bool is_executable(const char *path)
{
    EVR_OWN_CALLS;
    return access(path, X_OK) == 0;
}

static int watch_exec(evr_function real, bool may_work, const char *path, char *const *arguments,
                      char *const *environment)
{
    if (may_work && !watcher->executes(path, arguments))
        return -1;
    ((exec_function)real)(path, arguments, environment);
    if (may_work)
        watcher->exec_has_failed();
    return -1;
}

/* A call that is sure to fail leaves the process as it is. */
static int execute(const char *path, char *const *arguments, char *const *environment)
{
    return watch_exec(original.execve, is_executable(path), path, arguments, environment);
}

static int search_and_execute(const char *name, char *const *arguments, char *const *environment)
{
    return watch_exec(original.execvpe, !strchr(name, '/') || is_executable(name), name, arguments,
                      environment);
}

static int watched_execv(const char *path, char *const *arguments)
{
    return execute(path, arguments, environ);
}

static int watched_execvp(const char *name, char *const *arguments)
{
    return search_and_execute(name, arguments, environ);
}

/* On the stack, since a child of vfork must not allocate. */
static int execute_list(exec_function function, const char *path, char *first, va_list *rest,
                        bool has_environment)
{
    va_list counted;
    va_copy(counted, *rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counted, char *))
        count++;
    va_end(counted);
    char **arguments = __builtin_alloca(count * sizeof(char *));
    arguments[0] = first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(*rest, char *);
    return function(path, arguments, has_environment ? va_arg(*rest, char *const *) : environ);
}

#define DEFINE_LIST_FORM(name, function, has_environment)                                          \
    static int name(const char *path, char *first, ...)                                            \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        const int result = execute_list(function, path, first, &rest, has_environment);            \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

DEFINE_LIST_FORM(watched_execl, execute, false)
DEFINE_LIST_FORM(watched_execle, execute, true)
DEFINE_LIST_FORM(watched_execlp, search_and_execute, false)

static const evr_interception exits[] = {
    {"exit", (evr_function)watched_exit, &original.exit},
    {"_exit", (evr_function)watched_exit_at_once, &original.exit_at_once},
    {"_Exit", (evr_function)watched_exit_at_once, &original.exit_at_once},
    {"quick_exit", (evr_function)watched_quick_exit, &original.quick_exit},
    {"daemon", (evr_function)watched_daemon, &original.daemon},
    {"pthread_create", (evr_function)watched_pthread_create, &original.pthread_create},
    {"thrd_create", (evr_function)watched_thrd_create, &original.thrd_create},
};

/* Each original is found by the first name that has it. */
static const evr_interception execs[] = {
    {"execve", (evr_function)execute, &original.execve},
    {"execvpe", (evr_function)search_and_execute, &original.execvpe},
    {"execv", (evr_function)watched_execv, &original.execve},
    {"execvp", (evr_function)watched_execvp, &original.execvpe},
    {"execl", (evr_function)watched_execl, &original.execve},
    {"execle", (evr_function)watched_execle, &original.execve},
    {"execlp", (evr_function)watched_execlp, &original.execvpe},
};

void evr_watch_exits(const evr_exit_watcher *new_watcher, bool and_exec)
{
    if (!watcher)
        at_quick_exit(after_quick_exit_handlers);
    watcher = new_watcher;
    evr_intercept(exits, EVR_COUNT_OF(exits), EVR_ALL_CODE);
    if (and_exec)
        evr_intercept(execs, EVR_COUNT_OF(execs), EVR_ALL_CODE);
}
