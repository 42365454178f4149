/* Making topics. */
#ifndef EVR_BUS_REGISTER_H
#define EVR_BUS_REGISTER_H

#include "bus/bus_internal.h"

/* A topic under that name, which is on no bus yet. NULL on failure, with `error` filled. */
evr_topic *evr_topic_create(const evr_type *type, const char *name, const evr_type_options *options,
                            evr_error *error);

#endif
