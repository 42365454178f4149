/* The events that wait in the program's own queues. Any thread may use a token.
 *
 * A token's id is its session's number above a serial number, so it is never given twice, and the
 * id alone says why one is not good. The table keeps a digest of the payload and no copy: copying
 * would run the program's constructors only when there is a session. */
#ifndef EVR_SCOPES_TOKENS_H
#define EVR_SCOPES_TOKENS_H

#include "scopes/thread.h"

typedef struct evr_queued_event {
    const char *dispatcher; /* these two are from scopes/catalog.h */
    evr_layout *layout;
    uint64_t digest;
    evr_slots slots;
    const evr_scope_thread *thread; /* that queued it; only ever compared */
    uint64_t number;                /* among that thread's tokens, from 1 */
} evr_queued_event;

/* EVR_UNTRACED_TOKEN when memory runs out. */
evr_token evr_token_issue(uint32_t session, const evr_queued_event *event);

/* Uses a token up. Returns NULL, or else why it is not good, to follow "its token". */
const char *evr_token_take(uint32_t session, evr_token token, evr_queued_event *event);

#endif
