/* Extending every interception to the modules that the program loads later. */
#ifndef EVR_INTERCEPT_MODULES_H
#define EVR_INTERCEPT_MODULES_H

#include <limits.h>

/* A module's constructors run before its calls are redirected. `find`, unless it is NULL, is given
 * each path that dlopen is, and returns the one to load, for which it may use `room`. */
void evr_intercept_later_modules(const char *(*find)(const char *path, char room[PATH_MAX]));

#endif
