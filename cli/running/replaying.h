/* The options that the commands that replay have in common. */
#ifndef EVR_CLI_REPLAYING_H
#define EVR_CLI_REPLAYING_H

#include "cli/command.h"
#include "replay/report.h"
#include "tools/control/launch.h"
#include "tools/files/replayable.h"

#define EVR_LOOSE_OPTION                                                                           \
    {                                                                                              \
        .name = "loose", .help = "compare only events and checks, not handler calls or reads"      \
    }
#define EVR_HANG_TIMEOUT_OPTION                                                                    \
    {                                                                                              \
        .name = "hang-timeout", .kind = EVR_OPTION_DURATION, .argument = "TIME", .preset = "10s",  \
        .help = "call it a hang when the replay gets nowhere for this long, plus ten times the "   \
                "recorded gap; 0 is never"                                                         \
    }

/* A replay of `recording`, as those two options ask. */
evr_launch_options evr_replay_launch_options(const evr_replayable *recording, char *const *program,
                                             bool loose, const evr_option_value *hang_timeout);

#endif
