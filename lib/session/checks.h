/* The layouts of the types that checks and reads are given. Any thread may ask. */
#ifndef EVR_SESSION_CHECKS_H
#define EVR_SESSION_CHECKS_H

#include "stream/names.h"

/* It lasts as long as the process. NULL once the session has been told why there is none. */
evr_type_info *evr_known_type(const evr_type *type, evr_type_use use, const char *site);

#endif
