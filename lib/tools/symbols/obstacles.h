/* What in a program's executable keeps evr from seeing its calls. A wrapper may come first, so
 * these look at each word of the command that names an executable. */
#ifndef EVR_SYMBOLS_OBSTACLES_H
#define EVR_SYMBOLS_OBSTACLES_H

#include "base/buffer.h"

/* Adds why no program attached and what to do about it, if an executable explains that. Being
 * static matters only under capture. `command` ends with NULL. */
bool evr_say_why_not_attached(evr_buffer *out, char *const *command, bool captures);

/* Adds which calls capture cannot see and what to do about it, if there are any. */
bool evr_say_hidden_calls(evr_buffer *out, char *const *command);

#endif
