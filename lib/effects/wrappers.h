/* What the files that stand in for the C library's functions have in common. */
#ifndef EVR_EFFECTS_WRAPPERS_H
#define EVR_EFFECTS_WRAPPERS_H

#include "base/buffer.h"
#include "intercept/imports.h"

/* Begins the definition of held_NAME, in which EVR_REAL(NAME) is the function that it replaces. */
#define EVR_WRAPPER(type, name, parameters)                                                        \
    typedef type name##_function parameters;                                                       \
    static evr_function original_##name;                                                           \
    static type held_##name parameters

#define EVR_REAL(name) ((name##_function *)original_##name)

/* A row of a table of interceptions. */
#define EVR_WRAPS(name) {#name, (evr_function)held_##name, &original_##name},

/* One for another spelling of a function that an earlier row has. */
#define EVR_WRAPS_AS(spelling, name) {#spelling, (evr_function)held_##name, &original_##name},

/* Each redirects one family of calls. */
void evr_hold_file_calls(void);
void evr_hold_folder_calls(void);

#endif
