/* Help text, made from the commands' descriptions. */
#ifndef EVR_CLI_HELP_H
#define EVR_CLI_HELP_H

#include "cli/command.h"

#include <stdio.h>

/* Every command takes it. */
extern const evr_option evr_help_option;

void evr_help_overview(FILE *out, const evr_command *const *commands);
void evr_help_command(const evr_command *command);

/* Adds the option's help, with its choices and its default. */
void evr_help_describe_option(const evr_option *option, evr_buffer *out);

/* Adds "a, b or c", or nothing if the option has no choices. */
void evr_help_list_choices(const evr_option *option, evr_buffer *out);

/* A line of a command's description. Start with {.rest = description}. */
typedef struct evr_help_line {
    const char *text, *rest;
    int size;
    bool verbatim;
    bool follows_verbatim;
} evr_help_line;

bool evr_help_next_line(evr_help_line *line);

#endif
