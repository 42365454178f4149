/* What the bus tells tracked state (session/tracked.c), which is in a layer above it. */
#ifndef EVR_BUS_TRACKING_H
#define EVR_BUS_TRACKING_H

#include "bus/modules.h"
#include "bus/thread.h"
#include "stream/hooks.h"

typedef struct evr_tracking_hooks {
    void (*check)(void);   /* all that the calling thread tracks */
    size_t (*count)(void); /* of the same */
    void (*unloading)(evr_module module);
} evr_tracking_hooks;

/* NULL until the program first tracks something. */
extern EVR_HIDDEN const evr_tracking_hooks *_Atomic evr_tracking;

/* At the end of a frame of the logic thread, or of a turn of another. */
static inline void evr_check_tracked(void)
{
    const evr_tracking_hooks *tracking = evr_is_observed() ? evr_tracking : NULL;
    if (tracking)
        tracking->check();
}

static inline size_t evr_count_tracked(void)
{
    const evr_tracking_hooks *tracking = evr_tracking;
    return tracking ? tracking->count() : 0;
}

#endif
