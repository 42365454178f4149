/* Telling that two descriptions are the same, without allocating as making their layouts does. */
#ifndef EVR_TYPES_FINGERPRINT_H
#define EVR_TYPES_FINGERPRINT_H

#include "evr/types.h"

/* A hash of all that a description says. It is 0 for some that are not valid. */
uint64_t evr_type_fingerprint(const evr_type *type);

#endif
