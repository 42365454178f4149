/* Why a handler did not run for an event. */
#ifndef EVR_ANALYSIS_CAUSE_WHY_NOT_H
#define EVR_ANALYSIS_CAUSE_WHY_NOT_H

#include "store/recording.h"

/* From OTHER_BUS on, a later reason means that the handler came closer to running. */
typedef enum evr_why_not_reason {
    EVR_WHY_NOT_RAN,
    EVR_WHY_NOT_UNTRACED,
    EVR_WHY_NOT_NEVER_SUBSCRIBED,
    EVR_WHY_NOT_OTHER_BUS,
    EVR_WHY_NOT_OTHER_TYPE,
    EVR_WHY_NOT_OTHER_CATEGORY,
    EVR_WHY_NOT_OTHER_SOURCE,
    EVR_WHY_NOT_NOT_YET_SUBSCRIBED,
    EVR_WHY_NOT_REMOVED,
    EVR_WHY_NOT_NO_BUBBLE, /* it listens on an ancestor, and the event did not bubble */
    EVR_WHY_NOT_UNEXPLAINED,
    EVR_WHY_NOT_STILL_QUEUED,
    EVR_WHY_NOT_CANCELLED,
    EVR_WHY_NOT_CONSUMED,
    EVR_WHY_NOT_STOPPED,
    EVR_WHY_NOT_ABORTED,
    EVR_WHY_NOT_UNFINISHED /* an earlier handler never returned */
} evr_why_not_reason;

/* A part that does not apply is zero. The marks have no `data`. */
typedef struct evr_why_not {
    evr_why_not_reason reason;
    evr_name_id handler;
    evr_record subscription; /* the handler's one that came closest */
    evr_record ending;       /* its removal, or the event's cancellation */
    evr_stored_call call;    /* the handler's own, or the one that ended the delivery */
} evr_why_not;

/* `handler` is a name; a misspelt one's message lists the near ones. It reads the subscriptions and
 * at most the frames of the event's delivery. */
bool evr_why_not_find(evr_recording *recording, uint64_t id, const char *handler,
                      evr_why_not *why_not, evr_error *error);

/* "consumed", "not_yet_subscribed" and so on. */
const char *evr_why_not_reason_name(evr_why_not_reason reason);

/* One sentence: "play_sound did not run: pause_menu consumed the event first". */
void evr_say_why_not(evr_buffer *out, evr_recording *recording, const evr_why_not *why_not);

#endif
