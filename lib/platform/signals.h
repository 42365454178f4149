/* Finding out whether the calling thread is inside a signal handler. */
#ifndef EVR_PLATFORM_SIGNALS_H
#define EVR_PLATFORM_SIGNALS_H

#include <stdbool.h>

typedef struct evr_signal_context {
    bool in_handler;
    int fault; /* SIGSEGV or the like, if that is what it handles; otherwise 0 */
} evr_signal_context;

evr_signal_context evr_signal_context_here(void);

#endif
