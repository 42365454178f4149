/* Every command, for main and for the man pages and shell completion. */
#ifndef EVR_CLI_COMMAND_LIST_H
#define EVR_CLI_COMMAND_LIST_H

#include "cli/command.h"

/* Ends with NULL. */
extern const evr_command *const evr_commands[];

#endif
