/* The C++ namespace of a described type, which tells it from others of its name. */
#ifndef EVR_TYPES_SCOPE_H
#define EVR_TYPES_SCOPE_H

#include "evr/types.h"

/* A type that was not described in C++ is in every namespace. */
bool evr_types_share_scope(const evr_type *a, const evr_type *b);

/* "net::Closed", or "::Closed" in the global namespace. It is cut to fit. */
void evr_type_qualified_name(const evr_type *type, char name[EVR_NAME_MAX + 1]);

#endif
