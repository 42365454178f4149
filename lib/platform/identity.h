/* Which program this process is. */
#ifndef EVR_PLATFORM_IDENTITY_H
#define EVR_PLATFORM_IDENTITY_H

#include "base/buffer.h"

/* Its arguments, each ending in NUL. */
void evr_identity_command(evr_buffer *out);

/* The executable's build id in hex, or nothing if it has none. */
void evr_identity_build_id(evr_buffer *out);

#endif
