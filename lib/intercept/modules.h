/* Extending every interception to the modules that the program loads later. */
#ifndef EVR_INTERCEPT_MODULES_H
#define EVR_INTERCEPT_MODULES_H

#include <limits.h>

/* It is given a path that dlopen was, and returns the one to load, for which it may use `room`. */
typedef const char *(*evr_module_finder)(const char *path, char room[PATH_MAX]);

/* A module's constructors run before its calls are redirected. `find` may be NULL. It gets what any
 * earlier one has returned. */
void evr_intercept_later_modules(evr_module_finder find);

#endif
