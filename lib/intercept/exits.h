/* Noticing the ways out of a process that run no exit handler, and the start of those that do. */
#ifndef EVR_INTERCEPT_EXITS_H
#define EVR_INTERCEPT_EXITS_H

#include <stdbool.h>

/* Each is called just before the real function, on its thread, and need not return. A child of
 * vfork makes these calls too, in its parent's memory. */
typedef struct evr_exit_watcher {
    void (*exit_begins)(int status);   /* exit; but not a return from main */
    void (*exits_at_once)(int status); /* _exit, _Exit and quick_exit */
    /* The exec family. If this gives false, the call fails with errno. The next must keep errno. */
    bool (*executes)(const char *path, char *const *arguments);
    void (*exec_has_failed)(void);
    /* Around daemon, whose fork and exit have no import. The second call is in the child, or in a
     * parent whose fork failed. */
    void (*daemonises)(bool begins);
    void (*starts_thread)(void); /* any thread can end the process, and none says which did */
} evr_exit_watcher;

/* `watcher` must last. The exec family is left alone until a call asks for it. */
void evr_watch_exits(const evr_exit_watcher *watcher, bool and_exec);

/* _exit, unseen by the watcher. */
_Noreturn void evr_exit_unseen(int status);

#endif
