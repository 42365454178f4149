/* What a program's description says, in the order of a layout. */
#ifndef EVR_TYPES_FLATTEN_H
#define EVR_TYPES_FLATTEN_H

#include "types/members.h"

/* A type, or the element of a container. It borrows from the description. */
typedef struct evr_flattened {
    evr_layout described; /* first, so that a leaf's `element` points to the whole */
    EVR_ARRAY(evr_leaf) leaves;
    evr_buffer names; /* each leaf's name and its former names, with terminators */
    evr_members members;
} evr_flattened;

/* `flat` starts as zero, and the caller frees it either way. */
bool evr_flatten(const evr_type *type, evr_flattened *flat, evr_error *error);
void evr_flattened_free(evr_flattened *flat);

/* The size of a direct member that is a leaf. */
size_t evr_native_size_of(evr_kind kind, size_t count);

#endif
