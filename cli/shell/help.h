/* Help text, made from the commands' descriptions. */
#ifndef EVR_CLI_HELP_H
#define EVR_CLI_HELP_H

#include "cli/shell/command.h"

#include <stdio.h>

void evr_help_overview(FILE *out, const evr_command *const *commands);
void evr_help_command(const evr_command *command);

/* Adds "a, b or c", or nothing if the option has no choices. */
void evr_help_list_choices(const evr_option *option, evr_buffer *out);

#endif
