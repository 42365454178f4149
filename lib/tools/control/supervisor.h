/* The process between a tool, such as evr replay or the viewer, and the program that it runs. It
 * starts the program, adopts its orphans, and reports when the run is over. */
#ifndef EVR_CONTROL_SUPERVISOR_H
#define EVR_CONTROL_SUPERVISOR_H

#include "platform/process.h"
#include "tools/control/launch.h"

#include <signal.h>

/* The supervisor and the tool exchange packets over a socket. First the supervisor sends an int,
 * which is 0 or the errno of the failure to run the command. The tool may then send ints, each a
 * signal to forward to the program; SIGKILL ends the whole run. Last, the supervisor sends this. */
typedef struct evr_supervisor_report {
    int command_status;
    int program_status; /* of the attached process, if `program_waited` */
    evr_faulting_thread faulting_thread;
    bool program_waited; /* it ended by itself, as the supervisor's child */
    bool command_killed; /* by the supervisor, as is `program_killed` */
    bool program_killed;
} evr_supervisor_report;

typedef struct evr_supervisor_setup {
    const evr_launch_options *options;
    const evr_channel *channel;
    const char *channel_path;
    int socket;
    int output; /* for the program's stdout and stderr, or -1 to leave them */
} evr_supervisor_setup;

/* Call it in a new child, with every signal blocked. `mask` is the one to give the program. */
_Noreturn void evr_supervisor_run(const evr_supervisor_setup *setup, const sigset_t *mask);

#endif
