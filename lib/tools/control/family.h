/* The processes that descend from this one, found through /proc. */
#ifndef EVR_CONTROL_FAMILY_H
#define EVR_CONTROL_FAMILY_H

#include <stdbool.h>
#include <sys/types.h>

bool evr_is_descendant(pid_t process);

/* For a subreaper: kills and reaps its children, and so in turn theirs, until none is left. */
void evr_kill_descendants(void);

#endif
