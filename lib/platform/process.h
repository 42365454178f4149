/* What the system says about a running process. */
#ifndef EVR_PLATFORM_PROCESS_H
#define EVR_PLATFORM_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct evr_process_state {
    bool traced;  /* a debugger is attached */
    bool stopped; /* by job control */
} evr_process_state;

/* All false for a process that cannot be seen. */
evr_process_state evr_process_look(pid_t pid);

#endif
