/* The hooks that a lean recording and a replay have no use for: how listeners and sources come and
 * go, and what is cancelled or fails, shows in the calls that are made. */
#ifndef EVR_RECORD_BOOKKEEPING_H
#define EVR_RECORD_BOOKKEEPING_H

#include "bus/seam.h"

static inline void evr_ignore_bus(evr_seen_bus *bus)
{
    (void)bus;
}

static inline void evr_ignore_type(evr_seen_bus *bus, evr_seen_type *type)
{
    (void)bus, (void)type;
}

static inline void evr_ignore_subscription(evr_seen_bus *bus, evr_seen_listener *listener)
{
    (void)bus, (void)listener;
}

static inline void evr_ignore_removal(evr_seen_bus *bus, evr_seen_listener *listener,
                                      evr_removal why, const char *site)
{
    (void)bus, (void)listener, (void)why, (void)site;
}

static inline void evr_ignore_source(evr_seen_bus *bus, evr_seen_source *source,
                                     evr_source_change change, const char *site)
{
    (void)bus, (void)source, (void)change, (void)site;
}

static inline void evr_ignore_cancel(evr_seen_bus *bus, evr_note *note, const char *site)
{
    (void)bus, (void)note, (void)site;
}

static inline void evr_ignore_failure(const char *bus_name, evr_status status, const char *detail,
                                      const char *site)
{
    (void)bus_name, (void)status, (void)detail, (void)site;
}

/* For an evr_observer's initialiser. */
#define EVR_IGNORED_BOOKKEEPING                                                                    \
    .bus_opened = evr_ignore_bus, .bus_closed = evr_ignore_bus, .registered = evr_ignore_type,     \
    .subscribed = evr_ignore_subscription, .unsubscribed = evr_ignore_removal,                     \
    .source_changed = evr_ignore_source, .cancelled = evr_ignore_cancel,                           \
    .failed = evr_ignore_failure

#endif
