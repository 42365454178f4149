/* Opening the recording that a command was given. Calls that fail have told the user why, and the
 * command then returns EVR_EXIT_TROUBLE. */
#ifndef EVR_CLI_INPUT_H
#define EVR_CLI_INPUT_H

#include "store/recording.h"

/* Warns if the recording is incomplete. */
evr_recording *evr_input_open(const char *path);

/* Closes it and returns `status`; but if reading met damage, says so and returns EVR_EXIT_TROUBLE.
 */
int evr_input_close(evr_recording *recording, int status);

#endif
