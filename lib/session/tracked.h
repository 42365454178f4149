/* Tracked state goes with the logic's role, whether or not there is a session yet. */
#ifndef EVR_SESSION_TRACKED_H
#define EVR_SESSION_TRACKED_H

/* What the calling thread tracks is checked by nobody, until a thread adopts it. */
void evr_tracked_release(void);
void evr_tracked_adopt(void);

#endif
