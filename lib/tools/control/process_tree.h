/* The process tree below this process, found through /proc. */
#ifndef EVR_CONTROL_PROCESS_TREE_H
#define EVR_CONTROL_PROCESS_TREE_H

#include <stdbool.h>
#include <sys/types.h>

/* False for a process that has been reaped. */
bool evr_is_descendant(pid_t process);

/* For a subreaper: kills and reaps its children, and so in turn theirs, until none is left. */
void evr_kill_descendants(void);

#endif
