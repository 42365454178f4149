/* What a session tells tracked state. */
#ifndef EVR_SESSION_TRACKED_H
#define EVR_SESSION_TRACKED_H

/* Once its hooks are installed. */
void evr_tracked_begin_session(void);

/* Tracked state goes with the logic's role, whether or not there is a session yet. Between these
 * two, nobody checks it. */
void evr_tracked_release(void);
void evr_tracked_adopt(void);

#endif
