/* The zones and logs around an event. They are no causes, but they say what the program was at. */
#ifndef EVR_ANALYSIS_CAUSE_CONTEXT_H
#define EVR_ANALYSIS_CAUSE_CONTEXT_H

#include "store/recording.h"

enum {
    EVR_CONTEXT_ZONES_MAX = 8,
    EVR_CONTEXT_LOGS_MAX = 8
};

typedef struct evr_event_context {
    /* Those that it was published in, innermost first, as far out as its job or its cause. */
    evr_name_id zones[EVR_CONTEXT_ZONES_MAX];
    size_t zone_count;
    /* The first marks that its handlers logged, on the logic thread only in one frame. */
    uint64_t logs[EVR_CONTEXT_LOGS_MAX];
    size_t log_count;
    bool has_more_logs;
} evr_event_context;

/* It reads the frames of the publish and the delivery, if the recording has any zone or log. Damage
 * is left in evr_recording_error. The event that was read last is lost. */
evr_event_context evr_event_context_find(evr_recording *recording, uint64_t id);

#endif
