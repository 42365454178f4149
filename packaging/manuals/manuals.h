/* What is written at build time from the commands' declarations. Each prints to stdout. */
#ifndef EVR_PACKAGING_MANUALS_H
#define EVR_PACKAGING_MANUALS_H

#include "cli/command_list.h"

void print_overview_page(void);
void print_command_page(const evr_command *command);
void print_commands_page(void);
void print_bash_completion(void);
void print_zsh_completion(void);

#endif
