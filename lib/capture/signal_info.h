/* The details of a signal, as a read. Only the logic thread may call these. */
#ifndef EVR_CAPTURE_SIGNAL_INFO_H
#define EVR_CAPTURE_SIGNAL_INFO_H

#include "capture/call.h"

#include <signal.h>

/* A timer's signal carries a value, which is often an address. So what is stored is its place among
 * those that this has been told of. */
void evr_signal_info_add_value(union sigval value);

/* Records `info`, or fills it in. */
void evr_signal_info_read(const evr_call *call, siginfo_t *info);

#endif
