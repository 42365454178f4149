/* The copy of the library that a command preloads, so as to capture a program that may not be
 * linked with evr. It is loaded into every wrapper on the way, and must stay out of those. */
#ifndef EVR_SESSION_PRELOADED_H
#define EVR_SESSION_PRELOADED_H

#include "replay/channel.h"

/* Whether this copy is to start the session that the channel asks for. Unless the process is a
 * wrapper, the programs that it starts no longer get the library. */
bool evr_preloaded_may_attach(evr_channel *channel);

#endif
