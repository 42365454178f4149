/* The options and messages that the commands which run a program have in common. */
#ifndef EVR_CLI_LAUNCHING_H
#define EVR_CLI_LAUNCHING_H

#include "cli/command.h"
#include "tools/testing/test_case.h"

#define EVR_LOOSE_OPTION                                                                           \
    {                                                                                              \
        .name = "loose", .help = "leave out swaps, handler calls and the order of reads"           \
    }
#define EVR_ALLOW_OPTION                                                                           \
    {                                                                                              \
        .name = "allow", .kind = EVR_OPTION_GAPS, .argument = "GAP",                               \
        .help = "pass despite that gap, which the report names; \"effects\" lets a replay "        \
                "really write files and use the network; it may be a list, or be repeated"         \
    }
#define EVR_IGNORE_OPTION                                                                          \
    {                                                                                              \
        .name = "ignore", .kind = EVR_OPTION_IGNORE, .argument = "TERMS",                          \
        .help = "leave out noisy event types, checks or fields: Log, check=fps, Hit.stamp; it "    \
                "may be repeated"                                                                  \
    }
#define EVR_KEEP_GOING_OPTION                                                                      \
    {                                                                                              \
        .name = "keep-going", .letter = 'k',                                                       \
        .help = "go on past the first difference to the end, and sum up all that differs"          \
    }
#define EVR_HANG_TIMEOUT_OPTION                                                                    \
    {                                                                                              \
        .name = "hang-timeout", .kind = EVR_OPTION_DURATION, .argument = "TIME", .preset = "10s",  \
        .help = "call it a hang when the replay gets nowhere for this long, plus ten times the "   \
                "recorded gap; 0 is never"                                                         \
    }
#define EVR_OWN_ARGS_OPTION                                                                        \
    {                                                                                              \
        .name = "own-args",                                                                        \
        .help = "add each recording's own arguments to the command: the lines of NAME.args "       \
                "beside it, or else those that it was recorded with"                               \
    }

/* The call's program and hang timeout, with the command's signals and progress line. */
evr_test_options evr_test_options_for(const evr_invocation *call,
                                      const evr_option_value *hang_timeout);

/* Tells the user what a run's recording, now at `path`, holds and how it ends. */
void evr_tell_recorded(const evr_outcome *outcome, const char *path);

/* The same for a recording that was made in some other way, such as "saved". */
void evr_tell_contents(const char *verb, const char *path);

#endif
