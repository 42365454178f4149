#ifndef EVR_TESTS_REMOVAL_H
#define EVR_TESTS_REMOVAL_H

#include <stdbool.h>

/* Removes a recording with its side files. It refuses a live one; a missing one is no failure. */
bool remove_recording(const char *path);

#endif
