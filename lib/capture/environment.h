/* Variables of the environment, for other wrappers whose results depend on one. */
#ifndef EVR_CAPTURE_ENVIRONMENT_H
#define EVR_CAPTURE_ENVIRONMENT_H

#include "capture/call.h"

/* As getenv, in a call that is captured. */
char *evr_getenv_captured(evr_call *call, const char *name);

#endif
