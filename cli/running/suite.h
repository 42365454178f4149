/* The recordings that a list of files and folders stands for, and the command for each. */
#ifndef EVR_CLI_SUITE_H
#define EVR_CLI_SUITE_H

#include "cli/command.h"
#include "tools/files/replayable.h"

/* Zero is empty. */
typedef EVR_ARRAY(char *) evr_strings;

void evr_strings_free(evr_strings *strings);

/* Adds the operands in turn. A folder stands for the .evr and .jsonl files anywhere under it, in
 * byte order, apart from hidden ones. False, having told the user, if an operand cannot be read or
 * yields no recording. */
bool evr_suite_find(const evr_invocation *call, evr_strings *paths);

#define EVR_OWN_ARGS_OPTION                                                                        \
    {                                                                                              \
        .name = "own-args",                                                                        \
        .help = "add each recording's own arguments to the command: the lines of NAME.args "       \
                "beside it, or else those that it was recorded with"                               \
    }

/* Fills an empty `command` with `program`, then the own arguments of `recording` unless that is
 * NULL, then a NULL. */
bool evr_suite_command(char *const *program, const evr_replayable *recording, evr_strings *command,
                       evr_error *error);

#endif
