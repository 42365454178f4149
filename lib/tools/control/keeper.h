/* The process between a tool and its program. It starts the program, adopts its orphans, and
 * reports when the run is over. */
#ifndef EVR_CONTROL_KEEPER_H
#define EVR_CONTROL_KEEPER_H

#include "tools/control/launch.h"

#include <signal.h>

/* The keeper and the tool exchange packets. The tool sends an int: a signal for the program, of
 * which SIGKILL ends the whole run. The keeper sends an int, which is 0 or why the program could
 * not be run, and at the end this. */
typedef struct evr_keeper_report {
    int command_status;
    int program_status;  /* of the attached process, if `program_waited` */
    bool program_waited; /* it ended by itself, as the keeper's child */
    bool command_killed; /* by the keeper, like the next */
    bool program_killed;
} evr_keeper_report;

typedef struct evr_keeper_plan {
    const evr_launch_options *options;
    const evr_channel *channel;
    const char *channel_path;
    int socket;
    int output; /* for the program's stdout and stderr, or -1 to leave them */
} evr_keeper_plan;

/* Call it in a new child, with every signal blocked. `mask` is the one to give the program. */
_Noreturn void evr_keeper_run(const evr_keeper_plan *plan, const sigset_t *mask);

#endif
