#ifndef EVR_CONTROL_LAUNCH_INTERNAL_H
#define EVR_CONTROL_LAUNCH_INTERNAL_H

#include "platform/terminal.h"
#include "tools/control/collector.h"
#include "tools/control/launch.h"
#include "tools/control/supervisor.h"

enum {
    EVR_COMMAND_WORDS_KEPT = 32
};

struct evr_launch {
    evr_channel *channel;
    char channel_path[PATH_MAX];
    evr_buffer command; /* its first words, each with a terminator */
    evr_collector collector;
    evr_terminal_state terminal;
    pid_t supervisor;
    int socket;
    int record_folder; /* open, since it may be renamed during the run */
    uint64_t started_ns;
    double timeout_s;
    bool in_debugger, writes_picture;
    uint16_t rows, columns;
    evr_checkpoint_limits limits;
    char checkpoint_folder[PATH_MAX];

    evr_hang_watch hang_watch;
    int interruption;
    uint64_t interrupted_ns;
    bool hung;
    bool reported;
    evr_supervisor_report report;

    bool finished;
    evr_outcome outcome;
};

/* Creates the channel, with the request in it. */
bool evr_launch_open_channel(evr_launch *launch, const evr_launch_options *options,
                             evr_error *error);

/* Once the collector is open. False if the path of the checkpoints' folder is too long. */
bool evr_launch_prepare_checkpoints(evr_launch *launch, const evr_launch_options *options);

/* Once the supervisor has reported: fills in the outcome, puts the terminal back and finishes any
 * recording. */
void evr_launch_conclude(evr_launch *launch);

#endif
