/* Defining the functions that stand in for a library's, and listing them for evr_intercept. */
#ifndef EVR_INTERCEPT_WRAPPERS_H
#define EVR_INTERCEPT_WRAPPERS_H

#include "base/buffer.h"
#include "intercept/imports.h"

/* Begins the definition of wrapped_NAME, in which EVR_REAL(NAME) is the function that it replaces.
 */
#define EVR_WRAPPER(type, name, parameters)                                                        \
    typedef type name##_function parameters;                                                       \
    static evr_function original_##name;                                                           \
    static type wrapped_##name parameters

#define EVR_REAL(name) ((name##_function *)original_##name)

/* Calls that, for a macro that has the arguments in parentheses. */
#define EVR_REAL_WITH(name, arguments)                                                             \
    (EVR_REAL(name) arguments) /* NOLINT(bugprone-macro-parentheses) */

/* A row of a table of interceptions. */
#define EVR_WRAPS(name) {#name, (evr_function)wrapped_##name, &original_##name},

/* One for another spelling of a function. The first row that the process has gives the original. */
#define EVR_WRAPS_AS(spelling, name) {#spelling, (evr_function)wrapped_##name, &original_##name},

/* Two rows, for a function that has another spelling for large files. */
#define EVR_WRAPS_64(name) EVR_WRAPS(name) EVR_WRAPS_AS(name##64, name)

#endif
