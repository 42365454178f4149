/* Sources and their hierarchy. */
#ifndef EVR_BUS_SOURCES_H
#define EVR_BUS_SOURCES_H

#include "bus/bus_internal.h"

/* NULL when no live source has that name. */
evr_source_entry *evr_source_by_name(const evr_bus *bus, const char *name);

/* Walks all sources, parents first, from NULL to NULL. */
evr_source_entry *evr_source_next(const evr_bus *bus, const evr_source_entry *source);

#endif
