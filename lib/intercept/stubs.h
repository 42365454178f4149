/* Looking at a call without standing in for it. A stub asks a function where to go, and then jumps
 * there with the caller's stack and return address in place. So the call behaves exactly as it
 * would have, whether it has variable arguments, is cancelled, or is left by longjmp. */
#ifndef EVR_INTERCEPT_STUBS_H
#define EVR_INTERCEPT_STUBS_H

#include "evr/types.h"

/* It may change the arguments, of which there are six. Those of floating-point types are not among
 * them, and are not kept. */
typedef evr_function evr_chooser(const void *context, uintptr_t *arguments, const void *caller);

/* It lasts for the rest of the process, which can have a few hundred. One thread at a time may call
 * this. */
evr_function evr_stub_create(evr_chooser *choose, const void *context);

#endif
