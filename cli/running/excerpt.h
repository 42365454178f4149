/* Quoting a program's output or a report inside another report. */
#ifndef EVR_CLI_EXCERPT_H
#define EVR_CLI_EXCERPT_H

#include "tools/control/launch.h"

/* Adds each line of untrusted text, escaped, with `prefix` before it. */
void evr_add_lines(evr_buffer *out, const char *prefix, evr_bytes text);

/* The last few lines of a program's output. */
evr_bytes evr_output_tail(evr_launch *launch);

#endif
