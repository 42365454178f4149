/* Messages for the user, on stderr. Each is one line that starts with "evr: ", and is escaped, so
 * paths and recorded text can be passed as they are. */
#ifndef EVR_CLI_MESSAGES_H
#define EVR_CLI_MESSAGES_H

#include "base/error.h"

void evr_tell(const char *format, ...) EVR_PRINTF(1, 2);

/* The same, and returns EVR_EXIT_TROUBLE: `return evr_trouble("%s", error.message);` */
int evr_trouble(const char *format, ...) EVR_PRINTF(1, 2);

#endif
