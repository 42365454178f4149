/* Hearing of what a sanitizer finds, even where it lets the program go on. */
#ifndef EVR_INTERCEPT_SANITIZERS_H
#define EVR_INTERCEPT_SANITIZERS_H

#include <stdbool.h>

/* `found` gets one line about each finding, on the thread that had it. That takes a runtime which
 * is a shared library, as gcc's are. */
void evr_watch_sanitizers(void (*found)(const char *summary));

/* For a process that is about to end without its exit handlers. It does not return after a leak. */
void evr_check_for_leaks(void);

#endif
