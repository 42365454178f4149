/* Processes that work for a session, so that SQLite, its locks and its descriptors stay out of the
 * user's program. */
#ifndef EVR_PLATFORM_SERVICE_H
#define EVR_PLATFORM_SERVICE_H

#include "evr/status.h"

#include <stdbool.h>
#include <sys/types.h>

typedef struct evr_service {
    const char *name; /* as ps shows it */
    /* If set, it runs first. If it hangs on a lock that another thread held at the fork, the
     * service is started again. */
    void (*prepare)(void);
    void (*run)(void *context);
    void *context;
    pid_t pid;
} evr_service;

/* Runs it in a copy of this process, which takes no signal, has no descriptor, and is in a session
 * of its own. The program's wait calls do not see it. It ends when `run` returns, and so must
 * notice for itself if the program has gone. */
bool evr_service_start(evr_service *service, evr_error *error);

bool evr_service_is_alive(const evr_service *service);

/* For one that is ending: leaves no zombie. */
void evr_service_reap(const evr_service *service);

/* As fork, but no pthread_atfork handler runs, and neither SIGCHLD nor wait tells of the child.
 * Locks that other threads hold stay locked in it. `end_signal` is sent as it ends, unless it is 0.
 */
pid_t evr_fork_unseen(int end_signal);

/* As waitpid with WNOHANG, for such a child. */
pid_t evr_unseen_child_reap(pid_t child);

/* Ends such a child, without the exit hooks of the program or a sanitizer, which would speak for
 * the program. */
_Noreturn void evr_unseen_child_exit(void);

#endif
