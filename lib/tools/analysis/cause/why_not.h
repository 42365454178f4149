/* Why a handler did not run for an event. */
#ifndef EVR_ANALYSIS_CAUSE_WHY_NOT_H
#define EVR_ANALYSIS_CAUSE_WHY_NOT_H

#include "store/recording.h"

/* From OTHER_BUS on, a later reason means that the handler came closer to running. */
typedef enum evr_absence_reason {
    EVR_ABSENCE_RAN,
    EVR_ABSENCE_UNTRACED,
    EVR_ABSENCE_NEVER_SUBSCRIBED,
    EVR_ABSENCE_OTHER_BUS,
    EVR_ABSENCE_OTHER_TYPE,
    EVR_ABSENCE_OTHER_CATEGORY,
    EVR_ABSENCE_OTHER_SOURCE,
    EVR_ABSENCE_NOT_YET_SUBSCRIBED,
    EVR_ABSENCE_REMOVED,
    EVR_ABSENCE_NO_BUBBLE, /* it listens on an ancestor, and the event did not bubble */
    EVR_ABSENCE_UNEXPLAINED,
    EVR_ABSENCE_STILL_QUEUED,
    EVR_ABSENCE_CANCELLED,
    EVR_ABSENCE_CONSUMED,
    EVR_ABSENCE_STOPPED,
    EVR_ABSENCE_ABORTED,
    EVR_ABSENCE_UNFINISHED /* an earlier handler never returned */
} evr_absence_reason;

/* A part that does not apply is zero. The marks have no `data`. */
typedef struct evr_absence {
    evr_absence_reason reason;
    evr_name_id handler;
    evr_record subscription; /* the handler's one that came closest */
    evr_record ending;       /* its removal, or the event's cancellation */
    evr_stored_call call;    /* the handler's own, or the one that ended the delivery */
} evr_absence;

/* `handler` is a name; a misspelt one's message lists the near ones. It reads the subscriptions and
 * at most the frames of the event's delivery. */
bool evr_absence_find(evr_recording *recording, uint64_t id, const char *handler,
                      evr_absence *absence, evr_error *error);

/* "consumed", "not_yet_subscribed" and so on. */
const char *evr_absence_reason_name(evr_absence_reason reason);

/* One sentence: "play_sound did not run: pause_menu consumed the event first". */
void evr_say_absence(evr_buffer *out, evr_recording *recording, const evr_absence *absence);

#endif
